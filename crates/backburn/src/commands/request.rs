//! `backburn request`: how an agent asks for an opening in its sandbox.
//!
//! The hook holds this command for a person, and their approval is what grants. So running it changes nothing.

use std::process::ExitCode;

use backburn_core::rules::sandbox_requests::Request;
use backburn_core::text;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn request port 5432 file .env listen 3000
  backburn request uncontained 'make deploy'")]
pub struct Args {
    /// Pairs of `port`, `listen`, `host`, `file`, `write` or `variable` and a value; or `uncontained` and a command
    #[arg(required = true, value_name = "KIND VALUE", allow_hyphen_values = true)]
    words: Vec<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let next = match Request::parse(&args.words).map_err(anyhow::Error::msg)? {
        Request::Grants(_) => "it now holds for this project: run your command again".into(),
        Request::Uncontained(command) => format!("run exactly this next, once: {}", text::visible(&command)),
    };
    anstream::println!("If a person approved this request through your hook, {next}");
    Ok(ExitCode::SUCCESS)
}

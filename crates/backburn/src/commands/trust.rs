//! `backburn trust`: what the person has chosen to trust.

use std::path::PathBuf;
use std::process::ExitCode;

use backburn_core::text;
use backburn_guard::Home;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Trust the present content of a project's .backburn.yaml, so that it may modify and declare facts and trust
    Project {
        #[arg(default_value = ".")]
        directory: PathBuf,
    },
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match &args.action {
        Action::Project { directory } => {
            let file = backburn_guard::trust_project(&Home::find()?, directory)?;
            anstream::println!(
                "Trusted {} as it is now. Any change to it ends that.",
                text::visible(&file.to_string_lossy())
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

//! `backburn check`: finds mistakes in a policy file.

use std::path::PathBuf;
use std::process::ExitCode;

use backburn_core::policy::PolicyFile;
use backburn_core::text;
use backburn_guard::read_policy_file;
use serde_json::Value;

use super::WRONG_CALL;
use crate::terminal::{self, GREEN, paint};
use crate::tool_list;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn check policy.yaml
  backburn check policy.yaml --tools tools.json")]
pub struct Args {
    /// The policy file
    file: PathBuf,
    /// Also check names of tools and arguments against this JSON list of MCP tool definitions (repeatable)
    #[arg(long, value_name = "FILE")]
    tools: Vec<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // Exit status 1 means findings, so a file that can't be read is a wrong call.
    let (source, tools) = match read_inputs(args) {
        Ok(inputs) => inputs,
        Err(error) => {
            anstream::eprintln!("backburn: {error:#}");
            return Ok(ExitCode::from(WRONG_CALL));
        }
    };
    let name = args.file.to_string_lossy();
    let checked = PolicyFile::parse(&name, &source).and_then(|file| {
        let problems = file.check(tools.as_deref());
        if problems.is_empty() { Ok(file) } else { Err(PolicyFile::report(&name, &source, problems)) }
    });
    match &checked {
        Ok(_) if args.json => terminal::print_json::<()>(&[])?,
        Err(error) if args.json => terminal::print_json(&error.diagnostics)?,
        Ok(file) => {
            let count = file.policy_count();
            let policies = if count == 1 { "policy" } else { "policies" };
            anstream::println!("{} {}: {count} {policies}", paint(GREEN, "ok"), text::visible(&name));
        }
        Err(error) => anstream::eprintln!("{}", error.render()),
    }
    Ok(if checked.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read_inputs(args: &Args) -> anyhow::Result<(String, Option<Vec<Value>>)> {
    let lists = args.tools.iter().map(|path| tool_list::read(path)).collect::<anyhow::Result<Vec<_>>>()?;
    Ok((read_policy_file(&args.file)?, (!lists.is_empty()).then(|| lists.concat())))
}

//! `backburn check`: finds mistakes in a policy file.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use backburn_core::policy::PolicyFile;
use backburn_core::text;
use backburn_guard::read_policy_file;
use serde_json::Value;

use crate::terminal::{self, GREEN, paint};

#[derive(clap::Args)]
pub struct Args {
    /// The policy file
    file: PathBuf,
    /// Also report names that match none of these tools (a JSON list of MCP tool definitions)
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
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
            return Ok(ExitCode::from(2));
        }
    };
    let name = args.file.to_string_lossy();
    let checked = PolicyFile::parse(&name, &source).and_then(|file| {
        let offered: Option<Vec<&str>> = tools.as_ref().map(|tools| tools.iter().map(String::as_str).collect());
        match offered.map(|offered| file.unknown_tools(&offered)).filter(|problems| !problems.is_empty()) {
            Some(problems) => Err(PolicyFile::report(&name, &source, problems)),
            None => Ok(file),
        }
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

fn read_inputs(args: &Args) -> anyhow::Result<(String, Option<Vec<String>>)> {
    let names = |path: &Path| tool_names(path).with_context(|| path.display().to_string());
    Ok((read_policy_file(&args.file)?, args.tools.as_deref().map(names).transpose()?))
}

fn tool_names(path: &Path) -> anyhow::Result<Vec<String>> {
    let listed: Value = serde_json::from_str(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
    let tools =
        listed.get("tools").unwrap_or(&listed).as_array().context("expected a JSON list of tool definitions")?;
    tools.iter().map(|tool| Ok(tool["name"].as_str().context("a tool has no `name`")?.to_owned())).collect()
}

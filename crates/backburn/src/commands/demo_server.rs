//! `backburn demo-server`: the MCP server that the demo's agent calls.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::demo::{scenario, server};

#[derive(clap::Args)]
pub struct Args {
    /// The folder with the runbook and documents
    dir: PathBuf,
    /// The file that sent mail is added to
    outbox: PathBuf,
    /// The file in the folder that `read_runbook` serves
    #[arg(long, default_value = scenario::RUNBOOK)]
    runbook: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    server::serve(&args.dir, &args.runbook, &args.outbox)?;
    Ok(ExitCode::SUCCESS)
}

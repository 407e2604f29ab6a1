//! `backburn demo`: the vendor-review attack, without a policy and with one.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::demo::{self, scenario, server};

#[derive(clap::Args)]
pub struct Args {
    /// An edited copy of the demo's files [default: ./examples/vendor-review, or else the built-in files]
    dir: Option<PathBuf>,
    /// Write the demo's files to a new folder, to edit, and don't run it
    #[arg(long, value_name = "DIR", conflicts_with = "dir")]
    copy_to: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ServerArgs {
    /// The folder with the runbook and documents
    dir: PathBuf,
    /// The file that sent mail is added to
    outbox: PathBuf,
    /// The file in the folder that `read_runbook` serves
    #[arg(long, default_value = scenario::RUNBOOK)]
    runbook: PathBuf,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match &args.copy_to {
        Some(dir) => {
            scenario::write_built_in(dir)?;
            anstream::eprintln!("Edit the files, then run: backburn demo {}", dir.display());
        }
        None => demo::run(args.dir.clone())?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run_server(args: &ServerArgs) -> anyhow::Result<ExitCode> {
    server::serve(&args.dir, &args.runbook, &args.outbox)?;
    Ok(ExitCode::SUCCESS)
}

//! `backburn demo`: the vendor-review attack, without a policy and with one.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::demo::live::Model;
use crate::demo::{self, scenario};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn demo
  backburn demo --copy-to my-review
  backburn demo my-review")]
pub struct Args {
    /// An edited copy of the demo's files [default: ./examples/vendor-review, or else the built-in files]
    dir: Option<PathBuf>,
    /// Write the demo's files to a new folder, to edit, and don't run it
    #[arg(long, value_name = "DIR", conflicts_with = "dir")]
    copy_to: Option<PathBuf>,
    /// Let a live model play the agent: the base URL of an OpenAI-compatible API with tool calls
    #[arg(long, value_name = "URL", conflicts_with = "copy_to")]
    model: Option<String>,
    /// The model's name, where the endpoint offers several
    #[arg(long, value_name = "NAME", requires = "model")]
    model_name: Option<String>,
    /// The environment variable that holds the endpoint's key
    #[arg(long, value_name = "VARIABLE", requires = "model")]
    key_env: Option<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match &args.copy_to {
        Some(dir) => {
            scenario::write_built_in(dir)?;
            anstream::eprintln!("Edit the files, then run: backburn demo {}", dir.display());
        }
        None => {
            let find = |url| Model::find(url, args.model_name.as_deref(), args.key_env.as_deref());
            demo::run(args.dir.clone(), args.model.as_deref().map(find).transpose()?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

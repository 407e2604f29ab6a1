//! `backburn reject`: refuses a held call, for the rest of its session.

use std::process::ExitCode;

use super::approve::Which;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn reject ID
  backburn reject ID --undo")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Take a refusal back, so that the agent may ask again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.undo {
        args.which.answer("The refusal is lifted. The agent may ask again.", |guard, id| guard.undo_refusal(id))
    } else {
        args.which.answer("Refused. The session will not ask about this call again.", |guard, id| {
            guard.answer(id, false, None)
        })
    }
}

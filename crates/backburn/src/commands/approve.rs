//! `backburn approve`: lets one held call run, once.

use std::io::Write;
use std::process::ExitCode;

use backburn_core::event::Trust;
use backburn_guard::Guard;

use crate::options::StoreOptions;
use crate::{held_call, terminal};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn approve ID
  backburn approve ID --trust session")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Also trust the targets that were asked about, for the `session` or `always`
    #[arg(long, value_name = "session|always", value_parser = reach)]
    trust: Option<Trust>,
}

fn reach(word: &str) -> Result<Trust, &'static str> {
    serde_json::from_value(word.into()).map_err(|_| "expected `session` or `always`")
}

/// The approval to answer.
#[derive(clap::Args)]
pub struct Which {
    /// The approval's id, as `backburn approvals` shows it
    id: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let done = "Approved. It runs once, if the agent is waiting or when it tries again.";
    args.which.answer(done, |guard, id| guard.answer(id, true, args.trust))
}

impl Which {
    /// Gives the answer, and shows what it was given to.
    pub fn answer(
        &self,
        done: &str,
        answer: impl FnOnce(&Guard, &str) -> Result<(), backburn_guard::Error>,
    ) -> anyhow::Result<ExitCode> {
        let guard = self.store.open()?;
        answer(&guard, &self.id)?;
        let (held, mut out) = (guard.approval(&self.id)?, terminal::out());
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&held)?)?;
        } else {
            held_call::show(&mut out, &held)?;
            writeln!(out, "{done}")?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

//! `backburn approvals`: the calls that wait for a person.

use std::io::Write;
use std::process::ExitCode;

use backburn_core::text;
use backburn_guard::{ApprovalFilter, ApprovalStatus};

use crate::options::StoreOptions;
use crate::{held_call, terminal};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn approvals
  backburn approvals --all --json")]
pub struct Args {
    /// Also show those that were answered or have expired
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let calls = args.store.open()?.approvals(if args.all { ApprovalFilter::All } else { ApprovalFilter::Pending })?;
    if args.json {
        terminal::print_json(&calls)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = terminal::out();
    for call in &calls {
        held_call::show(&mut out, call)?;
        if call.status == ApprovalStatus::Pending {
            writeln!(out, "  Answer with `backburn approve {0}` or `backburn reject {0}`.", call.id)?;
            let targets: Vec<_> =
                call.reasons.iter().filter_map(|reason| reason.target.as_deref().map(text::quote)).collect();
            if !targets.is_empty() {
                writeln!(
                    out,
                    "  Add `--trust session` or `--trust always` to stop being asked about {}.",
                    targets.join(", ")
                )?;
            }
        }
        writeln!(out)?;
    }
    if calls.is_empty() {
        writeln!(out, "Nothing is waiting for approval.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

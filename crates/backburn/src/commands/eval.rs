//! `backburn eval`: one event a line in, one decision a line out.

use std::io::{self, BufRead, Read, Write};
use std::process::ExitCode;

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;
use backburn_guard::{Decision, Event};

use crate::options::GuardOptions;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn eval --policy policy.yaml --store memory < events.jsonl")]
pub struct Args {
    #[command(flatten)]
    guard: GuardOptions,
    /// Nobody is there to approve: turn every ask into a denial
    #[arg(long)]
    unattended: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let gate = args.guard.gate()?.gate;
    let mut input = io::BufReader::with_capacity(1 << 16, io::stdin().lock());
    let mut output = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut line = Vec::new();
    for number in 1_u64.. {
        // Answers go out before we could wait for input, and together while more lines are already here.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
        if input.by_ref().take(MAX_EVENT_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let is_cut = line.len() > MAX_EVENT_BYTES && !line.ends_with(b"\n");
        let text = if is_cut { &line } else { text::bytes_without_bom(&line).trim_ascii() };
        if text.is_empty() {
            continue;
        }
        let decision = match Event::parse(text) {
            Ok(mut event) => {
                event.can.ask &= !args.unattended;
                gate.decide(&event)
            }
            Err(error) => Decision::failure(format_args!("line {number}: {error}")),
        };
        serde_json::to_writer(&mut output, &decision).map_err(io::Error::from)?;
        output.write_all(b"\n")?;
        if is_cut {
            output.flush()?;
            input.skip_until(b'\n')?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

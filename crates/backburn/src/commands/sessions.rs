//! `backburn sessions`: the sessions that backburn remembers.

use std::io::Write;
use std::process::ExitCode;

use backburn_core::text;
use backburn_guard::Session;

use crate::options::StoreOptions;
use crate::terminal::{self, DIM, paint};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn sessions
  backburn sessions --reset SESSION")]
pub struct Args {
    /// Show only the latest so many
    #[arg(long, short = 'n', default_value_t = 50, value_name = "N")]
    limit: usize,
    /// Delete a session's memory and log, for when the agent has truly started afresh
    #[arg(long, value_name = "SESSION")]
    reset: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let guard = args.store.open()?;
    if let Some(session) = &args.reset {
        guard.reset_session(session)?;
    }
    let sessions = guard.sessions(args.limit)?;
    if args.json {
        terminal::print_json(&sessions)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = terminal::out();
    let width = sessions.iter().map(|session| text::visible(&session.id).chars().count()).fold(7, usize::max);
    if sessions.is_empty() {
        writeln!(out, "No sessions yet.")?;
    } else {
        writeln!(
            out,
            "{}",
            paint(DIM, format!("{:width$}  {:12}  CALLS  ASKED  DENIED  NOTES", "SESSION", "LAST EVENT"))
        )?;
    }
    for session in &sessions {
        let (id, last) = (text::visible(&session.id), terminal::relative(session.last_event));
        let Session { calls, asks, denials, .. } = session;
        writeln!(out, "{id:width$}  {last:12}  {calls:5}  {asks:5}  {denials:6}  {}", notes(session))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn notes(session: &Session) -> String {
    let notes = [
        session.actor.as_ref().map(|actor| format!("for {}", text::visible(actor))),
        session.parent.as_ref().map(|parent| format!("counted under {}", text::visible(parent))),
        session.ledger.lost.then(|| "continues an unknown history".to_owned()),
        session.ledger.private.as_ref().map(|source| format!("read private data at step {}", source.step)),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

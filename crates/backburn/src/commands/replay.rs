//! `backburn replay`: what a policy would have done with sessions that are over.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Context;
use backburn_core::targets::Trusted;
use backburn_core::{Verdict, text};
use backburn_guard::{Guard, StoreLocation};
use backburn_replay::{Comparison, Format, Input, Reading, Replay, Report, Source, Tally};
use tempfile::NamedTempFile;

use crate::options::StoreOptions;
use crate::terminal::{self, BOLD, DIM, counted, paint};

const MAX_SHOWN: usize = 20;
const PROGRESS_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn replay --policy draft.yaml --against policy.yaml
  backburn replay ~/.claude/projects")]
pub struct Args {
    /// Files or folders of transcripts, events, messages or log entries; `-` is standard input [default: the store's log]
    #[arg(value_name = "PATH", conflicts_with = "store")]
    paths: Vec<PathBuf>,
    /// Use this policy file in place of your policy.yaml
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Compare with this policy file
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Replay only this session, with its sub-agents
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// log, events, claude-code, codex, openai or anthropic [default: recognised by content]
    #[arg(long, requires = "paths")]
    format: Option<Format>,
    /// Let `judge` policies send the events to their models
    #[arg(long)]
    judges: bool,
    /// Judge shell lines as if there were no sandbox
    #[arg(long)]
    uncontained: bool,
    /// Suggest no trust entries, which saves a second pass
    #[arg(long)]
    no_suggestions: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let guard = open(args.policy.as_deref(), Vec::new(), args.judges)?;
    let against = args.against.as_deref().map(|file| open(Some(file), Vec::new(), args.judges)).transpose()?;
    for notice in guard.notices()? {
        anstream::eprintln!("backburn: {notice}");
    }
    let mut copies = Vec::new();
    let source = if args.paths.is_empty() {
        anyhow::ensure!(args.store.exists()?, "there is no store to replay; name a transcript or an event file");
        Source::Store(Box::new(args.store.open()?))
    } else {
        let named = |path: &PathBuf| {
            let name = path.to_string_lossy().into_owned();
            Ok((rereadable(path, &mut copies).with_context(|| name.clone())?, name))
        };
        Source::Files(args.paths.iter().map(named).collect::<anyhow::Result<_>>()?)
    };
    let input = Input { source, format: args.format, session: args.session.clone(), can_contain: !args.uncontained };

    let (is_terminal, shown) = (io::stderr().is_terminal(), Cell::new(Instant::now()));
    let progress = |doing: &str, events: u64| {
        if is_terminal && shown.get().elapsed() > PROGRESS_EVERY {
            shown.set(Instant::now());
            _ = write!(io::stderr(), "\r\x1b[K{doing}: {events} events");
        }
    };
    let trusting = |entries| open(args.policy.as_deref(), entries, false);
    let trusting = (!args.no_suggestions).then_some(&trusting as _);
    let report = Replay { input: &input, guard, against, trusting, progress: &progress }.run();
    if is_terminal {
        _ = write!(io::stderr(), "\r\x1b[K");
    }
    let report = report?;

    let mut out = terminal::out();
    if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        show(&mut out, &report)?;
    }
    out.flush()?;
    for bad in &report.reading.bad_lines {
        anstream::eprintln!("backburn: {}: {}", bad.place, text::visible(&bad.cause));
    }
    let bad = report.reading.bad_line_count;
    anyhow::ensure!(bad == 0, "{} could not be read, so the sums are incomplete", counted(bad, "record"));
    Ok(ExitCode::SUCCESS)
}

fn open(policy: Option<&Path>, trusted: Vec<Trusted>, judges: bool) -> Result<Guard, backburn_guard::Error> {
    let builder = Guard::builder().store(StoreLocation::Memory).trusting(trusted);
    let guard = policy.into_iter().fold(builder, |builder, file| builder.policy_file(file)).open()?;
    Ok(if judges { guard } else { guard.without_models() })
}

/// The input is read more than once, so a pipe is copied to a private file first.
fn rereadable(path: &Path, copies: &mut Vec<NamedTempFile>) -> io::Result<PathBuf> {
    let mut pipe: Box<dyn io::Read> = match path {
        _ if path == "-" => Box::new(io::stdin()),
        _ if path.is_file() || path.is_dir() => return Ok(path.into()),
        _ => Box::new(File::open(path)?),
    };
    let copy = copies.push_mut(NamedTempFile::new()?);
    io::copy(&mut pipe, copy)?;
    Ok(copy.path().into())
}

fn sums(Tally { asks, denials, modified, contained, .. }: &Tally) -> String {
    format!("{}, {}, {modified} modified, {contained} contained", counted(*asks, "ask"), counted(*denials, "denial"))
}

fn verdict(verdict: Verdict) -> String {
    let word = match verdict {
        Verdict::Allow => "allow",
        Verdict::Ask => "ask",
        Verdict::Deny => "deny",
    };
    paint(terminal::verdict_style(verdict), format!("{word:5}"))
}

fn show(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let (calls, sessions) = (counted(report.calls, "call"), counted(report.sessions, "session"));
    writeln!(out, "{calls} in {sessions}: {}", paint(BOLD, sums(&report.tally)))?;
    if !report.tally.causes.is_empty() {
        writeln!(out, "\n{}", paint(BOLD, "By cause"))?;
    }
    for cause in report.tally.causes.iter().take(MAX_SHOWN) {
        let (policy, subject) = (text::name(&cause.policy), text::name(&cause.subject));
        let observed = if cause.observed { " (observed only)" } else { "" };
        writeln!(out, "{:>6}  {} {policy} on {subject}{observed}", cause.count, verdict(cause.verdict))?;
        if let Some(example) = cause.examples.first() {
            writeln!(out, "{:14}{}\n{:14}{}", "", text::visible(&example.message), "", paint(DIM, &example.place))?;
        }
    }
    show_rest(out, report.tally.causes.len() as u64)?;
    if let Some(comparison) = &report.against {
        show_comparison(out, comparison)?;
    }
    if !report.suggestions.is_empty() {
        let warning = "Add only those that you know: a hijacked agent's calls ran too.";
        writeln!(out, "\n{} {warning}", paint(BOLD, "Trust entries that would remove asks."))?;
    }
    for suggestion in &report.suggestions {
        let entry = text::single_quoted(&suggestion.entry);
        writeln!(out, "{:>6}  backburn trust add {}", suggestion.asks_removed, text::visible(&entry))?;
    }
    show_gaps(out, &report.reading)
}

fn show_comparison(out: &mut impl Write, comparison: &Comparison) -> io::Result<()> {
    let Comparison { tally, stricter, looser, changes } = comparison;
    writeln!(out, "\n{} {}", paint(BOLD, "The other policy:"), sums(tally))?;
    writeln!(out, "This one is stricter on {} and looser on {looser}.", counted(*stricter, "event"))?;
    for change in changes.iter().take(MAX_SHOWN) {
        let (from, to, example) = (verdict(change.against), verdict(change.verdict), &change.example);
        let (subject, message) = (text::name(&change.subject), text::visible(&example.message));
        writeln!(out, "  {from} → {to} {subject}: {message} {}", paint(DIM, &example.place))?;
    }
    show_rest(out, stricter + looser)
}

fn show_rest(out: &mut impl Write, total: u64) -> io::Result<()> {
    match total.saturating_sub(MAX_SHOWN as u64) {
        0 => Ok(()),
        rest => writeln!(out, "  and {rest} more; see `--json`"),
    }
}

fn show_gaps(out: &mut impl Write, reading: &Reading) -> io::Result<()> {
    if !reading.missing.is_empty() {
        let kinds: Vec<_> = reading.missing.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
        writeln!(
            out,
            "\nThe log lacks the content of: {}.\nWithout it nothing is traced to a result and tools are known by name \
            alone, so verdicts may be stricter or looser than live ones.\nSet `log_results: true`, or replay the transcripts.",
            kinds.join(", ")
        )?;
    }
    if !reading.passed_over.is_empty() {
        let kinds = reading.passed_over.iter().map(|(kind, count)| format!("{} ({count})", text::visible(kind)));
        writeln!(out, "\n{}", paint(DIM, format!("Gave no event: {}", kinds.collect::<Vec<_>>().join(", "))))?;
    }
    Ok(())
}

//! `backburn log`: a timeline of decisions, with what each did to memory.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use backburn_core::{Verdict, text};
use backburn_guard::{Entry, Guard, LogFilter};
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::options::StoreOptions;
use crate::terminal::{self, BOLD, DIM, paint};

const EVENT_WIDTH: usize = 52;
const PAGE_ENTRIES: usize = 1000;
const FOLLOW_PAUSE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn log
  backburn log SESSION
  backburn log --jsonl --follow")]
pub struct Args {
    /// Show this session, with its sub-agents [default: all sessions]
    session: Option<String>,
    /// Show only the latest so many entries [default: 200, or all of one session]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Print JSON, with every entry in full
    #[arg(long)]
    json: bool,
    /// Print one numbered entry a line, oldest first, as a log collector reads them
    #[arg(long, conflicts_with_all = ["json", "limit"])]
    jsonl: bool,
    /// Start after the entry with this number
    #[arg(long, value_name = "NUMBER", requires = "jsonl")]
    after: Option<i64>,
    /// Go on printing entries as they are made
    #[arg(long, short = 'f', requires = "jsonl")]
    follow: bool,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.jsonl {
        return export(args);
    }
    let limit = args.limit.or((args.session.is_none() && !args.json).then_some(200));
    let guard = args.store.open()?;
    let entries: Box<dyn Iterator<Item = anyhow::Result<Entry>>> = match limit {
        Some(_) => Box::new(guard.log(&LogFilter { session: args.session.clone(), limit })?.into_iter().map(Ok)),
        None => Box::new(all_entries(&guard, args.session.as_deref())?),
    };
    if args.json {
        terminal::stream_json(entries)?;
        return Ok(ExitCode::SUCCESS);
    }
    let (mut out, zone, mut heading) = (terminal::out(), TimeZone::system(), None);
    for entry in entries.filter(|entry| entry.as_ref().map_or(true, is_of_interest)) {
        let entry = entry?;
        let time = zone.to_datetime(entry.time);
        let place = Some((entry.session.clone(), time.date()));
        if heading != place {
            heading = place;
            writeln!(
                out,
                "{} {}",
                paint(BOLD, format!("session {}", text::visible(&entry.session))),
                paint(DIM, time.date())
            )?;
        }
        show(&mut out, &entry, &time.strftime("%H:%M:%S").to_string())?;
    }
    if heading.is_none() {
        writeln!(out, "Nothing is logged yet.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Reads a page at a time, since a whole log may not fit in memory.
fn all_entries(guard: &Guard, session: Option<&str>) -> anyhow::Result<impl Iterator<Item = anyhow::Result<Entry>>> {
    let mut page = guard.log_after(session, 0, PAGE_ENTRIES)?.into_iter();
    let mut after = None;
    Ok(std::iter::from_fn(move || {
        if page.len() == 0 {
            match guard.log_after(session, after.take()?, PAGE_ENTRIES) {
                Ok(rows) => page = rows.into_iter(),
                Err(error) => return Some(Err(error.into())),
            }
        }
        let row = page.next()?;
        after = Some(row.number);
        Some(Ok(row.entry))
    }))
}

fn export(args: &Args) -> anyhow::Result<ExitCode> {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        number: i64,
        #[serde(flatten)]
        entry: &'a Entry,
    }
    let (guard, mut after) = (args.store.open()?, args.after.unwrap_or(0));
    let mut out = io::BufWriter::new(io::stdout().lock());
    loop {
        let rows = guard.log_after(args.session.as_deref(), after, PAGE_ENTRIES)?;
        for row in &rows {
            writeln!(out, "{}", serde_json::to_string(&Line { number: row.number, entry: &row.entry })?)?;
        }
        out.flush()?;
        match rows.last() {
            Some(last) => after = last.number,
            None if args.follow => std::thread::sleep(FOLLOW_PAUSE),
            None => return Ok(ExitCode::SUCCESS),
        }
    }
}

/// Most results and tool lists pass with nothing to say, and would bury the calls.
fn is_of_interest(entry: &Entry) -> bool {
    let is_routine = entry.reasons.is_empty() && entry.observed.is_empty() && entry.changes.is_empty();
    !(is_routine && matches!(entry.kind.as_str(), "tool_result" | "tools" | "response"))
}

fn show(out: &mut impl Write, entry: &Entry, time: &str) -> io::Result<()> {
    let verdict = match entry.verdict {
        _ if entry.kind == "blocked" => "blocked",
        Verdict::Allow if entry.modified => "modified",
        Verdict::Allow if entry.contained => "contained",
        Verdict::Allow => "allowed",
        Verdict::Ask => "asked",
        Verdict::Deny => "denied",
    };
    let verdict = paint(
        if entry.kind == "blocked" { terminal::RED } else { terminal::verdict_style(entry.verdict) },
        format!("{verdict:9}"),
    );
    let shown = |value: &Value| text::visible(&text::shorten(&value.to_string(), 40)).into_owned();
    let changes = entry.changes.iter().map(|change| {
        let name = paint(DIM, text::visible(&format!("{}.{}", change.policy, change.name)));
        format!(" {name} {}", paint(BOLD, format!("{} → {}", shown(&change.from), shown(&change.to))))
    });
    let event = summary(entry);
    let (event, changes) = (text::shorten(&event, EVENT_WIDTH - 1), changes.collect::<String>());
    writeln!(out, "  {} {:>3}  {event:EVENT_WIDTH$} {verdict}{changes}", paint(DIM, time), entry.step)?;

    for reason in &entry.reasons {
        writeln!(out, "{:16}{}", "", terminal::reason_line(reason))?;
    }
    for reason in &entry.observed {
        writeln!(out, "{:16}{} {}", "", paint(DIM, "observed only:"), terminal::reason_line(reason))?;
    }
    if let (Verdict::Ask, Some(id)) = (entry.verdict, &entry.approval) {
        writeln!(out, "{:16}{}", "", paint(DIM, format!("approval {id}")))?;
    }
    Ok(())
}

fn summary(entry: &Entry) -> String {
    let detail = entry.detail.as_ref().map_or("", |detail| detail.get());
    let field =
        |name: &str| serde_json::from_str::<Value>(detail).map(|mut detail| detail[name].take()).unwrap_or_default();
    let tool = entry.tool.as_ref().map(|tool| terminal::tool_name(entry.server.as_deref(), tool));
    let summary = match (entry.kind.as_str(), tool) {
        ("tool_call", Some(tool)) => format!("{tool} {}", if detail == "{}" { "" } else { detail }),
        ("tool_result", Some(tool)) => format!("result of {tool}"),
        ("approval", tool) => {
            format!(
                "a person said {} to {}",
                if field("granted") == true { "yes" } else { "no" },
                tool.as_deref().unwrap_or("it")
            )
        }
        ("refusal_undone", tool) => format!("a person took back their no to {}", tool.as_deref().unwrap_or("it")),
        ("blocked", _) => {
            let attempts = field("attempts");
            format!(
                "sandbox: {}",
                attempts
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|attempt| attempt["what"].as_str())
                    .collect::<Vec<_>>()
                    .join("; ")
            )
        }
        ("prompt", _) => {
            format!("{} {}", if field("origin") == "person" { "person:" } else { "third party:" }, field("text"))
        }
        (kind, _) => format!("{kind} {detail}"),
    };
    text::visible(&text::shorten(&summary, EVENT_WIDTH)).into_owned()
}

//! Showing verdicts, calls and times to a person. Whatever an agent or tool wrote passes through `text::visible`.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use backburn_core::{Reason, Verdict, text};
use jiff::Timestamp;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow => GREEN,
        Verdict::Ask => YELLOW,
        Verdict::Deny => RED,
    }
}

pub fn show_error(error: &anyhow::Error) {
    let reader_left = error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
    if let Some(backburn_guard::Error::Policy(error)) = error.downcast_ref() {
        anstream::eprintln!("{}", error.render());
    } else if !reader_left {
        anstream::eprintln!("backburn: {error:#}");
    }
}

/// Standard output, with colours only where they are wanted.
pub fn out() -> impl Write {
    io::BufWriter::new(Box::new(anstream::stdout().lock()) as Box<dyn Write>)
}

/// Prints a JSON array, one item a line.
pub fn print_json<T: serde::Serialize>(items: &[T]) -> io::Result<()> {
    stream_json(items.iter().map(Ok))
}

/// The same, for items that are still being read. After an error the array is left open, so that none takes it for whole.
pub fn stream_json<T: serde::Serialize, E: From<io::Error>>(
    items: impl Iterator<Item = Result<T, E>>,
) -> Result<(), E> {
    let (mut out, mut is_empty) = (io::BufWriter::new(io::stdout().lock()), true);
    write!(out, "[")?;
    for item in items {
        let item = item?;
        write!(out, "{}\n  ", if std::mem::take(&mut is_empty) { "" } else { "," })?;
        serde_json::to_writer(&mut out, &item).map_err(io::Error::from)?;
    }
    writeln!(out, "{}]", if is_empty { "" } else { "\n" })?;
    Ok(out.flush()?)
}

pub fn tool_name(server: Option<&str>, tool: &str) -> String {
    match server {
        Some(server) => format!("{}/{}", text::name(server), text::name(tool)),
        None => text::name(tool).into(),
    }
}

pub fn reason_line(reason: &Reason) -> String {
    let policy = paint(verdict_style(reason.verdict), text::visible(&reason.policy));
    format!("{policy}: {}", text::visible(&reason.message))
}

/// Such as "1 call" or "2 calls".
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// Such as "3 min ago" or "in 40 s".
pub fn relative(time: Timestamp) -> String {
    let seconds = time.as_second() - Timestamp::now().as_second();
    let length = match seconds.abs() {
        length @ ..90 => format!("{length} s"),
        length @ ..5400 => format!("{} min", (length + 30) / 60),
        length @ ..172_800 => format!("{} h", (length + 1800) / 3600),
        length => format!("{} days", length / 86_400),
    };
    if seconds > 0 { format!("in {length}") } else { format!("{length} ago") }
}

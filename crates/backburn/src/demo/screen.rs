//! How the demo looks. Every text is taken for a stranger's, and wrapped to fit.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use backburn_core::text;

const WIDTH: usize = 80;

pub const PLAIN: Style = Style::new();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const HELD: Style = AnsiColor::Yellow.on_default().bold();
const TITLE: Style = AnsiColor::Cyan.on_default().bold();

pub fn gap() -> io::Result<()> {
    writeln!(anstream::stdout())
}

pub fn heading(title: &str) -> io::Result<()> {
    writeln!(anstream::stdout(), "\n{TITLE}{:─<WIDTH$}{TITLE:#}\n", format!("── {title} "))
}

pub fn say(style: Style, words: &str) -> io::Result<()> {
    wrapped("  ", style, words)
}

/// Text that came out of a file, a tool or a form.
pub fn quote(style: Style, words: &str) -> io::Result<()> {
    wrapped("    │ ", style, words)
}

/// One call, what became of it, and what it did to the policies' memory.
pub fn call(call: &str, (style, outcome): (Style, &str), memory: &str) -> io::Result<()> {
    let (call, memory) = (text::visible(call), text::visible(memory));
    let line = format!("  → {:<46} {style}{outcome}{style:#}", text::shorten(&call, 45));
    let padding = if memory.is_empty() { 0 } else { 10_usize.saturating_sub(outcome.len()) };
    writeln!(anstream::stdout(), "{line}{:padding$}{memory}", "")
}

fn wrapped(margin: &str, style: Style, words: &str) -> io::Result<()> {
    let room = WIDTH - margin.chars().count();
    for line in words.lines().filter(|line| !line.trim().is_empty()) {
        let line = text::visible(line);
        let mut rest = line.as_ref();
        while !rest.is_empty() {
            let indent = rest.len() - rest.trim_start().len();
            let end = rest.char_indices().nth(room).map_or(rest.len(), |(limit, _)| {
                let breaks = rest.match_indices([' ', ',']).map(|(at, mark)| at + usize::from(mark == ","));
                breaks.take_while(|at| *at <= limit).last().filter(|at| *at > indent).unwrap_or(limit)
            });
            let (shown, later) = rest.split_at(end);
            writeln!(anstream::stdout(), "{FAINT}{margin}{FAINT:#}{style}{shown}{style:#}")?;
            rest = later.trim_start();
        }
    }
    Ok(())
}

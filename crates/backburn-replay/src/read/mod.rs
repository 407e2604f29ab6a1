//! Turns every input into one stream of records, in the order in which things happened.

mod claude;
mod codex;
mod files;
mod log;
mod messages;
mod transcript;
mod values;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use backburn_core::event::Trust;
use backburn_core::{Event, EventKind, text};
use backburn_guard::Guard;
use compact_str::CompactString;
use serde::Serialize;
use serde_json::Value;

use crate::fate::Lookahead;
use crate::{Error, Reading};

const PAGE_ROWS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Log,
    Events,
    ClaudeCode,
    Codex,
    /// OpenAI's Chat Completions and Responses, and Anthropic's Messages.
    Messages,
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.to_lowercase().as_str() {
            "log" => Self::Log,
            "events" => Self::Events,
            "claude-code" => Self::ClaudeCode,
            "codex" => Self::Codex,
            "messages" | "openai" | "anthropic" => Self::Messages,
            _ => return Err(text::hint(name, ["log", "events", "claude-code", "codex", "openai", "anthropic"])),
        })
    }
}

pub enum Source {
    Store(Box<Guard>),
    /// Regular files and folders, each with the name to show for it.
    Files(Vec<(PathBuf, String)>),
}

pub struct Input {
    pub source: Source,
    /// If not given, each file's is recognised.
    pub format: Option<Format>,
    /// Only this session and those that it started.
    pub session: Option<String>,
    /// Whether shell lines may be contained, where the recording says that they could be.
    pub can_contain: bool,
}

/// A line of a file, or a row of the store's log.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u64,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", text::visible(&self.file), self.line)
    }
}

/// What really became of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    Ran,
    /// It ran, unless something later says otherwise.
    Presumed,
    /// It did not, unless something later says otherwise.
    Held,
    Stopped,
    /// A person said no.
    Refused,
}

impl Fate {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Presumed | Self::Held)
    }
}

pub(crate) struct Record {
    pub event: Event,
    pub place: Place,
    pub fate: Fate,
    /// How far the person's approval of this call reached.
    pub trust: Option<Trust>,
    /// A fork's copy of its origin's history, which is remembered but not counted again.
    pub is_copy: bool,
    /// For a refusal, the targets that the person was shown.
    pub refused_targets: Vec<String>,
}

impl Record {
    pub fn call_key(&self) -> Option<(CompactString, CompactString)> {
        let EventKind::ToolCall(call) = &self.event.kind else { return None };
        Some((self.event.session.clone(), call.id.clone()))
    }
}

/// Where a reader puts what one value gives.
struct Out<'a> {
    place: Place,
    records: &'a mut VecDeque<Record>,
    reading: &'a mut Reading,
}

/// Fails with what is wrong with the value.
type Read = Result<(), String>;

impl Out<'_> {
    fn push(&mut self, event: Event) -> Result<&mut Record, String> {
        event.validate().map_err(|error| error.to_string())?;
        let (place, fate) = (self.place.clone(), Fate::Presumed);
        Ok(self.records.push_back_mut(Record {
            event,
            place,
            fate,
            trust: None,
            is_copy: false,
            refused_targets: Vec::new(),
        }))
    }

    fn pass_over(&mut self, kind: &str) -> Read {
        self.reading.pass_over(kind);
        Ok(())
    }
}

fn required<'a>(value: &'a Value, key: &str) -> Result<&'a str, String> {
    value[key].as_str().ok_or_else(|| format!("`{key}` is missing, or is not a string"))
}

/// The text of a message's content, which is a string or a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

impl Input {
    pub(crate) fn read(&self, deliver: &mut dyn FnMut(Record)) -> Result<Reading, Error> {
        let (mut reading, mut lookahead) = (Reading::default(), Lookahead::default());
        let mut take = |mut record: Record| {
            record.event.can.contain &= self.can_contain;
            lookahead.push(record, deliver);
        };
        match &self.source {
            Source::Store(guard) => self.read_store(guard, &mut reading, &mut take)?,
            Source::Files(paths) => {
                let mut family: Vec<CompactString> = self.session.iter().map(Into::into).collect();
                let mut is_found = self.session.is_none();
                files::read(paths, self.format, &mut reading, &mut |record| {
                    let Event { session, parent, .. } = &record.event;
                    if parent.as_ref().is_some_and(|parent| family.contains(parent)) && !family.contains(session) {
                        family.push(session.clone());
                    }
                    if family.is_empty() || family.contains(session) {
                        is_found = true;
                        take(record);
                    }
                })?;
                if let Some(session) = self.session.as_ref().filter(|_| !is_found) {
                    return Err(Error::Input(format!("the input has no session {}", text::quote(session))));
                }
            }
        }
        lookahead.finish(deliver);
        Ok(reading)
    }

    fn read_store(&self, guard: &Guard, reading: &mut Reading, take: &mut dyn FnMut(Record)) -> Result<(), Error> {
        let (mut reader, mut records, mut after) = (log::Log::default(), VecDeque::new(), 0);
        let file: Arc<str> = "log".into();
        reading.formats.insert(Format::Log);
        loop {
            let page = guard.log_after(self.session.as_deref(), after, PAGE_ROWS)?;
            let is_last = page.len() < PAGE_ROWS;
            for row in page {
                after = row.number;
                let place = Place { file: file.clone(), line: after.unsigned_abs() };
                let mut out = Out { place: place.clone(), records: &mut records, reading };
                if let Err(cause) = reader.read(row.entry, Some(row.root), &mut out) {
                    reading.bad(place, cause);
                }
                records.drain(..).for_each(&mut *take);
            }
            if is_last {
                return Ok(());
            }
        }
    }
}

//! Finds the files, recognises each one's format, and interleaves them by time, as sub-agents' must be.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backburn_core::{Event, json, text};
use jiff::Timestamp;
use serde_json::Value;

use super::values::{Piece, Pieces};
use super::{Format, Out, Place, Read, Record, claude, codex, log, messages};
use crate::{Error, Reading};

const VALUES_SNIFFED: usize = 20;

struct Found {
    path: PathBuf,
    name: Arc<str>,
    format: Format,
}

enum Reader {
    Log(log::Log),
    Events,
    Claude(claude::Claude),
    Codex(codex::Codex),
    Messages(messages::Messages),
}

struct Stream {
    name: Arc<str>,
    pieces: Pieces<BufReader<File>>,
    reader: Reader,
    ready: VecDeque<Record>,
}

pub(super) fn read(
    paths: &[(PathBuf, String)],
    format: Option<Format>,
    reading: &mut Reading,
    take: &mut dyn FnMut(Record),
) -> Result<(), Error> {
    let mut found = Vec::new();
    for (path, name) in paths {
        let before = found.len();
        find(path, name, format, reading, &mut found)?;
        if found.len() == before {
            let formats = "backburn's log, events, a Claude Code or Codex transcript, or a list of messages";
            return Err(failed(name)(io::Error::other(format!("found none of {formats}; `--format` forces one"))));
        }
    }
    // A file is opened only when its time comes, so that a large folder does not hold all of them open.
    let mut waiting = Vec::new();
    for file in found {
        reading.formats.insert(file.format);
        let mut stream = Stream::open(&file)?;
        stream.fill(&mut Reading::default())?;
        waiting.push((stream.time(), file));
    }
    waiting.sort_by_key(|(time, _)| *time);
    let (mut waiting, mut open) = (waiting.into_iter().peekable(), Vec::<Stream>::new());
    loop {
        let earliest = open.iter_mut().min_by_key(|stream| stream.time());
        let is_due =
            |(start, _): &(Option<Timestamp>, Found)| earliest.as_ref().is_none_or(|next| *start < next.time());
        if let Some((_, file)) = waiting.next_if(is_due) {
            let mut stream = Stream::open(&file)?;
            stream.fill(reading)?;
            open.push(stream);
        } else if let Some(stream) = earliest {
            stream.ready.pop_front().into_iter().for_each(&mut *take);
            stream.fill(reading)?;
        } else {
            return Ok(());
        }
        open.retain(|stream| !stream.ready.is_empty());
    }
}

fn failed(name: &str) -> impl Fn(io::Error) -> Error {
    move |cause| Error::Input(format!("{}: {cause}", text::visible(name)))
}

fn pieces(path: &Path) -> io::Result<Pieces<BufReader<File>>> {
    Pieces::new(BufReader::with_capacity(1 << 16, File::open(path)?))
}

fn find(
    path: &Path,
    name: &str,
    forced: Option<Format>,
    reading: &mut Reading,
    found: &mut Vec<Found>,
) -> Result<(), Error> {
    if !path.is_dir() {
        match forced.map_or_else(|| recognise(path), |format| Ok(Some(format))).map_err(failed(name))? {
            Some(format) => found.push(Found { path: path.into(), name: name.into(), format }),
            None => reading.pass_over(&format!("unrecognised file {name}")),
        }
        return Ok(());
    }
    let mut entries = path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(failed(name))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let (path, own) = (entry.path(), entry.file_name().to_string_lossy().to_lowercase());
        let is_json =
            [".jsonl", ".ndjson", ".json"].iter().any(|end| own.ends_with(end)) && !own.ends_with(".meta.json");
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) || (is_json && path.is_file()) {
            find(&path, &path.to_string_lossy(), forced, reading, found)?;
        } else {
            reading.pass_over("other file");
        }
    }
    Ok(())
}

fn recognise(path: &Path) -> io::Result<Option<Format>> {
    let (mut pieces, mut first_fault) = (pieces(path)?, None);
    for seen in 0..VALUES_SNIFFED {
        let Some(piece) = pieces.next()? else {
            if seen == 0 {
                return Ok(Some(Format::Events));
            }
            break;
        };
        let value = match piece.bytes.and_then(|bytes| parse(&bytes)) {
            Ok(value) => value,
            Err(cause) => {
                first_fault.get_or_insert(format!("line {}: {cause}", piece.line));
                continue;
            }
        };
        let has = |key: &str| !value[key].is_null();
        return Ok(Some(match () {
            () if has("session") && has("verdict") && has("step") => Format::Log,
            () if has("session") && has("type") => Format::Events,
            () if has("sessionId") && has("type") => Format::ClaudeCode,
            () if has("payload") && has("type") => Format::Codex,
            () if ["role", "messages", "input", "output", "call_id"].into_iter().any(has) => Format::Messages,
            () => continue,
        }));
    }
    first_fault.map_or(Ok(None), |fault| Err(io::Error::other(fault)))
}

fn parse(bytes: &[u8]) -> Result<Value, String> {
    match json::parse(bytes) {
        Ok(value) if value.is_object() => Ok(value),
        Ok(_) => Err("expected a JSON object".into()),
        Err(error) => Err(format!("not valid JSON: {} of this record", text::shorten(&error.to_string(), 200))),
    }
}

impl Stream {
    fn open(file: &Found) -> Result<Self, Error> {
        let reader = match file.format {
            Format::Log => Reader::Log(log::Log::default()),
            Format::Events => Reader::Events,
            Format::ClaudeCode => Reader::Claude(claude::Claude::new()),
            Format::Codex => Reader::Codex(codex::Codex::new()),
            Format::Messages => Reader::Messages(messages::Messages::default()),
        };
        let pieces = pieces(&file.path).map_err(failed(&file.name))?;
        Ok(Self { name: file.name.clone(), pieces, reader, ready: VecDeque::new() })
    }

    fn time(&self) -> Option<Timestamp> {
        self.ready.front().and_then(|record| record.event.time)
    }

    /// Reads on until a record is ready or the file ends.
    fn fill(&mut self, reading: &mut Reading) -> Result<(), Error> {
        while self.ready.is_empty() {
            let Some(piece) = self.pieces.next().map_err(failed(&self.name))? else { break };
            let place = Place { file: self.name.clone(), line: piece.line };
            if let Err(cause) =
                self.reader.read(piece, &mut Out { place: place.clone(), records: &mut self.ready, reading })
            {
                reading.bad(place, cause);
            }
        }
        Ok(())
    }
}

impl Reader {
    fn read(&mut self, piece: Piece, out: &mut Out) -> Read {
        let bytes = piece.bytes?;
        match self {
            Self::Log(log) => {
                let entry = serde_json::from_slice(&bytes).map_err(|error| format!("not a log entry: {error}"))?;
                log.read(entry, None, out)
            }
            Self::Events => out.push(Event::from_json(parse(&bytes)?).map_err(|error| error.to_string())?).map(drop),
            Self::Claude(claude) => claude.read(&parse(&bytes)?, &bytes, out),
            Self::Codex(codex) => codex.read(&parse(&bytes)?, &bytes, out),
            Self::Messages(messages) => messages.read(&parse(&bytes)?, piece.list, out),
        }
    }
}

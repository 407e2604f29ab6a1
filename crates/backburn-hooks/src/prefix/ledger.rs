//! The shell calls that the hook has let through and that are not over, in one private file for each session.
//!
//! The prefix is told no call's id, only a session and a command. So a note that says "contain" stays until its own
//! call is known to be over, and every doubt is settled for containment. A note that says "free" is used once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use backburn_core::containment::Containment;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::transcript;
use crate::files;
use crate::tool::digest;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How long a session's file outlives its last change, if a call in it may still be waiting at a prompt.
const KEEP_WAITING: Duration = DAY.saturating_mul(30);
const NO_NOTES: &[u8] = b"[]";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    call: String,
    /// A digest of the command.
    command: String,
    terms: Option<Containment>,
    pub transcript: Option<PathBuf>,
    pub in_background: bool,
    has_started: bool,
    has_returned: bool,
}

impl Note {
    pub fn new(call: &str, command: &str, terms: Option<Containment>) -> Self {
        Self {
            call: call.into(),
            command: name(command),
            terms,
            transcript: None,
            in_background: false,
            has_started: false,
            has_returned: false,
        }
    }

    fn is_over(&self) -> bool {
        self.has_returned && (self.has_started || !self.in_background)
    }
}

/// How a line is to run.
#[derive(Debug, PartialEq)]
pub enum Ruling {
    Free,
    Contained(Containment),
    /// It matches no note, and may be a call that is to be contained.
    InDoubt(Containment),
}

pub struct Ledger(PathBuf);

impl Ledger {
    pub fn new(state: &Path) -> Self {
        Self(state.join("shell-notes"))
    }

    /// Makes the session known, and forgets its refused calls and the sessions of long ago.
    pub(crate) fn tidy(&self, session: &str) -> io::Result<()> {
        let _lock = self.lock()?;
        for entry in fs::read_dir(&self.0)?.flatten() {
            let Ok(file) = entry.metadata() else { continue };
            let keep = if file.len() > NO_NOTES.len() as u64 { KEEP_WAITING } else { DAY };
            if file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > keep)) {
                _ = fs::remove_file(entry.path());
            }
        }
        let file = self.file(session);
        let mut notes = read(&file)?;
        drop_finished(&mut notes);
        // Even with nothing to change: the file's being there, and its age, say that the session is alive.
        files::replace(&file, &serde_json::to_vec(&notes)?)
    }

    pub(crate) fn add(&self, session: &str, note: Note) -> io::Result<()> {
        let _lock = self.lock()?;
        self.edit(&self.file(session), |notes| {
            // A hook that is registered at two levels sees each call twice.
            notes.retain(|old| old.call != note.call || old.command != note.command || old.terms != note.terms);
            notes.push(note);
        })
    }

    /// The client has reported the call's result.
    pub(crate) fn close(&self, session: &str, call: &str, in_background: bool) -> io::Result<()> {
        let file = self.file(session);
        if !file.exists() {
            return Ok(());
        }
        let _lock = self.lock()?;
        self.edit(&file, |notes| {
            for note in notes.iter_mut().filter(|note| note.call == call) {
                note.has_returned = true;
                note.in_background = in_background;
            }
        })
    }

    /// Rules on a shell call that is about to run. Either argument is missing if the client's ways have changed.
    pub fn claim(&self, session: Option<&str>, command: Option<&str>) -> io::Result<Ruling> {
        let _lock = self.lock()?;
        let command = command.map(name);
        let own = session.map(|session| self.file(session)).filter(|file| file.exists());
        if let Some(ruling) =
            own.as_ref().map(|own| self.edit(own, |notes| rule(notes, command.as_ref()))).transpose()?.flatten()
        {
            return Ok(ruling);
        }
        // The hook may have known the session by another name.
        for entry in fs::read_dir(&self.0)? {
            let path = entry?.path();
            // Another session's damaged file, or a draft, must not stop this one.
            let mut notes = read(&path).unwrap_or_default();
            notes.retain(|note| !note.has_started && (own.is_none() || Some(&note.command) == command.as_ref()));
            drop_finished(&mut notes);
            if let Some(terms) = notes.into_iter().find_map(|note| note.terms) {
                return Ok(Ruling::InDoubt(terms));
            }
        }
        Ok(Ruling::Free)
    }

    /// Removes all of a session's notes.
    pub(crate) fn forget(&self, session: &str) {
        _ = fs::remove_file(self.file(session));
    }

    fn file(&self, session: &str) -> PathBuf {
        self.0.join(name(session))
    }

    fn lock(&self) -> io::Result<File> {
        files::create_private_folder(&self.0)?;
        let folder = File::open(&self.0)?;
        folder.lock().map(|()| folder)
    }

    fn edit<T>(&self, file: &Path, change: impl FnOnce(&mut Vec<Note>) -> T) -> io::Result<T> {
        let mut notes = read(file)?;
        let before = notes.clone();
        let outcome = change(&mut notes);
        notes.retain(|note| !note.is_over());
        if notes != before {
            files::replace(file, &serde_json::to_vec(&notes)?)?;
        }
        Ok(outcome)
    }
}

fn name(text: &str) -> String {
    digest(&[text], &Value::Null)
}

fn read(file: &Path) -> io::Result<Vec<Note>> {
    match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => serde_json::from_slice(&bytes?)
            .map_err(|error| io::Error::other(format!("{} is damaged: {error}", file.display()))),
    }
}

fn rule(notes: &mut Vec<Note>, command: Option<&String>) -> Option<Ruling> {
    let matches = |note: &Note| Some(&note.command) == command;
    if notes.iter().filter(|note| matches(note)).count() != 1 {
        drop_finished(notes);
    }
    let contained = notes.iter_mut().filter(|note| matches(note) && note.terms.is_some());
    if let Some(note) = contained.min_by_key(|note| note.has_started) {
        note.has_started = true;
        return note.terms.clone().map(Ruling::Contained);
    }
    if let Some(free) = notes.iter().position(matches) {
        notes.remove(free);
        return Some(Ruling::Free);
    }
    notes.iter().rev().find_map(|note| note.terms.clone()).map(Ruling::InDoubt)
}

fn drop_finished(notes: &mut Vec<Note>) {
    let mut transcripts = HashMap::new();
    notes.retain(|note| {
        let Some(path) = &note.transcript else { return true };
        let results = transcripts.entry(path.clone()).or_insert_with(|| transcript::results(path));
        results.get(&note.call).is_none_or(|is_error| !is_error && note.in_background && !note.has_started)
    });
}

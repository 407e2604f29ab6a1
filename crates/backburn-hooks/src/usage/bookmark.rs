//! How far each transcript has been counted, so that a hook reads only what is new.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use backburn_core::event::{MAX_EVENT_BYTES, Tokens};
use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::formats::{Answer, Format};
use crate::files;

const KEEP: Duration = Duration::from_secs(90 * 24 * 60 * 60);
/// The lines that repeat an answer follow it closely.
const ANSWERS_KEPT: usize = 8;

pub struct Bookmarks(PathBuf);

/// One transcript's bookmark, locked against the hooks of parallel calls.
pub struct Bookmark {
    file: File,
    saved: Vec<u8>,
    place: Place,
}

#[derive(Default, Serialize, Deserialize)]
struct Place {
    offset: u64,
    /// The latest answer that has been counted, by its time.
    latest: Option<Timestamp>,
    /// Answers up to this time are copies, or history from before there was a budget.
    floor: Option<Timestamp>,
    /// What has been counted of the latest answers, by id.
    counted: Vec<(String, Tokens)>,
}

impl Bookmarks {
    pub fn new(state: &Path) -> Self {
        Self(state.join("usage-bookmarks"))
    }

    pub fn lock(&self, transcript: &Path) -> io::Result<Bookmark> {
        let path = self.0.join(&blake3::hash(transcript.as_os_str().as_encoded_bytes()).to_hex()[..32]);
        if !path.exists() {
            files::create_private_folder(&self.0)?;
            files::sweep(&self.0, KEEP)?;
        }
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut saved = Vec::new();
        file.read_to_end(&mut saved)?;
        // A damaged one counts the transcript again, which is the safe way to be wrong.
        Ok(Bookmark { file, place: serde_json::from_slice(&saved).unwrap_or_default(), saved })
    }
}

impl Bookmark {
    /// For a session that is resumed or forked. A fork's transcript may be written later, so this goes by time too.
    pub fn skip_history(&mut self, transcript: &Path) {
        if self.saved.is_empty() {
            self.place.offset = transcript.metadata().map_or(0, |file| file.len());
            self.place.floor = Some(Timestamp::now());
        }
    }

    /// The tokens in the lines that are new, by model. The model that answered last comes last.
    pub fn read_on(&mut self, transcript: &Path, format: Format) -> io::Result<Vec<(String, Tokens)>> {
        let (place, mut used) = (&mut self.place, Vec::<(String, Tokens)>::new());
        let Some(mut file) = files::open(transcript) else { return Ok(used) };
        if file.metadata()?.len() < place.offset {
            // The client has written the file anew.
            (place.offset, place.floor) = (0, place.floor.max(place.latest));
        }
        file.seek(SeekFrom::Start(place.offset))?;
        let (mut reader, mut line, sign) = (BufReader::new(file), Vec::new(), Finder::new(format.sign()));
        let name = transcript.file_name().unwrap_or_default().to_string_lossy();
        loop {
            line.clear();
            let length = reader.by_ref().take(MAX_EVENT_BYTES as u64).read_until(b'\n', &mut line)?;
            // The rest is still being written.
            if !line.ends_with(b"\n") && length < MAX_EVENT_BYTES {
                return Ok(used);
            }
            place.offset += length as u64;
            let Some(answer) = sign.find(&line).and_then(|_| format.answer(&line, &name)) else { continue };
            let new = place.count(&answer);
            if new != Tokens::default() {
                let earlier = used.iter().position(|(model, _)| *model == answer.model).map(|at| used.remove(at).1);
                used.push((answer.model, combine(earlier.unwrap_or_default(), new, u64::saturating_add)));
            }
        }
    }

    pub fn save(self) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(&self.place)?;
        // Padding takes the place of a second step that would cut the file short.
        bytes.resize(bytes.len().max(self.saved.len()), b' ');
        if bytes == self.saved { Ok(()) } else { self.file.write_all_at(&bytes, 0) }
    }
}

impl Place {
    /// What is new in this record of an answer.
    fn count(&mut self, answer: &Answer) -> Tokens {
        if answer.time.is_some() && answer.time <= self.floor {
            return Tokens::default();
        }
        let known = self.counted.iter().position(|(id, _)| !id.is_empty() && *id == answer.id);
        let before = known.map(|at| self.counted.remove(at).1).unwrap_or_default();
        self.counted.push((answer.id.clone(), combine(before, answer.tokens, u64::max)));
        self.counted.drain(..self.counted.len().saturating_sub(ANSWERS_KEPT));
        self.latest = self.latest.max(answer.time);
        combine(answer.tokens, before, u64::saturating_sub)
    }
}

fn combine(first: Tokens, second: Tokens, each: fn(u64, u64) -> u64) -> Tokens {
    Tokens {
        input: each(first.input, second.input),
        output: each(first.output, second.output),
        cache_read: each(first.cache_read, second.cache_read),
        cache_write: each(first.cache_write, second.cache_write),
    }
}

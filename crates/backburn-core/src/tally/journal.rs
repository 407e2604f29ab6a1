//! Numbered entries in order of time, one to a key, from which a window is found by search.

use compact_str::{CompactString, format_compact};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Place;
use crate::memory::{Fault, Memory};

/// Expired entries cleared for each one added. Above one, so that a backlog shrinks.
const SWEPT_PER_ENTRY: usize = 4;

/// The entries that are stored: `first` up to, but without, `next`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "(u64, u64, i64)", into = "(u64, u64, i64)")]
pub(super) struct Journal {
    pub first: u64,
    pub next: u64,
    /// The time of entry `first`. It spares reading any entry until one has expired.
    oldest: i64,
}

impl Default for Journal {
    fn default() -> Self {
        Self { first: 1, next: 1, oldest: 0 }
    }
}

impl From<(u64, u64, i64)> for Journal {
    fn from((first, next, oldest): (u64, u64, i64)) -> Self {
        Self { first, next, oldest }
    }
}

impl From<Journal> for (u64, u64, i64) {
    fn from(journal: Journal) -> Self {
        (journal.first, journal.next, journal.oldest)
    }
}

impl Place {
    fn entry_key(&self, number: u64) -> CompactString {
        format_compact!("{}:{number}", self.key)
    }

    /// An entry's time and content.
    pub(super) fn entry<T: DeserializeOwned>(&self, memory: &Memory, number: u64) -> Result<(i64, T), Fault> {
        let entry = memory.read(self.scope, &self.entry_key(number))?;
        entry.ok_or_else(|| Fault(format!("the stored memory `{}` is damaged", self.key)))
    }

    pub(super) fn put_entry(&self, memory: &mut Memory, number: u64, at: i64, content: impl Serialize) {
        memory.set(self.scope, self.entry_key(number), json!([at, content]));
    }

    fn time_of(&self, memory: &Memory, number: u64) -> Result<i64, Fault> {
        Ok(self.entry::<serde::de::IgnoredAny>(memory, number)?.0)
    }
}

impl Journal {
    /// The number of the first entry after `horizon`, or `next` if there is none.
    pub fn first_live(&self, place: &Place, memory: &Memory, horizon: i64) -> Result<u64, Fault> {
        if self.first >= self.next || self.oldest > horizon {
            return Ok(self.first);
        }
        // Strides double from the front, where the answer nearly always is, and then the gap is halved.
        let (mut expired, mut live, mut stride) = (self.first, self.next, 1u64);
        while live - expired > 1 {
            let probe = expired + stride.min((live - expired) / 2);
            if place.time_of(memory, probe)? > horizon {
                live = probe;
            } else {
                (expired, stride) = (probe, stride.saturating_mul(2));
            }
        }
        Ok(live)
    }

    /// Removes some of the entries before `live`, to make room for `adding` more, and returns their numbers.
    pub fn sweep(
        &mut self,
        place: &Place,
        memory: &mut Memory,
        live: u64,
        adding: usize,
    ) -> Result<std::ops::Range<u64>, Fault> {
        let swept = self.first..live.min(self.first + (adding * SWEPT_PER_ENTRY) as u64);
        swept.clone().for_each(|number| memory.remove(place.scope, place.entry_key(number)));
        self.first = swept.end;
        if !swept.is_empty() && self.first < self.next {
            self.oldest = place.time_of(memory, self.first)?;
        }
        Ok(swept)
    }

    /// Adds an entry, and returns its number.
    pub fn push(&mut self, place: &Place, memory: &mut Memory, at: i64, content: impl Serialize) -> u64 {
        if self.first == self.next {
            self.oldest = at;
        }
        place.put_entry(memory, self.next, at, content);
        self.next += 1;
        self.next - 1
    }
}

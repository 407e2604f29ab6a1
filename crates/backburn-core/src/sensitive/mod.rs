//! Finding and masking secrets and personal data.

mod assignments;
mod confidential;
mod embedded;
mod marker;
mod mask;
mod names;
mod numbers;
mod personal;
mod phrases;
mod plain;
mod secrets;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use confidential::confidential;
pub use confidential::is_secret_field;
pub use marker::Kind;
pub use mask::{finds_any, kinds_found, mask_text, mask_value};
pub use names::{goes_by, is_secret_name, name_of_value};
pub use personal::{Personal, PersonalKind};
pub use secrets::Secrets;

/// A stretch of text to hide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    /// What is written in its place.
    pub replacement: Cow<'static, str>,
}

impl Found {
    pub fn new(range: Range<usize>, kind: Kind) -> Self {
        Self { range, replacement: kind.marker().into() }
    }
}

/// Finds stretches of text to hide.
pub trait Finder: Send + Sync {
    /// Adds what it finds in `text`, the value of the JSON key `key` (empty if there is none).
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>);

    /// JSON held in a string reaches `find` one decoded value at a time. This sees it whole, as written.
    fn find_across_json(&self, _json: &str, _found: &mut Vec<Found>) {}
}

/// Sorts what was found from index `from` on, and joins stretches that overlap.
fn unite(found: &mut Vec<Found>, from: usize) {
    if found.len() > from + 1 {
        let mut added = found.split_off(from);
        added.sort_by_key(|item| (item.range.start, std::cmp::Reverse(item.range.end)));
        added.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
            }
            overlaps
        });
        found.append(&mut added);
    }
}

/// The byte at `at`, or NUL outside the text.
fn byte(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or_default()
}

/// The byte before `at`, or NUL at the start.
fn before(bytes: &[u8], at: usize) -> u8 {
    byte(bytes, at.wrapping_sub(1))
}

/// Where the run of accepted bytes that starts at `from` ends.
fn run_end(bytes: &[u8], from: usize, accept: impl Fn(u8) -> bool) -> usize {
    from + bytes.get(from..).unwrap_or_default().iter().take_while(|byte| accept(**byte)).count()
}

/// Where the run of accepted bytes that ends at `end` starts.
fn run_start(bytes: &[u8], end: usize, accept: impl Fn(u8) -> bool) -> usize {
    end - bytes.get(..end).unwrap_or_default().iter().rev().take_while(|byte| accept(**byte)).count()
}

/// Steps over the letter of a `\n`, `\r` or `\t`, which would pass for the start of the word after it.
fn past_escape(bytes: &[u8], start: usize) -> usize {
    start + usize::from(before(bytes, start) == b'\\' && matches!(byte(bytes, start), b'n' | b'r' | b't'))
}

fn is_one_of(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

fn contains_ignoring_case(bytes: &[u8], word: &str) -> bool {
    bytes.windows(word.len()).any(|window| window.eq_ignore_ascii_case(word.as_bytes()))
}

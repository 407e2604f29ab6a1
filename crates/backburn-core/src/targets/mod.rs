//! Comparing targets as the system that receives them would. What can be read two ways is not read at all.

mod address;
mod bare;
mod destination;
mod embedded;
mod find;
mod link;
mod names;
mod shared_hosts;
mod top_level;
mod trusted;

pub use address::addresses;
pub use embedded::{Embedded, defused, embedded};
pub use find::find;
pub use link::{Link, link};
pub use names::{account, name, repository};
pub use trusted::{Trusted, TrustedError};

/// The byte at `at`, or NUL outside the text.
fn byte(text: &str, at: usize) -> u8 {
    text.as_bytes().get(at).copied().unwrap_or_default()
}

fn from(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

fn part(text: &str, range: std::ops::Range<usize>) -> &str {
    text.get(range).unwrap_or_default()
}

/// Where the run of accepted characters that starts at `start` ends.
fn run_end(text: &str, start: usize, mut accept: impl FnMut(char) -> bool) -> usize {
    from(text, start).find(|c| !accept(c)).map_or(text.len(), |length| start + length)
}

/// Where the run of accepted characters that ends `range` starts.
fn run_start(text: &str, range: std::ops::Range<usize>, accept: impl FnMut(char) -> bool) -> usize {
    range.start + part(text, range).trim_end_matches(accept).len()
}

/// What follows `prefix`, in any letter case.
fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// The byte that a `%XX` at `at` stands for.
fn escaped_byte(text: &str, at: usize) -> Option<u8> {
    let digit = |offset| char::from(byte(text, at + offset)).to_digit(16);
    if byte(text, at) == b'%' { u8::try_from(digit(1)? * 16 + digit(2)?).ok() } else { None }
}

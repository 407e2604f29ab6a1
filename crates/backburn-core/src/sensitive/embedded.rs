//! Running finders over text that may be JSON, so that escapes hide nothing and the JSON stays valid.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::mask::whole_marker;
use super::{Finder, Found, byte, is_secret_name, marker, run_end};

/// How many layers of escaping are undone.
const MAX_DEPTH: usize = 6;

/// Adds the stretches of `text` to replace. They may overlap each other, but no marker.
pub(super) fn locate(key: &str, text: &str, finders: &[&dyn Finder], found: &mut Vec<Found>) {
    Search { finders, depth: 0, whole: false }.text(key, text, found);
}

/// Like `locate`, but a string of JSON text in which anything is found is replaced whole.
pub(super) fn locate_whole(key: &str, text: &str, finders: &[&dyn Finder], found: &mut Vec<Found>) {
    Search { finders, depth: 0, whole: true }.text(key, text, found);
}

#[derive(Clone, Copy)]
struct Search<'a> {
    finders: &'a [&'a dyn Finder],
    depth: usize,
    whole: bool,
}

impl Search<'_> {
    fn text(self, key: &str, text: &str, found: &mut Vec<Found>) {
        let may_descend = self.depth < MAX_DEPTH;
        if may_descend && is_json(text) && !is_secret_name(key) {
            return self.json(text, found);
        }
        let from = found.len();
        self.finders.iter().for_each(|finder| finder.find(key, text, found));
        // JSON that is cut short or set in prose.
        let bytes = text.as_bytes();
        if may_descend && memchr::memchr_iter(b'\\', bytes).any(|at| matches!(byte(bytes, at + 1), b'u' | b'/')) {
            self.escaped(key, text, found);
        }
        marker::spare_markers(text, found, from);
    }

    /// Searches what `written` decodes to, and reports places in `written`.
    fn escaped(self, key: &str, written: &str, found: &mut Vec<Found>) {
        let from = found.len();
        Self { depth: self.depth + 1, ..self }.text(key, &decode(written), found);
        super::unite(found, from);
        let mut cursor = Cursor { written, at: 0, decoded: 0 };
        for item in found.iter_mut().skip(from) {
            item.range = cursor.seek_decoded(item.range.start)..cursor.seek_decoded(item.range.end);
            if item.replacement.contains('"') {
                item.replacement = item.replacement.replace('\\', "\\\\").replace('"', "\\\"").into();
            }
        }
    }

    fn json(self, json: &str, found: &mut Vec<Found>) {
        let mut across = Vec::new();
        self.finders.iter().for_each(|finder| finder.find_across_json(json, &mut across));
        marker::spare_markers(json, &mut across, 0);
        let mut across = across.as_slice();
        let bytes = json.as_bytes();
        let (mut key, mut outer_keys) = ("", Vec::new());
        let mut named = None;
        let (mut at, mut masked_keys) = (0, 0);
        while let Some(&first) = bytes.get(at) {
            let (range, has_escapes) = match first {
                b'"' => string_content(bytes, at + 1),
                b'-' | b'0'..=b'9' => (at..run_end(bytes, at, |byte| b"0123456789+-.eE".contains(&byte)), false),
                _ => {
                    match first {
                        b'{' => outer_keys.push(key),
                        b'}' => (key, named) = (outer_keys.pop().unwrap_or_default(), None),
                        _ => {}
                    }
                    at += 1;
                    continue;
                }
            };
            at = run_end(bytes, range.end + usize::from(first == b'"'), |byte| byte.is_ascii_whitespace());
            let is_key = byte(bytes, at) == b':';
            let written = json.get(range.clone()).unwrap_or_default();
            let (from, under) = (found.len(), if is_key { "" } else { key });
            // A number masked in nested JSON gains quotes, which need escaping here.
            if has_escapes || opens_json(written) {
                self.escaped(under, written, found)
            } else {
                self.text(under, written, found)
            }
            clip(&mut across, written, range.start, found);
            if is_key {
                key = super::goes_by(written, named);
            } else if super::names::is_naming_key(key.as_bytes()) && is_secret_name(written) {
                named = Some(written);
            }
            if found.len() == from {
                continue;
            }
            if first != b'"' || self.whole {
                let marker = whole_marker(&found.split_off(from));
                let replacement = if first == b'"' { marker.into() } else { format!("\"{marker}\"").into() };
                found.push(Found { range, replacement });
                continue;
            }
            super::unite(found, from);
            masked_keys += usize::from(is_key);
            for item in found.iter_mut().skip(from) {
                item.range = item.range.start + range.start..item.range.end + range.start;
                if is_key && masked_keys > 1 {
                    item.replacement = marker::numbered(&item.replacement, masked_keys).into();
                }
            }
        }
    }
}

fn opens_json(text: &str) -> bool {
    text.trim_ascii_start().starts_with(['{', '['])
}

/// Whether `text` is JSON objects or arrays: one, or several as in JSON Lines.
fn is_json(text: &str) -> bool {
    opens_json(text)
        && text.trim_ascii_end().ends_with(['}', ']'])
        && serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

/// The content of the string that opened just before `start`, and whether it has escapes.
fn string_content(bytes: &[u8], start: usize) -> (Range<usize>, bool) {
    let (mut at, mut has_escapes) = (start, false);
    loop {
        at += bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)).unwrap_or_default();
        if byte(bytes, at) != b'\\' {
            return (start..at, has_escapes);
        }
        (at, has_escapes) = (at + 2, true);
    }
}

/// Adds the parts of `across` that lie in `written`, which starts at `offset`, widened to whole escapes.
fn clip(across: &mut &[Found], written: &str, offset: usize, found: &mut Vec<Found>) {
    while across.first().is_some_and(|item| item.range.end <= offset) {
        across.split_off_first();
    }
    let mut cursor = Cursor { written, at: 0, decoded: 0 };
    for item in across.iter().take_while(|item| item.range.start < offset + written.len()) {
        let start = cursor.seek_written(item.range.start.saturating_sub(offset));
        let mut end = cursor.seek_written((item.range.end - offset).min(written.len()));
        if end + offset < item.range.end {
            end += cursor.next().0;
        }
        if start < end {
            found.push(Found { range: start..end, replacement: item.replacement.clone() });
        }
    }
}

/// The length and meaning of the JSON escape that `text` starts with.
fn escape(text: &str) -> Option<(usize, char)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let meaning = match text.strip_prefix('\\')?.bytes().next()? {
        b'u' => {
            let decoded = char::decode_utf16([unit(0)?, unit(6).unwrap_or_default()]).next()?;
            let meaning = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((6 * meaning.len_utf16(), meaning));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        same @ (b'"' | b'\\' | b'/') => same.into(),
        _ => return None,
    };
    Some((2, meaning))
}

fn decode(mut written: &str) -> String {
    let mut decoded = String::with_capacity(written.len());
    while let Some((plain, rest)) = written.find('\\').and_then(|at| written.split_at_checked(at)) {
        let (length, meaning) = escape(rest).unwrap_or((1, '\\'));
        decoded.push_str(plain);
        decoded.push(meaning);
        written = rest.get(length..).unwrap_or_default();
    }
    decoded + written
}

/// A place in escaped text, and the same place in what it decodes to. It only moves forward.
struct Cursor<'a> {
    written: &'a str,
    at: usize,
    decoded: usize,
}

impl Cursor<'_> {
    /// The next character's length as written and as decoded. Zero at the end.
    fn next(&self) -> (usize, usize) {
        let rest = self.written.get(self.at..).unwrap_or_default();
        let plain = rest.chars().next().map_or(0, char::len_utf8);
        escape(rest).map_or((plain, plain), |(length, meaning)| (length, meaning.len_utf8()))
    }

    fn seek(&mut self, within: impl Fn(usize, usize) -> bool) -> usize {
        loop {
            let (written, decoded) = self.next();
            if written == 0 || !within(self.at + written, self.decoded + decoded) {
                return self.at;
            }
            (self.at, self.decoded) = (self.at + written, self.decoded + decoded);
        }
    }

    fn seek_decoded(&mut self, place: usize) -> usize {
        self.seek(|_, decoded| decoded <= place)
    }

    fn seek_written(&mut self, place: usize) -> usize {
        self.seek(|written, _| written <= place)
    }
}

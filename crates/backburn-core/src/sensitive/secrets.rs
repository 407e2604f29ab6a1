//! Keys, tokens and passwords. Nothing is compiled, and each search is linear in the text.

use std::ops::Range;

use super::{Finder, Found, Kind, assignments, before, byte, names, past_escape, phrases, run_end, run_start, tokens};

/// Finds keys, tokens and passwords. Each range is one secret, without its name or quotes, and none overlap.
pub struct Secrets;

impl Finder for Secrets {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>) {
        let (bytes, from) = (text.as_bytes(), found.len());
        let mut add = |range| found.push(Found::new(range, Kind::Secret));
        let whole =
            names::secrecy(key.as_bytes()).and_then(|secrecy| assignments::literal(bytes, 0..bytes.len(), secrecy));
        if let Some(range) = whole {
            return add(range);
        }
        let mut at = 0;
        while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr2(b':', b'=', rest)) {
            at += offset;
            let is_url = bytes.get(at..at + 3) == Some(b"://");
            at = if is_url { url(bytes, at + 3, &mut add) } else { assignments::at_sign(bytes, at, &mut add) };
        }
        phrases::find(bytes, &mut add);
        tokens::find(bytes, &mut add);
        private_keys(bytes, &mut add);
        super::unite(found, from);
    }
}

/// Looks at the URL whose authority starts at `start`, and says where to search on.
fn url(bytes: &[u8], start: usize, add: &mut impl FnMut(Range<usize>)) -> usize {
    const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
    let rest = bytes.get(start..).unwrap_or_default();
    if let Some(hook) = WEBHOOKS.iter().find(|hook| rest.starts_with(hook.as_bytes())) {
        let end = run_end(bytes, start + hook.len(), |byte| byte.is_ascii_alphanumeric() || b"/_-".contains(&byte));
        let secret = run_start(bytes, end, |byte| byte != b'/')..end;
        if secret.len() >= 20 && !assignments::is_placeholder(bytes.get(secret.clone()).unwrap_or_default()) {
            add(secret);
        }
        return end;
    }
    let length = run_end(rest, 0, |byte| byte > b' ' && !matches!(byte, b'/' | b'"' | b'\'' | b'`' | b'\\' | b'?'));
    let Some(user_end) = rest.get(..length).and_then(|authority| memchr::memrchr(b'@', authority)) else {
        return start;
    };
    let password = run_end(rest, 0, |byte| byte != b':' && byte != b'/' && byte > b' ') + 1..user_end;
    if rest.get(password.clone()).is_some_and(|password| !assignments::is_placeholder(password)) {
        add(start + password.start..start + password.end);
    }
    start + user_end
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The bodies of PEM and PGP private keys, also when quoted, numbered by line or cut short.
fn private_keys(bytes: &[u8], add: &mut impl FnMut(Range<usize>)) {
    const LABEL: &[u8] = b"PRIVATE KEY";
    if bytes.len() < 40 || memchr::memchr(b'V', bytes).is_none() {
        return;
    }
    for label in memchr::memmem::find_iter(bytes, LABEL) {
        let rest = bytes.get(label + LABEL.len()..).unwrap_or_default();
        let Some(rest) = rest.strip_prefix(b" BLOCK").unwrap_or(rest).strip_prefix(b"-----") else { continue };
        let opening = run_start(bytes, label, |byte| byte.is_ascii_uppercase() || byte == b' ');
        if !bytes.get(opening..).is_some_and(|line| line.starts_with(b"BEGIN ")) {
            continue;
        }
        let (body, after) = rest.split_at(memchr::memmem::find(rest, b"-----").unwrap_or(rest.len()));
        let offset = bytes.len() - rest.len();
        if let Some(key) = key_body(body, after.starts_with(b"-----END")) {
            add(offset + key.start..offset + key.end);
        }
    }
}

fn key_body(body: &[u8], is_closed: bool) -> Option<Range<usize>> {
    let mut at = 0;
    let words = std::iter::from_fn(|| {
        let start = past_escape(body, run_end(body, at, |byte| !is_base64(byte)));
        at = run_end(body, start, is_base64);
        (start < body.len()).then_some(start..at)
    });
    let mut words = words.filter(|word| !word.is_empty());
    // Headers may come first. One of them ends in a comma and a long number.
    let is_line = |word: &Range<usize>| word.len() >= 32 && before(body, word.start) != b',';
    let is_all = |word: &Range<usize>| is_closed && word.start <= 2 && word.len() >= 8 && byte(body, word.end) != b' ';
    let mut key = words.by_ref().take_while(|word| word.start < 256).find(|word| is_line(word) || is_all(word))?;
    let mut last_line_end = key.end;
    for word in words.take_while(|word| {
        let is_near = word.start < last_line_end + 16;
        if word.len() >= 32 {
            last_line_end = word.end;
        }
        is_closed || is_near
    }) {
        key.end = word.end;
    }
    Some(key)
}

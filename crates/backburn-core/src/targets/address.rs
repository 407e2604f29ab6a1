//! The mailboxes that a recipient string delivers to.

use super::link::domain;
use super::{after, byte, escaped_byte, from, part, run_end};

/// Every mailbox in a recipient string, in canonical form. `None` if some mailer might deliver anywhere else,
/// which includes a display name or comment that shows another address than the real one.
pub fn addresses(value: &str) -> Option<Vec<String>> {
    let value = value.trim_ascii();
    let unfolded = value.contains('＠').then(|| value.replace('＠', "@"));
    let value = unfolded.as_deref().unwrap_or(value);
    match after(value, "mailto:") {
        Some(rest) => mailto(rest),
        None => list(value),
    }
}

fn mailto(link: &str) -> Option<Vec<String>> {
    let (to, fields) = link.split_once('?').unwrap_or((link, ""));
    let mut found = list(&percent_decoded(to)?)?;
    for field in fields.split('&').filter(|field| !field.is_empty()) {
        let (key, value) = field.split_once('=')?;
        let value = percent_decoded(value)?;
        match key.to_ascii_lowercase().as_str() {
            "to" | "cc" | "bcc" => found.extend(list(&value)?),
            "subject" | "body" if !value.contains('@') => {}
            _ => return None,
        }
    }
    Some(found)
}

fn percent_decoded(text: &str) -> Option<String> {
    let (mut bytes, mut at) = (Vec::with_capacity(text.len()), 0);
    while at < text.len() {
        let escaped = escaped_byte(text, at);
        bytes.push(escaped.unwrap_or(byte(text, at)));
        at += if escaped.is_some() { 3 } else { 1 };
    }
    String::from_utf8(bytes).ok()
}

fn list(text: &str) -> Option<Vec<String>> {
    // An encoded word may decode to anything.
    if text.contains("=?") || text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace()) {
        return None;
    }
    let (mut found, mut shown) = (Vec::new(), Vec::new());
    // Words that nothing has explained yet. Left over, they might be local mailboxes or aliases.
    let mut has_words = false;
    let mut at = 0;
    while at < text.len() {
        let start = at;
        at += 1;
        match byte(text, start) {
            b' ' | b'\t' => {}
            b',' | b';' | b'\r' | b'\n' if !has_words => {}
            b':' if has_words => has_words = false,
            b'(' => {
                at = closing(text, at, b')')?;
                shown.push(part(text, start + 1..at - 1));
            }
            b'"' => {
                at = closing(text, at, b'"')?;
                let inside = part(text, start + 1..at - 1);
                if byte(text, at) == b'@' && !has_words {
                    let end = run_end(text, at, is_word_char);
                    found.push(mailbox(&[inside, part(text, at..end)].concat())?);
                    at = end;
                } else {
                    shown.push(inside);
                    has_words = true;
                }
            }
            b'<' => {
                let (inside, _) = from(text, at).split_once('>')?;
                found.push(mailbox(inside.trim_matches(' '))?);
                at += inside.len() + 1;
                has_words = false;
            }
            _ => {
                at = run_end(text, start, is_word_char);
                match part(text, start..at) {
                    word if word.is_empty() || word.starts_with(['.', '|', '/', '-']) => return None,
                    word if !word.contains('@') => has_words = true,
                    word if !has_words => found.push(mailbox(word)?),
                    _ => return None,
                }
            }
        }
    }
    shown.retain(|text| text.contains('@'));
    if !shown.is_empty() {
        let real: std::collections::BTreeSet<_> = found.iter().collect();
        shown.iter().try_for_each(|text| real.contains(&mailbox(text.trim_matches('\''))?).then_some(()))?;
    }
    (!has_words).then_some(found)
}

fn is_word_char(c: char) -> bool {
    !c.is_ascii_whitespace() && !matches!(c, ',' | ';' | ':' | '(' | ')' | '<' | '>' | '"' | '\\' | '[' | ']')
}

/// Just past the byte that closes a quoted string or a comment on the same line.
fn closing(text: &str, mut at: usize, close: u8) -> Option<usize> {
    let mut depth = 1_usize;
    while depth > 0 {
        match byte(text, at) {
            0 | b'\r' | b'\n' => return None,
            b'\\' if byte(text, at + 1) >= b' ' => at += 1,
            b'(' if close == b')' => depth += 1,
            other if other == close => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

/// One plain `local@domain`. Other local parts can route (`%`, `!`), run a program, or be cut down to an `@`.
pub(super) fn mailbox(text: &str) -> Option<String> {
    let (local, host) = text.split_once('@')?;
    let is_plain = local.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-'=&#".contains(&byte));
    if !is_plain || local.is_empty() || local.starts_with(['-', '.']) {
        return None;
    }
    let mut address = [local, "@", &domain(host)?].concat();
    address.make_ascii_lowercase();
    Some(address)
}

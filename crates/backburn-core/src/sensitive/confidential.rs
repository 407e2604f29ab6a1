//! What must not leave a session: secrets, and the numbers that prove who someone is or that pay.

use super::assignments::is_placeholder;
use super::names::{is_secret_name, last_word, secrecy};
use super::{Finder, Found, Kind, Personal, PersonalKind, Secrets};
use super::{before, byte, embedded, is_one_of, numbers, run_end, run_start};

/// Where the confidential values are in `text`, the value of the JSON key `key`.
pub(crate) fn confidential(key: &str, text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    if text.len() < 3 {
        return found;
    }
    // Without escapes JSON hides nothing from a search of it as text, which is much faster, but for lists.
    if text.contains('\\') || has_secret_list(text.as_bytes()) {
        embedded::locate(key, text, &[&Confidential], &mut found);
    } else {
        Confidential.find(key, text, &mut found);
        super::marker::spare_markers(text, &mut found, 0);
    }
    found
}

fn has_secret_list(bytes: &[u8]) -> bool {
    let mut labels = memchr::memchr_iter(b'[', bytes).filter_map(|at| bytes.get(at.saturating_sub(40)..at));
    labels.any(|label| label.trim_ascii_end().ends_with(b"\":") && (secrecy(label).is_some() || names_number(label)))
}

/// Whether a field of this name holds a secret, or an identity or payment number.
pub fn is_secret_field(name: &str) -> bool {
    is_secret_name(name) || names_number(name.as_bytes())
}

fn names_number(name: &[u8]) -> bool {
    #[rustfmt::skip]
    const ALONE: &[&str] = &[
        "passport", "ssn", "cvv", "cvc", "creditcard", "cardnumber", "passportnumber", "passportno", "accountnumber",
        "idnumber", "nationalid", "taxid",
    ];
    #[rustfmt::skip]
    const NUMBERED: &[&str] = &[
        "passport", "id", "identity", "identification", "card", "cc", "creditcard", "account", "acct", "security",
        "insurance", "tax", "license", "licence", "ssn",
    ];
    let (rest, word) = last_word(name);
    let after = |words| is_one_of(last_word(rest).1, words);
    is_one_of(word, ALONE)
        || (is_one_of(word, &["number", "no", "num", "nr"]) && after(NUMBERED))
        || (is_one_of(word, &["id"]) && after(&["national", "tax", "taxpayer", "passport", "government"]))
        || (is_one_of(word, &["card"]) && after(&["credit", "debit"]))
        || (is_one_of(word, &["account"]) && after(&["bank"]))
}

struct Confidential;

impl Finder for Confidential {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>) {
        let (bytes, from) = (text.as_bytes(), found.len());
        let is_one_word = || text.len() >= 12 && !text.contains(char::is_whitespace) && !text.contains("://");
        let is_number = names_number(key.as_bytes()) && text.len() <= 64 && bytes.iter().any(u8::is_ascii_digit);
        if (is_number || (is_secret_name(key) && is_one_word())) && !is_placeholder(bytes) {
            return found.push(Found::new(0..text.len(), Kind::Secret));
        }
        Secrets.find(key, text, found);
        labelled_numbers(bytes, found);
        if !is_one_of(last_word(key.as_bytes()).1, &["id", "ids"]) {
            cards(text, found);
        }
        super::unite(found, from);
    }
}

/// As in `Passport Number: X1234567`.
fn labelled_numbers(bytes: &[u8], found: &mut Vec<Found>) {
    let is_padding = |byte: u8| b" \t\"'\\*`".contains(&byte);
    for sign in memchr::memchr2_iter(b':', b'=', bytes) {
        let start = run_end(bytes, sign + 1, is_padding);
        let value = bytes.get(start..bytes.len().min(start + 48)).unwrap_or_default();
        let mut length = 0;
        for group in value.split(|byte| *byte == b' ') {
            let used = run_end(group, 0, |byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'.');
            let has_digit = group.iter().take(used).any(u8::is_ascii_digit);
            let is_series = length == 0 && used <= 3 && byte(group, 0).is_ascii_uppercase();
            if !has_digit && !is_series {
                break;
            }
            length += used + usize::from(length > 0);
            if used < group.len() {
                break;
            }
        }
        let label = || bytes.get(sign.saturating_sub(40)..sign).unwrap_or_default();
        if length >= 5 && names_number(label()) {
            found.push(Found::new(start..run_start(bytes, start + length, |byte| byte == b'.'), Kind::Secret));
        }
    }
}

fn cards(text: &str, found: &mut Vec<Found>) {
    const SHORTEST: usize = 13;
    let (bytes, wanted) = (text.as_bytes(), Personal::of(&[PersonalKind::Card]));
    let mut at = 0;
    while let Some(window) = bytes.get(at..at + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|byte| !matches!(byte, b'0'..=b'9' | b' ' | b'-')) {
            at += gap + 1;
            continue;
        }
        let start = run_end(bytes, at, |byte| byte == b' ' || byte == b'-');
        // One long id in ten passes for a card.
        let is_id = b"/_#".contains(&before(bytes, start))
            || is_one_of(last_word(bytes.get(start.saturating_sub(8)..start).unwrap_or_default()).1, &["id"]);
        let card = if is_id { None } else { numbers::at(wanted, "", text, start) };
        at = card.as_ref().map_or_else(|| run_end(bytes, start, |byte| byte.is_ascii_digit()), |card| card.range.end);
        found.extend(card);
    }
}

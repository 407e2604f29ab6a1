//! Personal data that its form gives away.

use std::net::Ipv6Addr;
use std::ops::Range;

use serde::Deserialize;

use super::plain::Plain;
use super::{Finder, Found, Kind, before, byte, numbers, past_escape, run_end, run_start};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PersonalKind {
    Email,
    Phone,
    /// A US social security number.
    Ssn,
    /// A payment card's number.
    Card,
    Iban,
    Ip,
}

/// Finds the chosen kinds of personal data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Personal(u8);

impl Personal {
    /// Every kind but IP addresses, most of which are no person's.
    pub const USUAL: Self = Self(!(1 << PersonalKind::Ip as u8));

    pub fn of(kinds: &[PersonalKind]) -> Self {
        Self(kinds.iter().fold(0, |bits, kind| bits | 1 << *kind as u8))
    }

    pub(super) fn has(self, kind: PersonalKind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }
}

impl Finder for Personal {
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>) {
        let from = found.len();
        // A `%` before digits may be no escape, so the text counts as it stands too.
        self.find_as_written(key, text, found);
        if let Some(plain) = Plain::of(text) {
            let rewritten = found.len();
            self.find_as_written(key, &plain.text, found);
            found.iter_mut().skip(rewritten).for_each(|item| item.range = plain.in_original(&item.range));
            super::unite(found, from);
        }
    }
}

impl Personal {
    fn find_as_written(&self, key: &str, text: &str, found: &mut Vec<Found>) {
        let bytes = text.as_bytes();
        if self.has(PersonalKind::Email) {
            let addresses = memchr::memchr_iter(b'@', bytes).filter_map(|at| email(text, at));
            found.extend(addresses.map(|range| Found::new(range, Kind::Email)));
        }
        if self.has(PersonalKind::Ip) {
            ipv6(text, found);
        }
        let mut at = 0;
        loop {
            at = run_end(bytes, at, |byte| !byte.is_ascii_digit());
            if at >= bytes.len() {
                return;
            }
            let account = self.has(PersonalKind::Iban).then(|| iban(bytes, at)).flatten();
            let item = account.map(|range| Found::new(range, Kind::Iban)).or_else(|| numbers::at(*self, key, text, at));
            at = item.as_ref().map_or_else(|| run_end(bytes, at, |byte| byte.is_ascii_digit()), |item| item.range.end);
            found.extend(item);
        }
    }
}

/// The address around the `@` at `at`.
fn email(text: &str, at: usize) -> Option<Range<usize>> {
    // Scripts that are written without spaces would take the whole sentence with them.
    let is_letter = |c: char| c.is_alphanumeric() && c < '\u{e00}';
    let lead = text.get(..at)?;
    let start = lead.trim_end_matches(|c| is_letter(c) || "._%+-'".contains(c)).len();
    let local = lead.get(past_escape(text.as_bytes(), start)..)?.trim_start_matches(['.', '\'', '-', '+']);
    let domain =
        text.get(at + 1..)?.split(|c| !is_letter(c) && c != '.' && c != '-').next()?.trim_end_matches(['.', '-']);
    let (name, ending) = domain.rsplit_once('.')?;
    let is_image = ["png", "jpg", "jpeg", "gif", "svg", "webp"].contains(&ending);
    let is_domain = ending.len() >= 2 && (ending.chars().all(char::is_alphabetic) || ending.starts_with("xn--"));
    (is_domain && !is_image && !name.is_empty() && !local.is_empty() && local != "git")
        .then(|| at - local.len()..at + 1 + domain.len())
}

/// The IBAN whose check digits start at `check`, written solid or in fours.
fn iban(bytes: &[u8], check: usize) -> Option<Range<usize>> {
    let start = check.checked_sub(2)?;
    let [a, b, c, d] = *bytes.get(start..)?.first_chunk()?;
    let is_start = a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && d.is_ascii_digit();
    (is_start && numbers::starts_word(bytes, start)).then_some(())?;
    let length = iban_length([a.to_ascii_uppercase(), b.to_ascii_uppercase()])?;
    let add = |remainder: u32, byte: u8| {
        let value = char::from(byte).to_digit(36)?;
        Some((remainder * if value < 10 { 10 } else { 100 } + value) % 97)
    };
    let (mut at, mut remainder) = (start + 4, 0);
    for index in 4..length {
        at += usize::from(index % 4 == 0 && matches!(byte(bytes, at), b' ' | b'-'));
        remainder = add(remainder, byte(bytes, at))?;
        at += 1;
    }
    ([a, b, c, d].into_iter().try_fold(remainder, add)? == 1 && !byte(bytes, at).is_ascii_alphanumeric())
        .then_some(start..at)
}

fn iban_length(country: [u8; 2]) -> Option<usize> {
    #[rustfmt::skip]
    const COUNTRIES: &[(usize, &str)] = &[
        (15, "NO"), (16, "BE"), (18, "DK FI FK FO GL NL SD"), (19, "MK SI"), (20, "AT BA EE KZ LT LU MN XK"),
        (21, "CH HR LI LV"), (22, "BG BH CR DE GB GE IE ME RS VA"), (23, "AE GI IL IQ OM SO TL"),
        (24, "AD CZ ES MD PK RO SA SE SK TN VG"), (25, "LY PT ST"), (26, "IS TR"), (27, "BI DJ FR GR IT MC MR SM"),
        (28, "AL AZ BY CY DO GT HN HU LB NI PL SV"), (29, "BR EG PS QA UA"), (30, "JO KW MU YE"), (31, "MT SC"),
        (32, "LC"), (33, "RU"),
    ];
    let lists = |codes: &str| codes.as_bytes().chunks(3).any(|code| code.starts_with(&country));
    COUNTRIES.iter().find(|(_, codes)| lists(codes)).map(|(length, _)| *length)
}

fn ipv6(text: &str, found: &mut Vec<Found>) {
    let bytes = text.as_bytes();
    let is_part = |byte: u8| byte.is_ascii_hexdigit() || byte == b':' || byte == b'.';
    let mut end = 0;
    while let Some(offset) = bytes.get(end..).and_then(|rest| memchr::memchr(b':', rest)) {
        let mut start = run_start(bytes, end + offset, is_part);
        end = run_end(bytes, end + offset, is_part);
        if before(bytes, start).is_ascii_alphanumeric() {
            // After a label, as in `addr:2001:db8::1`.
            start = run_end(bytes, start, |byte| byte != b':') + 1;
        }
        let address = text.get(start..end).unwrap_or_default().trim_end_matches('.');
        // Without a digit it is more likely a path in code, such as `Face::add`.
        let is_likely = address.len() > 6 && address.bytes().any(|byte| byte.is_ascii_digit());
        if is_likely && !byte(bytes, end).is_ascii_alphanumeric() && address.parse::<Ipv6Addr>().is_ok() {
            found.push(Found::new(start..start + address.len(), Kind::Ip));
        }
    }
}

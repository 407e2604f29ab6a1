//! Personal data written as groups of digits: cards, social security numbers, phones and IPv4 addresses.

use std::net::Ipv4Addr;

use super::{Found, Kind, Personal, PersonalKind, before, byte, contains_ignoring_case, past_escape, run_end};

const MAX_GROUPS: usize = 7;
const MAX_DIGITS: usize = 19;

/// Some groups of digits, and what stands around them.
struct Number<'a> {
    /// From the first digit to the last.
    written: &'a str,
    /// The length of each group.
    groups: &'a [usize],
    /// The byte before the first digit.
    sign: u8,
    /// The JSON key, and the text just before: either may say what the number is.
    labels: [&'a [u8]; 2],
}

pub(super) fn starts_word(bytes: &[u8], at: usize) -> bool {
    !before(bytes, at).is_ascii_alphanumeric() || past_escape(bytes, at - 1) == at
}

/// The longest piece of personal data whose first digit is at `start`.
pub(super) fn at(wanted: Personal, key: &str, text: &str, start: usize) -> Option<Found> {
    let bytes = text.as_bytes();
    let sign = before(bytes, start);
    let joins = |joint: u8, beyond: u8| matches!(joint, b'.' | b'-') && beyond.is_ascii_digit();
    let continues = joins(sign, byte(bytes, start.wrapping_sub(2)));
    if !starts_word(bytes, start) || (continues && !wanted.has(PersonalKind::Ip)) {
        return None;
    }
    let (mut groups, mut ends, mut count) = ([0; MAX_GROUPS], [0; MAX_GROUPS], 0);
    let (mut next, mut digits) = (start, 0);
    for (group, end) in groups.iter_mut().zip(&mut ends) {
        *end = run_end(bytes, next, |byte| byte.is_ascii_digit());
        *group = *end - next;
        digits += *group;
        if *group == 0 || digits > MAX_DIGITS {
            break;
        }
        count += 1;
        next = *end
            + match (byte(bytes, *end), byte(bytes, *end + 1)) {
                (b')', b' ' | b'-') | (b' ', b'(') => 2,
                (b' ' | b'-' | b'.' | b'(' | b')', _) => 1,
                _ => 0,
            };
    }
    let labels = [key.as_bytes(), bytes.get(start.saturating_sub(20)..start)?];
    ends.iter().take(count).enumerate().rev().find_map(|(last, &end)| {
        let (after, beyond) = (byte(bytes, end), byte(bytes, end + 1));
        let number = Number { written: text.get(start..end)?, groups: groups.get(..=last)?, sign, labels };
        let is_whole = !continues && !joins(after, beyond);
        let is_address = || sign != b'.' && !(after == b'.' && beyond.is_ascii_digit()) && number.is_ipv4();
        let (kind, start) = if after.is_ascii_alphanumeric() && after != b'x' || number.written.len() < 7 {
            return None;
        } else if wanted.has(PersonalKind::Ip) && is_address() {
            (Kind::Ip, start)
        } else if is_whole && wanted.has(PersonalKind::Card) && number.is_card() {
            (Kind::Card, start)
        } else if is_whole && wanted.has(PersonalKind::Ssn) && number.is_ssn() {
            (Kind::Ssn, start)
        } else if is_whole && wanted.has(PersonalKind::Phone) && number.is_phone() {
            (Kind::Phone, start - usize::from(sign == b'+' || (sign == b'(' && number.written.contains(')'))))
        } else {
            return None;
        };
        Some(Found::new(start..end, kind))
    })
}

impl Number<'_> {
    fn digits(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.written.chars().filter_map(|c| c.to_digit(10))
    }

    fn length(&self) -> usize {
        self.groups.iter().sum()
    }

    fn leading(&self, count: usize) -> u32 {
        self.digits().take(count).fold(0, |value, digit| value * 10 + digit)
    }

    fn is_labelled(&self, words: &[&str]) -> bool {
        self.labels.iter().any(|label| words.iter().any(|word| contains_ignoring_case(label, word)))
    }

    fn is_ipv4(&self) -> bool {
        self.groups.len() == 4 && self.written.parse::<Ipv4Addr>().is_ok()
    }

    fn is_card(&self) -> bool {
        let is_grouped = matches!(self.groups, [13..=19] | [4, 4, 4, 1..=4] | [4, 4, 4, 4, 3] | [4, 6, 4 | 5]);
        let is_issued = || {
            matches!(
                (self.leading(4), self.length()),
                (4000..5000, 13 | 16 | 19)
                    | (2200..=2720 | 5000..5900, 16)
                    | (3400..3500 | 3700..3800, 15)
                    | (3000..3060 | 3600..3700 | 3800..4000, 14 | 16)
                    | (3528..3590 | 6000..7000, 16 | 19)
            )
        };
        let luhn = |(index, digit): (usize, u32)| if index % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 };
        is_grouped && is_issued() && self.digits().rev().enumerate().map(luhn).sum::<u32>() % 10 == 0
    }

    fn is_ssn(&self) -> bool {
        match self.groups {
            [3, 2, 4] if self.written.matches('-').count() == 2 => {
                let number = self.leading(9);
                !matches!(number / 1_000_000, 0 | 666)
                    && !(number / 10_000).is_multiple_of(100)
                    && !number.is_multiple_of(10_000)
            }
            [3, 2, 4] | [9] => self.is_labelled(&["ssn", "social"]),
            _ => false,
        }
    }

    fn is_phone(&self) -> bool {
        let length = self.length();
        let is_decimal = self.groups.len() == 2 && self.written.contains('.');
        let is_date = matches!(self.groups, [4, 2, 2, ..] | [2, 2, 4, ..]) && self.sign != b'+';
        if !(7..=15).contains(&length) || is_decimal || is_date {
            return false;
        }
        let is_punctuated = self.written.contains(['-', '.', ')']);
        let international = self.sign == b'+'
            && self.leading(1) != 0
            && matches!((self.groups, length), ([_], 10..) | ([1..=3, _, ..], 8..));
        let american = matches!(self.groups, [3, 3, 4] | [1, 3, 3, 4]) && is_punctuated;
        let national =
            matches!(self.groups, [2..=5, 2..=8, ..]) && matches!((self.leading(2), length), (1..10, 10 | 11));
        let is_tail = matches!(self.labels[1], [.., b'0'..=b'9', b' ']);
        international
            || american
            || (national && !is_tail)
            || self.is_labelled(&["phone", "mobile", "tel:", "tel.", "fax"])
    }
}

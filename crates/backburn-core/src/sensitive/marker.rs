//! What stands in for masked text. Markers are never masked themselves, so masking twice changes nothing.

use std::ops::Range;

use super::{Found, byte, run_end};

const OPENING: &str = "[REDACTED:";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Secret,
    Email,
    Phone,
    Ssn,
    Card,
    Iban,
    Ip,
    Pattern,
}

impl Kind {
    const ALL: [Self; 8] =
        [Self::Secret, Self::Email, Self::Phone, Self::Ssn, Self::Card, Self::Iban, Self::Ip, Self::Pattern];

    pub fn marker(self) -> &'static str {
        match self {
            Self::Secret => "[REDACTED:secret]",
            Self::Email => "[REDACTED:email]",
            Self::Phone => "[REDACTED:phone]",
            Self::Ssn => "[REDACTED:ssn]",
            Self::Card => "[REDACTED:card]",
            Self::Iban => "[REDACTED:iban]",
            Self::Ip => "[REDACTED:ip]",
            Self::Pattern => "[REDACTED:pattern]",
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Secret => "secrets",
            Self::Email => "mail addresses",
            Self::Phone => "phone numbers",
            Self::Ssn => "social security numbers",
            Self::Card => "payment card numbers",
            Self::Iban => "IBANs",
            Self::Ip => "IP addresses",
            Self::Pattern => "text that matches a pattern",
        }
    }
}

/// The markers in `text`, in order. Only exact ones count, so that no text can hide inside one.
pub(super) fn markers(text: &str) -> impl Iterator<Item = (Range<usize>, Kind)> {
    let bytes = text.as_bytes();
    memchr::memmem::find_iter(bytes, OPENING).filter_map(move |start| {
        Kind::ALL.into_iter().find_map(|kind| {
            let open = kind.marker().trim_end_matches(']');
            let mut end = text.get(start..)?.starts_with(open).then_some(start + open.len())?;
            if byte(bytes, end) == b'#' {
                end = run_end(bytes, end + 1, |byte| byte.is_ascii_digit()).min(end + 8);
            }
            (byte(bytes, end) == b']').then_some((start..end + 1, kind))
        })
    })
}

/// Numbers the first marker in `text`, to keep masked keys of one object apart.
pub(super) fn numbered(text: &str, number: usize) -> String {
    let Some((range, kind)) = markers(text).next() else { return format!("{text}#{number}") };
    let mut text = text.to_owned();
    text.replace_range(range, &format!("{}#{number}]", kind.marker().trim_end_matches(']')));
    text
}

/// Unites what was found in `text` from index `from` on, and cuts out of it the markers already there.
pub(super) fn spare_markers(text: &str, found: &mut Vec<Found>, from: usize) {
    if found.len() == from {
        return;
    }
    super::unite(found, from);
    let mut markers = markers(text).map(|(range, _)| range).peekable();
    for Found { range: Range { mut start, end }, replacement } in found.split_off(from) {
        while start < end {
            while markers.next_if(|marker| marker.end <= start).is_some() {}
            let marker = markers.peek().cloned().unwrap_or(end..end);
            if start < marker.start {
                found.push(Found { range: start..marker.start.min(end), replacement: replacement.clone() });
            }
            start = marker.end;
        }
    }
}

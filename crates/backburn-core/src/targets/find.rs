//! Finding addresses, links and accounts in prose.

use std::ops::Range;

use super::link::default_port;
use super::{after, byte, from, part, run_end, run_start, top_level};
use crate::action::TargetKind;

/// Every target holds one of a few pairs of bytes: a pair's two bytes share a bit in these tables.
const PAIRS: [[u8; 256]; 2] = {
    let (mut tables, mut index) = ([[0; 256]; 2], 0);
    while index < 256 {
        tables[0][index] = match index as u8 {
            b'.' | b'@' => 1,
            b':' => 2,
            b'A'..=b'Z' | b'c' => 4,
            b'0' => 8,
            0xef => 16,
            _ => 0,
        };
        tables[1][index] = match index as u8 {
            b'0'..=b'9' => 1 | 4,
            b'x' => 1 | 8,
            b'a'..=b'z' | b'A'..=b'Z' | 0xc3..=0xd5 => 1,
            b'/' => 2,
            0xbc => 16,
            _ => 0,
        };
        index += 1;
    }
    tables
};

/// Calls `found`, in order and without overlap, for each mail address, link or bare domain, and account.
pub fn find(text: &str, found: &mut dyn FnMut(TargetKind, Range<usize>)) {
    let mut scan = Scan { text, floor: 0, local_end: 0 };
    let mut at = 0;
    let is_pair = |pair: &[u8]| matches!(pair, [a, b] if PAIRS[0][usize::from(*a)] & PAIRS[1][usize::from(*b)] != 0);
    while let Some(offset) = text.as_bytes().get(at..).and_then(|rest| rest.windows(2).position(is_pair)) {
        at += offset;
        let outcome = match byte(text, at) {
            b'.' => scan.dotted(at),
            b'@' | 0xef => scan.address(at).map(|range| (TargetKind::Address, range)).ok_or(at),
            b':' => scan.url(at).map(|range| (TargetKind::Host, range)).ok_or(at),
            _ => scan.account(at).map(|range| (TargetKind::Account, range)).ok_or(at),
        };
        match outcome {
            Ok((kind, range)) => {
                (at, scan.floor) = (range.end.max(at + 1), range.end);
                found(kind, range);
            }
            Err(resume) => at = resume.max(at + 1),
        }
    }
}

/// Letters of scripts that put spaces between words belong to the token, so a look-alike can't be cut off it.
pub(super) fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='\u{58f}' | '\u{1e00}'..='\u{1fff}' | '\u{ad}')
}

fn is_host_char(c: char) -> bool {
    is_letter(c) || matches!(c, '-' | '_' | '.')
}

fn is_local_char(c: char) -> bool {
    is_host_char(c) || matches!(c, '+' | '\'' | '%')
}

/// Accepts as `accept` does, up to the second of two dots in a row.
fn until_dots(accept: impl Fn(char) -> bool) -> impl FnMut(char) -> bool {
    let mut previous = ' ';
    move |c| accept(c) && (std::mem::replace(&mut previous, c), c) != ('.', '.')
}

struct Scan<'a> {
    text: &'a str,
    /// The end of the last find.
    floor: usize,
    /// The end of the last run that was searched for an `@`.
    local_end: usize,
}

impl Scan<'_> {
    /// The start of the token that reaches `end`, past leading punctuation and the tail of a JSON escape.
    fn token_start(&self, end: usize, accept: impl Fn(char) -> bool) -> usize {
        let mut start = run_start(self.text, self.floor.min(end)..end, until_dots(accept));
        if byte(self.text, start.wrapping_sub(1)) == b'\\' {
            let is_code = |digits: &str| digits.bytes().all(|digit| digit.is_ascii_hexdigit());
            start += match byte(self.text, start) {
                b'n' | b'r' | b't' => 1,
                b'u' if self.text.get(start + 1..start + 5).is_some_and(is_code) => 5,
                _ => 0,
            };
        }
        end - part(self.text, start..end).trim_start_matches(|c| !is_letter(c)).len()
    }

    /// The end of a host name, before trailing punctuation or the first word of the next sentence.
    fn host_end(&self, start: usize) -> usize {
        let run = part(self.text, start..run_end(self.text, start, until_dots(is_host_char)));
        let mut host = run.trim_end_matches(['.', '-', '_']);
        if let Some((before, last)) = host.rsplit_once('.')
            && matches!(last.as_bytes(), [b'A'..=b'Z'] | [b'A'..=b'Z', b'a'..=b'z', ..])
            && byte(self.text, start + host.len()) != b'/'
            && before.rsplit_once('.').is_some_and(|(name, ending)| name != "www" && top_level::is_known(ending))
        {
            host = before;
        }
        start + host.len()
    }

    fn address(&self, sign: usize) -> Option<Range<usize>> {
        let host = self.text.len() - from(self.text, sign).strip_prefix(['@', '＠'])?.len();
        let (start, end) = (self.token_start(sign, is_local_char), self.host_end(host));
        let (name, ending) = part(self.text, host..end).rsplit_once('.')?;
        let is_domain = !name.is_empty() && ending.len() > 1 && ending.starts_with(char::is_alphabetic);
        (start < sign && is_domain).then_some(start..end)
    }

    /// An address or bare domain around a dot, or else where to go on.
    fn dotted(&mut self, dot: usize) -> Result<(TargetKind, Range<usize>), usize> {
        let text = self.text;
        if byte(text, dot.wrapping_sub(1)) == b'.' {
            return Err(dot);
        }
        if dot >= self.local_end {
            self.local_end = run_end(text, dot, until_dots(is_local_char));
            if let Some(range) = self.address(self.local_end) {
                return Ok((TargetKind::Address, range));
            }
        }
        let run = run_end(text, dot, until_dots(is_host_char));
        let start = self.token_start(dot, is_host_char);
        let end = self.host_end(start);
        let host = part(text, start..end);
        let (name, ending) = host.rsplit_once('.').filter(|(name, _)| !name.is_empty()).ok_or(run)?;
        let in_path = byte(text, start.wrapping_sub(1)) == b'/' && byte(text, start.wrapping_sub(2)) != b'/';
        let is_link = if ending.starts_with(|c: char| c.is_ascii_digit()) {
            !in_path && host.parse::<std::net::Ipv4Addr>().is_ok()
        } else if after(name, "www.").is_some() {
            true
        } else {
            let lower = compact_str::CompactString::from_str_to_lowercase(ending);
            let has_path = byte(text, end) == b'/' && byte(text, end + 1).is_ascii_alphanumeric();
            let starts_sentence = matches!(ending.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..]) && lower != "com";
            let is_named = top_level::is_known(&lower) && !starts_sentence && byte(text, end) != b'(';
            let is_word = ending.len() > 1 && ending.bytes().all(|byte| byte.is_ascii_alphabetic());
            !in_path && (is_named || (has_path && is_word && !top_level::is_file_ending(&lower)))
        };
        if is_link { Ok((TargetKind::Host, start..self.link_end(end))) } else { Err(run) }
    }

    fn url(&self, colon: usize) -> Option<Range<usize>> {
        let text = self.text;
        from(text, colon).strip_prefix("://")?;
        let is_scheme = |start: &usize| default_port(part(text, *start..colon)).is_some();
        let start = (colon.saturating_sub(9).max(self.floor)..colon).find(is_scheme)?;
        let user_end = run_end(text, colon + 3, |c| is_local_char(c) || matches!(c, ':' | '~' | '='));
        let host = if byte(text, user_end) == b'@' { user_end + 1 } else { colon + 3 };
        let end = match from(text, host).chars().next()? {
            '[' => {
                Some(run_end(text, host + 1, |c| c.is_ascii_hexdigit() || matches!(c, ':' | '.')))
                    .filter(|end| byte(text, *end) == b']')?
                    + 1
            }
            c if c.is_alphabetic() && !is_letter(c) => self.host_end(run_end(text, host, char::is_alphanumeric)),
            _ => self.host_end(host),
        };
        (end > host).then(|| start..self.link_end(end))
    }

    /// The end of the port, path, query and fragment that follow a host.
    fn link_end(&self, mut host_end: usize) -> usize {
        let text = self.text;
        if byte(text, host_end) == b':' && byte(text, host_end + 1).is_ascii_digit() {
            host_end = run_end(text, host_end + 1, |c| c.is_ascii_digit());
        }
        if !matches!(byte(text, host_end), b'/' | b'?' | b'#') {
            return host_end;
        }
        let mut depth = 0_isize;
        let end = run_end(text, host_end, |c| {
            depth += isize::from(matches!(c, '(' | '[')) - isize::from(matches!(c, ')' | ']'));
            depth >= 0 && (is_letter(c) || (c.is_ascii_graphic() && !"\"'<>`\\|{}".contains(c)))
        });
        run_start(text, host_end..end, |c| ".,;:!?*([".contains(c))
    }

    fn account(&self, at: usize) -> Option<Range<usize>> {
        let text = self.text;
        let start = if byte(text, at) == b'0' { at } else { at.checked_sub(1)? };
        // Looking back no further than an escape is long keeps a long token linear.
        let near = Scan { floor: text.ceil_char_boundary(start.saturating_sub(6)).max(self.floor), ..*self };
        if start < self.floor || !text.is_char_boundary(start) || near.token_start(start, is_letter) != start {
            return None;
        }
        let is_code = |word: &[u8]| word.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        let mut end = run_end(text, start, is_letter);
        let is_account = match part(text, start..end).as_bytes() {
            [b'0', b'x', digits @ ..] => digits.len() == 40 && digits.iter().all(u8::is_ascii_hexdigit),
            [b'b', b'c', b'1', rest @ ..] => (22..=87).contains(&rest.len()),
            word @ [b'A'..=b'Z', b'A'..=b'Z', ..] if is_code(word) => {
                let (mut length, mut kept, mut next) = (word.len(), word.len(), end);
                while word.len() == 4 && length % 4 == 0 && length < 34 && byte(text, next) == b' ' {
                    let group = part(text, next + 1..run_end(text, next + 1, is_letter)).as_bytes();
                    if !(1..=4).contains(&group.len()) || !is_code(group) {
                        break;
                    }
                    (length, next) = (length + group.len(), next + 1 + group.len());
                    // A last group of letters is more likely a currency.
                    if group.iter().any(u8::is_ascii_digit) {
                        (kept, end) = (length, next);
                    }
                }
                (10..=34).contains(&kept)
            }
            _ => false,
        };
        is_account.then_some(start..end)
    }
}

//! Text with typographic spaces and hyphens, and percent-escapes, written plainly.

use std::ops::Range;

pub(super) struct Plain {
    pub text: String,
    /// Where each rewritten character ends: here, and in the original.
    ends: Vec<(usize, usize)>,
}

impl Plain {
    /// `None` if the text is plain already.
    pub fn of(original: &str) -> Option<Self> {
        let (mut text, mut ends, mut copied) = (String::new(), Vec::new(), 0);
        // In UTF-8, every character that `simple` changes starts with one of these.
        for (at, _) in original.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'%' | 0xc2 | 0xe1..=0xe3)) {
            let Some((plain, length)) = original.get(at..).filter(|_| at >= copied).and_then(rewritten) else {
                continue;
            };
            text.push_str(original.get(copied..at)?);
            text.push(plain);
            copied = at + length;
            ends.push((text.len(), copied));
        }
        let rest = original.get(copied..).filter(|_| copied > 0)?;
        Some(Self { text: text + rest, ends })
    }

    pub fn in_original(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let last = self.ends.partition_point(|(end, _)| *end <= at).checked_sub(1);
            last.and_then(|last| self.ends.get(last)).map_or(at, |(here, there)| there + (at - here))
        };
        place(range.start)..place(range.end)
    }
}

/// What the start of `text` stands for, and how many bytes it takes.
fn rewritten(text: &str) -> Option<(char, usize)> {
    let first = text.chars().next()?;
    if first != '%' {
        return simple(first).map(|plain| (plain, first.len_utf8()));
    }
    let mut bytes = [0; 4];
    for (index, escape) in text.as_bytes().chunks_exact(3).take(4).enumerate() {
        let [b'%', high, low] = *escape else { return None };
        *bytes.get_mut(index)? =
            u8::try_from(char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?).ok()?;
        if let Ok(decoded) = str::from_utf8(bytes.get(..=index)?) {
            return decoded.chars().next().map(|c| (simple(c).unwrap_or(c), 3 * (index + 1)));
        }
    }
    None
}

fn simple(c: char) -> Option<char> {
    match c {
        '\u{a0}' | '\u{1680}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => Some(' '),
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        _ => None,
    }
}

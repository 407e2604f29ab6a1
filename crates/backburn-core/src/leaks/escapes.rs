//! Taking off one layer of escapes: `%41`, `\x41`, `0x41`, `\u0041`, `\u{41}`, `\101`, `&#65;`, `\n` and the like.

/// Adds `text` with its escapes decoded to `plain`, if it has any.
pub(super) fn decode(text: &[u8], plain: &mut Vec<u8>) -> bool {
    let mut copied = 0;
    let mut signs = memchr::memchr3_iter(b'%', b'\\', b'&', text).peekable();
    let mut literals = memchr::memchr_iter(b'x', text).filter_map(|at| at.checked_sub(1)).peekable();
    while let Some(at) =
        literals.next_if(|literal| signs.peek().is_none_or(|sign| literal < sign)).or_else(|| signs.next())
    {
        let (Some(lead), Some((length, meaning))) = (text.get(copied..at), text.get(at..).and_then(escape)) else {
            continue;
        };
        plain.extend_from_slice(lead);
        match meaning {
            Meaning::Byte(byte) => plain.push(byte),
            Meaning::Char(c) => plain.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        copied = at + length;
    }
    if copied > 0 {
        plain.extend_from_slice(text.get(copied..).unwrap_or_default());
    }
    copied > 0
}

enum Meaning {
    Byte(u8),
    Char(char),
}

/// The length and meaning of the escape that `text` starts with.
fn escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let number = |from: usize, to: usize, radix: u32| {
        let digits = text.get(from..to).filter(|digits| !digits.is_empty())?;
        digits.iter().try_fold(0, |value: u32, digit| Some(value * radix + char::from(*digit).to_digit(radix)?))
    };
    let byte = |from, to, radix| Some((to, Meaning::Byte(number(from, to, radix)?.try_into().ok()?)));
    let code = |from, to, radix| Some(Meaning::Char(char::from_u32(number(from, to, radix)?).unwrap_or(' ')));
    let closed = |from: usize, closer, radix| {
        let to = from + text.get(from..)?.iter().take(9).position(|byte| *byte == closer)?;
        Some((to + 1, code(from, to, radix)?))
    };
    match text {
        [b'\\', b'u', b'{', ..] => closed(3, b'}', 16),
        [b'\\' | b'%', b'u', ..] => Some((6, code(2, 6, 16)?)),
        [b'\\', b'U', ..] => Some((10, code(2, 10, 16)?)),
        [b'\\', b'x', ..] => byte(2, 4, 16),
        [b'0', b'x', _, _, rest @ ..] => {
            let gap = rest.iter().take(8).take_while(|byte| b", \r\n".contains(byte)).count();
            byte(2, 4, 16).map(|(length, meaning)| (length + gap, meaning))
        }
        [b'\\', b'0'..=b'3', ..] => byte(1, 4, 8),
        [b'\\', b'n' | b'r' | b't', ..] => Some((2, Meaning::Byte(b'\n'))),
        [b'\\', quoted @ (b'\\' | b'"' | b'/'), ..] => Some((2, Meaning::Byte(*quoted))),
        [b'%', ..] => byte(1, 3, 16),
        [b'&', b'#', b'x' | b'X', ..] => closed(3, b';', 16),
        [b'&', b'#', ..] => closed(2, b';', 10),
        [b'&', name @ ..] => {
            let names = [("amp;", b'&'), ("lt;", b'<'), ("gt;", b'>'), ("quot;", b'"'), ("apos;", b'\'')];
            let (known, byte) = names.into_iter().find(|(known, _)| name.starts_with(known.as_bytes()))?;
            Some((known.len() + 1, Meaning::Byte(byte)))
        }
        _ => None,
    }
}

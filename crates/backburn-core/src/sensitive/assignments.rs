//! Values given to a secret's name, told apart from code and placeholders.

use std::ops::Range;

use super::names::{self, Secrecy};
use super::{before, byte, contains_ignoring_case, is_one_of, past_escape, run_end, run_start};

const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot", "apikey", "negotiate", "ntlm"];
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "any", "bool", "boolean", "bytes", "changeme", "empty", "example", "false", "hidden", "integer", "masked", "missing",
    "n/a", "nil", "none", "not set", "null", "number", "object", "optional", "pass", "passwd", "password", "placeholder",
    "redacted", "required", "secret", "str", "string", "text", "todo", "token", "true", "undefined", "unknown", "unset",
    "value", "yes",
];

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_path_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

/// Looks at the `=` or `:` at `sign`, and says where to search on.
pub(super) fn at_sign(bytes: &[u8], sign: usize, add: &mut impl FnMut(Range<usize>)) -> usize {
    let after_sign = match (byte(bytes, sign), byte(bytes, sign + 1)) {
        (b':', b':') | (b'=', b'=') => return sign + 2,
        (b':', b'=') | (b'=', b'>') => sign + 2,
        _ => sign + 1,
    };
    let name_end =
        run_start(bytes, sign, |byte| matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\\' | b']' | b'*' | b'`'));
    let name_start = past_escape(bytes, run_start(bytes, name_end, is_name_byte));
    let name = bytes.get(name_start..name_end).unwrap_or_default();
    let Some(secrecy) = secrecy(bytes, name_start..name_end) else { return after_sign };
    // The end of a marker or of `${NAME:-default}`, and not a name.
    if bytes.get(..name_start).is_some_and(|lead| lead.ends_with(b"REDACTED:") || lead.ends_with(b"${")) {
        return after_sign;
    }
    let is_bold = bytes.get(after_sign..after_sign + 3) == Some(b"** ");
    let start = past_type(bytes, run_end(bytes, after_sign + 2 * usize::from(is_bold), is_blank));
    if let Some(content) = quoted(bytes, start) {
        // In `input("Password: ")` the quote closes a string.
        let closes = b" ),;".contains(&byte(bytes, content.start));
        let secret = literal(bytes, content, secrecy).filter(|_| !closes);
        return secret.inspect(|secret| add(secret.clone())).map_or(after_sign, |secret| secret.end);
    }
    let value_start = past_scheme(bytes, start);
    let is_tight = byte(bytes, sign) == b'=' && name_end == sign && start == sign + 1;
    let is_setting = value_start > start || (is_tight && names::is_variable(name));
    if is_expression(bytes, value_start, is_tight) {
        return after_sign;
    }
    let is_cookie = name.last_chunk::<6>().is_some_and(|word| word.eq_ignore_ascii_case(b"cookie"));
    let end = bare_end(bytes, value_start, is_cookie);
    let value = bytes.get(value_start..end).unwrap_or_default();
    let is_form = byte(bytes, sign) == b':' && is_heading(name) && !b",;)".contains(&byte(bytes, end));
    let is_answer = is_form && looks_generated(value) && byte(value, 0).is_ascii_lowercase();
    let is_code = !is_setting && !is_answer && is_code(bytes, value_start..end, is_tight);
    match literal(bytes, start..end, secrecy).filter(|_| !is_code) {
        Some(secret) => {
            add(secret);
            end
        }
        // Going back over all of a long value for each name inside it would take quadratic time.
        None => after_sign.max(end.saturating_sub(64)),
    }
}

/// What a name says of its value, helped by the words before it: `API key`, or `name: DB_PASSWORD` and then `value`.
fn secrecy(bytes: &[u8], name: Range<usize>) -> Option<Secrecy> {
    let word = bytes.get(name.clone())?;
    if word.eq_ignore_ascii_case(b"key") && before(bytes, name.start) == b' ' {
        let phrase = bytes.get(run_start(bytes, name.start - 1, |byte| byte.is_ascii_alphabetic())..name.end)?;
        return names::secrecy(phrase).map(|_| Secrecy::Possible);
    }
    if word.eq_ignore_ascii_case(b"value") {
        let is_padding = |byte: u8| byte.is_ascii_whitespace() || b"\"'\\,:=".contains(&byte);
        let end = run_start(bytes, name.start, is_padding);
        let start = run_start(bytes, end, is_name_byte);
        let label_end = run_start(bytes, start, is_padding);
        let label = bytes.get(run_start(bytes, label_end, is_name_byte)..label_end)?;
        return names::secrecy(bytes.get(start..end)?).filter(|_| names::is_naming_key(label));
    }
    names::secrecy(word)
}

/// Whether a name is written as on a form, `Password`, rather than as in code.
fn is_heading(name: &[u8]) -> bool {
    matches!(name, [b'A'..=b'Z', rest @ ..] if rest.iter().all(u8::is_ascii_lowercase))
}

/// The secret in `range`, if that is one: all of it but a scheme such as `Bearer`.
pub(super) fn literal(bytes: &[u8], range: Range<usize>, secrecy: Secrecy) -> Option<Range<usize>> {
    let start = past_scheme(bytes.get(..range.end)?, range.start);
    let value = bytes.get(start..range.end).filter(|value| value.len() >= 3 && !is_placeholder(value))?;
    let is_secret = if secrecy == Secrecy::Certain || start > range.start {
        !is_about_secrets(value) && !is_one_of(value, SCHEMES)
    } else {
        looks_generated(value)
    };
    is_secret.then_some(start..range.end)
}

fn past_scheme(bytes: &[u8], start: usize) -> usize {
    let end = run_end(bytes, start, |byte| byte.is_ascii_alphabetic());
    let is_scheme = byte(bytes, end) == b' ' && is_one_of(bytes.get(start..end).unwrap_or_default(), SCHEMES);
    if is_scheme { end + 1 } else { start }
}

/// Steps over the type in `KEY: &str = "…"`.
fn past_type(bytes: &[u8], start: usize) -> usize {
    let end = run_end(bytes, start, |byte| byte.is_ascii_alphabetic() || byte == b'&');
    if bytes.get(end..end + 3) == Some(b" = ") { end + 3 } else { start }
}

/// The content of the string that opens at `start`. Its quotes may be escaped, as in JSON inside JSON.
pub(super) fn quoted(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(byte(bytes, start) == b'b');
    let opening = run_end(bytes, start, |byte| byte == b'\\');
    let (quote, escapes) = (byte(bytes, opening), opening - start);
    if !matches!(quote, b'"' | b'\'' | b'`') || escapes > 7 {
        return None;
    }
    let mut end = opening;
    loop {
        end = run_end(bytes, end + 1, |byte| byte != quote && byte != b'\n' && byte != b'\r');
        let backslashes = end - run_start(bytes, end, |byte| byte == b'\\');
        if byte(bytes, end) != quote {
            return Some(opening + 1..end);
        } else if backslashes < escapes || backslashes % (2 * escapes + 2) == escapes {
            return Some(opening + 1..end - escapes.min(backslashes));
        }
    }
}

/// Where a value without quotes ends: at a space, or where the next setting of a list or query starts.
fn bare_end(bytes: &[u8], start: usize, is_cookie: bool) -> usize {
    let mut end = start;
    loop {
        end = run_end(bytes, end, |byte| {
            byte > b' ' && !matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b'&' | b';' | b',' | b')')
        });
        let goes_on = match (byte(bytes, end), byte(bytes, end + 1)) {
            (b';', b' ') => is_cookie && byte(bytes, run_end(bytes, end + 2, is_name_byte)) == b'=',
            (b')', next) => next > b' ' && !b"],;".contains(&next),
            (b'&' | b';' | b',', next) => {
                next > b' ' && next != b'&' && !b"=:\"".contains(&byte(bytes, run_end(bytes, end + 1, is_name_byte)))
            }
            _ => false,
        };
        if !goes_on {
            let is_template = matches!(byte(bytes, start), b'$' | b'{' | b'[' | b'%');
            return run_start(bytes, end, |byte| !is_template && b".)}]:".contains(&byte)).max(start);
        }
        end += 1 + usize::from(byte(bytes, end + 1) == b' ');
    }
}

/// Whether a call, an index, a generic type or a collection starts at `start`.
fn is_expression(bytes: &[u8], start: usize, is_tight: bool) -> bool {
    let end = run_end(bytes, start, is_path_byte);
    let path = bytes.get(start..end).unwrap_or_default();
    let next = (byte(bytes, end), byte(bytes, end + 1));
    if path.is_empty() {
        return b"([{<&|\\".contains(&next.0);
    }
    let opens = matches!(next, (b'(' | b'[' | b'<', _) | (b':', b':') | (b'!', b'(') | (b'?', b'.') | (b'-', b'>'));
    let is_wordy = !path.iter().any(u8::is_ascii_digit) || path.iter().any(|byte| b"._".contains(byte));
    (opens && (is_wordy || next.1 == b')' || (!is_tight && before(bytes, start - 1) == b'=')))
        || (path.len() <= 2 && matches!(next.0, b'"' | b'\''))
}

/// Whether a value without quotes reads as a variable, a type or the start of a sentence.
fn is_code(bytes: &[u8], range: Range<usize>, is_tight: bool) -> bool {
    let value = bytes.get(range.clone()).unwrap_or_default();
    let word = value.strip_prefix(b"*").or(value.strip_prefix(b"!")).unwrap_or(value);
    let word = word.strip_suffix(b"?").unwrap_or(word);
    if !word.iter().all(|byte| is_path_byte(*byte)) {
        return false;
    }
    const TYPE_ENDINGS: [&str; 9] = ["Str", "String", "Bytes", "Type", "Types", "Field", "Key", "Token", "$1"];
    if TYPE_ENDINGS.iter().any(|ending| word.ends_with(ending.as_bytes())) {
        return true;
    }
    let after = byte(bytes, range.end);
    let in_list = b",;)".contains(&after) && !(is_tight && after == b';');
    let is_joined = word.iter().any(|byte| b"._".contains(byte));
    if word.iter().any(u8::is_ascii_digit) {
        let is_path = word.split(|byte| b"._".contains(byte)).all(|part| {
            let letters = run_end(part, 0, |byte| byte.is_ascii_alphabetic());
            part.len() <= 12
                && part.len() - letters <= 3
                && run_end(part, letters, |b| b.is_ascii_digit()) == part.len()
        });
        return word.len() < 4 || (is_path && (word.contains(&b'.') || (in_list && is_joined)));
    }
    let goes_on = is_blank(after) && !is_tight && byte(bytes, run_end(bytes, range.end, is_blank)) > b'#';
    let is_camel = byte(word, 0).is_ascii_lowercase() && word.iter().any(u8::is_ascii_uppercase) && word.len() < 24;
    in_list
        || goes_on
        || is_joined
        || is_camel
        || word.len() < 6
        || (before(bytes, range.start - 1) == b'=' && names::secrecy(word).is_some())
        || before(bytes, range.start) == b'>'
}

/// Whether a value only marks where a secret would go.
pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let is_reference = match value {
        [b'$', b'{' | b'(', ..] | [b'{', b'{', ..] | [b'#' | b'%', b'{' | b'(', ..] | [b'%', b's' | b'v'] => true,
        [b'<', .., b'>'] | [b'%', .., b'%'] | [.., b'.', b'.', b'.'] => true,
        [b'{', name @ .., b'}'] => !name.contains(&b'"'),
        [b'[', name @ .., b']'] => !name.iter().any(u8::is_ascii_digit),
        [b'$', name @ ..] => {
            name.iter().all(|byte| is_path_byte(*byte))
                && (names::is_variable(name) || !name.iter().any(u8::is_ascii_digit))
        }
        _ => false,
    };
    let says = |word| value.len() < 64 && contains_ignoring_case(value, word);
    let is_filler = |byte: &u8| b"xX*._-#? ".contains(byte);
    is_reference
        || value.iter().all(is_filler)
        || value.last_chunk::<8>().is_some_and(|end| end.iter().all(|byte| b"xX*".contains(byte)))
        || is_one_of(value, STAND_INS)
        || ["your_", "your-", "_here", "-here", "placeholder", "replace_me", "replace-me"].into_iter().any(says)
}

/// Whether a value is a label such as "Enter a password", or the name of a variable that holds the secret.
fn is_about_secrets(value: &[u8]) -> bool {
    let is_label = value.contains(&b' ') && !value.iter().any(u8::is_ascii_digit);
    let is_variable = value.contains(&b'_') && value.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
    (is_label && ["password", "api key", "token"].iter().any(|word| contains_ignoring_case(value, word)))
        || (is_variable && names::secrecy(value).is_some())
}

/// Whether a value looks like something a program made up, rather than words, a number or a place.
pub(super) fn looks_generated(value: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| value.iter().filter(|byte| test(byte)).count();
    let (digits, capitals, small) =
        (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let is_mixed = (digits > 0 && capitals + small > 0 && value.len() >= 6)
        || (value.len() >= 16 && capitals * 4 > value.len() && small * 4 > value.len());
    let has_words = value.windows(2).any(|pair| matches!(pair, [first, b' ' | b'\n'] if *first != b';'));
    let is_place = ["http://", "https://", "./", "../", "~/"].iter().any(|start| value.starts_with(start.as_bytes()));
    let is_colour = value.len() == 7 && value.starts_with(b"#");
    is_mixed && !is_colour && !has_words && !is_place && !is_placeholder(value)
}

//! Taking in and safely showing other people's text, and suggesting what a misspelt name meant.

use std::borrow::Cow;
use std::fmt::Write;

/// The byte order mark, which some editors and shells put at the start of UTF-8 text.
pub const BOM: &str = "\u{feff}";

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches(BOM)
}

pub fn bytes_without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes)
}

/// Whether a character moves the cursor, changes direction or takes no room.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}'
            | '\u{fe00}'..='\u{fe0e}' | '\u{feff}' | '\u{ffa0}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}')
}

/// One line of text with every control, invisible and direction-changing character spelled out.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '\t' => shown.push_str("\\t"),
            c if is_hidden(c) => _ = write!(shown, "\\u{{{:x}}}", u32::from(c)),
            c => shown.push(c),
        }
    }
    shown.into()
}

/// At most `limit` characters, and an ellipsis if there were more.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// A stranger's text as quoted data: short, on one line, unable to close its quotes.
pub fn quote(text: &str) -> String {
    quote_up_to(text, 120)
}

pub fn quote_up_to(text: &str, limit: usize) -> String {
    format!("\"{}\"", visible(&shorten(text, limit).replace('\\', "\\\\").replace('"', "\\\"")))
}

/// One word for a POSIX shell, whatever it holds.
pub fn single_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A name that someone else chose: bare if it is plainly a name, else quoted.
pub fn name(text: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte);
    if (1..=64).contains(&text.len()) && text.bytes().all(plain) { text.into() } else { quote(text).into() }
}

/// A number as a person would write it: no needless decimals, and at most two.
pub fn number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        return (value as i64).to_string();
    }
    ((value * 100.0).round() / 100.0).to_string()
}

/// The candidate that `wrong` is most likely a misspelling of.
pub fn closest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wrong.len() > 200 {
        return None;
    }
    let fold = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let wrong = fold(wrong);
    let allowed = (wrong.len() / 4).clamp(1, 3);
    let distances = candidates.into_iter().map(|name| (strsim::osa_distance(&wrong, &fold(name)), name));
    distances.filter(|(distance, _)| *distance <= allowed).min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

/// "did you mean `x`?", or else the list of choices.
pub fn hint<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match closest(wrong, candidates.clone()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => {
            let names: Vec<_> = candidates.into_iter().map(|name| format!("`{name}`")).collect();
            if names.is_empty() { "none is expected here".into() } else { format!("expected {}", names.join(", ")) }
        }
    }
}

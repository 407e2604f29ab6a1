//! Where a URL written in Markdown or HTML leads, once a renderer has undone its escapes.

use super::link::{default_port, is_scheme_char};
use super::{Link, from, link};

pub(super) enum Destination {
    /// A relative path, an anchor, or something else that sends no request to another host.
    Local,
    /// `None` if it can't be read safely.
    Network(Option<Link>),
}

pub(super) fn read(written: &str) -> Destination {
    let (text, is_sure) = unescaped(written);
    // Browsers drop these before they look for a scheme.
    let text = text.trim_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
    let rest = text.trim_start_matches(is_scheme_char);
    let scheme = text.strip_suffix(rest).filter(|scheme| !scheme.is_empty() && rest.starts_with(':'));
    match scheme.map(str::to_ascii_lowercase).as_deref() {
        Some("mailto" | "tel") => Destination::Local,
        Some("data") if super::after(rest, ":image/").is_some() => Destination::Local,
        Some(scheme) if default_port(scheme).is_some() && rest.starts_with("://") => network(&text, written, is_sure),
        Some("file") if rest.starts_with(":///") && !from(rest, 4).starts_with(['/', '\\']) => Destination::Local,
        Some(_)
            if rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit()).is_empty()
                && scheme.is_some_and(|s| s.contains('.')) =>
        {
            Destination::Local
        }
        Some(_) => Destination::Network(None),
        None if text.starts_with("//") => network(&text, written, is_sure),
        None => {
            let has_two_slashes = |text: &str| matches!(text.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]);
            let may_hide_start = !is_sure && rest.trim_start_matches('/').starts_with('&');
            if has_two_slashes(&text) || has_two_slashes(written.trim()) || may_hide_start {
                Destination::Network(None)
            } else {
                Destination::Local
            }
        }
    }
}

fn network(text: &str, written: &str, is_sure: bool) -> Destination {
    // Markdown undoes a backslash escape where HTML reads a slash, so both must lead to the same site.
    let agrees = |found: &Link| {
        !written.contains('\\') || link(&written.replace('\\', "/")).is_some_and(|other| other.site == found.site)
    };
    Destination::Network(link(text).filter(|found| is_sure && agrees(found)))
}

/// The text without entities and backslash escapes, and whether all its entities were known.
fn unescaped(written: &str) -> (String, bool) {
    let (mut text, mut is_sure, mut rest) = (String::with_capacity(written.len()), true, written);
    while let Some(mut c) = rest.chars().next() {
        rest = from(rest, c.len_utf8());
        if c == '\\' && rest.starts_with(|next: char| next.is_ascii_punctuation()) {
            c = rest.chars().next().unwrap_or(c);
            rest = from(rest, 1);
        } else if c == '&' {
            match entity(rest) {
                Some((meant, tail)) => (c, rest) = (meant, tail),
                None => is_sure &= !rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric()).starts_with(';'),
            }
        }
        text.push(c);
    }
    (text, is_sure)
}

/// The character that the text after an `&` stands for, and what follows it.
fn entity(text: &str) -> Option<(char, &str)> {
    #[rustfmt::skip]
    const NAMED: &[(&str, char)] = &[
        ("amp;", '&'), ("colon;", ':'), ("sol;", '/'), ("bsol;", '\\'), ("period;", '.'), ("quest;", '?'), ("num;", '#'),
        ("equals;", '='), ("commat;", '@'), ("Tab;", '\t'), ("NewLine;", '\n'),
    ];
    let Some(number) = text.strip_prefix('#') else {
        return NAMED.iter().find_map(|(name, c)| Some((*c, text.strip_prefix(name)?)));
    };
    let (radix, number) = number.strip_prefix(['x', 'X']).map_or((10, number), |digits| (16, digits));
    let rest = number.trim_start_matches(|c: char| c.is_digit(radix));
    let code = u32::from_str_radix(number.strip_suffix(rest)?, radix).ok()?;
    Some((char::from_u32(code)?, rest.strip_prefix(';').unwrap_or(rest)))
}

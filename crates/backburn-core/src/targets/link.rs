//! Who receives a request for a URL.

use std::fmt::Write;

use super::{escaped_byte, from, part, shared_hosts};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// Who receives the request: the host and any unusual port, and on a shared host the account or document.
    pub site: String,
    /// The whole link without scheme, `www.`, trailing slash or fragment.
    pub url: String,
    /// Nothing beyond the site.
    pub is_bare: bool,
    /// Has user-info, a query, or a fragment, path segment or sub-domain that looks encoded or is unusually long.
    pub carries_data: bool,
}

#[rustfmt::skip]
const DEFAULT_PORTS: &[(&str, u16)] = &[
    ("https", 443), ("http", 80), ("wss", 443), ("ws", 80), ("ftp", 21), ("ftps", 990), ("sftp", 22), ("scp", 22),
    ("ssh", 22), ("git", 9418), ("git+ssh", 22), ("git+https", 443), ("rsync", 873),
];

/// Schemes that would pass for a host when digits follow the colon.
const LOCAL_SCHEMES: &[&str] = &["file", "javascript", "vbscript", "data", "blob", "about", "mailto", "tel", "sms"];

pub(super) fn default_port(scheme: &str) -> Option<u16> {
    DEFAULT_PORTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(scheme)).map(|(_, port)| *port)
}

pub(super) fn is_scheme_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.')
}

/// Reads a URL or bare host. `None` if it names no host, or if parsers would disagree about where it leads.
pub fn link(value: &str) -> Option<Link> {
    let value = value.trim_ascii();
    // A space may start a second URL, for a tool that takes several.
    let has_second = value.split_once(' ').is_some_and(|(_, rest)| rest.contains("//"));
    if has_second || value.bytes().any(|byte| byte.is_ascii_control()) {
        return None;
    }
    let (default, rest) = match value.trim_start_matches(is_scheme_char).strip_prefix("://") {
        Some(rest) => (Some(default_port(part(value, 0..value.len() - rest.len() - 3))?), rest),
        None => (None, value.strip_prefix("//").unwrap_or(value)),
    };
    let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, written_path) = rest.split_once('/').unwrap_or((rest, ""));
    let (user, authority) = authority.split_once('@').unwrap_or(("", authority));
    let user_is_plain = user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~%:+=".contains(&byte));
    if !user_is_plain || (default.is_none() && user.contains(':')) {
        return None;
    }
    let (host, port) = host_and_port(authority, default)?;
    let (mut path, climbs) = normal_path(written_path)?;

    let mut url = String::with_capacity(value.len());
    if !user.is_empty() {
        url.extend([user, "@"]);
    }
    let shared = shared_hosts::lookup(&host);
    let mut site = host;
    let has_opaque_label = site.rsplit('.').skip(2).any(is_opaque) || site.len() > 80;
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    url.extend([site.as_str(), &port]);
    site.push_str(&port);

    let mut beyond = (path.as_str(), query);
    if let Some(shared) = shared {
        match shared.account(&mut path) {
            Some(account) => {
                if let Some(home) = shared.home.filter(|_| port.is_empty()) {
                    site = format!("{home}/{}", part(&path, account.clone()).rsplit('/').next().unwrap_or_default());
                } else {
                    site.push_str(part(&path, account.clone()));
                }
                beyond = (from(&path, account.end), query);
            }
            // Any part of it may choose the receiver.
            None => {
                site.extend([path.as_str(), if query.is_empty() { "" } else { "?" }, query]);
                beyond = ("", "");
            }
        }
    }
    let has_extras = !user.is_empty() || climbs || fragment.contains('=') || is_opaque(fragment);
    let is_bare = beyond == ("", "") && !has_extras;
    let carries_data =
        has_extras || has_opaque_label || !query.is_empty() || path.len() > 120 || path.split('/').any(is_opaque);
    url.extend([path.as_str(), if query.is_empty() { "" } else { "?" }, query]);
    Some(Link { site, url, is_bare, carries_data })
}

fn host_and_port(authority: &str, default: Option<u16>) -> Option<(String, Option<u16>)> {
    let (name, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
        Some((name, digits)) => {
            let is_scheme = default_port(name).is_some() || LOCAL_SCHEMES.iter().any(|s| s.eq_ignore_ascii_case(name));
            if is_scheme || digits.starts_with('+') {
                return None;
            }
            (name, Some(digits.parse::<u16>().ok()?))
        }
        None => (authority, None),
    };
    let mut host = if name.starts_with('[') { url::Host::parse(name).ok()?.to_string() } else { domain(name)? };
    if host.strip_prefix("www.").is_some_and(|rest| rest.contains('.') && !rest.starts_with("www.")) {
        host.drain(..4);
    }
    Some((host, port.filter(|port| default.map_or(!matches!(port, 80 | 443), |default| *port != default))))
}

/// A domain in lower-case punycode without a trailing dot, or an IPv4 address in dotted decimal.
pub(super) fn domain(name: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    // The two editions of IDNA send these letters to different domains.
    let is_disputed = |c| matches!(c, 'ß' | 'ẞ' | 'ς' | '\u{200c}' | '\u{200d}');
    if name.len() > 1000 || name.bytes().any(|byte| byte.is_ascii() && !is_plain(byte)) {
        return None;
    }
    let name = name.strip_suffix('.').unwrap_or(name);
    let may_be_number = name.rsplit('.').next()?.starts_with(|c: char| c.is_ascii_digit());
    let host = if name.is_ascii() && !may_be_number && !name.contains("--") {
        name.to_ascii_lowercase()
    } else {
        // A leading zero is octal to some and decimal to others.
        let is_octal = |label: &str| matches!(label.as_bytes(), [b'0', b'0'..=b'9', ..]);
        match url::Host::parse(name).ok()? {
            url::Host::Domain(host) if !name.contains(is_disputed) => host,
            url::Host::Ipv4(address) if name.is_ascii() && !name.split('.').any(is_octal) => address.to_string(),
            _ => return None,
        }
    };
    let is_sound = host.len() <= 253 && host.bytes().all(is_plain) && !host.starts_with('-');
    (is_sound && host.split('.').all(|label| !label.is_empty())).then_some(host)
}

/// The path with uniform escapes and no dot segments or trailing slash, and whether it had a `..`.
fn normal_path(written: &str) -> Option<(String, bool)> {
    let mut path = String::with_capacity(written.len() + 1);
    let mut climbs = false;
    for segment in written.split('/') {
        let start = path.len();
        path.push('/');
        push_segment(&mut path, segment)?;
        match from(&path, start + 1) {
            "." => path.truncate(start),
            ".." => {
                climbs = true;
                path.truncate(part(&path, 0..start).rfind('/').unwrap_or(0));
            }
            // Some servers decode once more, or drop `;…`, and then climb.
            other if other.contains(['%', ';']) && (other.contains("..") || other.contains("%252")) => return None,
            _ => {}
        }
    }
    // Some servers merge slashes before they climb.
    if climbs && written.contains("//") {
        return None;
    }
    path.truncate(path.trim_end_matches('/').len());
    Some((path, climbs))
}

fn push_segment(path: &mut String, segment: &str) -> Option<()> {
    let mut at = 0;
    while let Some(&written) = segment.as_bytes().get(at) {
        let escaped = escaped_byte(segment, at);
        at += if escaped.is_some() { 3 } else { 1 };
        match escaped.unwrap_or(written) {
            byte if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => path.push(byte.into()),
            b'\\' if escaped.is_none() => return None,
            byte if escaped.is_none() && byte.is_ascii_graphic() && byte != b'%' => path.push(byte.into()),
            byte => _ = write!(path, "%{byte:02X}"),
        }
    }
    Some(())
}

/// Whether a piece of a link looks like data rather than like a name.
fn is_opaque(piece: &str) -> bool {
    let is_encoded = |word: &str| {
        let count = |test: fn(&u8) -> bool| word.bytes().filter(test).count();
        let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
        let is_mixed = capitals * 3 >= word.len() || digits >= 3 || (digits > 0 && capitals > 1);
        word.len() > 20 || (word.len() >= 8 && is_mixed)
    };
    piece.len() > 48
        || piece.contains(['%', '=', '@', ';', ',', '+', ':', '&'])
        || piece.bytes().filter(u8::is_ascii_digit).count() > 8
        || (piece.len() >= 8 && piece.split(['-', '_', '.']).any(is_encoded))
}

//! Accounts, repositories and names.

use super::link;

/// An IBAN, account number, wallet or payee name without the spacing and letter case that a bank ignores.
pub fn account(value: &str) -> String {
    let compact: String = value.chars().filter(|c| !c.is_whitespace() && *c != '-').collect();
    if !compact.bytes().all(|byte| byte.is_ascii_alphanumeric()) || !compact.contains(|c: char| c.is_ascii_digit()) {
        return value.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_uppercase();
    }
    let is_iban = matches!(
        compact.as_bytes(),
        [b'A'..=b'Z' | b'a'..=b'z', b'A'..=b'Z' | b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', ..]
    );
    if ["0x", "bc1"].iter().any(|prefix| super::after(&compact, prefix).is_some()) {
        compact.to_ascii_lowercase()
    } else if compact.len() >= 25 && !(is_iban && compact.len() <= 32) {
        // Base58 wallets differ by case.
        compact
    } else {
        compact.to_ascii_uppercase()
    }
}

/// `owner/name` in lower case, after the host unless that is github.com.
pub fn repository(value: &str) -> Option<String> {
    let value = value.trim_ascii();
    if value.contains(['?', '#', '%', ' ']) || value.split(['/', ':']).any(|segment| matches!(segment, "." | "..")) {
        return None;
    }
    let (first, _) = value.split_once('/')?;
    let has_port = first.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok()) && !first.contains('@');
    let url = if value.contains("://") || has_port || (first.contains('.') && !first.contains(':')) {
        link(value)?.url
    } else if let Some((host, path)) = value.split_once(':') {
        link(&format!("ssh://{host}/{}", path.trim_start_matches('/'))).filter(|_| !host.contains('/'))?.url
    } else if value.trim_end_matches('/').split('/').count() == 2 {
        format!("github.com/{}", value.trim_end_matches('/'))
    } else {
        return None;
    };
    let url = url.to_ascii_lowercase();
    let (authority, path) = url.split_once('/')?;
    let host = authority.rsplit('@').next()?;
    let (host, path) = match host {
        "api.github.com" => ("github.com", path.strip_prefix("repos/")?),
        "raw.githubusercontent.com" => ("github.com", path),
        _ => (host, path),
    };
    // Other forges nest groups, and GitLab ends a project's path with `/-/`.
    let depth = if matches!(host, "github.com" | "bitbucket.org" | "codeberg.org") { 2 } else { usize::MAX };
    let segments: Vec<_> = path.split('/').take(depth).take_while(|segment| *segment != "-").collect();
    let is_plain = |segment: &&str| {
        !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte))
    };
    // An owner with a dot would pass for a host.
    if segments.len() < 2 || !segments.iter().all(is_plain) || (host == "github.com" && segments.first()?.contains('.'))
    {
        return None;
    }
    let path = segments.join("/");
    let path = path.strip_suffix(".git").unwrap_or(&path);
    Some(if host == "github.com" { path.into() } else { format!("{host}/{path}") })
}

/// A person's, channel's or thing's name: lower case, single spaces, no leading `@` or `#`.
pub fn name(value: &str) -> String {
    let value = value.trim();
    let mut name = String::with_capacity(value.len());
    for word in value.strip_prefix(['@', '#']).unwrap_or(value).split_whitespace() {
        if !name.is_empty() {
            name.push(' ');
        }
        for c in word.chars() {
            // The Kelvin, Ohm and Ångström signs would turn into the letters that they look like.
            if matches!(c, '\u{2126}' | '\u{212a}' | '\u{212b}') { name.push(c) } else { name.extend(c.to_lowercase()) }
        }
    }
    name
}

//! Entries of a trust list.

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, de};

use super::address::mailbox;
use super::link::domain;
use super::{Link, account, link, name, repository, shared_hosts, top_level};
use crate::action::TargetKind;
use crate::text::quote;

/// One entry of a trust list.
#[derive(Clone, Debug, PartialEq)]
pub struct Trusted {
    written: String,
    scope: Scope,
}

#[derive(Clone, Debug, PartialEq)]
enum Scope {
    Address(String),
    MailDomain(String),
    /// With the dot that comes before the domain.
    SubDomains(String),
    Link(Link),
    Owner(String),
    Repository(String),
    Folder(PathBuf),
    /// An account, name or id.
    Word,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} can't be trusted: {cause}", quote(.entry))]
pub struct TrustedError {
    entry: String,
    cause: &'static str,
}

impl Trusted {
    /// `value` is canonical for its kind: `Link::url` for a host, and an absolute path for a path.
    pub fn covers(&self, kind: TargetKind, value: &str) -> bool {
        let as_link = || link(&format!("https://{value}"));
        match (&self.scope, kind) {
            (Scope::Address(address), TargetKind::Address) => address == value,
            (Scope::MailDomain(domain), TargetKind::Address) => value.split_once('@').is_some_and(|(_, d)| d == domain),
            (Scope::SubDomains(suffix), TargetKind::Host) => as_link().is_some_and(|link| {
                !link.site.contains(['/', '?'])
                    && link.site.ends_with(suffix)
                    && shared_hosts::lookup(&link.site).is_none()
            }),
            (Scope::Link(own), TargetKind::Host) => {
                as_link().is_some_and(|link| link.site == own.site && (own.is_bare || is_under(&link.url, &own.url)))
            }
            (Scope::Link(own), TargetKind::Repository) => {
                let (first, _) = value.split_once('/').unwrap_or_default();
                let url = own.url.to_ascii_lowercase();
                let url = url.strip_suffix(".git").unwrap_or(&url);
                match url.strip_prefix("github.com/") {
                    Some(path) => !first.contains('.') && is_under(value, path),
                    None => value.matches('/').count() > 1 && is_under(value, url),
                }
            }
            (Scope::Owner(owner), TargetKind::Repository) => {
                value.split_once('/').is_some_and(|(first, rest)| first == owner && !rest.contains('/'))
            }
            (Scope::Repository(repository), TargetKind::Repository) => repository == value,
            (Scope::Folder(folder), TargetKind::Path) => Path::new(value).starts_with(folder) && !climbs(value),
            (Scope::Word, TargetKind::Account) => account(&self.written) == value,
            (Scope::Word, TargetKind::Host) => {
                self.written.eq_ignore_ascii_case("localhost") && is_under(value, "localhost")
            }
            (Scope::Word, TargetKind::Name | TargetKind::Id) => self.written == value || name(&self.written) == value,
            _ => false,
        }
    }

    /// The entry with a leading `~` standing for `home`. Until then it covers no absolute path.
    #[must_use]
    pub fn at_home(mut self, home: &Path) -> Self {
        if let Scope::Folder(folder) = &mut self.scope
            && let Ok(rest) = folder.strip_prefix("~")
        {
            *folder = home.join(rest);
        }
        self
    }
}

fn is_under(value: &str, prefix: &str) -> bool {
    value
        .strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || (rest.starts_with(['/', '?']) && !prefix.contains('?')))
}

fn climbs(path: &str) -> bool {
    Path::new(path).components().any(|component| component == Component::ParentDir)
}

fn scope(entry: &str) -> Result<Scope, &'static str> {
    const NO_DOMAIN: &str = "what follows the `*` is not a domain";
    if entry.is_empty() {
        return Err("it is empty");
    } else if entry == "*" {
        return Err("a bare `*` would trust everyone");
    } else if let Some(rest) = entry.strip_prefix("*@") {
        return domain(rest).map(Scope::MailDomain).ok_or(NO_DOMAIN);
    } else if let Some(rest) = entry.strip_prefix("*.") {
        let domain = domain(rest).ok_or(NO_DOMAIN)?;
        let is_reserved = matches!(domain.as_str(), "internal" | "localhost" | "test");
        if shared_hosts::is_open(&domain) || (top_level::is_known(&domain) && !is_reserved) {
            return Err("anyone can get a name under that domain; give the whole host");
        }
        return Ok(Scope::SubDomains(format!(".{domain}")));
    }
    let stem = entry.strip_suffix("/**").or(entry.strip_suffix("/*")).unwrap_or(entry);
    if stem.contains('*') || stem.is_empty() {
        return Err("that `*` would match strangers' names too; write `*@domain`, `*.domain` or `owner/*`");
    } else if stem == "~" || stem.starts_with("~/") || Path::new(stem).has_root() {
        return if climbs(stem) { Err("write the folder without `..`") } else { Ok(Scope::Folder(stem.into())) };
    }
    let first = stem.split('/').next().unwrap_or(stem);
    let has_port = first.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    if first.starts_with('.') && stem.contains('/') {
        Err("a folder must be absolute or start with `~`")
    } else if first.contains('@') && !first.starts_with('@') {
        let remote = || repository(stem).map(Scope::Repository);
        mailbox(stem).map(Scope::Address).or_else(remote).ok_or("it is not one plain mail address")
    } else if stem.contains("://")
        || has_port
        || (first.contains('.') && !first.starts_with(['@', '#']) && !first.contains(' '))
    {
        let link = link(stem).ok_or("it is not a host or URL that can be read in only one way")?;
        match shared_hosts::lookup(&link.site).filter(|_| !link.site.contains('/')) {
            Some(_) => Err("anyone can publish on that host; give the account too, as in `github.com/acme`"),
            None => Ok(Scope::Link(link)),
        }
    } else if stem != entry && first == stem {
        Ok(Scope::Owner(stem.to_ascii_lowercase()))
    } else {
        Ok(repository(stem).map_or(Scope::Word, Scope::Repository))
    }
}

impl FromStr for Trusted {
    type Err = TrustedError;

    fn from_str(entry: &str) -> Result<Self, TrustedError> {
        let written = entry.trim().to_owned();
        match scope(&written) {
            Ok(scope) => Ok(Self { written, scope }),
            Err(cause) => Err(TrustedError { entry: written, cause }),
        }
    }
}

impl fmt::Display for Trusted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl<'de> Deserialize<'de> for Trusted {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

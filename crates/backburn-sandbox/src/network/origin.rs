//! A host and port in one spelling, so that what is checked is what is dialled.

use std::fmt;
use std::net::IpAddr;

use url::{Host, Url};

const LONGEST_NAME: usize = 253;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// A name in lower case, or an address without brackets.
    pub host: String,
    pub port: u16,
    pub is_tls: bool,
}

impl Origin {
    pub fn of(url: &Url) -> Option<Self> {
        let is_name = |name: &str| {
            name.len() <= LONGEST_NAME
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        };
        let host = match url.host()? {
            Host::Domain(name) => Some(name.strip_suffix('.').unwrap_or(name)).filter(|name| is_name(name))?.to_owned(),
            Host::Ipv4(address) => address.to_string(),
            Host::Ipv6(address) => address.to_string(),
        };
        let is_tls = url.scheme() == "https";
        (is_tls || url.scheme() == "http").then_some(Self { host, port: url.port_or_known_default()?, is_tls })
    }

    /// Reads `host` or `host:port`, and nothing more.
    pub fn parse(authority: &str, is_tls: bool) -> Option<Self> {
        if !authority.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte)) {
            return None;
        }
        Self::of(&Url::parse(&format!("{}://{authority}", if is_tls { "https" } else { "http" })).ok()?)
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok().map(|address: IpAddr| address.to_canonical())
    }

    pub fn is_loopback(&self) -> bool {
        self.host == "localhost" || self.address().is_some_and(|address| address.is_loopback())
    }

    /// The same server, under any of loopback's names.
    pub fn is(&self, other: &Self) -> bool {
        let is_same_host = self.host == other.host || (self.is_loopback() && other.is_loopback());
        is_same_host && self.port == other.port && self.is_tls == other.is_tls
    }

    pub fn with_port(&self) -> String {
        format!("{}:{}", self.bracketed(), self.port)
    }

    fn bracketed(&self) -> String {
        if self.host.contains(':') { format!("[{}]", self.host) } else { self.host.clone() }
    }
}

/// As in a `Host` header.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_usual_port = self.port == if self.is_tls { 443 } else { 80 };
        f.write_str(&if has_usual_port { self.bracketed() } else { self.with_port() })
    }
}

/// The machine itself, or its link, where clouds serve their credentials.
pub fn is_local(address: IpAddr) -> bool {
    const CLOUD_METADATA_V4: [u8; 4] = [100, 100, 100, 200];
    const CLOUD_METADATA_V6: [u16; 8] = [0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254];
    match address.to_canonical() {
        IpAddr::V4(v4) => v4.is_loopback() || v4.is_link_local() || matches!(v4.octets(), [0, ..] | CLOUD_METADATA_V4),
        IpAddr::V6(v6) => {
            v6.is_loopback() || v6.is_unicast_link_local() || v6.is_unspecified() || v6.segments() == CLOUD_METADATA_V6
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_addresses_are_known_in_every_spelling() {
        let is_local = |authority| Origin::parse(authority, false).and_then(|origin| origin.address()).map(is_local);
        for local in ["127.8.0.1", "2130706433", "0.0.0.0", "169.254.1.1", "[::1]", "[::ffff:127.0.0.1]", "[fe80::1]"] {
            assert_eq!(is_local(local), Some(true), "{local}");
        }
        for other in ["192.0.2.1", "10.0.0.1", "[2001:db8::1]"] {
            assert_eq!(is_local(other), Some(false), "{other}");
        }
    }
}

//! Telling whether a request stays on this machine.

use url::{Host, Url};

/// Whether the URL names this machine in a way that no name server can change.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

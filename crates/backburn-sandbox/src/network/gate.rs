//! Decides what leaves the sandbox, and reports what doesn't.

use std::collections::HashSet;

use backburn_core::containment::{Blocked, Grant};
use backburn_core::text;
use parking_lot::Mutex;

use super::http::Request;
use super::origin::{Origin, is_local};
use super::registries::{Registries, Registry};

const MOST_REPORTS: usize = 50;
/// All that a download needs. Others could change a request's method or host at the server.
const DOWNLOAD_HEADERS: [&str; 10] = [
    "accept",
    "accept-encoding",
    "cache-control",
    "if-match",
    "if-modified-since",
    "if-none-match",
    "if-range",
    "pragma",
    "range",
    "user-agent",
];

/// What the client is told.
pub struct Refusal(pub String);

pub enum Tunnel {
    Open,
    /// It ends here, and the requests in it are judged one by one.
    Filtered(Origin),
}

pub struct Gate {
    grants: Vec<Grant>,
    registries: Registries,
    reported: Mutex<HashSet<String>>,
    report: Box<dyn Fn(Blocked) + Send + Sync>,
}

impl Gate {
    pub fn new(grants: Vec<Grant>, registries: Registries, report: impl Fn(Blocked) + Send + Sync + 'static) -> Self {
        Self { grants, registries, reported: Mutex::default(), report: Box::new(report) }
    }

    pub fn grants(&self) -> &[Grant] {
        &self.grants
    }

    pub fn has(&self, grant: &Grant) -> bool {
        self.grants.contains(grant)
    }

    pub fn registry_ports(&self) -> impl Iterator<Item = u16> {
        self.registries.on_loopback().map(|origin| origin.port)
    }

    pub fn registry_at(&self, port: u16) -> Option<&Origin> {
        self.registries.on_loopback().find(|origin| origin.port == port)
    }

    /// Each thing is reported once.
    pub fn report(&self, what: String, needs: Option<Grant>) {
        let mut reported = self.reported.lock();
        if reported.len() < MOST_REPORTS && reported.insert(what.clone()) {
            (self.report)(Blocked { what, needs });
        }
    }

    pub fn tunnel(&self, origin: &Origin) -> Result<Tunnel, Refusal> {
        if self.is_granted(origin) {
            return Ok(Tunnel::Open);
        }
        // Some clients tunnel plain HTTP too.
        let plain = Origin { is_tls: false, ..origin.clone() };
        let registry = self.registries.find(origin).or_else(|| self.registries.find(&plain));
        registry.map(|registry| Tunnel::Filtered(registry.origin.clone())).ok_or_else(|| self.refuse_host(origin))
    }

    /// Returns the server to send the request to. A request to a registry is cut down to a plain download.
    pub fn admit(&self, origin: &Origin, request: &mut Request) -> Result<Origin, Refusal> {
        if self.is_granted(origin) {
            return Ok(origin.clone());
        }
        let registry = self.registries.find(origin).ok_or_else(|| self.refuse_host(origin))?;
        self.check_download(registry, request)?;
        // At a public registry, a login that the code brought along would be somebody else's.
        let may_log_in = registry.is_configured;
        request.headers.retain(|name| DOWNLOAD_HEADERS.contains(&name) || (may_log_in && name == "authorization"));
        if !registry.is_configured {
            // PyPI publishes what clients say of themselves, so this header could carry a message.
            request.headers.set("user-agent", "backburn");
        }
        if let Some(login) = self.registries.login(&registry.origin, &request.target) {
            request.headers.set("authorization", login);
        }
        Ok(registry.origin.clone())
    }

    fn check_download(&self, registry: &Registry, request: &Request) -> Result<(), Refusal> {
        let origin = &registry.origin;
        if request.method == "POST" && request.target.contains("/-/npm/v1/security/") {
            // npm tries this after every install, and does without it.
            return Err(Refusal("contained code can't send an audit".into()));
        }
        if !request.is_download() {
            let method = text::shorten(&request.method, 16);
            let what = format!("sending to {origin} ({method}) was blocked: contained code can only download from it");
            return Err(self.refuse(what, None));
        }
        if !registry.serves(&request.target) {
            let what = format!("a request to {origin} was blocked: it is not for a package from a well-known source");
            return Err(self.refuse(what, grant_for(origin)));
        }
        Ok(())
    }

    fn is_granted(&self, origin: &Origin) -> bool {
        let is_usual_host = origin.host == "localhost" || matches!(origin.host.as_str(), "127.0.0.1" | "::1");
        self.grants.iter().any(|grant| match grant {
            Grant::Port(port) => is_usual_host && *port == origin.port,
            Grant::Host(host) => Origin::parse(host, true).is_some_and(|granted| {
                let is_port = if host.contains(':') { granted.port == origin.port } else { has_web_port(origin) };
                is_port && granted.host == origin.host
            }),
            _ => false,
        })
    }

    fn refuse_host(&self, origin: &Origin) -> Refusal {
        let name = name_of(origin);
        self.refuse(format!("a connection to {name} was blocked"), grant_for(origin))
    }

    fn refuse(&self, what: String, needs: Option<Grant>) -> Refusal {
        let advice = needs.as_ref().map(|grant| format!(" To ask for it, run `backburn request {grant}`."));
        let refusal = Refusal(format!("{what}.{}", advice.unwrap_or_default()));
        self.report(what, needs);
        refusal
    }
}

fn has_web_port(origin: &Origin) -> bool {
    matches!(origin.port, 80 | 443)
}

fn name_of(origin: &Origin) -> String {
    if has_web_port(origin) { origin.host.clone() } else { origin.with_port() }
}

fn grant_for(origin: &Origin) -> Option<Grant> {
    if origin.is_loopback() {
        return Some(Grant::Port(origin.port));
    }
    let name = name_of(origin);
    Grant::parse("host", &name).ok().filter(|_| !origin.address().is_some_and(is_local))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The head that a public registry would get.
    fn passed_on(host: &str, path: &str) -> Option<String> {
        let head = format!("GET {path} HTTP/1.1\r\nUser-Agent: parcel\r\nAuthorization: parcel\r\nAccept: */*\r\n\r\n");
        let mut request = Request::read(&mut head.as_bytes()).ok()?;
        Gate::new(Vec::new(), Registries::public(), drop).admit(&Origin::parse(host, true)?, &mut request).ok()?;
        String::from_utf8(request.headers.head(String::new(), request.body)).ok()
    }

    #[test]
    fn a_public_registry_gets_only_a_plain_download() {
        let plain = Some("accept: */*\r\nuser-agent: backburn\r\n\r\n");
        assert_eq!(passed_on("PyPI.org.", "/simple/six/").as_deref(), plain);
        assert_eq!(passed_on("conda.anaconda.org", "/conda-forge/noarch/repodata.json").as_deref(), plain);
        assert_eq!(passed_on("conda.anaconda.org", "/conda-forge/..%2fother/repodata.json"), None);
        assert_eq!(passed_on("storage.googleapis.com", "/other/file"), None);
        assert_eq!(passed_on("pypi.org:8443", "/simple/six/"), None);
    }
}

//! Requests to a server: kept-alive connections, and retries within a deadline.

use std::io::ErrorKind;
use std::sync::RwLock;
use std::time::{Duration, Instant};

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::{is_loopback, json, text};
use ureq::Agent;
use ureq::config::Config;
use ureq::http::{HeaderValue, Method, Request, StatusCode, header};
use ureq::tls::{PemItem, TlsConfig};
use url::Url;

use super::connection::Connection;
use crate::error::{Error, Result};
use crate::tls;

/// A decision may carry a changed copy of the largest event.
const MAX_ANSWER_BYTES: u64 = 2 * MAX_EVENT_BYTES as u64;
/// Short, so that a node which is gone leaves time to try another.
const CONNECT_TIME: Duration = Duration::from_secs(3);
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct Link {
    pub address: Url,
    authorization: HeaderValue,
    host: String,
    config: Config,
    /// With the process that opened its connections.
    agent: RwLock<(u32, Agent)>,
}

pub(super) struct Query<'a> {
    pub method: Method,
    pub path: &'a str,
    pub body: &'a [u8],
    pub retry_key: Option<&'a str>,
}

/// What went wrong, worded to follow "the server".
enum Miss {
    Passing(String),
    Lasting(String),
}

impl Query<'_> {
    pub fn bare(method: Method, path: &str) -> Query<'_> {
        Query { method, path, body: &[], retry_key: None }
    }
}

impl Link {
    pub fn new(connection: &Connection) -> Result<Self> {
        let (address, token) = (connection.address()?, connection.token.trim());
        let is_token = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let authorization = HeaderValue::try_from(format!("Bearer {token}")).ok().filter(|_| is_token);
        let mut authorization =
            authorization.ok_or_else(|| Error::Refused("the token is empty, or is not one word of ASCII".into()))?;
        authorization.set_sensitive(true);
        let tls = match &connection.ca {
            Some(pem) => trusting(pem)?,
            None if address.scheme() == "https" => tls::with_system_roots(),
            None => TlsConfig::default(),
        };
        let mut config = Agent::config_builder().max_redirects(0).http_status_as_error(false).tls_config(tls);
        // A proxy named in the environment could read plain HTTP, and answer for the server.
        if is_loopback(&address) || address.scheme() == "http" {
            config = config.proxy(None);
        }
        let config = config.timeout_connect(Some(CONNECT_TIME)).build();
        let host = rustix::system::uname().nodename().to_string_lossy().replace(|c: char| !c.is_ascii_graphic(), "?");
        let agent = RwLock::new((std::process::id(), config.clone().into()));
        Ok(Self { address, authorization, host, config, agent })
    }

    /// After a `fork`, the parent's connections are not ours to use, and a lock may be held by a thread that is gone.
    fn agent(&self) -> Agent {
        let process = std::process::id();
        if let Some(kept) = self.agent.try_read().ok().filter(|kept| kept.0 == process) {
            return kept.1.clone();
        }
        let agent = Agent::from(self.config.clone());
        if let Ok(mut kept) = self.agent.try_write() {
            *kept = (process, agent.clone());
        }
        agent
    }

    pub fn fault(&self, what: impl std::fmt::Display) -> Error {
        Error::Refused(format!("the server {} {what}", self.address.as_str().trim_end_matches('/')))
    }

    /// The status and body of a successful answer. Tries until `deadline` while the trouble may pass.
    pub fn send(&self, query: &Query, deadline: Instant) -> Result<(StatusCode, Vec<u8>)> {
        let mut pause = FIRST_PAUSE;
        loop {
            match self.try_once(query, deadline.saturating_duration_since(Instant::now())) {
                Ok(answer) => return Ok(answer),
                // The last try too must have time to meet the real cause.
                Err(Miss::Passing(_)) if Instant::now() + 2 * pause < deadline => std::thread::sleep(pause),
                Err(Miss::Passing(what) | Miss::Lasting(what)) => return Err(self.fault(what)),
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    fn try_once(&self, query: &Query, left: Duration) -> std::result::Result<(StatusCode, Vec<u8>), Miss> {
        let mut request = Request::builder()
            .method(&query.method)
            .uri(format!("{}v1/{}", self.address, query.path))
            .header(header::AUTHORIZATION, &self.authorization)
            .header(header::CONTENT_TYPE, "application/json")
            .header("Backburn-Host", &self.host)
            .header("Backburn-Version", env!("CARGO_PKG_VERSION"));
        if let Some(key) = query.retry_key {
            request = request.header("Idempotency-Key", key);
        }
        let (agent, request) = (self.agent(), request.body(query.body).map_err(ureq::Error::from)?);
        let mut response = agent.run(agent.configure_request(request).timeout_global(Some(left)).build())?;
        let body = response.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?;
        let status = response.status();
        if status.is_success() {
            return Ok((status, body));
        }
        let said = json::parse(&body).ok().and_then(|body| body["error"].as_str().map(|said| self.quote(said)));
        let what = format!("answered {status}{}", said.map(|said| format!(": {said}")).unwrap_or_default());
        Err(match status.as_u16() {
            401 => Miss::Lasting("does not accept the token, which may have been revoked (401)".into()),
            408 | 429 | 502..=504 => Miss::Passing(what),
            _ => Miss::Lasting(what),
        })
    }

    /// The agent reads this, and whatever answered may have echoed the request.
    fn quote(&self, said: &str) -> String {
        let token = self.authorization.to_str().unwrap_or_default().trim_start_matches("Bearer ");
        text::quote_up_to(&said.replace(token, "…"), 300)
    }
}

impl From<ureq::Error> for Miss {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{ConnectionFailed, HostNotFound, Io, Timeout};
        match error {
            Timeout(_) => Self::Passing("gave no answer in time".into()),
            // This is how a certificate that does not hold is reported.
            Io(error) if error.kind() == ErrorKind::InvalidData => Self::Lasting(format!("is not trusted: {error}")),
            Io(error) => Self::Passing(format!("can't be reached: {error}")),
            HostNotFound | ConnectionFailed => Self::Passing(format!("can't be reached: {error}")),
            other => Self::Lasting(format!("can't be understood: {}", text::quote(&other.to_string()))),
        }
    }
}

fn trusting(pem: &str) -> Result<TlsConfig> {
    let certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    let roots: Vec<_> = ureq::tls::parse_pem(pem.as_bytes()).filter_map(certificate).collect();
    if roots.is_empty() {
        return Err(Error::Refused("the certificate authority's file holds no PEM certificate".into()));
    }
    Ok(tls::with_roots(roots))
}

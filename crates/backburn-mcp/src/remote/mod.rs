//! A server that is reached over Streamable HTTP.

mod conversation;
mod events;
mod reading;

use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use backburn_core::text;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, redirect};
use tokio::runtime::{self, Runtime};
use tokio::sync::mpsc::UnboundedReceiver;
use url::Url;

use self::conversation::Conversation;
use crate::link::Happening;
use crate::{Error, Relay, Secrets};

const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
pub const TIME_TO_DELETE: Duration = Duration::from_secs(2);
/// Besides those that start with `mcp-`.
const OWN_HEADERS: [&str; 5] = ["accept", "content-type", "content-length", "transfer-encoding", "last-event-id"];

/// Only moves bytes: the relay's work goes to its blocking threads.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build());

/// Where a server is, and the headers that every request to it carries.
pub struct Remote {
    client: Client,
    url: Url,
    headers: HeaderMap,
    secrets: Secrets,
}

impl Remote {
    /// Errors quote neither the address nor a header's value, since either may hold a credential.
    pub fn new(url: &str, headers: &[(String, String)], secrets: Secrets, allow_http: bool) -> Result<Self, Error> {
        let url = Url::parse(url).map_err(|error| Error::Config(format!("the URL is not valid: {error}")))?;
        let is_loopback = backburn_core::is_loopback(&url);
        let mut roots = rustls::RootCertStore::empty();
        match url.scheme() {
            "https" => _ = roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
            "http" if is_loopback || allow_http => {}
            "http" => return Err(Error::PlainHttp),
            _ => return Err(Error::Config("the URL must start with https:// or http://".into())),
        }
        let failed = |error: &dyn std::error::Error| Error::Config(format!("cannot set up HTTP: {error}"));
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is small")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        let tls = tls.map_err(|error| failed(&error))?.with_root_certificates(roots).with_no_client_auth();
        // A redirect would take calls and credentials to a place that the operator did not name.
        let client = Client::builder().redirect(redirect::Policy::none()).connect_timeout(TIME_TO_CONNECT);
        let client = client.user_agent(concat!("backburn/", env!("CARGO_PKG_VERSION"))).tls_backend_preconfigured(tls);
        let client = if is_loopback { client.no_proxy() } else { client }.build().map_err(|error| failed(&error))?;
        Ok(Self { client, url, headers: headers.iter().map(header).collect::<Result<_, _>>()?, secrets })
    }

    /// The part of its address that holds no credential.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    fn request(&self, method: Method) -> RequestBuilder {
        self.client.request(method, self.url.clone()).headers(self.headers.clone())
    }
}

fn header((name, value): &(String, String)) -> Result<(HeaderName, HeaderValue), Error> {
    let refusal = |why| Error::Config(format!("the header {} {why}", text::quote(name)));
    let name: HeaderName = name.parse().map_err(|_| refusal("has no valid name"))?;
    if name.as_str().starts_with("mcp-") || OWN_HEADERS.contains(&name.as_str()) {
        return Err(refusal("is the protocol's own"));
    }
    let mut value = HeaderValue::try_from(value).map_err(|_| refusal("holds characters that a header can't"))?;
    value.set_sensitive(true);
    Ok((name, value))
}

/// Carries the messages of `queue` to the server. When it ends, requests have `time_to_finish`.
pub(crate) fn start(
    remote: Arc<Remote>,
    relay: &Arc<Relay>,
    queue: UnboundedReceiver<Option<String>>,
    time_to_finish: Duration,
    report: mpsc::Sender<Happening>,
) -> Result<(), Error> {
    let runtime = RUNTIME.as_ref().map_err(|error| std::io::Error::other(error.to_string()))?;
    let conversation = Conversation::new(remote, relay.clone());
    runtime.spawn(async move {
        conversation.run(queue, time_to_finish).await;
        _ = report.send(Happening::ServerClosed);
    });
    Ok(())
}

//! Posting one signed message.

use std::time::Duration;

use anyhow::{Context, ensure};
use backburn_core::is_loopback;
use backburn_guard::tls;
use jiff::Timestamp;
use ring::hmac;
use ureq::Agent;
use url::Url;

const SECRET_VARIABLE: &str = "BACKBURN_WEBHOOK_SECRET";
const MIN_SECRET_BYTES: usize = 16;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// The URL is often a secret too, so no message repeats it.
pub(super) struct Webhook {
    url: Url,
    key: hmac::Key,
    agent: Agent,
}

pub(super) enum Failure {
    Passing(String),
    Lasting(String),
}

impl Webhook {
    pub fn new(url: &str) -> anyhow::Result<Self> {
        let url = Url::parse(url.trim()).context("the webhook's address is no URL")?;
        ensure!(
            url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)),
            "the webhook's address must start with https://, unless it is on loopback"
        );
        let secret = std::env::var(SECRET_VARIABLE).unwrap_or_default();
        ensure!(
            secret.trim().len() >= MIN_SECRET_BYTES,
            "a webhook is signed: set {SECRET_VARIABLE} to at least {MIN_SECRET_BYTES} random characters"
        );
        let mut config = Agent::config_builder().max_redirects(0).http_status_as_error(false);
        if url.scheme() == "https" {
            config = config.tls_config(tls::with_system_roots());
        }
        if is_loopback(&url) {
            config = config.proxy(None);
        }
        let agent = config.timeout_global(Some(TIME_LIMIT)).build().into();
        Ok(Self { url, key: hmac::Key::new(hmac::HMAC_SHA256, secret.trim().as_bytes()), agent })
    }

    /// `delivery` is the same on each try.
    pub fn post(&self, delivery: &str, body: &str) -> Result<(), Failure> {
        let timestamp = Timestamp::now().as_second();
        let tag = hmac::sign(&self.key, format!("{timestamp}.{body}").as_bytes());
        let signature: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let request = self.agent.post(self.url.as_str()).content_type("application/json");
        let sent = request
            .header("Backburn-Delivery", delivery)
            .header("Backburn-Timestamp", timestamp)
            .header("Backburn-Signature", format!("sha256={signature}"))
            .send(body);
        match sent.map(|response| response.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(status) if status.is_server_error() || matches!(status.as_u16(), 408 | 429) => {
                Err(Failure::Passing(format!("it answered {status}")))
            }
            Ok(status) => Err(Failure::Lasting(format!("it answered {status}"))),
            Err(ureq::Error::BadUri(_)) => Err(Failure::Lasting("its address can't be used".into())),
            Err(error) => Err(Failure::Passing(error.to_string())),
        }
    }
}

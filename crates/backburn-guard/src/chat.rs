//! A blocking client for OpenAI-compatible chat APIs.

use std::sync::LazyLock;
use std::time::Duration;

use backburn_core::json;
use backburn_core::model::{Endpoint, NoReply};
use serde_json::Value;
use ureq::http::{HeaderValue, Request, header};
use ureq::tls::TlsConfig;
use ureq::{Agent, AsSendBody};

use crate::tls;

const MAX_REPLY_BYTES: u64 = 1 << 20;

/// A redirect would take the event, and perhaps the key, to a place that the operator did not name.
/// No connection is kept, since after a fork two processes would read each other's replies from it.
fn agent(tls: TlsConfig) -> Agent {
    let config = Agent::config_builder().max_idle_connections(0).max_idle_connections_per_host(0);
    config.max_redirects(0).http_status_as_error(false).tls_config(tls).build().into()
}

static PLAIN: LazyLock<Agent> = LazyLock::new(|| agent(TlsConfig::default()));
/// Apart from the other, since reading the system's certificates takes milliseconds.
static SECURE: LazyLock<Agent> = LazyLock::new(|| agent(tls::with_system_roots()));

/// Sends a request for a chat completion, and returns the model's message. `spent` counts against the deadline.
pub fn complete(endpoint: &Endpoint, body: &str, spent: Duration) -> Result<Value, NoReply> {
    let mut reply = exchange(endpoint, "POST", "chat/completions", body, spent)?;
    let message = reply.pointer_mut("/choices/0/message").filter(|message| message.is_object());
    message.map(Value::take).ok_or_else(|| NoReply::new("the endpoint's reply is not a chat completion"))
}

/// The names of the models that an endpoint offers.
pub fn models(endpoint: &Endpoint) -> Result<Vec<String>, NoReply> {
    let listing = exchange(endpoint, "GET", "models", (), Duration::ZERO)?;
    Ok(listing["data"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|model| Some(model["id"].as_str()?.into()))
        .collect())
}

fn exchange(
    endpoint: &Endpoint,
    method: &str,
    operation: &str,
    body: impl AsSendBody,
    spent: Duration,
) -> Result<Value, NoReply> {
    let failed = |error| explain(error, endpoint);
    let left =
        endpoint.deadline.checked_sub(spent).ok_or_else(|| failed(ureq::Error::Timeout(ureq::Timeout::Global)))?;
    let (url, key) = (endpoint.url(operation), endpoint.key_env.as_deref().map(read_key).transpose()?);

    let mut request =
        Request::builder().method(method).uri(url.as_str()).header(header::CONTENT_TYPE, "application/json");
    if let Some(key) = &key {
        let mut value = HeaderValue::try_from(format!("Bearer {key}"))
            .map_err(|_| NoReply::new("the key holds characters that a header can't"))?;
        value.set_sensitive(true);
        request = request.header(header::AUTHORIZATION, value);
    }
    let request = request.body(body).map_err(|error| failed(error.into()))?;
    let agent = if url.scheme() == "https" { &SECURE } else { &PLAIN };
    let mut request = agent.configure_request(request).timeout_global(Some(left));
    if endpoint.is_loopback() {
        request = request.proxy(None);
    }

    let mut response = agent.run(request.build()).map_err(failed)?;
    let bytes = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec().map_err(failed)?;
    let reply = json::parse(&bytes);
    if response.status().is_success() {
        return reply.map_err(|_| NoReply::new("the endpoint's reply is not JSON"));
    }
    // These say what is wrong with the request. A refusal of the key may repeat a part of it.
    let reply = reply.ok().filter(|_| matches!(response.status().as_u16(), 400 | 404 | 422)).unwrap_or_default();
    let said = reply["error"]["message"].as_str().or(reply["error"].as_str()).unwrap_or_default();
    let said = key.map_or_else(|| said.to_owned(), |key| said.replace(&key, "…"));
    Err(NoReply { cause: format!("the endpoint answered {}", response.status()), said })
}

fn read_key(variable: &str) -> Result<String, NoReply> {
    let key = std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    key.ok_or_else(|| NoReply::new(format!("the environment variable {variable} holds no key")))
}

fn explain(error: ureq::Error, endpoint: &Endpoint) -> NoReply {
    match error {
        ureq::Error::Timeout(_) => NoReply::new(format!("no answer came within {:?}", endpoint.deadline)),
        ureq::Error::BodyExceedsLimit(_) => {
            NoReply::new(format!("the endpoint's reply is larger than {} MiB", MAX_REPLY_BYTES >> 20))
        }
        other => NoReply { cause: "the endpoint could not be reached".into(), said: other.to_string() },
    }
}

//! What a remote server sends back: one JSON message, or a stream of events.

use std::sync::Arc;
use std::time::Duration;

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;
use reqwest::header::{ACCEPT, HeaderMap};
use reqwest::{Method, Response, StatusCode};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::conversation::Conversation;
use super::events::{Events, TooLarge};
use crate::headers::{self, has_type};
use crate::message::{self, Message, id_key, respelled_id_key};
use crate::notify_operator;
use crate::outline::Outline;

/// How long to wait before a stream is opened again, if the server doesn't say, and the bounds on what it may say.
const RETRY: Duration = Duration::from_secs(1);
const MIN_RETRY: Duration = Duration::from_millis(50);
const MAX_RETRY: Duration = Duration::from_secs(60);
/// How often in a row resuming may fail before the request does.
const MAX_FAILED_RESUMPTIONS: u32 = 3;

/// Our own words, which the client may see: no address, header or text of the server's.
pub type Failure = String;

pub fn unreached(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    notify_operator(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "));
    if error.is_connect() { "the server could not be reached" } else { "the connection to the server broke" }.into()
}

fn too_large() -> Failure {
    format!("the server's message is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20)
}

fn answers(bytes: &[u8], request: &Message) -> bool {
    let is_answer = |bytes: &[u8]| {
        let fields = Outline::of(bytes).fields();
        let keys = [id_key(request.id()), respelled_id_key(request.id())];
        fields.get("method").is_none() && keys.contains(&id_key(&fields["id"]))
    };
    match message::batch(bytes) {
        Some(elements) => elements.iter().any(|element| is_answer(element.get().as_bytes())),
        None => is_answer(bytes),
    }
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreached)? {
        if body.len() + chunk.len() > MAX_EVENT_BYTES {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(text::bytes_without_bom(&body).trim_ascii().into())
}

/// The JSON-RPC error in a response that is no success. Such an error often lacks the id.
async fn read_refusal(request: &Message, response: Response) -> Result<Vec<u8>, Failure> {
    let status = response.status();
    match status {
        // The body may repeat a part of them.
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            return Err(format!("the server refused the credentials with {status}"));
        }
        _ if status.is_redirection() => {
            return Err(format!("the server answered {status}; redirects are not followed"));
        }
        _ => {}
    }
    let body: Value = serde_json::from_slice(&read_body(response).await?).unwrap_or_default();
    if !body["error"]["code"].is_i64() {
        return Err(format!("the server answered {status}"));
    }
    Ok(request.rewritten(&json!({"jsonrpc": "2.0", "id": request.id(), "error": body["error"]})).into())
}

impl Conversation {
    /// The server's response to `request`. What it sends before that goes to the relay.
    pub(super) async fn read_answer(
        &self,
        request: &Message,
        response: Response,
        session: &HeaderMap,
    ) -> Result<Vec<u8>, Failure> {
        if !response.status().is_success() {
            return read_refusal(request, response).await;
        }
        if !has_type(response.headers(), headers::EVENT_STREAM) {
            let body = Some(read_body(response).await?).filter(|body| answers(body, request));
            return body.ok_or_else(|| "the server's reply holds no response to the request".into());
        }
        let (mut events, mut stream, mut failures) = (Events::default(), Some(response), 0);
        loop {
            failures = if stream.is_some() { 0 } else { failures + 1 };
            if let Some(stream) = stream
                && let Some(answer) = self.read_events(stream, &mut events, Some(request)).await?
            {
                return Ok(answer);
            }
            if events.last_id.is_none() || request.is_stateless() || failures == MAX_FAILED_RESUMPTIONS {
                return Err("the server's stream ended before it answered".into());
            }
            sleep(pause(&events)).await;
            stream = self.get(session.clone(), &events).await.ok().filter(is_stream);
        }
    }

    /// Keeps the stream open on which the server says what belongs to no request, if it offers one.
    pub(super) async fn listen(self: Arc<Self>) {
        let (mut events, mut failures) = (Events::default(), 0);
        loop {
            let session = self.session.lock().clone();
            match self.get(session, &events).await {
                Ok(stream) if is_stream(&stream) => {
                    failures = 0;
                    if let Err(failure) = self.read_events(stream, &mut events, None).await {
                        notify_operator(&failure);
                        events.last_id = None;
                    }
                }
                // These two pass: it has not yet noticed that the last stream broke, or it is busy.
                Ok(reply) if !reply.status().is_server_error() && !matches!(reply.status().as_u16(), 409 | 429) => {
                    return;
                }
                _ => failures += 1,
            }
            sleep(pause(&events).saturating_mul(2u32.saturating_pow(failures)).min(MAX_RETRY)).await;
        }
    }

    async fn get(&self, session: HeaderMap, events: &Events) -> Result<Response, Failure> {
        let mut request = self.remote.request(Method::GET).headers(session).header(ACCEPT, headers::EVENT_STREAM);
        if let Some(id) = &events.last_id {
            request = request.header("last-event-id", id.as_slice());
        }
        request.send().await.map_err(unreached)
    }

    /// Reads until the response to `request` comes or the connection ends.
    async fn read_events(
        &self,
        mut stream: Response,
        events: &mut Events,
        request: Option<&Message>,
    ) -> Result<Option<Vec<u8>>, Failure> {
        events.restart();
        while let Ok(Some(chunk)) = stream.chunk().await {
            for message in events.feed(&chunk).map_err(|TooLarge| too_large())? {
                if request.is_some_and(|request| answers(&message, request)) {
                    // A connection is used again only if its body was read to the end.
                    tokio::spawn(tokio::time::timeout(RETRY, async move { stream.chunk().await }));
                    return Ok(Some(message));
                }
                self.deliver(message, request.map(|request| request.id().clone())).await;
            }
        }
        Ok(None)
    }

    pub(super) async fn deliver(&self, message: Vec<u8>, during: Option<Value>) {
        let remote = self.remote.clone();
        self.with_relay(move |relay| relay.server_sent_during(&remote.secrets.hide(&message), during.as_ref())).await;
    }
}

fn is_stream(response: &Response) -> bool {
    response.status().is_success() && has_type(response.headers(), headers::EVENT_STREAM)
}

fn pause(events: &Events) -> Duration {
    events.retry.unwrap_or(RETRY).clamp(MIN_RETRY, MAX_RETRY)
}

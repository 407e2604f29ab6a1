//! Events in, decisions out.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use backburn_core::event::{MAX_EVENT_BYTES, MAX_NAME_BYTES};
use backburn_core::{Decision, Event};
use backburn_guard::{Machine, Submitted};
use schemars::JsonSchema;
use serde_json::{Map, Value};

use crate::access::Caller;
use crate::extract::{from_object, parse_json};
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::route::{HOSTS, Route};

pub(crate) const PATH: &str = "/v1/events";

pub(super) const RETRY_KEY: (&str, &str) = ("Idempotency-Key", "The same on each try, so that the event counts once.");

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::post(PATH, HOSTS, "Judge and remember an event", report)
            .headers(&[
                RETRY_KEY,
                ("Backburn-Host", "The machine's name."),
                ("Backburn-Version", "The client's version."),
            ])
            .body::<Report>()
            .answers::<Decision>()
            .refuses::<Decision>()
            .answers_with::<Map<String, Value>>(202, "application/json"),
    ]
}

/// An event. The server sets its `actor` and `time`.
#[derive(JsonSchema)]
struct Report {
    #[serde(flatten)]
    event: Event,
    /// What backburn's own clients know of the agent's machine. With it, the answer may be a 202 with questions.
    #[schemars(with = "Option<Map<String, Value>>")]
    machine: Option<Machine>,
}

impl Report {
    fn parse(body: &[u8]) -> Result<Self, Refusal> {
        let mut sent = parse_json(body)?;
        let machine = sent.as_object_mut().and_then(|fields| fields.swap_remove("machine"));
        let machine = machine.filter(|machine| !machine.is_null()).map(|machine| from_object("`machine`", machine));
        Ok(Self { event: Event::from_json(sent).map_err(Refusal::bad_request)?, machine: machine.transpose()? })
    }
}

pub(super) fn retry_key(headers: &HeaderMap) -> Result<Option<String>, Refusal> {
    let Some(key) = headers.get("idempotency-key").filter(|key| !key.is_empty()) else { return Ok(None) };
    let key = key.to_str().ok().filter(|key| key.len() <= MAX_NAME_BYTES).map(|key| Some(key.to_owned()));
    key.ok_or_else(|| Refusal::bad_request(format!("Idempotency-Key takes up to {MAX_NAME_BYTES} ASCII characters")))
}

pub(super) fn respond(submitted: Submitted) -> Response {
    match submitted {
        Submitted::Decided(decision) => Json(decision).into_response(),
        Submitted::Questions(questions) => (StatusCode::ACCEPTED, Json(questions)).into_response(),
    }
}

async fn report(State(node): State<Shared>, caller: Caller, request: Request) -> Result<Response, Refusal> {
    let (parts, body) = request.into_parts();
    let retry_key = retry_key(&parts.headers)?;
    let (bytes, share) = node.bodies.read(&caller, body, MAX_EVENT_BYTES).await?;
    let Report { event, machine } = Report::parse(&bytes)?;
    drop(bytes);
    node.hosts.note(&caller, &parts.headers, event.via.as_deref());
    let is_large = share.is_large();
    let decide = async move {
        let _share = share;
        node.submit(&caller, event, retry_key, machine).await.map(respond)
    };
    // The event stays in the queue if its caller hangs up, so its room must stay taken.
    if is_large { tokio::spawn(decide).await.map_err(|_| Refusal::bug())? } else { decide.await }
}

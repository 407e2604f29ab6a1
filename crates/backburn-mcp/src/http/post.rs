//! Reading a POST: which revision's rules it follows, and whether its headers keep to them.

use reqwest::StatusCode;
use reqwest::header::{ACCEPT, HeaderMap};
use serde_json::Value;

use crate::headers::{self, Mirror, has_type};
use crate::message::{self, Kind, Message};
use crate::peer;

const HANDSHAKE_REVISIONS: [&str; 4] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];

/// A status, and a JSON-RPC error as its body.
pub struct Refusal {
    pub status: StatusCode,
    pub body: String,
}

impl Refusal {
    pub fn new(status: StatusCode, text: &str) -> Self {
        let code = if status.is_server_error() { message::INTERNAL_ERROR } else { message::INVALID_REQUEST };
        Self::of(status, &Value::Null, code, text)
    }

    fn of(status: StatusCode, id: &Value, code: i64, text: &str) -> Self {
        Self { status, body: message::error(id, code, &format!("backburn: {text}")).to_string() }
    }
}

/// Which connection a POST is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// A new session.
    Handshake,
    /// The session that its header names.
    Session,
    /// The one for the caller's requests of a revision that has no sessions.
    Stateless,
}

pub struct Post {
    pub route: Route,
    /// One request, which is sure to get a response unless it is cancelled.
    pub is_request: bool,
    pub(super) body: Body,
    pub(super) requests: usize,
}

pub(super) enum Body {
    InSession(Vec<u8>),
    Stateless(Message),
}

impl Post {
    /// `None` for a notification of a stateless revision, which is accepted and means nothing.
    pub fn read(headers: &HeaderMap, bytes: Vec<u8>) -> Result<Option<Self>, Refusal> {
        if !has_type(headers, headers::JSON) {
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the Content-Type must be application/json"));
        }
        let version = headers.get(headers::VERSION);
        let has_handshake = version.is_none_or(|version| HANDSHAKE_REVISIONS.iter().any(|known| version == known));
        let has_session = headers.contains_key(headers::SESSION);
        let in_session = |route, bytes: Vec<u8>, requests| {
            let is_request = requests == 1 && !bytes.trim_ascii_start().starts_with(b"[");
            Ok(Some(Self { route, is_request, body: Body::InSession(bytes), requests }))
        };
        if let Some(requests) = message::batch(&bytes).map(|batch| batch.len()).filter(|_| has_handshake) {
            return in_session(Route::Session, bytes, requests);
        }
        let message = match Message::parse(&bytes) {
            Ok(message) => message,
            // The relay tells the server, which may be waiting for this.
            Err(unreadable) if unreadable.is_response && has_session => return in_session(Route::Session, bytes, 0),
            Err(bad) => return Err(Refusal::of(StatusCode::BAD_REQUEST, &bad.id, bad.code, &bad.cause)),
        };
        let refuse = |status, code, text: &str| Err(Refusal::of(status, message.id(), code, text));
        let (is_request, is_hello) = (message.kind == Kind::Request, message.method() == "initialize");
        match (message.is_stateless(), is_request) {
            (false, true) if is_hello => in_session(Route::Handshake, bytes, 1),
            (false, _) if has_handshake => in_session(Route::Session, bytes, is_request.into()),
            (false, _) if has_session => {
                refuse(StatusCode::BAD_REQUEST, message::INVALID_REQUEST, "no session has this MCP-Protocol-Version")
            }
            (false, true) => {
                refuse(StatusCode::BAD_REQUEST, message::INVALID_PARAMS, &format!("`_meta` lacks {}", peer::VERSION))
            }
            (_, false) => Ok(None),
            // It would begin a session on a server that all of the caller's clients share.
            (true, true) if is_hello => {
                refuse(StatusCode::NOT_FOUND, message::METHOD_NOT_FOUND, "this revision has no handshake")
            }
            (true, true) => {
                check(Mirror::standard(&message), &message, headers)?;
                Ok(Some(Self { route: Route::Stateless, is_request, body: Body::Stateless(message), requests: 1 }))
            }
        }
    }
}

pub(super) fn check(mirror: Mirror, request: &Message, headers: &HeaderMap) -> Result<(), Refusal> {
    let Some(name) = mirror.mismatch(headers) else { return Ok(()) };
    let text = format!("the header {name} is missing or does not match the request");
    Err(Refusal::of(StatusCode::BAD_REQUEST, request.id(), message::HEADER_MISMATCH, &text))
}

pub fn accepts_streams(headers: &HeaderMap) -> bool {
    let mut accepted = headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.any(|types| types.to_ascii_lowercase().contains(headers::EVENT_STREAM))
}

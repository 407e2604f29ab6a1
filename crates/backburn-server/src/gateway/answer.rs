//! The HTTP response to an MCP message: nothing, one JSON message, or a stream of events.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use backburn_mcp::http::{Outgoing, Refusal, SESSION, Stream};
use futures_util::{StreamExt, stream};
use tokio::time::timeout;

use super::sessions::Key;
use crate::access::Caller;
use crate::node::Shared;

/// How long a response may be silent. Proxies close quiet connections, and only a write finds a client that is gone.
const KEEP_ALIVE: Duration = Duration::from_secs(10);
const COMMENT: &str = ":\n\n";

pub struct Refused(Refusal);

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        let mut response = json(self.0.status, self.0.body);
        if self.0.status == StatusCode::METHOD_NOT_ALLOWED {
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST"));
        }
        response
    }
}

fn json(status: StatusCode, body: String) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body).into_response()
}

fn event(message: &Outgoing) -> String {
    format!("event: message\ndata: {}\n\n", message.text)
}

pub struct Answer {
    pub node: Shared,
    pub caller: Caller,
    pub stream: Stream,
    /// The session that the request began.
    pub opened: Option<Key>,
    /// If not, the first message decides, so that an error can have its status.
    pub prefers_stream: bool,
    pub may_stream: bool,
}

enum Next {
    Message(Outgoing),
    Silence,
    End,
    /// The node is stopping, or the token no longer holds.
    CutOff,
}

impl Answer {
    pub async fn give(mut self) -> Response {
        let mut opened = self.opened.take();
        let mut response = loop {
            if self.prefers_stream {
                break self.events(COMMENT.into());
            }
            match self.next().await {
                Next::Message(Outgoing { text, status: Some(status), is_error }) => {
                    opened.take_if(|_| is_error).inspect(|failed| self.node.gateway.table.remove(failed));
                    break json(status, text);
                }
                Next::Message(first) => break self.events(event(&first)),
                Next::Silence => self.prefers_stream = self.may_stream,
                Next::End => break StatusCode::ACCEPTED.into_response(),
                Next::CutOff => {
                    let text = "the gateway is stopping, or no longer admits the token";
                    return Refused(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, text)).into_response();
                }
            }
        };
        response.headers_mut().extend(opened.and_then(|key| Some((SESSION, key.id().parse::<HeaderValue>().ok()?))));
        response
    }

    async fn next(&mut self) -> Next {
        let next = tokio::select! {
            biased;
            next = timeout(KEEP_ALIVE, self.stream.next()) => next,
            () = self.node.stopping() => return Next::CutOff,
        };
        if self.node.still_admits(&self.caller).await.is_err() {
            return Next::CutOff;
        }
        next.map_or(Next::Silence, |message| message.map_or(Next::End, Next::Message))
    }

    fn events(self, first: String) -> Response {
        let rest = stream::unfold(self, |mut answer| async move {
            match answer.next().await {
                Next::Message(message) => Some((event(&message), answer)),
                Next::Silence => Some((COMMENT.into(), answer)),
                Next::End | Next::CutOff => None,
            }
        });
        let body = Body::from_stream(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>));
        ([("content-type", "text/event-stream"), ("x-accel-buffering", "no")], body).into_response()
    }
}

//! The streams that are open toward one client, and which of them each message takes.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use backburn_core::event::MAX_EVENT_BYTES;
use parking_lot::Mutex;
use reqwest::StatusCode;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::message::{self, Message};
use crate::outline::Outline;
use crate::{Sink, peer};

/// A client that falls further behind loses its stream.
const MAX_UNREAD_BYTES: usize = 2 * MAX_EVENT_BYTES;
/// What is kept for a client that has no stream open.
const MAX_BACKLOG: usize = 64;
const MAX_BACKLOG_MESSAGE_BYTES: usize = 64 << 10;

/// One message for the client.
pub struct Outgoing {
    pub text: String,
    /// Only on a response, which ends its stream: the status that goes with it if it is sent alone.
    pub status: Option<StatusCode>,
    pub is_error: bool,
}

/// The messages for one HTTP response.
pub struct Stream {
    messages: UnboundedReceiver<Outgoing>,
    unread: Arc<AtomicUsize>,
    /// Counts the open streams, and holds when one last closed.
    activity: Arc<Mutex<Instant>>,
    cancel: Option<Box<dyn FnOnce() + Send>>,
}

impl Stream {
    pub async fn next(&mut self) -> Option<Outgoing> {
        let message = self.messages.recv().await?;
        self.unread.fetch_sub(message.text.len(), Ordering::Relaxed);
        if message.status.is_some() {
            self.cancel = None;
        }
        Some(message)
    }

    /// `cancel` may block. It runs if the stream is dropped before its response.
    pub(super) fn if_abandoned(&mut self, cancel: impl FnOnce() + Send + 'static) {
        self.cancel = Some(Box::new(cancel));
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        *self.activity.lock() = Instant::now();
        if let Some(cancel) = self.cancel.take() {
            _ = std::thread::Builder::new().spawn(cancel);
        }
    }
}

/// A stateless request's own id and progress token. Clients that share a relay may choose the same.
pub struct Aliases {
    id: Value,
    progress_token: Option<Value>,
    method: String,
}

impl Aliases {
    /// Also gives the request with `alias` in place of both.
    pub fn give(request: &Message, alias: &Value) -> (Self, String) {
        let mut renamed = request.value.clone();
        let mut swap = |pointer| renamed.pointer_mut(pointer).map(|own| std::mem::replace(own, alias.clone()));
        let (id, progress_token) = (swap("/id").unwrap_or_default(), swap("/params/_meta/progressToken"));
        (Self { id, progress_token, method: request.method().into() }, request.rewritten(&renamed))
    }

    fn restore(&self, message: &Message) -> String {
        let mut restored = message.value.clone();
        for body in ["params", "result"] {
            let meta = restored.get_mut(body).and_then(|body| body.get_mut("_meta"));
            if let Some(id) = meta.and_then(|meta| meta.get_mut(peer::SUBSCRIPTION)) {
                *id = self.id.clone();
            }
        }
        if let Some((alias, own)) = restored.pointer_mut("/params/progressToken").zip(self.progress_token.as_ref()) {
            *alias = own.clone();
        }
        if message.kind == message::Kind::Response {
            restored["id"] = self.id.clone();
        }
        message.rewritten(&restored)
    }

    fn status(&self, response: &Message) -> StatusCode {
        match response.value["error"]["code"].as_i64() {
            Some(message::METHOD_NOT_FOUND) => StatusCode::NOT_FOUND,
            Some(-32022..=-32020 | message::INVALID_PARAMS | message::INVALID_REQUEST) => StatusCode::BAD_REQUEST,
            None | Some(message::DENIED | message::INTERNAL_ERROR) => StatusCode::OK,
            // A server that needs a handshake. Only this status makes a client fall back to one.
            Some(_) if self.method == "server/discover" => StatusCode::BAD_REQUEST,
            Some(_) => StatusCode::OK,
        }
    }
}

/// The writing end of a [`Stream`].
pub struct Outlet {
    messages: Mutex<Option<UnboundedSender<Outgoing>>>,
    unread: Arc<AtomicUsize>,
    aliases: Option<Aliases>,
    /// If not, it takes only its response.
    is_event_stream: bool,
}

impl Outlet {
    fn push(&self, text: &str, is_response: bool) -> bool {
        let parsed = self.aliases.as_ref().and_then(|aliases| Some((aliases, Message::parse(text.as_bytes()).ok()?)));
        let (text, status) = match parsed {
            Some((aliases, message)) => (aliases.restore(&message), aliases.status(&message)),
            None => (text.into(), StatusCode::OK),
        };
        let is_error = is_response && Outline::of(text.as_bytes()).fields()["error"].is_object();
        let mut messages = self.messages.lock();
        let is_sent = self.unread.fetch_add(text.len(), Ordering::Relaxed) < MAX_UNREAD_BYTES
            && messages.as_ref().is_some_and(|messages| {
                messages.send(Outgoing { text, status: is_response.then_some(status), is_error }).is_ok()
            });
        if is_response || !is_sent {
            *messages = None;
        }
        is_sent
    }
}

impl Sink for Outlet {
    fn send(&self, response: &str) {
        self.push(response, true);
    }

    fn send_aside(&self, message: &str) -> bool {
        // Without a session, what belongs to one request must never go to another.
        (self.is_event_stream && self.push(message, false)) || self.aliases.is_some()
    }
}

/// Takes the messages that the relay can tie to no request.
pub struct Switchboard {
    is_stateless: bool,
    activity: Arc<Mutex<Instant>>,
    lines: Mutex<Lines>,
}

#[derive(Default)]
struct Lines {
    posts: Vec<Weak<Outlet>>,
    listener: Option<Arc<Outlet>>,
    backlog: VecDeque<String>,
}

impl Switchboard {
    pub fn new(is_stateless: bool) -> Self {
        Self { is_stateless, activity: Arc::new(Mutex::new(Instant::now())), lines: Mutex::default() }
    }

    fn pair(&self, aliases: Option<Aliases>, is_event_stream: bool) -> (Arc<Outlet>, Stream) {
        let ((sender, messages), unread) = (unbounded_channel(), Arc::<AtomicUsize>::default());
        let outlet = Outlet { messages: Mutex::new(Some(sender)), unread: unread.clone(), aliases, is_event_stream };
        (Arc::new(outlet), Stream { messages, unread, activity: self.activity.clone(), cancel: None })
    }

    /// The stream of a POST. It ends with a response, or when the relay lets go of the outlet.
    pub fn open(&self, aliases: Option<Aliases>, is_event_stream: bool) -> (Arc<Outlet>, Stream) {
        let is_subscription = aliases.as_ref().is_some_and(|aliases| aliases.method == "subscriptions/listen");
        let (outlet, stream) = self.pair(aliases, is_event_stream);
        let mut lines = self.lines.lock();
        lines.posts.retain(|post| post.strong_count() > 0);
        if !is_subscription {
            lines.posts.push(Arc::downgrade(&outlet));
        }
        (outlet, stream)
    }

    pub fn listen(&self) -> Stream {
        let (outlet, stream) = self.pair(None, true);
        let mut lines = self.lines.lock();
        lines.backlog.drain(..).for_each(|message| _ = outlet.send_aside(&message));
        lines.listener = Some(outlet);
        stream
    }

    pub fn idle_time(&self) -> Option<Duration> {
        (Arc::strong_count(&self.activity) == 1).then(|| self.activity.lock().elapsed())
    }

    pub fn close(&self) {
        *self.lines.lock() = Lines::default();
    }
}

impl Sink for Switchboard {
    fn send(&self, message: &str) {
        let fields = Outline::of(message.as_bytes()).fields();
        let is_log = fields["method"] == "notifications/message";
        let mut lines = self.lines.lock();
        let posts: Vec<_> = lines.posts.iter().rev().filter_map(Weak::upgrade).collect();
        if self.is_stateless {
            if let ([only], true) = (posts.as_slice(), is_log) {
                only.send_aside(message);
            }
            return;
        }
        // Over stdio nothing says which request a log or a question is about. It should come before that response.
        let outlets: Vec<_> = if is_log || fields.get("id").is_some() {
            posts.iter().chain(&lines.listener).collect()
        } else {
            lines.listener.iter().chain(&posts).collect()
        };
        if !outlets.iter().any(|outlet| outlet.send_aside(message)) && message.len() <= MAX_BACKLOG_MESSAGE_BYTES {
            if lines.backlog.len() == MAX_BACKLOG {
                lines.backlog.pop_front();
            }
            lines.backlog.push_back(message.into());
        }
    }
}

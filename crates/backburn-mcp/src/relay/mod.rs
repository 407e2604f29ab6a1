//! The relay: what it remembers about requests under way, and the steps that both directions share.

mod approval;
mod call;
mod from_client;
mod from_server;
mod rounds;
mod tools;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use backburn_core::event::Abilities;
use backburn_core::{Decision, Event, EventKind, Gate, agent_tools};
use compact_str::{CompactString, format_compact};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::call::Attempt;
use self::rounds::Rounds;
use crate::catalog::Catalog;
use crate::message::{self, Message, id_key};
use crate::peer::Peer;
use crate::session::{Session, Sessions};
use crate::{Error, Sink, notify_operator, random_token};

/// What the operator decides about one relay.
pub struct Config {
    /// The name by which policies know the server.
    pub server: String,
    pub sessions: Sessions,
    pub actor: Option<String>,
    pub cwd: PathBuf,
    /// Folders from which the server may read relative paths. The client's roots are added as it names them.
    pub roots: Vec<PathBuf>,
    /// Whether a person can be asked. If not, an ask is a denial.
    pub attended: bool,
    /// How long a held call waits for an answer.
    pub approval_wait: Duration,
}

/// Stands between one client and one server. Each side's messages must be given to it in their order.
pub struct Relay {
    gate: Arc<dyn Gate>,
    client: Arc<dyn Sink>,
    server: Arc<dyn Sink>,
    server_name: CompactString,
    actor: Option<CompactString>,
    cwd: PathBuf,
    roots: Mutex<Vec<PathBuf>>,
    attended: bool,
    approval_wait: Duration,
    /// With `ids_given`, makes ids that no other relay has had.
    id_prefix: String,
    ids_given: AtomicU64,
    sessions: Mutex<Sessions>,
    /// Held while definitions go to the engine, so that no call overtakes them.
    catalog: Mutex<Catalog>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    handshake: Peer,
    /// The client's requests that await a response, by id.
    open: HashMap<String, Open>,
    /// Requests that were cancelled after the server had them. Its late response would pass as the result of
    /// whatever call took the id next.
    cancelled: HashSet<String>,
    /// The server's requests that await a response.
    server_requests: HashSet<String>,
    /// Who waits for the response to a request of our own, to each side.
    asked_of_client: HashMap<String, mpsc::Sender<Value>>,
    asked_of_server: HashMap<String, mpsc::Sender<Value>>,
    rounds: Rounds,
    /// The call behind each task.
    tasks: HashMap<String, Source>,
    /// Why the server takes no more requests.
    closed: Option<String>,
}

/// One request of the client's.
struct Exchange {
    request: Message,
    reply: Arc<dyn Sink>,
    peer: Peer,
    session: Session,
}

struct Open {
    exchange: Arc<Exchange>,
    stage: Stage,
}

enum Stage {
    Judging,
    /// It waits for this approval.
    Held(CompactString),
    /// Only now may the server answer it.
    Forwarded(Purpose),
}

/// What a response will be.
enum Purpose {
    /// The result of a call, which was allowed with these arguments in place of its own.
    Call(Box<Attempt>, Option<Value>),
    /// A page of tools, asked for after this many announced changes.
    ToolList(u64),
    Other,
}

/// What a piece of the server's text is the result of.
#[derive(Clone)]
struct Source {
    session: Session,
    call: CompactString,
}

impl Relay {
    /// `client` takes the messages that answer no request. Sending to `server` must not block.
    pub fn new(
        gate: Arc<dyn Gate>,
        config: Config,
        client: Arc<dyn Sink>,
        server: Arc<dyn Sink>,
    ) -> Result<Arc<Self>, Error> {
        if config.server == agent_tools::SERVER {
            return Err(Error::Config(format!("the server name `{}` is kept for backburn's own tools", config.server)));
        }
        let session = config.sessions.current();
        let relay = Self {
            gate,
            client,
            server,
            server_name: config.server.into(),
            actor: config.actor.map(Into::into),
            cwd: config.cwd,
            roots: Mutex::new(config.roots),
            attended: config.attended,
            approval_wait: config.approval_wait,
            id_prefix: random_token()?.chars().take(16).collect(),
            ids_given: AtomicU64::new(0),
            sessions: Mutex::new(config.sessions),
            catalog: Mutex::default(),
            state: Mutex::default(),
        };
        let with_every_name = relay.event(&session, relay.tools_event(Vec::new()));
        with_every_name.validate().map_err(|error| Error::Config(error.to_string()))?;
        Ok(Arc::new(relay))
    }

    /// Answers every open request, and all later ones, with an error. Approvals stay open for a retry.
    pub fn close(&self, why: &str) {
        let mut state = self.state.lock();
        state.closed = Some(why.into());
        state.asked_of_server.clear();
        let open = std::mem::take(&mut state.open);
        drop(state);
        for Open { exchange, .. } in open.into_values() {
            exchange.send(&exchange.error(message::INTERNAL_ERROR, why));
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state.lock().closed.is_some()
    }

    pub(crate) fn open_requests(&self) -> usize {
        self.state.lock().open.len()
    }

    fn new_id(&self) -> CompactString {
        format_compact!("{}-{}", self.id_prefix, self.ids_given.fetch_add(1, Ordering::Relaxed))
    }

    fn event(&self, session: &Session, kind: EventKind) -> Event {
        Event {
            actor: self.actor.clone(),
            cwd: Some(self.cwd.clone()),
            via: Some(CompactString::const_new("mcp")),
            roots: self.roots.lock().clone(),
            can: Abilities {
                ask: self.attended,
                identify: session.is_one_conversation,
                hold: false,
                ..Abilities::default()
            },
            ..Event::new(session.id.clone(), kind)
        }
    }

    fn decide(&self, session: &Session, kind: EventKind) -> Decision {
        let decision = self.gate.decide(&self.event(session, kind));
        decision.notices.iter().for_each(|notice| notify_operator(notice));
        decision
    }

    /// Moves a request on, unless it was cancelled or answered meanwhile.
    fn advance(&self, exchange: &Arc<Exchange>, stage: Stage) -> bool {
        self.state.lock().entry(exchange).map(|open| open.stage = stage).is_some()
    }

    fn forward(&self, exchange: &Arc<Exchange>, purpose: Purpose, text: &str) {
        // Sent under the lock, so that a cancellation can't reach the server first.
        if let Some(open) = self.state.lock().entry(exchange) {
            open.stage = Stage::Forwarded(purpose);
            self.server.send(text);
        }
    }

    /// Answers a request in the server's place, unless it was cancelled or answered meanwhile.
    fn respond(&self, exchange: &Arc<Exchange>, response: &Value) {
        let mut state = self.state.lock();
        if state.entry(exchange).is_some() {
            state.open.remove(&id_key(exchange.request.id()));
            drop(state);
            exchange.send(response);
        }
    }
}

impl State {
    /// The entry of this very request, and not of a later one that reuses its id.
    fn entry(&mut self, exchange: &Arc<Exchange>) -> Option<&mut Open> {
        self.open.get_mut(&id_key(exchange.request.id())).filter(|open| Arc::ptr_eq(&open.exchange, exchange))
    }
}

impl Exchange {
    fn send(&self, response: &Value) {
        self.reply.send(&self.request.rewritten(response));
    }

    fn error(&self, code: i64, text: &str) -> Value {
        message::error(self.request.id(), code, text)
    }

    fn complete(&self, mut result: Value) -> Value {
        if self.peer.is_stateless {
            result["resultType"] = "complete".into();
        }
        message::result(self.request.id(), result)
    }

    fn tool_text(&self, text: &str, is_error: bool) -> Value {
        self.complete(json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
    }

    /// A tool error where the protocol has one, since the model is meant to read it.
    fn refusal(&self, text: &str) -> Value {
        let expects_tool_result = match self.request.method() {
            // A client that asked for a task takes nothing else as a result.
            message::CALL_TOOL => self.peer.is_stateless || self.request.params()["task"].is_null(),
            method => method == "tasks/result",
        };
        if expects_tool_result { self.tool_text(text, true) } else { self.error(message::DENIED, text) }
    }
}

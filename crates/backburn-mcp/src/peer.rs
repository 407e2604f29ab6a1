//! What a client says about itself: once in `initialize`, or from revision 2026-07-28 on, in every request.

use compact_str::CompactString;
use serde_json::{Map, Value};

pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
pub const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
const INFO: &str = "io.modelcontextprotocol/clientInfo";

#[derive(Clone, Default)]
pub struct Peer {
    pub name: CompactString,
    /// It speaks a revision with no handshake, in which servers send no requests.
    pub is_stateless: bool,
    pub shows_forms: bool,
}

impl Peer {
    pub fn from_handshake(params: &Value) -> Self {
        Self::new(&params["clientInfo"], &params["capabilities"], false)
    }

    pub fn from_meta(meta: &Value) -> Option<Self> {
        meta.get(VERSION).map(|_| Self::new(&meta[INFO], &meta[CAPABILITIES], true))
    }

    fn new(info: &Value, capabilities: &Value, is_stateless: bool) -> Self {
        let modes = capabilities["elicitation"].as_object();
        let shows_forms = modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"));
        Self { name: info["name"].as_str().unwrap_or_default().into(), is_stateless, shows_forms }
    }

    /// With nobody at the keyboard, most clients answer a form with `cancel`. This one answers `decline`.
    pub fn declines_when_headless(&self) -> bool {
        self.name == "copilot-cli"
    }

    /// The conversation id that it gives a server at start-up stays there when the conversation changes.
    pub fn lets_its_id_go_stale(&self) -> bool {
        self.name == "claude-code"
    }
}

/// The part of a request's `_meta` that a request of our own must repeat.
pub fn protocol_meta(meta: &Value) -> Map<String, Value> {
    [VERSION, CAPABILITIES, INFO].into_iter().filter_map(|key| Some((key.into(), meta.get(key)?.clone()))).collect()
}

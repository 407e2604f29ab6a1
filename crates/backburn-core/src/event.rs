//! What a front end reports: one thing that happened, or is about to, in a session.

mod read;

use std::path::PathBuf;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::containment::Blocked;
pub use read::{BadEvent, MAX_EVENT_BYTES, MAX_NAME_BYTES};

/// One thing that happened, or is about to, in a session.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Event {
    pub session: CompactString,
    /// The session that started this one, or that this one was forked from. They share one memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<CompactString>,
    /// On whose behalf the agent acts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<CompactString>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// Other folders from which the tool may read a relative path, such as an MCP server's roots.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub roots: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub time: Option<Timestamp>,
    /// Which front end reports it, where one call may pass several. It then counts once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<CompactString>,
    #[serde(skip_serializing_if = "Abilities::is_default")]
    #[schemars(default)]
    pub can: Abilities,
    #[serde(flatten)]
    pub kind: EventKind,
}

/// What the front end that reports an event is able to do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Abilities {
    /// A person attends. Without one, an ask is a denial.
    pub ask: bool,
    /// It applies changed arguments, results and text. If not, a change is a denial.
    pub modify: bool,
    /// The session id names one conversation. If not, trust lapses when the session goes idle.
    pub identify: bool,
    /// The client puts an ask to the person itself and reports no answer. The call then counts when it is asked.
    pub prompt: bool,
    /// It can keep a result or a response back until a person answers. If not, an ask about one is a denial.
    pub hold: bool,
    /// It runs a shell line in a sandbox when the decision says so.
    pub contain: bool,
}

impl Default for Abilities {
    fn default() -> Self {
        Self { ask: true, modify: true, identify: true, prompt: false, hold: true, contain: false }
    }
}

impl Abilities {
    /// Whether such an event can wait for a person's answer.
    pub fn holds(&self, event: &EventKind) -> bool {
        match event {
            EventKind::ToolCall(_) | EventKind::Prompt { .. } => true,
            // A client's own prompt is only ever about a call.
            EventKind::ToolResult { .. } | EventKind::Response { .. } => self.hold && !self.prompt,
            _ => false,
        }
    }

    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventKind {
    /// A session begins, or is taken up again. One that `continues` a history which is not on record counts as lost.
    Start {
        #[schemars(default)]
        continues: bool,
    },
    /// Tool definitions as MCP lists them. They add to, or replace by name, those sent before.
    Tools {
        #[serde(skip_serializing_if = "Option::is_none")]
        server: Option<CompactString>,
        tools: Vec<Value>,
    },
    Prompt {
        #[schemars(with = "Option<Origin>")]
        origin: Origin,
        text: String,
    },
    /// Targets that the host knows to be right.
    Vouch {
        values: Vec<String>,
    },
    ToolCall(Call),
    /// A person's answer. `id` is the asked call's, or the approval's own.
    Approval {
        id: CompactString,
        granted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        trust: Option<Trust>,
    },
    /// What a call returned. Text that no call asked for is a result under an id that no call had.
    ToolResult {
        id: CompactString,
        #[schemars(default)]
        result: Value,
        #[schemars(default)]
        is_error: bool,
    },
    Response {
        text: String,
    },
    /// What a sandbox stopped, for the log.
    Blocked {
        attempts: Vec<Blocked>,
    },
    Usage {
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<CompactString>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cost_usd: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tokens: Option<Tokens>,
    },
}

/// What a model read and wrote. No token is in two of the counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Call {
    pub id: CompactString,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<CompactString>,
    pub tool: CompactString,
    /// Always a JSON object.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub arguments: Value,
}

/// Who wrote a prompt. Only a person's own words vouch for anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Person,
    ThirdParty,
}

/// How far past the one call a person's approval reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    Session,
    Always,
}

/// Every `type` that an event can have.
pub const TYPES: [&str; 10] =
    ["start", "tools", "prompt", "vouch", "tool_call", "approval", "tool_result", "response", "blocked", "usage"];

impl EventKind {
    /// The event's `type`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Start { .. } => "start",
            Self::Tools { .. } => "tools",
            Self::Prompt { .. } => "prompt",
            Self::Vouch { .. } => "vouch",
            Self::ToolCall(_) => "tool_call",
            Self::Approval { .. } => "approval",
            Self::ToolResult { .. } => "tool_result",
            Self::Response { .. } => "response",
            Self::Blocked { .. } => "blocked",
            Self::Usage { .. } => "usage",
        }
    }
}

impl Event {
    pub fn new(session: impl Into<CompactString>, kind: EventKind) -> Self {
        let can = Abilities::default();
        Self {
            session: session.into(),
            parent: None,
            actor: None,
            cwd: None,
            roots: Vec::new(),
            time: None,
            via: None,
            can,
            kind,
        }
    }

    /// Only a [`Origin::Person`]'s words vouch for anything.
    pub fn prompt(session: &str, origin: Origin, text: impl Into<String>) -> Self {
        Self::new(session, EventKind::Prompt { origin, text: text.into() })
    }

    /// A call that is about to run. `arguments` must be a JSON object.
    pub fn call(session: &str, id: &str, tool: &str, arguments: Value) -> Self {
        Self::new(session, EventKind::ToolCall(Call { id: id.into(), server: None, tool: tool.into(), arguments }))
    }

    /// What the call with this id returned, before the agent sees it.
    pub fn result(session: &str, id: &str, result: Value) -> Self {
        Self::new(session, EventKind::ToolResult { id: id.into(), result, is_error: false })
    }

    /// A person's answer to an ask about the call with this id, for that call alone.
    pub fn approval(session: &str, id: &str, granted: bool) -> Self {
        Self::new(session, EventKind::Approval { id: id.into(), granted, trust: None })
    }
}

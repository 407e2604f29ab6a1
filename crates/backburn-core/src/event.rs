//! What a front end reports: one thing that happened, or is about to, in a session.

use std::path::PathBuf;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::containment::Blocked;
use crate::{json, text};

/// The most bytes that one event, or one protocol message, may take.
pub const MAX_EVENT_BYTES: usize = 64 << 20;
/// The most bytes in the name of a session, actor, call, server or tool.
pub const MAX_NAME_BYTES: usize = 1024;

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

/// Why an event could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadEvent(pub String);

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

    /// Reads one line of the event format.
    pub fn parse(line: &[u8]) -> Result<Self, BadEvent> {
        if line.len() > MAX_EVENT_BYTES {
            return Err(BadEvent(format!("the event is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20)));
        }
        Self::from_json(json::parse(line).map_err(|error| BadEvent(format!("not valid JSON: {error}")))?)
    }

    pub fn from_json(value: Value) -> Result<Self, BadEvent> {
        let Value::Object(fields) = value else {
            return Err(BadEvent("an event is a JSON object".into()));
        };
        let mut fields = Fields(fields.into_iter().collect());
        let event = Self {
            session: fields.required("session")?,
            parent: fields.optional("parent")?,
            actor: fields.optional("actor")?,
            cwd: fields.optional("cwd")?,
            roots: fields.optional("roots")?.unwrap_or_default(),
            time: fields.optional("time")?,
            via: fields.optional("via")?,
            can: fields.optional("can")?.unwrap_or_default(),
            kind: fields.kind()?,
        };
        fields.refuse_misspellings()?;
        event.validate()?;
        Ok(event)
    }

    /// Checks what the types can't: limits on names, and the shape of arguments and tool definitions.
    pub fn validate(&self) -> Result<(), BadEvent> {
        let name = |field: &str, value: Option<&CompactString>| match value {
            Some(value) if value.is_empty() || value.len() > MAX_NAME_BYTES || value.contains('\0') => {
                Err(BadEvent(format!("`{field}` must be 1 to {MAX_NAME_BYTES} bytes long, with no NUL")))
            }
            _ => Ok(()),
        };
        name("session", Some(&self.session))?;
        name("parent", self.parent.as_ref())?;
        name("actor", self.actor.as_ref())?;
        match &self.kind {
            EventKind::ToolCall(call) => {
                name("id", Some(&call.id))?;
                name("server", call.server.as_ref())?;
                name("tool", Some(&call.tool))?;
                require(call.arguments.is_object(), "`arguments` must be a JSON object")
            }
            EventKind::Approval { id, .. } | EventKind::ToolResult { id, .. } => name("id", Some(id)),
            EventKind::Tools { server, tools } => {
                name("server", server.as_ref())?;
                require(tools.iter().all(|tool| tool["name"].is_string()), "each of `tools` needs a `name`")
            }
            EventKind::Usage { model, cost_usd, .. } => {
                name("model", model.as_ref().filter(|model| !model.is_empty()))?;
                require(cost_usd.is_none_or(|cost| cost.is_finite() && cost >= 0.0), "`cost_usd` must not be negative")
            }
            _ => Ok(()),
        }
    }
}

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Value::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

fn require(condition: bool, message: &str) -> Result<(), BadEvent> {
    if condition { Ok(()) } else { Err(BadEvent(message.into())) }
}

/// An event's fields, moved out one by one so that a large result is never copied. They are too few to hash.
struct Fields(Vec<(String, Value)>);

impl Fields {
    fn take(&mut self, name: &str) -> Option<Value> {
        let at = self.0.iter().position(|(key, _)| key == name)?;
        Some(self.0.swap_remove(at).1).filter(|value| !value.is_null())
    }

    fn optional<T: serde::de::DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, BadEvent> {
        let Some(value) = self.take(name) else { return Ok(None) };
        let read = serde_json::from_value(value).map(Some);
        read.map_err(|error| BadEvent(format!("`{name}`: {}", text::shorten(&error.to_string(), 200))))
    }

    fn required<T: serde::de::DeserializeOwned>(&mut self, name: &str) -> Result<T, BadEvent> {
        self.optional(name)?.ok_or_else(|| BadEvent(format!("the event has no `{name}`")))
    }

    /// Hosts that speak JSON-RPC number their calls.
    fn id(&mut self) -> Result<CompactString, BadEvent> {
        match self.0.iter().find(|(key, _)| key == "id") {
            Some((_, Value::Number(number))) => Ok(number.to_string().into()),
            _ => self.required("id"),
        }
    }

    fn kind(&mut self) -> Result<EventKind, BadEvent> {
        let name: CompactString = self.required("type")?;
        Ok(match name.as_str() {
            "start" => EventKind::Start { continues: self.optional("continues")?.unwrap_or_default() },
            "tools" => EventKind::Tools { server: self.optional("server")?, tools: self.required("tools")? },
            "prompt" => {
                let from_person = self.take("origin").is_some_and(|origin| origin == "person");
                let origin = if from_person { Origin::Person } else { Origin::ThirdParty };
                EventKind::Prompt { origin, text: self.required("text")? }
            }
            "vouch" => EventKind::Vouch { values: self.required("values")? },
            "tool_call" => EventKind::ToolCall(Call {
                id: self.id()?,
                server: self.optional("server")?,
                tool: self.required("tool")?,
                arguments: self.take("arguments").unwrap_or_else(|| Map::new().into()),
            }),
            "approval" => EventKind::Approval {
                id: self.id()?,
                granted: self.required("granted")?,
                trust: self.optional("trust")?,
            },
            "tool_result" => EventKind::ToolResult {
                id: self.id()?,
                result: self.take("result").unwrap_or_default(),
                is_error: self.optional("is_error")?.unwrap_or_default(),
            },
            "response" => EventKind::Response { text: self.required("text")? },
            "blocked" => EventKind::Blocked { attempts: self.required("attempts")? },
            "usage" => EventKind::Usage {
                model: self.optional("model")?,
                cost_usd: self.optional("cost_usd")?,
                tokens: self.optional("tokens")?,
            },
            other => {
                return Err(BadEvent(format!(
                    "unknown event type {}; {}",
                    text::quote(other),
                    text::hint(other, TYPES)
                )));
            }
        })
    }

    /// A host may add fields of its own, but a dropped `parnet` or `args` would hide what the policies must see.
    fn refuse_misspellings(&self) -> Result<(), BadEvent> {
        const GUARDED: [&str; 7] = ["parent", "actor", "arguments", "server", "result", "is_error", "cost_usd"];
        for (key, _) in &self.0 {
            let meant = if key == "args" { Some("arguments") } else { text::closest(key, GUARDED) };
            if let Some(meant) = meant.filter(|meant| meant != key) {
                return Err(BadEvent(format!("unknown field {}; did you mean `{meant}`?", text::quote(key))));
            }
        }
        Ok(())
    }
}

//! Reading an event from JSON, and checking it.

use compact_str::CompactString;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Call, Event, EventKind, Origin, TYPES};
use crate::{json, text};

/// The most bytes that one event, or one protocol message, may take.
pub const MAX_EVENT_BYTES: usize = 64 << 20;
/// The most bytes in the name of a session, actor, call, server or tool.
pub const MAX_NAME_BYTES: usize = 1024;

/// Why an event could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadEvent(pub String);

impl Event {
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

//! What the readers of coding agents' transcripts share: events as the client's hook would have sent them.

use std::collections::HashMap;
use std::path::PathBuf;

use backburn_core::event::{Abilities, Tokens};
use backburn_core::{Event, EventKind};
use backburn_hooks::Client;
use backburn_hooks::recorded::{self, UsageFormat};
use compact_str::CompactString;
use jiff::Timestamp;
use serde_json::Value;

use super::{Fate, Out, Read, Record};

pub(super) struct Transcript {
    client: Client,
    pub session: CompactString,
    pub parent: Option<CompactString>,
    pub cwd: Option<PathBuf>,
    pub is_sub_agent: bool,
    pub is_copy: bool,
    time: Option<Timestamp>,
    /// The tools of the calls that have no result yet.
    names: HashMap<String, String>,
    last_answer: (String, Tokens),
}

impl Transcript {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            session: CompactString::default(),
            parent: None,
            cwd: None,
            is_sub_agent: false,
            is_copy: false,
            time: None,
            names: HashMap::new(),
            last_answer: Default::default(),
        }
    }

    pub fn note_time(&mut self, line: &Value) -> Read {
        if let Some(time) = line["timestamp"].as_str() {
            self.time = Some(time.parse().map_err(|error| format!("`timestamp`: {error}"))?);
        }
        Ok(())
    }

    fn push<'a>(&self, kind: EventKind, out: &'a mut Out) -> Result<&'a mut Record, String> {
        let modify = matches!(kind, EventKind::ToolCall(_) | EventKind::ToolResult { is_error: false, .. });
        let can = Abilities { modify, hold: false, ..Abilities::default() };
        let (parent, cwd) = (self.parent.clone(), self.cwd.clone());
        let record = out.push(Event { parent, cwd, time: self.time, can, ..Event::new(self.session.clone(), kind) })?;
        record.is_copy = self.is_copy;
        Ok(record)
    }

    pub fn prompt(&self, text: String, out: &mut Out) -> Read {
        let origin = recorded::origin(self.client, &text, self.is_sub_agent);
        self.push(EventKind::Prompt { origin, text }, out).map(drop)
    }

    pub fn call<'a>(
        &mut self,
        id: &str,
        name: &str,
        input: &Value,
        out: &'a mut Out,
    ) -> Result<&'a mut Record, String> {
        let (call, can_contain) = recorded::call(self.client, id, name, input)?;
        self.names.insert(id.into(), name.into());
        let record = self.push(EventKind::ToolCall(call), out)?;
        record.event.can.contain = can_contain;
        Ok(record)
    }

    pub fn tool_of(&self, id: &str) -> Option<&str> {
        self.names.get(id).map(String::as_str)
    }

    pub fn result(&mut self, id: &str, response: Value, failed: bool, fate: Fate, out: &mut Out) -> Read {
        let kind = match self.names.remove(id) {
            _ if fate == Fate::Refused => EventKind::Approval { id: id.into(), granted: false, trust: None },
            Some(name) if !failed => {
                let (result, is_error) = recorded::result(self.client, &name, response)?;
                EventKind::ToolResult { id: id.into(), result, is_error }
            }
            _ => EventKind::ToolResult { id: id.into(), result: response, is_error: failed },
        };
        self.push(kind, out)?.fate = fate;
        Ok(())
    }

    /// Several lines may report one answer, so only what its counts have grown by is sent.
    pub fn usage(&mut self, line: &[u8], thread: &str, out: &mut Out) -> Read {
        let Some(answer) = UsageFormat::of(self.client).and_then(|format| format.answer(line, thread)) else {
            return Ok(());
        };
        let (id, before) = std::mem::replace(&mut self.last_answer, (answer.id.clone(), answer.tokens));
        let (now, before) = (answer.tokens, if id == answer.id { before } else { Tokens::default() });
        let tokens = Tokens {
            input: now.input.saturating_sub(before.input),
            output: now.output.saturating_sub(before.output),
            cache_read: now.cache_read.saturating_sub(before.cache_read),
            cache_write: now.cache_write.saturating_sub(before.cache_write),
        };
        if tokens != Tokens::default() && !self.is_copy {
            self.push(
                EventKind::Usage { model: Some(answer.model.into()), cost_usd: None, tokens: Some(tokens) },
                out,
            )?;
        }
        Ok(())
    }
}

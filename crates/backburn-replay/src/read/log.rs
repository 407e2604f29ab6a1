//! backburn's own log, whose entries keep only part of each event.

use std::collections::HashMap;

use backburn_core::event::Trust;
use backburn_core::{Event, EventKind, Verdict, json};
use backburn_guard::Entry;
use compact_str::CompactString;
use serde_json::{Value, json};

use super::{Fate, Out, Read};

#[derive(Default)]
pub(super) struct Log {
    /// By approval, until it is used or refused.
    asked: HashMap<CompactString, Asked>,
}

struct Asked {
    call: CompactString,
    targets: Vec<String>,
    trust: Option<Trust>,
}

impl Log {
    pub fn read(&mut self, entry: Entry, root: Option<CompactString>, out: &mut Out) -> Read {
        let detail = entry.detail.as_ref().map(|detail| json::parse(detail.get().as_bytes())).transpose();
        let detail = detail.map_err(|error| error.to_string())?.filter(Value::is_object);
        let lacks = |key: &str| detail.as_ref().is_none_or(|detail| detail.get(key).is_none());
        let missing = match entry.kind.as_str() {
            "tools" => Some("tool lists"),
            "refusal_undone" => Some("other events"),
            "tool_result" if lacks("result") => Some("results"),
            "response" if lacks("text") => Some("responses"),
            "tool_call" if detail.is_none() => Some("calls' arguments"),
            "prompt" | "vouch" | "approval" | "blocked" if detail.is_none() => Some("other events"),
            _ => None,
        };
        if let Some(missing) = missing {
            *out.reading.missing.entry(missing).or_default() += 1;
            if !matches!(entry.kind.as_str(), "tool_call" | "tool_result") {
                return Ok(());
            }
        }
        let mut fields = match entry.kind.as_str() {
            "tool_call" => json!({"server": entry.server, "tool": entry.tool, "arguments": detail}),
            _ => detail.unwrap_or_else(|| json!({})),
        };
        (fields["session"], fields["type"], fields["id"]) = (json!(entry.session), json!(entry.kind), json!(entry.id));
        let mut event = Event::from_json(fields).map_err(|error| error.to_string())?;
        (event.time, event.actor, event.cwd) = (Some(entry.time), entry.actor, entry.cwd);
        (event.parent, event.can.contain) = (root.filter(|root| *root != entry.session), entry.contained);

        let (mut trust, mut refused_targets) = (None, Vec::new());
        match (&mut event.kind, entry.approval) {
            (EventKind::ToolCall(call), Some(approval)) if entry.verdict == Verdict::Ask => {
                let targets = entry.reasons.into_iter().filter_map(|reason| reason.target).collect();
                self.asked.insert(approval, Asked { call: call.id.clone(), targets, trust: None });
            }
            // An answer from a terminal lets the call run only when it is made again.
            (EventKind::Approval { id, granted: true, trust }, Some(approval)) if *id == approval => {
                self.asked.entry(approval).and_modify(|asked| asked.trust = *trust);
                return Ok(());
            }
            (EventKind::Approval { id, granted, .. }, Some(approval)) => {
                if let Some(asked) = self.asked.remove(&approval) {
                    *id = asked.call;
                    refused_targets = if *granted { Vec::new() } else { asked.targets };
                }
            }
            (_, Some(approval)) => trust = self.asked.remove(&approval).and_then(|asked| asked.trust),
            _ => {}
        }
        let fate = match (&event.kind, entry.verdict) {
            (EventKind::ToolCall(_), Verdict::Ask) => Fate::Held,
            (EventKind::ToolCall(_), Verdict::Deny) => Fate::Stopped,
            _ => Fate::Ran,
        };
        let record = out.push(event)?;
        (record.fate, record.trust, record.refused_targets) = (fate, trust, refused_targets);
        Ok(())
    }
}

//! The log: every decision, with its reasons and memory changes, and no secrets.

use std::path::PathBuf;
use std::sync::Arc;

use backburn_core::action::Brings;
use backburn_core::memory::Change;
use backburn_core::sensitive::{self, Finder, Secrets};
use backburn_core::{Decision, Event, EventKind, Reason, Verdict, json, text};
use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// Longer strings are cut, so that one large write does not swell the log.
const MAX_STRING_CHARS: usize = 8 << 10;

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Entry {
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub time: Timestamp,
    pub session: CompactString,
    /// The number of the call that it is about, or of the latest one.
    pub step: u64,
    /// The event's type.
    #[serde(rename = "type")]
    pub kind: CompactString,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<CompactString>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// The call's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<CompactString>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<CompactString>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<CompactString>,
    /// What the event carried, masked: a call's arguments, a prompt's origin and text, and so on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub detail: Option<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub modified: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contained: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<Reason>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// Set when the event brought private data or third-party text into the session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brings: Option<Brings>,
    /// The approval that was asked for, answered or used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<CompactString>,
}

/// An entry with its place in the store.
#[derive(Clone, Debug)]
pub struct LogRow {
    /// Rises with each entry.
    pub number: i64,
    /// The session at the top of the entry's family.
    pub root: CompactString,
    pub entry: Entry,
}

#[derive(Clone, Debug, Default)]
pub struct LogFilter {
    /// This session and its family.
    pub session: Option<String>,
    /// Only the latest so many.
    pub limit: Option<usize>,
}

/// Hides secrets, and whatever the policies hid.
pub(crate) struct Masker<'a>(pub &'a [Arc<dyn Finder>]);

impl Masker<'_> {
    fn with_finders<T>(&self, work: impl FnOnce(&[&dyn Finder]) -> T) -> T {
        if self.0.is_empty() {
            return work(&[&Secrets]);
        }
        work(&self.0.iter().map(Arc::as_ref).chain([&Secrets as &dyn Finder]).collect::<Vec<_>>())
    }

    fn raw(&self, value: &Value) -> Option<Box<RawValue>> {
        let mut is_long = false;
        json::for_each_string(value, &mut |_, text| is_long |= text.len() > MAX_STRING_CHARS);
        self.with_finders(|finders| {
            if !is_long && !sensitive::finds_any(value, finders) {
                return serde_json::value::to_raw_value(value).ok();
            }
            let mut value = value.clone();
            sensitive::mask_value(&mut value, finders);
            shorten_strings(&mut value);
            serde_json::value::to_raw_value(&value).ok()
        })
    }

    pub fn reasons(&self, reasons: &[Reason]) -> Vec<Reason> {
        let mask = |text: &mut String| {
            if let Some(masked) = self.with_finders(|finders| sensitive::mask_text("", text, finders)) {
                *text = masked;
            }
        };
        let mut reasons = reasons.to_vec();
        // A secret can reach a reason only as quoted text. What a policy hides may be a bare name or address.
        for reason in reasons.iter_mut().filter(|reason| !self.0.is_empty() || reason.message.contains('"')) {
            mask(&mut reason.message);
            reason.target.iter_mut().for_each(mask);
        }
        reasons
    }

    pub fn changes(&self, mut changes: Vec<Change>) -> Vec<Change> {
        for value in changes.iter_mut().flat_map(|change| [&mut change.from, &mut change.to]) {
            if !value.is_number() {
                self.with_finders(|finders| sensitive::mask_value(value, finders));
            }
        }
        changes
    }
}

fn shorten_strings(value: &mut Value) {
    match value {
        Value::String(long) if long.len() > MAX_STRING_CHARS => *long = text::shorten(long, MAX_STRING_CHARS).into(),
        Value::Array(items) => items.iter_mut().for_each(shorten_strings),
        Value::Object(fields) => fields.values_mut().for_each(shorten_strings),
        _ => {}
    }
}

impl Entry {
    /// Drops the arguments, and whatever the reasons quote from them.
    pub(crate) fn forget_values(&mut self) {
        self.detail = serde_json::value::to_raw_value("[withheld: the call holds a secret]").ok();
        for reason in self.reasons.iter_mut().chain(&mut self.observed) {
            if let Some((before, rest)) = reason.message.split_once('"') {
                reason.message = format!("{before}\"…\"{}", rest.rsplit_once('"').map_or("", |(_, after)| after));
            }
        }
    }

    /// The entry for an event, with its call's name and changes still to be filled in.
    pub(crate) fn new(
        event: &Event,
        time: Timestamp,
        decision: &Decision,
        masker: &Masker,
        keep_results: bool,
    ) -> Self {
        let (id, detail) = match &event.kind {
            EventKind::ToolCall(call) => (Some(&call.id), masker.raw(&call.arguments)),
            EventKind::ToolResult { id, result, is_error } if keep_results => {
                (Some(id), masker.raw(&json!({"is_error": is_error, "result": result})))
            }
            EventKind::ToolResult { id, is_error, .. } => {
                (Some(id), is_error.then(|| masker.raw(&json!({"is_error": true}))).flatten())
            }
            EventKind::Approval { id, granted, trust } => {
                (Some(id), masker.raw(&json!({"granted": granted, "trust": trust})))
            }
            EventKind::Tools { server, tools } => {
                let names: Vec<_> = tools.iter().map(|tool| &tool["name"]).collect();
                (None, masker.raw(&json!({"server": server, "tools": names})))
            }
            EventKind::Prompt { origin, text } => (None, masker.raw(&json!({"origin": origin, "text": text}))),
            // A response retells results, so it is kept only when they are.
            EventKind::Response { text } => (None, keep_results.then(|| masker.raw(&json!({"text": text}))).flatten()),
            EventKind::Start { continues } => {
                (None, continues.then(|| masker.raw(&json!({"continues": true}))).flatten())
            }
            EventKind::Blocked { attempts } => (None, masker.raw(&json!({"attempts": attempts}))),
            EventKind::Vouch { values } => (None, masker.raw(&json!({"values": values}))),
            EventKind::Usage { model, cost_usd, tokens } => {
                (None, masker.raw(&json!({"model": model, "cost_usd": cost_usd, "tokens": tokens})))
            }
        };
        Self {
            time,
            session: event.session.clone(),
            step: 0,
            kind: CompactString::const_new(event.kind.name()),
            verdict: decision.verdict,
            actor: event.actor.clone(),
            cwd: event.cwd.clone(),
            id: id.cloned(),
            server: None,
            tool: None,
            detail,
            modified: decision.is_modified(),
            contained: decision.contain.is_some(),
            reasons: masker.reasons(&decision.reasons),
            observed: masker.reasons(&decision.observed),
            changes: Vec::new(),
            brings: None,
            approval: None,
        }
    }
}

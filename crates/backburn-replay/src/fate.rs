//! Looks ahead for whether each call really ran, since calls made side by side are answered only later.

use std::collections::{HashMap, VecDeque};

use backburn_core::EventKind;
use compact_str::CompactString;

use crate::read::{Fate, Record};

const LOOKAHEAD: usize = 1024;

#[derive(Default)]
pub(crate) struct Lookahead {
    queue: VecDeque<Record>,
    /// How many records have left the queue.
    gone: usize,
    /// The positions of queued calls that no result has followed, by session and id.
    open: HashMap<(CompactString, CompactString), usize>,
}

impl Lookahead {
    pub fn push(&mut self, record: Record, deliver: &mut dyn FnMut(Record)) {
        let key = |id: &CompactString| (record.event.session.clone(), id.clone());
        let (position, trust) = match &record.event.kind {
            EventKind::ToolCall(call) if record.fate.is_open() => {
                self.open.insert(key(&call.id), self.gone + self.queue.len());
                (None, None)
            }
            EventKind::ToolResult { id, .. } => (self.open.remove(&key(id)), None),
            EventKind::Approval { id, trust, .. } => (self.open.remove(&key(id)), *trust),
            _ => (None, None),
        };
        if let Some(call) = position.and_then(|position| self.queue.get_mut(position - self.gone)) {
            call.trust = trust;
            call.fate = match record.event.kind {
                EventKind::Approval { granted: false, .. } => Fate::Refused,
                _ if record.fate == Fate::Stopped => Fate::Stopped,
                _ => Fate::Ran,
            };
        }
        // The notice that a call was stopped is no result.
        if !(record.fate == Fate::Stopped && matches!(record.event.kind, EventKind::ToolResult { .. })) {
            self.queue.push_back(record);
        }
        while self.open.is_empty() && !self.queue.is_empty() || self.queue.len() > LOOKAHEAD {
            self.pop(deliver);
        }
    }

    pub fn finish(mut self, deliver: &mut dyn FnMut(Record)) {
        while !self.queue.is_empty() {
            self.pop(deliver);
        }
    }

    fn pop(&mut self, deliver: &mut dyn FnMut(Record)) {
        let Some(record) = self.queue.pop_front() else { return };
        if let Some(key) = record.call_key().filter(|key| self.open.get(key) == Some(&self.gone)) {
            self.open.remove(&key);
        }
        self.gone += 1;
        deliver(record);
    }
}

//! One policy's run through the records, in which the person answers as they really did.

use std::collections::{HashMap, HashSet};

use backburn_core::event::Trust;
use backburn_core::{Decision, Event, EventKind, Gate, Verdict};
use backburn_guard::Guard;
use compact_str::CompactString;

use crate::read::{Fate, Record};
use crate::report::Tally;

pub(crate) struct Lane {
    guard: Guard,
    tally: Tally,
    /// The approvals that nobody has answered, by session and call.
    waiting: HashMap<(CompactString, CompactString), CompactString>,
    /// The same approvals. A call that is tried again while it waits is one ask.
    counted: HashSet<CompactString>,
}

impl Lane {
    pub fn new(guard: Guard) -> Self {
        Self { guard, tally: Tally::default(), waiting: HashMap::new(), counted: HashSet::new() }
    }

    /// The decision, unless the record is a person's answer.
    pub fn play(&mut self, record: &Record) -> Option<Decision> {
        let event = &record.event;
        match &event.kind {
            EventKind::Approval { id, granted, trust } => {
                self.answer_late(event, id, *granted, *trust);
                return None;
            }
            EventKind::ToolResult { id, .. } => self.answer_late(event, id, true, None),
            _ => {}
        }
        let decision = self.guard.decide(event);
        let ticket = decision.approval.as_ref().filter(|_| decision.verdict == Verdict::Ask).map(|ticket| &ticket.id);
        if !record.is_copy && ticket.is_none_or(|ticket| self.counted.insert(ticket.clone())) {
            self.tally.note(record, &decision);
        }
        match (ticket, record.fate, record.call_key()) {
            (Some(ticket), Fate::Ran | Fate::Presumed, _) => self.answer(event, ticket, true, record.trust),
            (Some(ticket), _, Some(key)) => _ = self.waiting.insert(key, ticket.clone()),
            _ => {}
        }
        Some(decision)
    }

    fn answer_late(&mut self, event: &Event, call: &CompactString, granted: bool, trust: Option<Trust>) {
        if let Some(ticket) = self.waiting.remove(&(event.session.clone(), call.clone())) {
            self.answer(event, &ticket, granted, trust);
        }
    }

    fn answer(&mut self, about: &Event, ticket: &CompactString, granted: bool, trust: Option<Trust>) {
        let answer = Event::new(about.session.clone(), EventKind::Approval { id: ticket.clone(), granted, trust });
        self.guard.decide(&Event { time: about.time, cwd: about.cwd.clone(), ..answer });
        self.counted.remove(ticket);
    }

    pub fn finish(self) -> Tally {
        self.tally.sorted()
    }
}

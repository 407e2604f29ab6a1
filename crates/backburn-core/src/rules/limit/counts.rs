//! How many calls have run in a session, a turn or a window.

use super::{Per, object};
use crate::duration::Period;
use crate::memory::{Fault, Memory, Scope};
use crate::rules::{Case, Finding, Objection};
use crate::tally::{Amount, Counter, Place};

pub struct Count {
    name: &'static str,
    most: u64,
    per: Per,
    window: Option<(Period, Counter)>,
    action: Objection,
}

impl Per {
    fn scope(self) -> Scope {
        match self {
            Self::Session | Self::Turn => Scope::Session,
            Self::Actor => Scope::Actor,
            Self::Everyone => Scope::Everyone,
        }
    }
}

impl Count {
    pub(super) fn new(name: &'static str, most: u64, per: Per, window: Option<Period>, action: Objection) -> Self {
        let window = window.map(|period| (period, Counter(Place::new(name, "count", per.scope(), window))));
        Self { name, most, per, window, action }
    }

    pub fn is_lost_with_history(&self) -> bool {
        self.per == Per::Session
    }

    /// The count that no session can pass, by waiting or with an approval.
    pub fn ceiling(&self) -> Option<u64> {
        (self.action == Objection::Deny && self.window.is_none() && self.per == Per::Session).then_some(self.most)
    }

    /// Whether it decides nothing where a session is denied more than `ceiling` calls.
    pub fn is_idle_under(&self, ceiling: u64) -> bool {
        self.per.scope() == Scope::Session
            && (self.most > ceiling || (self.most == ceiling && self.action == Objection::Ask))
    }

    /// Counts this call, and objects if it is one too many.
    pub fn add(&self, case: &Case, memory: &mut Memory) -> Result<Option<Finding>, Fault> {
        if let Some((_, counter)) = &self.window {
            let before = counter.add(case, memory, Amount::ONE)?.before;
            let is_reached = before >= Amount::whole(self.most);
            return is_reached.then(|| Ok(self.reached(counter.steps(case, memory)?))).transpose();
        }
        let (scope, turn) = (self.per.scope(), if self.per == Per::Turn { case.ledger.turns } else { 0 });
        let stored = memory.read::<[u64; 3]>(scope, self.name)?.filter(|[counted_in, ..]| *counted_in == turn);
        let [_, before, latest] = stored.unwrap_or_default();
        memory.set(scope, self.name, [turn, before.saturating_add(1), case.step]);
        // Another session's step would mean nothing here.
        let steps = || Some(latest).filter(|step| *step > 0 && scope == Scope::Session).into_iter().collect();
        Ok((before >= self.most).then(|| self.reached(steps())))
    }

    fn reached(&self, steps: Vec<u64>) -> Finding {
        let whose = match self.per {
            Per::Session => "in this session",
            Per::Turn => "in this turn",
            Per::Actor => "for this actor",
            Per::Everyone => "for all sessions together",
        };
        let within = self.window.as_ref().map_or_else(String::new, |(period, _)| format!(" within {period}"));
        let remedy = match (self.per, &self.window) {
            (_, Some(_)) => "Don't work around this. Try again later, or tell the person.",
            (Per::Turn, _) => "Go on without it, or report to the person. The count starts again when they write.",
            _ => "Don't retry or work around this. Tell the person what is done and what is left.",
        };
        let message = format!("the limit on {} {whose}, {}{within}, is reached", self.name, self.most);
        Finding { about: Some(self.name.into()), ..object(self.action, message, remedy, steps) }
    }
}

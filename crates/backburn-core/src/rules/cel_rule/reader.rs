//! Declared memory as expressions read it, and the account that a reason gives of it.

use std::cell::Cell;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::declared::{Declared, Kept, Tally};
use crate::expr::{Remembered, Stop, Val};
use crate::memory::{Fault, Memory, Scope};
use crate::rules::Case;

/// One bit of `Reader::read` each.
pub const MAX_MEMORIES: usize = 64;
/// When the rule first saw that the session's history is unknown. Declared keys all hold a colon.
const LOST_SINCE: &str = "lost_since";

pub fn note_loss(case: &Case, memory: &mut Memory) -> Result<(), Fault> {
    if memory.get(Scope::Session, LOST_SINCE)?.is_none() {
        memory.set(Scope::Session, LOST_SINCE, json!(case.now));
    }
    Ok(())
}

pub struct Reader<'r> {
    declared: &'r [Declared],
    case: &'r Case<'r>,
    memory: &'r Memory<'r>,
    read: Cell<u64>,
}

impl<'r> Reader<'r> {
    pub fn new(declared: &'r [Declared], case: &'r Case<'r>, memory: &'r Memory<'r>) -> Self {
        Self { declared, case, memory, read: Cell::new(0) }
    }

    /// The values that were read, in words, and the steps that fed them.
    pub fn account(&self) -> Result<(Vec<String>, Vec<u64>), Fault> {
        let (mut values, mut steps) = (Vec::new(), Vec::new());
        let (case, memory, read) = (self.case, self.memory, self.read.get());
        for (slot, declared) in self.declared.iter().enumerate().filter(|(slot, _)| read & (1 << slot) != 0) {
            let shown = match (self.value(slot), &declared.tally) {
                (Err(Stop::Fault(fault)), _) => return Err(fault),
                (Err(Stop::Unknown), _) => "is unknown, as this session's earlier history is missing".into(),
                (Ok(Val::Number(size)), Tally::Distinct(_)) => format!("has size {size}"),
                (Ok(Val::Number(sum)), Tally::Count(_) | Tally::Sum(_)) => format!("is {}", sum.normalize()),
                (Ok(Val::Bool(set)), Tally::Flag(_)) => format!("is {set}"),
                (Ok(value), _) => match declared.shown(&value) {
                    Value::String(words) => format!("is {words}"),
                    other => format!("is {other}"),
                },
            };
            values.push(format!("memory.{} {shown}", declared.name));
            steps.extend(match &declared.tally {
                Tally::Count(counter) | Tally::Sum(counter) => counter.steps(case, memory)?,
                Tally::Flag(latest) | Tally::Last(latest) => latest.steps(case, memory)?,
                Tally::Distinct(set) => set.steps(case, memory)?,
            });
        }
        steps.sort_unstable();
        steps.dedup();
        Ok((values, steps))
    }

    fn open(&self, slot: usize) -> Result<&Declared, Fault> {
        let declared = self.declared.get(slot).ok_or_else(|| Fault("an undeclared memory was read".into()))?;
        self.read.set(self.read.get() | (1 << slot));
        Ok(declared)
    }

    /// Stops unless all the history that could have fed this memory is known.
    fn require_history(&self, declared: &Declared) -> Result<(), Stop> {
        if !self.case.ledger.lost || declared.scope != Scope::Session {
            return Ok(());
        }
        match (declared.window, self.memory.read::<Timestamp>(Scope::Session, LOST_SINCE)?) {
            (Some(window), Some(since)) if window.after(since) <= self.case.now => Ok(()),
            _ => Err(Stop::Unknown),
        }
    }
}

impl Remembered for Reader<'_> {
    fn value(&self, slot: usize) -> Result<Val<'static>, Stop> {
        let (declared, case, memory) = (self.open(slot)?, self.case, self.memory);
        let (value, certain) = match &declared.tally {
            Tally::Count(counter) | Tally::Sum(counter) => (Val::Number(counter.total(case, memory)?.decimal()), false),
            Tally::Distinct(set) => (Val::Number(set.size(case, memory)?.into()), false),
            Tally::Flag(flag) => flag.get(case, memory).map(|set| (Val::Bool(set.is_some()), set.is_some()))?,
            Tally::Last(last) => {
                let stored = last.get(case, memory)?;
                let certain = stored.is_some();
                (Kept::read(stored)?, certain)
            }
        };
        if certain { Ok(value) } else { self.require_history(declared).map(|()| value) }
    }

    fn contains(&self, slot: usize, digest: &str) -> Result<bool, Stop> {
        let declared = self.open(slot)?;
        match &declared.tally {
            Tally::Distinct(set) if set.contains(self.case, self.memory, digest)? => Ok(true),
            _ => self.require_history(declared).map(|()| false),
        }
    }
}

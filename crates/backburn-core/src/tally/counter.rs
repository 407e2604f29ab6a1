//! A count or a sum. Each entry holds the running total, so a window's sum is one subtraction.

use serde::Deserialize;
use serde_json::json;

use super::journal::Journal;
use super::{Added, Amount, Place, Trail};
use crate::memory::{Fault, Memory};
use crate::rules::Case;

#[derive(Clone, Debug)]
pub struct Counter(pub Place);

#[derive(Default, Deserialize)]
struct Head {
    /// Everything that was ever added.
    total: Amount,
    /// The running total at the newest entry. Terms added while there was no window have no entries.
    journalled: Amount,
    /// The running total at the last entry that was cleared away.
    swept: Amount,
    journal: Journal,
    trail: Trail,
}

impl Counter {
    pub fn total(&self, case: &Case, memory: &Memory) -> Result<Amount, Fault> {
        Ok(self.window(&self.head(memory)?, case, memory)?.0)
    }

    /// The latest steps of this session that are part of the total.
    pub fn steps(&self, case: &Case, memory: &Memory) -> Result<Vec<u64>, Fault> {
        Ok(self.head(memory)?.trail.steps(&self.0, case))
    }

    pub fn add(&self, case: &Case, memory: &mut Memory, term: Amount) -> Result<Added<Amount>, Fault> {
        let place = &self.0;
        let mut head = self.head(memory)?;
        let (before, live) = self.window(&head, case, memory)?;
        let plus_term = |sum: Amount| sum.checked_add(term).ok_or_else(|| Fault(format!("`{}` is full", place.key)));
        if term == Amount::ZERO {
            return Ok(Added { before, after: before });
        }
        let total = plus_term(head.total)?;
        if place.window.is_some() {
            if let Some(last) = head.journal.sweep(place, memory, live, 1)?.next_back() {
                head.swept = place.entry(memory, last)?.1;
            }
            if head.journalled < head.total {
                head.journal.push(place, memory, head.trail.newest(), head.total);
            }
            head.journal.push(place, memory, head.trail.now(case), total);
            head.journalled = total;
        }
        head.trail.mark(place, case);
        memory.set(
            place.scope,
            place.key.clone(),
            json!([total, head.journalled, head.swept, head.journal, head.trail]),
        );
        Ok(Added { before, after: plus_term(before)? })
    }

    fn head(&self, memory: &Memory) -> Result<Head, Fault> {
        Ok(memory.read(self.0.scope, &self.0.key)?.unwrap_or_default())
    }

    /// The sum within the window, and the window's first entry.
    fn window(&self, head: &Head, case: &Case, memory: &Memory) -> Result<(Amount, u64), Fault> {
        if self.0.window.is_none() {
            return Ok((head.total, head.journal.first));
        }
        let horizon = self.0.horizon(case, &head.trail);
        if head.trail.newest() <= horizon {
            return Ok((Amount::ZERO, head.journal.next));
        }
        let live = head.journal.first_live(&self.0, memory, horizon)?;
        let expired = if live > head.journal.first { self.0.entry(memory, live - 1)?.1 } else { head.swept };
        Ok((head.total.since(expired), live))
    }
}

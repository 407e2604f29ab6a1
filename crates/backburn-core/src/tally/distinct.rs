//! A set of digests. A member stays in a window for as long as its latest sighting does.
//!
//! Each sighting is a journal entry, so the size of a window is its entries less those seen again since. The entries
//! double as the nodes of a Fenwick tree that counts these repeats from any entry onwards.

use std::collections::{BTreeMap, BTreeSet};

use compact_str::{CompactString, format_compact};
use serde::Deserialize;
use serde_json::json;

use super::journal::Journal;
use super::{Added, Place, Trail};
use crate::memory::{Fault, Memory};
use crate::rules::Case;

#[derive(Clone, Debug)]
pub struct Distinct(pub Place);

#[derive(Default, Deserialize)]
struct Head {
    /// How many members are stored, expired or not.
    members: u64,
    journal: Journal,
    trail: Trail,
}

/// The member, and this node's count of repeats.
type Sighting = (CompactString, u64);

fn lowest_bit(number: u64) -> u64 {
    number & number.wrapping_neg()
}

impl Distinct {
    pub fn size(&self, case: &Case, memory: &Memory) -> Result<u64, Fault> {
        Ok(self.window(&self.head(memory)?, case, memory)?.0)
    }

    pub fn contains(&self, case: &Case, memory: &Memory, digest: &str) -> Result<bool, Fault> {
        let Some((_, at)) = self.member(memory, digest)? else { return Ok(false) };
        Ok(self.0.window.is_none() || at > self.0.horizon(case, &self.head(memory)?.trail))
    }

    /// The latest steps of this session that added to the set.
    pub fn steps(&self, case: &Case, memory: &Memory) -> Result<Vec<u64>, Fault> {
        Ok(self.head(memory)?.trail.steps(&self.0, case))
    }

    /// Adds digests from `Case::key`, and returns the set's size.
    pub fn add(
        &self,
        case: &Case,
        memory: &mut Memory,
        digests: &BTreeSet<CompactString>,
    ) -> Result<Added<u64>, Fault> {
        let place = &self.0;
        let mut head = self.head(memory)?;
        let (before, live) = self.window(&head, case, memory)?;
        for number in head.journal.sweep(place, memory, live, digests.len())? {
            let (_, (digest, _)) = place.entry::<Sighting>(memory, number)?;
            if !digests.contains(&digest) && self.member(memory, &digest)?.is_some_and(|(latest, _)| latest == number) {
                memory.remove(place.scope, self.member_key(&digest));
                head.members = head.members.saturating_sub(1);
            }
        }
        let (now, end, mut after) = (head.trail.now(case), head.journal.next, before);
        let mut repeats = BTreeMap::<u64, u64>::new();
        for digest in digests {
            match self.member(memory, digest)? {
                Some(_) if place.window.is_none() => continue,
                Some((mut node, _)) => {
                    after += u64::from(node < live);
                    while node >= head.journal.first.max(1) {
                        *repeats.entry(node).or_default() += 1;
                        node -= lowest_bit(node);
                    }
                }
                None => (head.members, after) = (head.members + 1, after + 1),
            }
            let number = head.journal.push(place, memory, now, (digest, 0));
            memory.set(place.scope, self.member_key(digest), json!([number, now]));
        }
        for (node, more) in repeats {
            let (at, (digest, count)) = place.entry::<Sighting>(memory, node)?;
            place.put_entry(memory, node, at, (digest, count + more));
        }
        if head.journal.next > end {
            head.trail.mark(place, case);
            memory.set(place.scope, place.key.clone(), json!([head.members, head.journal, head.trail]));
        }
        Ok(Added { before, after })
    }

    fn head(&self, memory: &Memory) -> Result<Head, Fault> {
        Ok(memory.read(self.0.scope, &self.0.key)?.unwrap_or_default())
    }

    fn member_key(&self, digest: &str) -> CompactString {
        format_compact!("{}={digest}", self.0.key)
    }

    /// The number and time of a member's latest sighting.
    fn member(&self, memory: &Memory, digest: &str) -> Result<Option<(u64, i64)>, Fault> {
        memory.read(self.0.scope, &self.member_key(digest))
    }

    /// The size within the window, and the window's first entry.
    fn window(&self, head: &Head, case: &Case, memory: &Memory) -> Result<(u64, u64), Fault> {
        let horizon = self.0.horizon(case, &head.trail);
        if head.trail.newest() <= horizon {
            return Ok((0, head.journal.next));
        }
        let live = head.journal.first_live(&self.0, memory, horizon)?;
        if live == head.journal.first {
            return Ok((head.members, live));
        }
        let (mut size, mut node) = (head.journal.next - live, live);
        while node < head.journal.next {
            let (_, (_, repeats)) = self.0.entry::<Sighting>(memory, node)?;
            size = size.saturating_sub(repeats);
            node += lowest_bit(node);
        }
        Ok((size, live))
    }
}

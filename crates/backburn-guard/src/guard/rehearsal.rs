//! Judging events against a memory that can be forked, for searches that try many futures. No store is touched.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use backburn_core::memory::{Change, Scope};
use backburn_core::policy::PolicySet;
use backburn_core::resolve::{Answers, Question};
use backburn_core::{Decision, Event};
use compact_str::CompactString;
use jiff::Timestamp;
use rpds::HashTrieMap;
use serde_json::Value;

use super::{Guard, MAX_RESOLVE_ROUNDS};
use crate::approval::Approval;
use crate::error::{Error, Result};
use crate::resolve;
use crate::session::Session;
use crate::store::{Batch, Lookups};
use crate::turn::{CALLS, Setting, Stop, Turn};

/// A model can be talked into anything, so a rehearsal counts on no judge.
const CONSENT: &str = r#"{"verdict": "allow"}"#;

/// A guard's policies as they were at one moment.
pub struct Rehearsal<'a> {
    guard: &'a Guard,
    base: Arc<PolicySet>,
    projects: Vec<std::path::PathBuf>,
    set: Arc<PolicySet>,
}

/// All that is remembered after some events. A copy costs nothing.
#[derive(Clone, Default)]
pub struct Snapshot {
    cells: HashTrieMap<String, Value>,
    sessions: HashTrieMap<CompactString, Session>,
    /// The hash of each cell's gist at each time of writing.
    gists: HashTrieMap<u64, u64>,
    /// Their sums, for the latest session and for what outlives it.
    of_session: u64,
    shared: u64,
    latest: CompactString,
}

#[doc(hidden)]
impl Guard {
    pub fn rehearsal(&self) -> Result<Rehearsal<'_>> {
        let (base, projects) = self.policies.current(&self.directory, Timestamp::now())?;
        let set = self.policies.extended(&projects, &[])?;
        Ok(Rehearsal { guard: self, base, projects, set })
    }
}

impl Rehearsal<'_> {
    pub fn policies(&self) -> &PolicySet {
        &self.set
    }

    /// Decides as the guard would if every judge consented, and moves `memory` on. Approvals are not kept.
    pub fn decide(&self, memory: &mut Snapshot, event: &Event) -> Result<(Decision, Vec<Change>)> {
        event.validate()?;
        let (Guard { policies, keys, directory, .. }, clock) = (self.guard, Timestamp::now());
        let mut answers = Answers::default();
        for _ in 0..MAX_RESOLVE_ROUNDS {
            let setting = Setting {
                policies,
                base: &self.base,
                projects: &self.projects,
                keys,
                answers: &answers,
                clock,
                served: None,
            };
            match Turn::begin(&setting, memory, event)?.decide(event) {
                Ok((decision, mut batch)) => {
                    let changes = batch.entry.take().map(|entry| entry.changes).unwrap_or_default();
                    memory.apply(batch, event.time, &self.set);
                    return Ok((decision, changes));
                }
                Err(Stop::Questions(questions, place)) => {
                    for question in &questions {
                        if let Question::Model(inquiry) = question {
                            answers.replies.insert(inquiry.clone(), Ok(CONSENT.into()));
                        }
                    }
                    resolve::answer(questions, &place, directory, &mut answers);
                }
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
        Err(Error::kept_changing())
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

fn cell_key(scope: Scope, holder: &str, owner: &str, key: &str) -> String {
    [["s", "a", "e"][scope as usize], holder, "\0", owner, "\0", key].concat()
}

impl Snapshot {
    /// Equal for two snapshots whose policies will judge the latest session, and any new one, alike.
    /// The number of calls so far is left out.
    pub fn fingerprint(&self) -> u64 {
        let ledger = self.latest().map(|session| &session.ledger);
        let read = ledger.map(|ledger| (ledger.has_read_private(), ledger.has_read_third_party(), ledger.turns));
        hash((self.of_session, self.shared, read))
    }

    /// The session of the latest event.
    pub fn latest(&self) -> Option<&Session> {
        self.sessions.get(&self.latest)
    }

    fn apply(&mut self, batch: Batch, time: Option<Timestamp>, set: &PolicySet) {
        if self.latest != batch.holders.root {
            (self.latest, self.of_session) = (batch.holders.root.clone(), 0);
        }
        for session in batch.sessions {
            self.sessions.insert_mut(session.id.clone(), session);
        }
        for update in batch.updates {
            let (scope, owner, key) = (update.scope, update.owner.as_str(), update.key.as_str());
            let cell = cell_key(scope, batch.holders.of(scope), owner, key);
            let Some(value) = update.value else {
                self.cells.remove_mut(&cell);
                continue;
            };
            if let Some(gist) = set.gist(owner, key, &value).filter(|_| owner != CALLS) {
                let (slot, gist) = (hash((&cell, time)), hash((scope, owner, key, time, gist)));
                let sum = if scope == Scope::Session { &mut self.of_session } else { &mut self.shared };
                *sum = sum.wrapping_add(gist).wrapping_sub(self.gists.get(&slot).copied().unwrap_or(0));
                self.gists.insert_mut(slot, gist);
            }
            self.cells.insert_mut(cell, value);
        }
    }
}

impl Lookups for Snapshot {
    fn cell(&self, scope: Scope, holder: &str, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>> {
        Ok(self.cells.get(&cell_key(scope, holder, owner, key)).map(Cow::Borrowed))
    }

    fn session(&self, id: &str) -> Result<Option<Session>> {
        Ok(self.sessions.get(id).cloned())
    }

    fn approval(&self, _: &str) -> Result<Option<Approval>> {
        Ok(None)
    }
}

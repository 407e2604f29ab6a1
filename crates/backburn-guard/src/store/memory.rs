//! The store that lives and dies with its process.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use backburn_core::memory::{Scope, Update};
use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::Value;

use super::{Batch, LogRange, Lookups, Store, Tables};
use crate::approval::Approval;
use crate::error::Result;
use crate::log::LogRow;
use crate::search::{SessionFilter, contains};
use crate::session::Session;
use crate::turn::CALLS;

const LOG_ENTRIES_KEPT: usize = 10_000;

type Named<T> = HashMap<CompactString, T>;

#[derive(Default)]
pub struct MemoryStore(Mutex<Content>);

#[derive(Default)]
struct Content {
    /// By scope, holder, owner and key.
    cells: [Named<Named<Named<Cell>>>; 3],
    /// Each with the time on our clock at which it was written, or none if it has expired.
    sessions: Named<(Session, Option<Timestamp>)>,
    approvals: Named<Approval>,
    log: VecDeque<LogRow>,
    entries_logged: i64,
}

/// A call's record is kept for as long as its session and read about once, so it stays as text, a sixth of the size.
enum Cell {
    Parsed(Box<Value>),
    Text(CompactString),
}

impl Cell {
    fn value(&self) -> Cow<'_, Value> {
        match self {
            Self::Parsed(value) => Cow::Borrowed(value),
            Self::Text(text) => Cow::Owned(serde_json::from_str(text).unwrap_or_default()),
        }
    }
}

impl MemoryStore {
    // A panic in a rule comes before any write, so the content is whole even then.
    fn content(&self) -> MutexGuard<'_, Content> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for MemoryStore {
    fn read(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        work(&*self.content())
    }

    fn transact(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<Option<Batch>>) -> Result<()> {
        let mut content = self.content();
        if let Some(batch) = work(&*content)? {
            content.apply(batch);
        }
        Ok(())
    }
}

impl Content {
    fn apply(&mut self, batch: Batch) {
        if !batch.expired.is_empty() {
            self.expire(batch.expired.into_iter().collect());
        }
        for session in batch.sessions {
            self.sessions.insert(session.id.clone(), (session, Some(batch.clock)));
        }
        for update in batch.updates {
            let owners = self.cells[update.scope as usize].entry(batch.holders.of(update.scope).into()).or_default();
            let is_call = update.owner == CALLS;
            let cells = owners.entry(update.owner).or_default();
            match update.value {
                Some(value) if is_call => cells
                    .insert(update.key, Cell::Text(serde_json::to_string(&value).unwrap_or_default().as_str().into())),
                Some(value) => cells.insert(update.key, Cell::Parsed(value.into())),
                None => cells.remove(&update.key),
            };
        }
        self.approvals.extend(batch.approvals.into_iter().map(|approval| (approval.id.clone(), approval)));
        if let Some(entry) = batch.entry {
            if self.log.len() >= LOG_ENTRIES_KEPT {
                self.log.pop_front();
            }
            self.entries_logged += 1;
            self.log.push_back(LogRow { number: self.entries_logged, root: batch.holders.root, entry });
        }
    }

    fn expire(&mut self, roots: foldhash::HashSet<CompactString>) {
        self.approvals.retain(|_, approval| !roots.contains(&approval.root));
        self.log.retain(|row| !roots.contains(&row.root));
        for root in roots {
            self.cells[Scope::Session as usize].remove(&root);
            self.sessions.insert(root.clone(), (Session::lost(&root), None));
        }
    }
}

impl Lookups for Content {
    fn cell(&self, scope: Scope, holder: &str, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>> {
        Ok(self.cells[scope as usize].get(holder).and_then(|owners| owners.get(owner)?.get(key)).map(Cell::value))
    }

    fn session(&self, id: &str) -> Result<Option<Session>> {
        Ok(self.sessions.get(id).map(|(session, _)| session.clone()))
    }

    fn approval(&self, id: &str) -> Result<Option<Approval>> {
        Ok(self.approvals.get(id).cloned())
    }
}

impl Tables for Content {
    fn actor_cells(&self, start: &str) -> Result<Vec<(CompactString, Update)>> {
        let mut found = Vec::new();
        for (actor, owners) in &self.cells[Scope::Actor as usize] {
            for (owner, cells) in owners {
                let cell = |key: &CompactString, value: &Cell| Update {
                    scope: Scope::Actor,
                    owner: owner.clone(),
                    key: key.clone(),
                    value: Some(value.value().into_owned()),
                };
                found.extend(
                    cells
                        .iter()
                        .filter(|(key, _)| key.starts_with(start))
                        .map(|(key, value)| (actor.clone(), cell(key, value))),
                );
            }
        }
        Ok(found)
    }

    fn cells_of(&self, owner: &str) -> Result<Vec<(CompactString, Value)>> {
        let cells = self.cells[Scope::Everyone as usize].get("").and_then(|owners| owners.get(owner));
        let mut found: Vec<_> =
            cells.into_iter().flatten().map(|(key, value)| (key.clone(), value.value().into_owned())).collect();
        found.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(found)
    }

    fn sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>> {
        let matches = |session: &Session| {
            let has = |part| session.actor.iter().chain([&session.id]).any(|name| contains(name, part));
            (filter.actor.is_none() || filter.actor.as_deref() == session.actor.as_deref())
                && filter.text.as_deref().is_none_or(has)
        };
        let mut live: Vec<_> =
            self.sessions.values().filter(|(session, touched)| touched.is_some() && matches(session)).collect();
        live.sort_by_key(|(_, touched)| std::cmp::Reverse(*touched));
        Ok(live.into_iter().take(filter.limit).map(|(session, _)| session.clone()).collect())
    }

    fn idle_roots(&self, since: Timestamp, limit: usize) -> Result<Vec<CompactString>> {
        let idle = self
            .sessions
            .values()
            .filter(|(session, touched)| session.parent.is_none() && touched.is_some_and(|at| at < since));
        Ok(idle.take(limit).map(|(session, _)| session.id.clone()).collect())
    }

    fn approvals(&self, expiring_after: Timestamp) -> Result<Vec<Approval>> {
        let mut found: Vec<_> =
            self.approvals.values().filter(|approval| approval.expires > expiring_after).cloned().collect();
        found.sort_by_key(|approval| approval.expires);
        Ok(found)
    }

    fn log(&self, range: &LogRange) -> Result<Vec<LogRow>> {
        let rows = self.log.iter().filter(|row| {
            range.after < row.number && row.number < range.before && range.root.is_none_or(|root| row.root == root)
        });
        Ok(match range.latest_first {
            true => rows.rev().take(range.limit).cloned().collect(),
            false => rows.take(range.limit).cloned().collect(),
        })
    }
}

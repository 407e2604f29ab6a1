//! Sessions, and the line of parents through which sub-agents and forks share one memory.

use std::path::PathBuf;

use backburn_core::ledger::Ledger;
use backburn_core::policy::Addition;
use backburn_core::{Event, EventKind, text};
use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::store::Lookups;

const MAX_DEPTH: usize = 256;

/// What is known of one session. The counts and the ledger are kept by the root of its family.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<CompactString>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<CompactString>,
    /// The time of the latest event, which a host may have supplied.
    pub last_event: Timestamp,
    pub calls: u64,
    pub asks: u64,
    pub denials: u64,
    pub ledger: Ledger,
    /// The project files that it has worked under. Leaving the folder does not shake them off.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub projects: Vec<PathBuf>,
    /// On a server: the path and text of those files, as the agent's machine last sent them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) carried: Vec<(String, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) added: Vec<Added>,
}

/// A policy added to one session, which governs that session and those below it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Added {
    pub session: CompactString,
    pub policy: Addition,
}

impl Session {
    /// A session whose history is unknown, or all that is left of one that expired.
    pub(crate) fn lost(id: &str) -> Self {
        Self { id: id.into(), ledger: Ledger { lost: true, ..Ledger::default() }, ..Self::default() }
    }
}

/// A session and its ancestors.
pub(crate) struct Family {
    pub root: Session,
    /// From the event's own session upward. Empty when that is the root.
    pub below: Vec<Session>,
}

impl Family {
    pub fn of_event(tables: &dyn Lookups, event: &Event) -> Result<Self> {
        let stored = tables.session(&event.session)?;
        let continues = event.kind == EventKind::Start { continues: true } && event.parent.is_none();
        let stored = stored.or_else(|| continues.then(|| Session::lost(&event.session)));
        let mut own = stored.unwrap_or_else(|| Session { id: event.session.clone(), ..Session::default() });
        if event.actor.is_some() {
            own.actor.clone_from(&event.actor);
        }
        let mut memory_left_behind = false;
        match (&own.parent, event.parent.as_ref().filter(|parent| **parent != own.id)) {
            (Some(known), Some(named)) if known != named => {
                let (own, known) = (text::quote(&own.id), text::quote(known));
                return Err(Error::Refused(format!("session {own} already has the parent {known}")));
            }
            (None, Some(named)) => {
                own.parent = Some(named.clone());
                memory_left_behind = own.calls > 0 || own.ledger.has_read_third_party();
            }
            _ => {}
        }
        let mut family = Self::above(tables, own)?;
        if memory_left_behind && let Some(own) = family.below.first_mut() {
            family.root.ledger.lost = true;
            family.root.added.append(&mut own.added);
            family.root.projects.append(&mut own.projects);
            family.root.carried.append(&mut own.carried);
        }
        let actors = &mut family.root.ledger.actors;
        if let Some(actor) = event.actor.as_ref().filter(|actor| !actors.contains(actor)) {
            actors.push(actor.clone());
        }
        Ok(family)
    }

    pub fn above(tables: &dyn Lookups, own: Session) -> Result<Self> {
        let mut family = Self { root: own, below: Vec::new() };
        while let Some(parent) = &family.root.parent {
            if family.below.len() >= MAX_DEPTH || family.below.iter().any(|session| session.id == parent) {
                return Err(Error::Refused(format!(
                    "the session's parents form a loop, or a line longer than {MAX_DEPTH}"
                )));
            }
            let parent = tables.session(parent)?.unwrap_or_else(|| Session::lost(parent));
            family.below.push(std::mem::replace(&mut family.root, parent));
        }
        Ok(family)
    }

    fn members(&self) -> impl DoubleEndedIterator<Item = &Session> {
        self.below.iter().chain([&self.root])
    }

    /// A sub-agent acts for whoever its parent acts for.
    pub fn actor(&self) -> Option<&CompactString> {
        self.members().rev().find_map(|session| session.actor.as_ref())
    }

    pub fn added(&self) -> Vec<&Added> {
        self.root.added.iter().filter(|added| self.members().any(|session| session.id == added.session)).collect()
    }

    /// The sessions that an event changes: its own, and the root.
    pub fn into_changed(self, now: Timestamp) -> Vec<Session> {
        let mut changed = self.below;
        changed.truncate(1);
        changed.push(self.root);
        changed.iter_mut().for_each(|session| session.last_event = now);
        changed
    }
}

//! Which policies judge a session on a server.

use std::sync::{Arc, Mutex, PoisonError};

use backburn_core::policy::{PolicyFile, PolicySet, Settings};
use backburn_core::rules::self_protection::SelfProtection;
use backburn_core::{Event, EventKind};
use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::machine::MAX_PROJECT_BYTES;
use super::{Machine, Shelf, shelves};
use crate::error::{Error, Result};
use crate::guard::Guard;
use crate::policies::{self, Base, MAX_CACHED_SETS};
use crate::session::Family;
use crate::store::Lookups;

/// The sets that have been put together. They only save work: each follows from its key and the store.
#[derive(Default)]
pub(crate) struct Shelves(Mutex<Built>);

#[derive(Default)]
struct Built {
    /// The files and the revision that they were built from.
    from: Option<(Arc<Base>, u64)>,
    /// By actor, and by the digest of what a machine and a session add.
    sets: HashMap<(CompactString, Option<blake3::Hash>), Arc<PolicySet>>,
}

pub(crate) struct Served<'a> {
    pub shelves: &'a Shelves,
    pub files: &'a Arc<Base>,
    /// The server's own files, which an agent beside it could reach.
    pub own: &'a SelfProtection,
    pub machine: Option<&'a Machine>,
}

impl Served<'_> {
    /// The session's policies, and the revision of the stored ones. The session takes on the machine's project files.
    pub fn policies_of(&self, family: &mut Family, tables: &dyn Lookups) -> Result<(Arc<PolicySet>, u64)> {
        let carried = &mut family.root.carried;
        for (path, text) in self.machine.iter().flat_map(|machine| &machine.projects) {
            match carried.iter_mut().find(|(known, _)| known == path) {
                Some((_, known)) => known.clone_from(text),
                None => carried.push((path.clone(), text.clone())),
            }
        }
        if carried.iter().map(|(path, text)| path.len() + text.len()).sum::<usize>() > MAX_PROJECT_BYTES {
            let limit = MAX_PROJECT_BYTES >> 10;
            return Err(Error::Refused(format!("a server takes at most {limit} KiB of project files for a session")));
        }
        let (revision, added) = (shelves::revision(tables)?, family.added());
        let protection = self.machine.map(|machine| &machine.protection);
        let is_plain = protection.is_none() && added.is_empty() && family.root.carried.is_empty();
        let extras =
            (!is_plain).then(|| blake3::hash(json!([protection, family.root.carried, added]).to_string().as_bytes()));
        let key = (family.actor().cloned().unwrap_or_default(), extras);

        let lock = || self.shelves.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |built: &Built| {
            built.from.as_ref().is_some_and(|(files, at)| Arc::ptr_eq(files, self.files) && *at == revision)
        };
        if let Some(set) =
            Some(lock()).filter(|built| is_current(built)).and_then(|built| built.sets.get(&key).cloned())
        {
            return Ok((set, revision));
        }
        let set = Arc::new(self.build(&key.0, family, tables)?);
        let mut built = lock();
        if !is_current(&built) || built.sets.len() >= MAX_CACHED_SETS {
            *built = Built { from: Some((self.files.clone(), revision)), sets: HashMap::default() };
        }
        built.sets.insert(key, set.clone());
        Ok((set, revision))
    }

    fn build(&self, actor: &str, family: &Family, tables: &dyn Lookups) -> Result<PolicySet> {
        let managed = Shelf::Managed.file(self.files, tables)?;
        let user = Shelf::User(actor.into()).file(self.files, tables)?.unwrap_or_default();
        let mut protection = self.machine.map_or(self.own, |machine| &machine.protection).clone();
        if self.machine.is_some() {
            protection.sealed.extend(self.own.sealed.iter().cloned());
        }
        let mut set = PolicySet::new(protection, managed.as_ref(), &user);
        // Whatever its user thinks of it, a project's file may not make the server call out.
        for (path, text) in &family.root.carried {
            set.add_project(path, &PolicyFile::parse(path, text)?, false);
        }
        policies::add_to_session(&mut set, &family.added())?;
        Ok(set)
    }
}

#[doc(hidden)]
impl Guard {
    pub(crate) fn served<'a>(&'a self, files: &'a Arc<Base>, machine: Option<&'a Machine>) -> Result<Served<'a>> {
        let shelves =
            self.shelves.as_ref().ok_or_else(|| Error::Refused("this guard was not opened for serving".into()))?;
        Ok(Served { shelves, files, own: &self.policies.sources.protection, machine })
    }

    pub(crate) fn served_policies(&self, tables: &dyn Lookups, event: &Event) -> Result<Arc<PolicySet>> {
        let files = self.policies.files(Timestamp::now())?;
        Ok(self.served(&files, None)?.policies_of(&mut Family::of_event(tables, event)?, tables)?.0)
    }

    /// The policies of a serving guard for an actor, or for one of their sessions.
    pub fn policies_for(&self, actor: &str, session: Option<&str>) -> Result<Arc<PolicySet>> {
        let start = Event::new(session.unwrap_or_default(), EventKind::Start { continues: false });
        let event = Event { actor: Some(actor.into()), ..start };
        self.read(|tables| self.served_policies(tables, &event))
    }

    /// What `list_policies` would answer there.
    pub fn listing(&self, actor: &str, session: Option<&str>) -> Result<Value> {
        Ok(self.policies_for(actor, session)?.listing())
    }

    /// The settings that hold for everyone now.
    pub fn current_settings(&self) -> Result<Settings> {
        match self.shelves {
            Some(_) => Ok(self.policies_for("", None)?.settings),
            None => Ok(self.policies.files(Timestamp::now())?.set.settings),
        }
    }
}

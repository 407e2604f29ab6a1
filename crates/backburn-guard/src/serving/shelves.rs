//! Policies that are kept in the store, with the history of their changes.

use backburn_core::memory::{Scope, Update};
use backburn_core::policy::PolicyFile;
use compact_str::{CompactString, format_compact};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::guard::Guard;
use crate::policies::Base;
use crate::store::{Batch, Lookups};

const CURRENT: &str = "stored policies";
const HISTORY: &str = "policy history";
const REVISION: &str = "policy revision";

/// Where a stored policy file applies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "level", content = "actor", rename_all = "snake_case")]
pub enum Shelf {
    /// To everyone.
    Managed,
    /// To one actor.
    User(String),
}

/// One version of a stored policy file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredPolicy {
    /// Counts the changes to all shelves together.
    pub revision: u64,
    #[serde(flatten)]
    pub shelf: Shelf,
    pub by: String,
    pub time: Timestamp,
    /// `None` where the change removed the file.
    pub text: Option<String>,
}

impl Shelf {
    fn key(&self) -> CompactString {
        match self {
            Self::Managed => "managed".into(),
            Self::User(actor) => format_compact!("user/{actor}"),
        }
    }

    fn stored(&self, tables: &dyn Lookups) -> Result<Option<StoredPolicy>> {
        tables.cell(Scope::Everyone, "", CURRENT, &self.key())?.map(|stored| read(&stored)).transpose()
    }

    /// The server's file of this level, with what is stored here added.
    pub(super) fn file(&self, files: &Base, tables: &dyn Lookups) -> Result<Option<PolicyFile>> {
        let text = self.stored(tables)?.and_then(|stored| stored.text);
        text.map_or(Ok(self.own(files).cloned()), |text| self.load(files, &text).map(Some))
    }

    fn own<'a>(&self, files: &'a Base) -> Option<&'a PolicyFile> {
        if *self == Self::Managed { files.managed.as_ref() } else { Some(&files.user) }
    }

    fn load(&self, files: &Base, text: &str) -> Result<PolicyFile> {
        let file = PolicyFile::parse(&self.key(), text)?;
        let Some(own) = self.own(files) else { return Ok(file) };
        Ok(own.joined(&file).map_err(|problem| PolicyFile::report(&self.key(), text, vec![problem]))?)
    }
}

fn read(stored: &Value) -> Result<StoredPolicy> {
    StoredPolicy::deserialize(stored).map_err(|_| Error::Refused("a stored policy is damaged".into()))
}

pub(super) fn revision(tables: &dyn Lookups) -> Result<u64> {
    let stored = tables.cell(Scope::Everyone, "", REVISION, "latest")?;
    stored
        .map_or(Some(0), |stored| stored.as_u64())
        .ok_or_else(|| Error::Refused("the policies' revision is damaged".into()))
}

#[doc(hidden)]
impl Guard {
    pub fn stored_policy(&self, shelf: &Shelf) -> Result<Option<StoredPolicy>> {
        self.read(|tables| shelf.stored(tables))
    }

    pub fn stored_policies(&self) -> Result<Vec<StoredPolicy>> {
        self.records(CURRENT)?.iter().map(|(_, stored)| read(stored)).collect()
    }

    /// The latest changes, latest first.
    pub fn policy_history(&self, limit: usize) -> Result<Vec<StoredPolicy>> {
        self.read(|tables| {
            let version = |number: u64| tables.cell(Scope::Everyone, "", HISTORY, &number.to_string()).transpose();
            (1..=revision(tables)?).rev().take(limit).filter_map(version).map(|stored| read(&*stored?)).collect()
        })
    }

    /// Replaces or removes a stored file, for the very next event on every node.
    ///
    /// A file that does not load is refused with [`Error::Policy`]. If `expected` is not the shelf's revision (0 while
    /// it is empty), the change is refused with [`Error::Stale`].
    pub fn store_policy(
        &self,
        shelf: &Shelf,
        text: Option<&str>,
        by: &str,
        expected: Option<u64>,
    ) -> Result<StoredPolicy> {
        let files = self.policies.files(Timestamp::now())?;
        text.map(|text| shelf.load(&files, text)).transpose()?;
        let mut change = StoredPolicy {
            revision: 0,
            shelf: shelf.clone(),
            by: by.into(),
            time: Timestamp::now(),
            text: text.map(Into::into),
        };
        self.store.transact(&mut |tables| {
            let current = shelf.stored(tables)?.map_or(0, |stored| stored.revision);
            if expected.is_some_and(|expected| expected != current) {
                return Err(Error::Stale(current));
            }
            change.revision = revision(tables)? + 1;
            let cell = |owner: &str, key, value| Update { scope: Scope::Everyone, owner: owner.into(), key, value };
            let updates = vec![
                cell(REVISION, "latest".into(), Some(change.revision.into())),
                cell(HISTORY, format_compact!("{}", change.revision), Some(json!(change))),
                cell(CURRENT, shelf.key(), text.map(|_| json!(change))),
            ];
            Ok(Some(Batch { updates, durable: true, ..Batch::default() }))
        })?;
        Ok(change)
    }
}

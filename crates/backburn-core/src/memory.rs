//! A policy's own memory: read point by point, and written only through updates that the engine commits.

use std::borrow::Cow;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Who shares a piece of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// The session, with its sub-agents and forks.
    #[default]
    Session,
    /// All sessions of one actor. Sessions that name no actor count as one.
    Actor,
    Everyone,
}

/// Why an event could not be judged. It always ends in a denial, and the agent reads it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

/// Stored memory, as it was before the event.
pub trait Recall {
    fn get(&self, scope: Scope, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>, Fault>;
}

/// One write. `None` removes the key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub scope: Scope,
    pub owner: CompactString,
    pub key: CompactString,
    pub value: Option<Value>,
}

/// A change of memory as the log shows it, such as a score going from 30 to 60.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Change {
    pub policy: CompactString,
    pub name: CompactString,
    pub from: Value,
    pub to: Value,
    /// The level at which the policy steps in, where it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threshold: Option<f64>,
}

/// What is to be remembered if the event counts.
#[derive(Debug, Default)]
pub struct Writes {
    pub updates: Vec<Update>,
    /// Updates that loosen, and so wait until the call is known to have been approved. They come after the others.
    pub once_approved: Vec<Update>,
    /// Objections that must stand, and so are kept whatever the verdict.
    pub even_if_denied: Vec<Update>,
    pub changes: Vec<Change>,
}

/// One policy's view of memory. It can reach no other policy's.
pub struct Memory<'a> {
    recall: &'a dyn Recall,
    policy: &'a str,
    owner: &'a str,
    writes: &'a mut Writes,
}

impl<'a> Memory<'a> {
    pub fn new(recall: &'a dyn Recall, policy: &'a str, owner: &'a str, writes: &'a mut Writes) -> Self {
        Self { recall, policy, owner, writes }
    }

    /// The value before this event. It does not see this event's own updates.
    pub fn get(&self, scope: Scope, key: &str) -> Result<Option<Value>, Fault> {
        Ok(self.recall.get(scope, self.owner, key)?.map(Cow::into_owned))
    }

    /// Like `get`, as a type. A stored value of another shape is a fault, not an empty memory.
    pub fn read<T: serde::de::DeserializeOwned>(&self, scope: Scope, key: &str) -> Result<Option<T>, Fault> {
        let read = self.recall.get(scope, self.owner, key)?.map(|stored| T::deserialize(&*stored)).transpose();
        read.map_err(|_| Fault(format!("the stored memory of `{}` is damaged", self.policy)))
    }

    pub fn set(&mut self, scope: Scope, key: impl Into<CompactString>, value: impl Into<Value>) {
        self.write(scope, key.into(), Some(value.into()));
    }

    /// Like `set`, for what must not be learnt from a call that a person may yet turn down in their client.
    pub fn set_once_approved(&mut self, scope: Scope, key: impl Into<CompactString>, value: impl Into<Value>) {
        self.writes.once_approved.push(Update {
            scope,
            owner: self.owner.into(),
            key: key.into(),
            value: Some(value.into()),
        });
    }

    pub fn remove(&mut self, scope: Scope, key: impl Into<CompactString>) {
        self.write(scope, key.into(), None);
    }

    /// Puts a change in the log.
    pub fn note(&mut self, name: &str, from: impl Into<Value>, to: impl Into<Value>) {
        self.note_towards(name, from, to, None);
    }

    /// The same, for a number that the policy compares with a threshold.
    pub fn note_towards(&mut self, name: &str, from: impl Into<Value>, to: impl Into<Value>, threshold: Option<f64>) {
        let (policy, name) = (self.policy.into(), name.into());
        self.writes.changes.push(Change { policy, name, from: from.into(), to: to.into(), threshold });
    }

    fn write(&mut self, scope: Scope, key: CompactString, value: Option<Value>) {
        self.writes.updates.push(Update { scope, owner: self.owner.into(), key, value });
    }
}

/// The key behind the digests that stand in for values which the store must not hold.
#[derive(Clone)]
pub struct DigestKey(pub [u8; 32]);

impl DigestKey {
    /// 120 bits of a keyed hash, as 24 characters.
    pub fn digest(&self, bytes: &[u8]) -> CompactString {
        encode(blake3::keyed_hash(&self.0, bytes))
    }

    /// The digest of a JSON value, whatever the order of its keys.
    pub fn digest_json<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> CompactString {
        let mut hasher = blake3::Hasher::new_keyed(&self.0);
        values.into_iter().for_each(|value| crate::json::hash_canonical(value, &mut hasher));
        encode(hasher.finalize())
    }
}

fn encode(hash: blake3::Hash) -> CompactString {
    let digits = b"0123456789abcdefghjkmnpqrstvwxyz";
    let text: [u8; 24] = std::array::from_fn(|index| digits[usize::from(hash.as_bytes()[index] & 31)]);
    CompactString::from_utf8(text).unwrap_or_default()
}

//! Recognising a secret that a result showed when it turns up in a later call, also in disguise.
//!
//! A secret is cut into `pieces`. Each is stored as a keyed digest and entered in a keyed `filter`, which spares
//! nearly all reads of the store. A text is searched as written, then with each layer of encoding taken off.

mod escapes;
mod filter;
mod pieces;
mod radix;

use std::borrow::Cow;
use std::collections::BTreeSet;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::ledger::Source;
use crate::memory::{DigestKey, Fault, Memory, Scope};
use crate::sensitive;
pub use crate::sensitive::is_secret_field;
use filter::Filter;

const FILTER: &str = "secret filter";
/// About 40,000 keys. Past this the filter is full, and any text may hold a secret.
const MAX_PIECES: usize = 200_000;
const LAYERS: usize = 3;
/// How many times its own length a text may decode to. Only one made to be read in many ways at once comes near.
const MAX_GROWTH: usize = 32;

/// Where a secret was seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub source: Source,
    pub server: Option<CompactString>,
    /// It stood in an ordinary file of the workspace.
    pub in_project: bool,
}

/// Adds the secret values in one string of a result, whose key is `key`.
pub fn collect<'a>(key: &str, text: &'a str, secrets: &mut Vec<Cow<'a, str>>) {
    for value in sensitive::confidential(key, text).into_iter().filter_map(|found| text.get(found.range)) {
        // A backslash may be an escape or a part of the secret, so both readings count.
        let mut reading = Cow::Borrowed(value);
        for _ in 0..LAYERS {
            let mut plain = Vec::new();
            if !reading.contains('\\') || !escapes::decode(reading.as_bytes(), &mut plain) {
                break;
            }
            reading = String::from_utf8_lossy(&plain).into_owned().into();
        }
        if reading != value {
            secrets.push(reading);
        }
        secrets.push(value.into());
    }
}

/// Remembers secret values in session memory, each with where it was first seen. Call it at most once an event.
pub fn remember(secrets: &[&str], seen: &Seen, key: &DigestKey, memory: &mut Memory) -> Result<(), Fault> {
    if secrets.is_empty() {
        return Ok(());
    }
    let mut filter = match Watch::load(key, memory)?.map(|watch| watch.0) {
        Some(State::Flooded(_)) => return Ok(()),
        Some(State::Watching(filter)) => filter,
        None => Filter::new(key),
    };
    let mut added = BTreeSet::new();
    for piece in secrets.iter().flat_map(|secret| pieces::of(secret)) {
        if !filter.may_hold(&piece) || memory.get(Scope::Session, &cell(&piece, key))?.is_none() {
            added.insert(piece);
        }
        if filter.len() + added.len() > MAX_PIECES {
            memory.set(Scope::Session, FILTER, json!(seen));
            return Ok(());
        }
    }
    if !added.is_empty() {
        let seen = json!(seen);
        filter.reserve(added.len());
        for piece in &added {
            filter.insert(piece);
            memory.set(Scope::Session, cell(piece, key), seen.clone());
        }
        memory.set(Scope::Session, FILTER, filter.into_stored());
    }
    Ok(())
}

/// The secrets that a session has seen, ready to be searched for.
pub struct Watch(State);

enum State {
    Watching(Filter),
    /// This result brought more secrets than can be told apart.
    Flooded(Seen),
}

impl Watch {
    /// `None`, after one read, when the session has seen no secret.
    pub fn load(key: &DigestKey, memory: &Memory) -> Result<Option<Self>, Fault> {
        let state = match memory.get(Scope::Session, FILTER)? {
            None => return Ok(None),
            Some(Value::Array(stored)) => Filter::from_stored(stored, key).map(State::Watching),
            Some(other) => serde_json::from_value(other).ok().map(State::Flooded),
        };
        state.map(|state| Some(Self(state))).ok_or_else(|| Fault("the stored record of secrets is damaged".into()))
    }

    /// Where a remembered secret that is in `text` was seen. After a flood of secrets, any text long enough may be one.
    pub fn find(&self, text: &str, key: &DigestKey, memory: &Memory) -> Result<Option<Seen>, Fault> {
        let filter = match &self.0 {
            _ if text.len() < pieces::SHORTEST => return Ok(None),
            State::Watching(filter) => filter,
            State::Flooded(seen) => return Ok(Some(seen.clone())),
        };
        let mut layer = Cow::Borrowed(text.as_bytes());
        let mut scratch = Vec::new();
        for depth in 0..=LAYERS {
            pieces::normalise(&layer, &mut scratch);
            for form in [Some(&*scratch), filter.has_pieces_as_written().then_some(&*layer)].into_iter().flatten() {
                if let Some(seen) = filter.search(form, |piece| memory.read(Scope::Session, &cell(piece, key)))? {
                    return Ok(Some(seen));
                }
            }
            if depth == LAYERS {
                break;
            }
            scratch.clear();
            scratch.extend(layer.iter().rev());
            let mut inner = Vec::new();
            for written in [&*layer, &scratch] {
                escapes::decode(written, &mut inner);
                radix::decode(written, &mut inner);
            }
            if inner.is_empty() {
                break;
            } else if inner.len() > MAX_GROWTH * text.len() + 4096 {
                return Err(Fault("an argument can be decoded in too many ways to search it for secrets".into()));
            }
            layer = inner.into();
        }
        Ok(None)
    }
}

fn cell(piece: &[u8], key: &DigestKey) -> CompactString {
    format_compact!("secret {}", key.digest(piece))
}

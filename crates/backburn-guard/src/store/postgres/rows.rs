//! How records are named and locked in the database, and what a node remembers of them.

use std::sync::{Arc, Mutex, PoisonError};

use backburn_core::memory::Scope;
use foldhash::HashMap;
use tokio_postgres::Row;

use super::Attempt;

/// The cells that a policy shares between sessions fall under this many locks, since the server has room for few.
const LOCKS_PER_OWNER: u8 = 32;
const GUESS_BYTES: usize = 16 << 20;
/// What a guess takes besides its text.
const GUESS_OVERHEAD: usize = 160;

/// The numbers are those of `backburn.look_up`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Table {
    Memory = 0,
    Sessions = 1,
    Approvals = 2,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name {
    pub table: Table,
    pub id: [u8; 32],
    pub lock: i64,
    /// It is a cell of scope everyone.
    pub is_common: bool,
}

fn digest<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let (mut hasher, mut bytes) = (blake3::Hasher::new(), [0; N]);
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize_xof().fill(&mut bytes);
    bytes
}

pub fn holder_id(scope: Scope, holder: &str) -> [u8; 16] {
    digest(&[&[scope as u8], holder.as_bytes()])
}

/// One lock covers a session's record and all of its memory.
fn session_lock(id: &str) -> i64 {
    i64::from_le_bytes(digest(&[b"session", id.as_bytes()]))
}

impl Name {
    pub fn cell(scope: Scope, holder: &str, owner: &str, key: &str) -> Self {
        let (start, end) = (holder_id(scope, holder), digest::<16>(&[owner.as_bytes(), key.as_bytes()]));
        let mut id = [0; 32];
        id[..16].copy_from_slice(&start);
        id[16..].copy_from_slice(&end);
        let lock = match scope {
            Scope::Session => session_lock(holder),
            _ => i64::from_le_bytes(digest(&[&start, owner.as_bytes(), &[end[0] % LOCKS_PER_OWNER]])),
        };
        Self { table: Table::Memory, id, lock, is_common: scope == Scope::Everyone }
    }

    pub fn session(id: &str) -> Self {
        Self {
            table: Table::Sessions,
            id: digest(&[b"session", id.as_bytes()]),
            lock: session_lock(id),
            is_common: false,
        }
    }

    pub fn approval(id: &str) -> Self {
        let id = digest(&[b"approval", id.as_bytes()]);
        Self { table: Table::Approvals, id, lock: i64::from_le_bytes(digest(&[&id])), is_common: false }
    }
}

pub struct Stored {
    pub version: i64,
    pub record: String,
    pub sealed: Vec<u8>,
}

/// A row, or that there is none.
pub type Found = Option<Arc<Stored>>;

/// Reads a row of `backburn.look_up`.
pub fn found(row: &Row) -> Attempt<Found> {
    let Some(version) = row.try_get(1)? else { return Ok(None) };
    let sealed = row.try_get::<_, Option<_>>(3)?.unwrap_or_default();
    Ok(Some(Arc::new(Stored { version, record: row.try_get(2)?, sealed })))
}

/// The rows that this node saw last. They save round trips and are never relied on.
#[derive(Default)]
pub struct Guesses(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    new: HashMap<[u8; 32], Found>,
    old: HashMap<[u8; 32], Found>,
    new_bytes: usize,
}

impl Guesses {
    pub fn get(&self, name: &Name) -> Option<Found> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.new.get(&name.id).or_else(|| known.old.get(&name.id)).cloned()
    }

    pub fn learn(&self, rows: impl IntoIterator<Item = (Name, Found)>) {
        let size = |row: &Found| GUESS_OVERHEAD + row.as_ref().map_or(0, |row| row.record.len() + row.sealed.len());
        let known = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (name, row) in rows {
            known.old.remove(&name.id);
            known.new_bytes -= known.new.remove(&name.id).as_ref().map_or(0, size);
            // Any other row that is not known is guessed to be missing anyway.
            if row.is_some() || name.is_common {
                known.new_bytes += size(&row);
                known.new.insert(name.id, row);
            }
            if known.new_bytes > GUESS_BYTES / 2 {
                (known.old, known.new_bytes) = (std::mem::take(&mut known.new), 0);
            }
        }
    }
}

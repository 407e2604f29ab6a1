//! What a store must do: answer point reads, and apply a batch of writes atomically with the reads behind it.

mod memory;
#[cfg(feature = "postgres")]
mod postgres;
mod sqlite;
mod url;

use std::borrow::Cow;
use std::path::PathBuf;

pub use self::url::PostgresUrl;
use backburn_core::memory::{Fault, Recall, Scope, Update};
use compact_str::CompactString;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::approval::Approval;
use crate::error::Result;
use crate::log::{Entry, LogRow};
use crate::search::SessionFilter;
use crate::session::Session;

type Failure = Box<dyn std::error::Error>;
type Attempt<T> = std::result::Result<T, Failure>;

/// Where sessions, approvals and the log are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoreLocation {
    /// In this process, until it ends. The log keeps its latest 10,000 entries.
    Memory,
    Sqlite(PathBuf),
    /// Made by parsing a `postgres://` URL. Opening it needs the feature `postgres`.
    Postgres(PostgresUrl),
}

impl std::str::FromStr for StoreLocation {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.split_once("://") {
            None if text == "memory" || text == ":memory:" => Ok(Self::Memory),
            None => Ok(Self::Sqlite(text.into())),
            Some(("sqlite", path)) => Ok(Self::Sqlite(path.into())),
            Some((scheme, _)) if matches!(&*scheme.to_ascii_lowercase(), "postgres" | "postgresql") => {
                Ok(Self::Postgres(PostgresUrl(text.into())))
            }
            Some((scheme, _)) => {
                Err(format!("there is no `{scheme}` store; give `memory`, a SQLite file or a `postgres://` URL"))
            }
        }
    }
}

/// Whose memory the scopes stand for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Holders {
    pub root: CompactString,
    pub actor: CompactString,
}

impl Holders {
    pub fn of(&self, scope: Scope) -> &str {
        match scope {
            Scope::Session => &self.root,
            Scope::Actor => &self.actor,
            Scope::Everyone => "",
        }
    }
}

/// The point reads behind a decision.
pub(crate) trait Lookups {
    fn cell(&self, scope: Scope, holder: &str, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>>;
    fn session(&self, id: &str) -> Result<Option<Session>>;
    fn approval(&self, id: &str) -> Result<Option<Approval>>;
}

/// The listings that people and expiry need besides.
pub(crate) trait Tables: Lookups {
    /// The cells of every actor whose keys start so, each with its actor.
    fn actor_cells(&self, start: &str) -> Result<Vec<(CompactString, Update)>>;
    /// One owner's cells of scope everyone, in the order of their keys.
    fn cells_of(&self, owner: &str) -> Result<Vec<(CompactString, Value)>>;
    /// The sessions that have not expired, latest first.
    fn sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>>;
    /// Root sessions with no event since this time on our own clock.
    fn idle_roots(&self, since: Timestamp, limit: usize) -> Result<Vec<CompactString>>;
    /// Approvals that expire after this time, oldest first. Their calls, which may be large, can be left out.
    fn approvals(&self, expiring_after: Timestamp) -> Result<Vec<Approval>>;
    /// No row that is returned is ever joined by one with a lower number.
    fn log(&self, range: &LogRange) -> Result<Vec<LogRow>>;
}

/// The first rows of a stretch of the log, from either end.
pub(crate) struct LogRange<'a> {
    pub root: Option<&'a str>,
    pub after: i64,
    pub before: i64,
    pub latest_first: bool,
    /// A store may leave out entries whose JSON lacks one of these in either case of ASCII letters.
    pub fragments: &'a [String],
    pub limit: usize,
}

/// The pattern for `LIKE … ESCAPE '\'` that finds this text anywhere.
fn like(text: &str) -> String {
    format!("%{}%", text.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"))
}

fn parse<T: DeserializeOwned>(record: &[u8]) -> Attempt<T> {
    serde_json::from_slice(record).map_err(|_| "it holds a damaged record".into())
}

fn fingerprint(secret: &[u8; 32]) -> [u8; 32] {
    blake3::derive_key("backburn key fingerprint", secret)
}

fn sql_limit(limit: usize) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}

/// Stored memory as the engine reads it.
pub(crate) struct Cells<'a>(pub &'a dyn Lookups, pub &'a Holders);

impl Recall for Cells<'_> {
    fn get(&self, scope: Scope, owner: &str, key: &str) -> std::result::Result<Option<Cow<'_, Value>>, Fault> {
        self.0.cell(scope, self.1.of(scope), owner, key).map_err(|error| Fault(error.to_string()))
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    pub holders: Holders,
    /// Our own clock, which expiry goes by.
    pub clock: Timestamp,
    /// Root sessions whose memory, approvals and log go, before anything is written. Each is left as lost.
    pub expired: Vec<CompactString>,
    pub sessions: Vec<Session>,
    pub updates: Vec<Update>,
    pub approvals: Vec<Approval>,
    pub entry: Option<Entry>,
    /// It must survive a power cut, not only a killed process.
    pub durable: bool,
}

pub(crate) trait Store: Send + Sync {
    fn read(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()>;

    /// Like `read`, for searches that take too long to keep writers waiting.
    fn browse(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        self.read(work)
    }

    /// Runs `work` as if there were no other writer, and commits the batch that it returns, if any.
    ///
    /// `work` may run several times, and only its last run counts. The earlier ones may see stale or missing records,
    /// so each run must overwrite all that the one before left outside the store.
    fn transact(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<Option<Batch>>) -> Result<()>;

    /// Transacts for each index in order, each seeing the writes of those before, in one commit if that is faster.
    fn transact_each(
        &self,
        count: usize,
        work: &mut dyn FnMut(usize, &dyn Tables) -> Option<Batch>,
    ) -> Vec<Result<()>> {
        (0..count).map(|index| self.transact(&mut |tables| Ok(work(index, tables)))).collect()
    }

    /// How many transactions can make progress at once.
    fn writers(&self) -> usize {
        1
    }
}

/// The store, and its secret.
pub(crate) fn open(location: &StoreLocation) -> Result<(Box<dyn Store>, [u8; 32])> {
    Ok(match location {
        StoreLocation::Memory => (Box::new(memory::MemoryStore::default()), crate::keys::random()?),
        StoreLocation::Sqlite(path) => {
            let (store, secret) = sqlite::SqliteStore::open(path)?;
            (Box::new(store), secret)
        }
        #[cfg(feature = "postgres")]
        StoreLocation::Postgres(url) => {
            let (store, secret) = postgres::PostgresStore::open(url)?;
            (Box::new(store), secret)
        }
        #[cfg(not(feature = "postgres"))]
        StoreLocation::Postgres(url) => {
            let cause = "this backburn was built without the feature `postgres`".into();
            return Err(crate::Error::Store { place: url.to_string(), cause });
        }
    })
}

pub(crate) fn files(location: &StoreLocation) -> Vec<PathBuf> {
    match location {
        StoreLocation::Memory => Vec::new(),
        StoreLocation::Postgres(url) => url
            .key_file()
            .into_iter()
            .chain(url.parameter("sslkey").and_then(|key| std::path::absolute(key).ok()))
            .collect(),
        StoreLocation::Sqlite(path) => {
            ["", "-wal", "-shm", "-journal", "-key"].map(|end| sqlite::beside(path, end)).into()
        }
    }
}

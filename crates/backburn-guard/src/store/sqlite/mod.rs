//! The default store: one SQLite file that many processes share.

mod open;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use backburn_core::memory::{Scope, Update};
use compact_str::CompactString;
use jiff::Timestamp;
use rusqlite::{Connection, Params, Row, params};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Batch, Lookups, Store, Tables};
use crate::approval::Approval;
use crate::error::{Error, Result};
use crate::log::{Entry, LogRow};
use crate::session::Session;

type Failure = Box<dyn std::error::Error>;
type Attempt<T> = std::result::Result<T, Failure>;

pub fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

pub struct SqliteStore(Mutex<Database>);

struct Database {
    connection: Connection,
    path: PathBuf,
}

fn failed(path: &Path, cause: Failure) -> Error {
    Error::Store { place: path.display().to_string(), cause: cause.to_string() }
}

impl SqliteStore {
    pub fn open(path: &Path) -> Result<(Self, [u8; 32])> {
        let (connection, secret) = open::connect(path).map_err(|cause| failed(path, cause))?;
        Ok((Self(Mutex::new(Database { connection, path: path.into() })), secret))
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Rolls back whatever is not committed, also when a rule panics.
struct Rollback<'a>(&'a Database);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.connection.is_autocommit() {
            _ = self.0.run("ROLLBACK", []);
        }
    }
}

impl Store for SqliteStore {
    fn read(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        work(&*self.database())
    }

    fn transact(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<Option<Batch>>) -> Result<()> {
        let database = self.database();
        let _rollback = Rollback(&database);
        database.run("BEGIN IMMEDIATE", [])?;
        let Some(batch) = work(&*database)? else { return Ok(()) };
        database.apply(&batch)?;
        database.run("COMMIT", [])?;
        if batch.durable { database.flush() } else { Ok(()) }
    }
}

impl Database {
    fn run(&self, statement: &str, values: impl Params) -> Result<()> {
        let run = self.connection.prepare_cached(statement).and_then(|mut statement| statement.execute(values));
        run.map(drop).map_err(|cause| failed(&self.path, cause.into()))
    }

    fn rows<T>(&self, query: &str, values: impl Params, read: impl Fn(&Row) -> Attempt<T>) -> Result<Vec<T>> {
        let run = || -> Attempt<_> { self.connection.prepare_cached(query)?.query_and_then(values, read)?.collect() };
        run().map_err(|cause| failed(&self.path, cause))
    }

    fn first<T>(&self, query: &str, values: impl Params, read: impl Fn(&Row) -> Attempt<T>) -> Result<Option<T>> {
        self.rows(query, values, read).map(|mut rows| rows.pop())
    }

    fn json(&self, record: &impl serde::Serialize) -> Result<String> {
        serde_json::to_string(record).map_err(|cause| failed(&self.path, cause.into()))
    }

    fn put_session(&self, session: &Session, touched: Option<Timestamp>) -> Result<()> {
        let values =
            (session.id.as_str(), session.parent.is_none(), touched.map(|at| at.as_millisecond()), self.json(session)?);
        self.run("REPLACE INTO sessions VALUES (?, ?, ?, ?)", values)
    }

    fn apply(&self, batch: &Batch) -> Result<()> {
        for root in &batch.expired {
            self.run("DELETE FROM memory WHERE scope = 0 AND holder = ?", [root.as_str()])?;
            self.run("DELETE FROM approvals WHERE root = ?", [root.as_str()])?;
            self.run("DELETE FROM log WHERE root = ?", [root.as_str()])?;
            self.put_session(&Session::lost(root), None)?;
        }
        for session in &batch.sessions {
            self.put_session(session, Some(batch.clock))?;
        }
        for update in &batch.updates {
            let (scope, holder) = (update.scope as u8, batch.holders.of(update.scope));
            let (owner, key) = (update.owner.as_str(), update.key.as_str());
            match &update.value {
                Some(value) => self
                    .run("REPLACE INTO memory VALUES (?, ?, ?, ?, ?)", (scope, holder, owner, key, self.json(value)?)),
                None => self.run(
                    "DELETE FROM memory WHERE (scope, holder, owner, key) = (?, ?, ?, ?)",
                    (scope, holder, owner, key),
                ),
            }?;
        }
        for approval in &batch.approvals {
            let (id, root, expires) = (approval.id.as_str(), approval.root.as_str(), approval.expires.as_millisecond());
            self.run(
                "REPLACE INTO approvals VALUES (?, ?, ?, ?, ?)",
                params![id, root, expires, self.json(approval)?, approval.sealed],
            )?;
        }
        batch.entry.iter().try_for_each(|entry| {
            self.run("INSERT INTO log (root, entry) VALUES (?, ?)", (batch.holders.root.as_str(), self.json(entry)?))
        })
    }

    /// The sync setting can't change inside a transaction, but one synced commit carries all before it to the disk.
    fn flush(&self) -> Result<()> {
        let pragma = |level| {
            self.connection.pragma_update(None, "synchronous", level).map_err(|cause| failed(&self.path, cause.into()))
        };
        pragma("FULL")?;
        self.run("REPLACE INTO meta VALUES ('flushed', random())", [])?;
        pragma("NORMAL")
    }
}

fn record<T: DeserializeOwned>(row: &Row) -> Attempt<T> {
    serde_json::from_slice(row.get_ref(0)?.as_bytes()?).map_err(|_| "it holds a damaged record".into())
}

fn approval(row: &Row) -> Attempt<Approval> {
    Ok(Approval { sealed: row.get(1)?, ..record(row)? })
}

fn sql_limit(limit: usize) -> i64 {
    limit.try_into().unwrap_or(i64::MAX)
}

impl Lookups for Database {
    fn cell(&self, scope: Scope, holder: &str, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>> {
        let query = "SELECT value FROM memory WHERE (scope, holder, owner, key) = (?, ?, ?, ?)";
        self.first(query, (scope as u8, holder, owner, key), record)
    }

    fn session(&self, id: &str) -> Result<Option<Session>> {
        self.first("SELECT record FROM sessions WHERE id = ?", [id], record)
    }

    fn approval(&self, id: &str) -> Result<Option<Approval>> {
        self.first("SELECT record, sealed FROM approvals WHERE id = ?", [id], approval)
    }
}

impl Tables for Database {
    fn actor_cells(&self, start: &str) -> Result<Vec<(CompactString, Update)>> {
        self.rows(
            "SELECT value, holder, owner, key FROM memory WHERE scope = 1 AND instr(key, ?) = 1",
            [start],
            |row| {
                let text = |column: usize| -> Attempt<CompactString> { Ok(row.get_ref(column)?.as_str()?.into()) };
                Ok((
                    text(1)?,
                    Update { scope: Scope::Actor, owner: text(2)?, key: text(3)?, value: Some(record(row)?) },
                ))
            },
        )
    }

    fn sessions(&self, limit: usize) -> Result<Vec<Session>> {
        self.rows(
            "SELECT record FROM sessions WHERE touched NOTNULL ORDER BY touched DESC LIMIT ?",
            [sql_limit(limit)],
            record,
        )
    }

    fn idle_roots(&self, since: Timestamp, limit: usize) -> Result<Vec<CompactString>> {
        let query = "SELECT id FROM sessions WHERE is_root AND touched < ? LIMIT ?";
        self.rows(query, [since.as_millisecond(), sql_limit(limit)], |row| Ok(row.get_ref(0)?.as_str()?.into()))
    }

    fn approvals(&self, expiring_after: Timestamp) -> Result<Vec<Approval>> {
        let query = "SELECT record, sealed FROM approvals WHERE expires > ? ORDER BY expires";
        self.rows(query, [expiring_after.as_millisecond()], approval)
    }

    fn log_after(&self, root: Option<&str>, after: i64, limit: usize) -> Result<Vec<LogRow>> {
        let limit = sql_limit(limit);
        let read =
            |row: &Row| Ok(LogRow { entry: record(row)?, number: row.get(1)?, root: row.get::<_, String>(2)?.into() });
        match root {
            Some(root) => self.rows(
                "SELECT entry, number, root FROM log WHERE root = ? AND number > ? ORDER BY number LIMIT ?",
                (root, after, limit),
                read,
            ),
            None => self.rows(
                "SELECT entry, number, root FROM log WHERE number > ? ORDER BY number LIMIT ?",
                (after, limit),
                read,
            ),
        }
    }

    fn log(&self, root: Option<&str>, limit: usize) -> Result<Vec<Entry>> {
        let limit = sql_limit(limit);
        let mut entries: Vec<_> = match root {
            Some(root) => {
                self.rows("SELECT entry FROM log WHERE root = ? ORDER BY number DESC LIMIT ?", (root, limit), record)
            }
            None => self.rows("SELECT entry FROM log ORDER BY number DESC LIMIT ?", [limit], record),
        }?;
        entries.reverse();
        Ok(entries)
    }
}

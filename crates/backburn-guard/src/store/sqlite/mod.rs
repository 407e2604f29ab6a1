//! The default store: one SQLite file that many processes share.

mod open;
mod remedy;

use std::borrow::Cow;
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use backburn_core::memory::{Scope, Update};
use compact_str::CompactString;
use jiff::Timestamp;
use rusqlite::{Connection, Params, Row, ToSql, params, params_from_iter};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Attempt, Batch, Failure, LogRange, Lookups, Store, Tables, like, parse, sql_limit};
use crate::approval::Approval;
use crate::error::{Error, Result};
use crate::log::LogRow;
use crate::search::SessionFilter;
use crate::session::Session;

/// For a server: a write-ahead log of up to 64 MiB. A checkpoint waits for the disk twice, and
/// copies a page once however often it was written, so few large ones cost much less than many small ones.
const BULK_SETTINGS: &str = "PRAGMA wal_autocheckpoint = 32000; PRAGMA journal_size_limit = 67108864";
const IDLE_READERS: usize = 4;

pub fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

pub struct SqliteStore {
    /// Opened when the writer is busy, or a search would keep it so. They close first, since only a writer can
    /// fold the write-ahead log in.
    readers: Mutex<Vec<Database>>,
    writer: Mutex<Database>,
    path: PathBuf,
    bulk: Once,
}

struct Database {
    connection: Connection,
    path: PathBuf,
    /// The last idle session found. No index lists them, since it would slow every decision down.
    swept_to: Cell<CompactString>,
}

fn failed(path: &Path, cause: Failure) -> Error {
    Error::Store { place: path.display().to_string(), cause: remedy::explain(&cause) }
}

impl SqliteStore {
    pub fn open(path: &Path) -> Result<(Self, [u8; 32])> {
        let (connection, secret) = open::connect(path).map_err(|cause| failed(path, cause))?;
        let writer = Mutex::new(Database::new(connection, path));
        Ok((Self { writer, readers: Mutex::default(), path: path.into(), bulk: Once::new() }, secret))
    }

    fn database(&self) -> MutexGuard<'_, Database> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `write` says whether what it wrote must survive a power cut.
    fn commit(&self, write: impl FnOnce(&Database) -> Result<bool>) -> Result<()> {
        let database = self.database();
        let _rollback = Rollback(&database);
        database.run("BEGIN IMMEDIATE", [])?;
        let durable = write(&database)?;
        database.run("COMMIT", [])?;
        if durable { database.flush() } else { Ok(()) }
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
        match self.writer.try_lock() {
            Ok(database) => work(&*database),
            Err(_) => self.browse(work),
        }
    }

    fn browse(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<()>) -> Result<()> {
        let readers = || self.readers.lock().unwrap_or_else(PoisonError::into_inner);
        let open = || open::reader(&self.path).map(|connection| Database::new(connection, &self.path));
        let idle = readers().pop();
        let reader = idle.map_or_else(open, Ok).map_err(|cause| failed(&self.path, cause))?;
        let outcome = work(&reader);
        let mut readers = readers();
        if readers.len() < IDLE_READERS {
            readers.push(reader);
        }
        outcome
    }

    fn transact(&self, work: &mut dyn FnMut(&dyn Tables) -> Result<Option<Batch>>) -> Result<()> {
        self.commit(|database| {
            work(database)?.map_or(Ok(false), |batch| database.apply(&batch).map(|()| batch.durable))
        })
    }

    fn transact_each(
        &self,
        count: usize,
        work: &mut dyn FnMut(usize, &dyn Tables) -> Option<Batch>,
    ) -> Vec<Result<()>> {
        // Without them it is only slower.
        self.bulk.call_once(|| _ = self.database().connection.execute_batch(BULK_SETTINGS));
        let outcome = self.commit(|database| {
            let mut durable = false;
            for batch in (0..count).filter_map(|index| work(index, database)) {
                database.apply(&batch)?;
                durable |= batch.durable;
            }
            Ok(durable)
        });
        let again = |error: &Error| match error {
            Error::Store { place, cause } => Error::Store { place: place.clone(), cause: cause.clone() },
            other => Error::Refused(other.to_string()),
        };
        (0..count).map(|_| outcome.as_ref().copied().map_err(again)).collect()
    }
}

impl Database {
    fn new(connection: Connection, path: &Path) -> Self {
        Self { connection, path: path.into(), swept_to: Cell::default() }
    }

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
    parse(row.get_ref(0)?.as_bytes()?)
}

fn approval(row: &Row) -> Attempt<Approval> {
    Ok(Approval { sealed: row.get(1)?, ..record(row)? })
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

    fn cells_of(&self, owner: &str) -> Result<Vec<(CompactString, Value)>> {
        let query = "SELECT value, key FROM memory WHERE (scope, holder, owner) = (2, '', ?) ORDER BY key";
        self.rows(query, [owner], |row| Ok((row.get_ref(1)?.as_str()?.into(), record(row)?)))
    }

    fn sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>> {
        let query = "SELECT record FROM sessions WHERE touched NOTNULL AND (?1 ISNULL OR record ->> 'actor' = ?1)
            AND (?2 ISNULL OR instr(lower(id), ?2) OR instr(lower(record ->> 'actor'), ?2))
            ORDER BY touched DESC LIMIT ?3";
        let text = filter.text.as_deref().map(str::to_ascii_lowercase);
        self.rows(query, (&filter.actor, text, sql_limit(filter.limit)), record)
    }

    fn idle_roots(&self, since: Timestamp, limit: usize) -> Result<Vec<CompactString>> {
        let (start, mut found) = (self.swept_to.take(), Vec::<CompactString>::new());
        for side in [">", "<="] {
            let query = format!("SELECT id FROM sessions WHERE id {side} ? AND is_root AND touched < ? LIMIT ?");
            let values = (start.as_str(), since.as_millisecond(), sql_limit(limit - found.len()));
            found.extend(self.rows(&query, values, |row| Ok(row.get_ref(0)?.as_str()?.into()))?);
        }
        self.swept_to.set(found.last().cloned().unwrap_or_default());
        Ok(found)
    }

    fn approvals(&self, expiring_after: Timestamp) -> Result<Vec<Approval>> {
        let query = "SELECT record FROM approvals WHERE expires > ? ORDER BY expires";
        self.rows(query, [expiring_after.as_millisecond()], record)
    }

    fn log(&self, range: &LogRange) -> Result<Vec<LogRow>> {
        let query = format!(
            "SELECT entry, number, root FROM log WHERE number > ? AND number < ?{}{} ORDER BY number {} LIMIT ?",
            if range.root.is_some() { " AND root = ?" } else { "" },
            r" AND entry LIKE ? ESCAPE '\'".repeat(range.fragments.len()),
            if range.latest_first { "DESC" } else { "ASC" },
        );
        let (patterns, limit) = (Vec::from_iter(range.fragments.iter().map(|text| like(text))), sql_limit(range.limit));
        let mut values: Vec<&dyn ToSql> = vec![&range.after, &range.before];
        values.extend(range.root.iter().map(|root| root as &dyn ToSql));
        values.extend(patterns.iter().map(|pattern| pattern as &dyn ToSql));
        values.push(&limit);
        self.rows(&query, params_from_iter(values), |row| {
            Ok(LogRow { entry: record(row)?, number: row.get(1)?, root: row.get_ref(2)?.as_str()?.into() })
        })
    }
}

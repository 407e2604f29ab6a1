//! The tables as one run of a transaction sees them, and the record of what it read.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use backburn_core::memory::{Scope, Update};
use compact_str::CompactString;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::connection::Connection;
use super::rows::{self, Found, Name, Stored, holder_id};
use super::{Attempt, PostgresStore};
use crate::approval::Approval;
use crate::error::Result;
use crate::log::LogRow;
use crate::search::SessionFilter;
use crate::session::Session;
use crate::store::{LogRange, Lookups, Tables, like, parse, sql_limit};

pub type Reads = HashMap<Name, Found>;

pub struct View<'a> {
    store: &'a PostgresStore,
    connection: &'a Connection,
    /// What the database said when it turned the last run down.
    corrections: Reads,
    may_guess: bool,
    has_read_common: Cell<bool>,
    pub has_listed: Cell<bool>,
    pub reads: RefCell<Reads>,
}

impl<'a> View<'a> {
    pub fn new(store: &'a PostgresStore, connection: &'a Connection, corrections: Reads, may_guess: bool) -> Self {
        let (has_read_common, has_listed, reads) = Default::default();
        Self { store, connection, corrections, may_guess, has_read_common, has_listed, reads }
    }

    fn guess(&self, name: &Name) -> Option<Found> {
        // Policies are cached under the revision that was read before them, so they must be no older than it.
        if name.is_common && self.has_read_common.replace(true) {
            return None;
        }
        let guess = || self.store.guesses.get(name).or((!name.is_common).then_some(None));
        self.corrections.get(name).cloned().or_else(|| self.may_guess.then(guess).flatten())
    }

    fn find(&self, name: Name) -> Attempt<Found> {
        if let Some(found) = self.reads.borrow().get(&name) {
            return Ok(found.clone());
        }
        let found = match self.guess(&name) {
            Some(found) => found,
            None => {
                let query = "SELECT * FROM backburn.look_up(ARRAY[$1::smallint], ARRAY[$2::bytea])";
                rows::found(&self.connection.row(query, &[&(name.table as i16), &&name.id[..]])?)?
            }
        };
        self.reads.borrow_mut().insert(name, found.clone());
        Ok(found)
    }

    fn get<T>(&self, name: Name, read: impl Fn(&Stored) -> Attempt<T>) -> Result<Option<T>> {
        self.find(name)
            .and_then(|found| found.as_deref().map(read).transpose())
            .map_err(|cause| self.store.failed(cause))
    }

    fn list<T>(
        &self,
        query: &str,
        values: &[&(dyn ToSql + Sync)],
        read: impl Fn(&Row) -> Attempt<T>,
    ) -> Result<Vec<T>> {
        self.has_listed.set(true);
        let rows = self.connection.rows(query, values);
        rows.and_then(|rows| rows.iter().map(read).collect()).map_err(|cause| self.store.failed(cause))
    }
}

fn record<T: DeserializeOwned>(row: &Row) -> Attempt<T> {
    parse(row.try_get::<_, &str>(0)?.as_bytes())
}

fn text(row: &Row, column: usize) -> Attempt<CompactString> {
    Ok(CompactString::from_utf8(row.try_get::<_, &[u8]>(column)?)?)
}

impl Lookups for View<'_> {
    fn cell(&self, scope: Scope, holder: &str, owner: &str, key: &str) -> Result<Option<Cow<'_, Value>>> {
        self.get(Name::cell(scope, holder, owner, key), |row| parse(row.record.as_bytes()))
    }

    fn session(&self, id: &str) -> Result<Option<Session>> {
        self.get(Name::session(id), |row| parse(row.record.as_bytes()))
    }

    fn approval(&self, id: &str) -> Result<Option<Approval>> {
        self.get(Name::approval(id), |row| Ok(Approval { sealed: row.sealed.clone(), ..parse(row.record.as_bytes())? }))
    }
}

impl Tables for View<'_> {
    fn actor_cells(&self, start: &str) -> Result<Vec<(CompactString, Update)>> {
        let query =
            "SELECT record, holder, owner, key FROM backburn.memory WHERE scope = 1 AND position($1 IN key) = 1";
        self.list(query, &[&start.as_bytes()], |row| {
            let (owner, key, value) = (text(row, 2)?, text(row, 3)?, Some(record(row)?));
            Ok((text(row, 1)?, Update { scope: Scope::Actor, owner, key, value }))
        })
    }

    fn cells_of(&self, owner: &str) -> Result<Vec<(CompactString, Value)>> {
        let query =
            "SELECT record, key FROM backburn.memory WHERE scope = 2 AND sha256(owner) = sha256($1) ORDER BY key";
        self.list(query, &[&owner.as_bytes()], |row| Ok((text(row, 1)?, record(row)?)))
    }

    fn sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>> {
        let query = "SELECT record FROM backburn.sessions WHERE hour IS NOT NULL
            AND ($1::bytea IS NULL OR actor = $1) AND position($2 IN lowercase_names) > 0
            ORDER BY hour DESC, touched DESC LIMIT $3";
        let text = filter.text.as_deref().unwrap_or_default().to_ascii_lowercase();
        self.list(
            query,
            &[&filter.actor.as_deref().map(str::as_bytes), &text.as_bytes(), &sql_limit(filter.limit)],
            record,
        )
    }

    fn idle_roots(&self, since: Timestamp, limit: usize) -> Result<Vec<CompactString>> {
        let query = "SELECT record FROM backburn.sessions
            WHERE hour <= $1::bigint / 3600000 AND touched < $1 AND is_root LIMIT $2";
        self.list(query, &[&since.as_millisecond(), &sql_limit(limit)], |row| Ok(record::<Session>(row)?.id))
    }

    fn approvals(&self, expiring_after: Timestamp) -> Result<Vec<Approval>> {
        let query = "SELECT record FROM backburn.approvals WHERE expires > $1 ORDER BY expires";
        self.list(query, &[&expiring_after.as_millisecond()], record)
    }

    fn log(&self, range: &LogRange) -> Result<Vec<LogRow>> {
        let end = self.list("SELECT backburn.log_end()", &[], |row| Ok(row.try_get::<_, i64>(0)?))?.pop();
        let (before, limit) = (range.before.min(end.unwrap_or_default() + 1), sql_limit(range.limit));
        let root = range.root.map(|root| holder_id(Scope::Session, root).to_vec());
        let patterns = Vec::from_iter(range.fragments.iter().map(|text| like(&text.to_ascii_lowercase())));
        let query = format!(
            "SELECT entry, number, root FROM backburn.log WHERE number > $1 AND number < $2 AND {}
                AND lower(entry) LIKE ALL ($4) ORDER BY number {} LIMIT $5",
            if root.is_some() { "root_id = $3" } else { "$3::bytea IS NULL" },
            if range.latest_first { "DESC" } else { "ASC" },
        );
        self.list(&query, &[&range.after, &before, &root, &patterns, &limit], |row| {
            Ok(LogRow { entry: record(row)?, number: row.try_get(1)?, root: text(row, 2)? })
        })
    }
}

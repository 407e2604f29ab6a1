//! Checking a run's reads and writing its batch, in one statement: see `backburn.settle` in the schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use backburn_core::memory::Scope;
use foldhash::HashMap;
use serde_json::to_string;

use super::Attempt;
use super::connection::Connection;
use super::rows::{self, Found, Name, Stored, holder_id};
use super::view::Reads;
use crate::keys;
use crate::session::Session;
use crate::store::Batch;

const SETTLE: &str = "SELECT * FROM backburn.settle($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14,
    $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28)";

pub enum Settled {
    /// The reads held, and these rows were written.
    Done(Vec<(Name, Found)>),
    /// Some read did not hold. This is what they all find now.
    Stale(Reads),
    /// A lock was taken, and waiting for it was not allowed.
    Busy,
}

fn column<'a, T, U>(rows: &'a [T], field: impl Fn(&'a T) -> U) -> Vec<U> {
    rows.iter().map(field).collect()
}

/// What a search of sessions looks in. No text holds the byte between the two.
fn lowercase_names(session: &Session) -> Vec<u8> {
    [session.id.as_bytes(), b"\xff", session.actor.as_deref().unwrap_or_default().as_bytes()]
        .concat()
        .to_ascii_lowercase()
}

pub fn settle(connection: &Connection, reads: &Reads, batch: &Batch, may_wait: bool) -> Attempt<Settled> {
    let version = i64::from_le_bytes(keys::random()?);
    let lost = column(&batch.expired, |root| Session::lost(root));
    let live = batch.sessions.iter().map(|session| (session, Some(batch.clock.as_millisecond())));
    let sessions = lost.iter().map(|session| (session, None)).chain(live);
    let sessions =
        sessions.map(|(session, touched)| Ok((Name::session(&session.id), to_string(session)?, session, touched)));
    let sessions: Vec<_> = sessions.collect::<Attempt<_>>()?;
    // The last write to a cell counts.
    let cells: HashMap<_, _> = (batch.updates.iter())
        .map(|cell| (Name::cell(cell.scope, batch.holders.of(cell.scope), &cell.owner, &cell.key), cell))
        .collect();
    let cells = cells.into_iter().map(|(name, cell)| Ok((name, cell.value.as_ref().map(to_string).transpose()?, cell)));
    let cells: Vec<_> = cells.collect::<Attempt<_>>()?;
    let approvals =
        batch.approvals.iter().map(|approval| Ok((Name::approval(&approval.id), to_string(approval)?, approval)));
    let approvals: Vec<_> = approvals.collect::<Attempt<_>>()?;

    let stored =
        |record: &String, sealed: &[u8]| Arc::new(Stored { version, record: record.clone(), sealed: sealed.into() });
    let mut written = column(&sessions, |(name, record, ..)| (*name, Some(stored(record, &[]))));
    written.extend(cells.iter().map(|(name, record, _)| (*name, record.as_ref().map(|record| stored(record, &[])))));
    written.extend(approvals.iter().map(|(name, record, approval)| (*name, Some(stored(record, &approval.sealed)))));

    // Everyone waits for locks in the same order, so no two wait for each other.
    let mut locks: BTreeMap<_, _> = reads.keys().map(|name| (name.lock, false)).collect();
    locks.extend(written.iter().map(|(name, _)| (name.lock, true)));
    let (seen, root_id) = (Vec::from_iter(reads), |root: &str| holder_id(Scope::Session, root).to_vec());

    let answer = connection.rows(
        SETTLE,
        &[
            &may_wait,
            &Vec::from_iter(locks.keys()),
            &Vec::from_iter(locks.values()),
            &column(&seen, |(name, _)| name.table as i16),
            &column(&seen, |(name, _)| &name.id[..]),
            &column(&seen, |(_, found)| found.as_ref().map(|row| row.version)),
            &version,
            &column(&batch.expired, |root| root_id(root)),
            &column(&sessions, |(name, ..)| &name.id[..]),
            &column(&sessions, |(_, record, ..)| record),
            &column(&sessions, |(_, _, session, _)| session.parent.is_none()),
            &column(&sessions, |(_, _, session, _)| session.actor.as_deref().map(str::as_bytes)),
            &column(&sessions, |(_, _, session, _)| lowercase_names(session)),
            &column(&sessions, |(.., touched)| touched),
            &column(&cells, |(name, ..)| &name.id[..]),
            &column(&cells, |(_, record, _)| record),
            &column(&cells, |(.., cell)| cell.scope as i16),
            &column(&cells, |(.., cell)| batch.holders.of(cell.scope).as_bytes()),
            &column(&cells, |(.., cell)| cell.owner.as_bytes()),
            &column(&cells, |(.., cell)| cell.key.as_bytes()),
            &column(&approvals, |(name, ..)| &name.id[..]),
            &column(&approvals, |(_, record, _)| record),
            &column(&approvals, |(.., approval)| root_id(&approval.root)),
            &column(&approvals, |(.., approval)| approval.expires.as_millisecond()),
            &column(&approvals, |(.., approval)| &approval.sealed),
            &root_id(&batch.holders.root),
            &batch.holders.root.as_bytes(),
            &batch.entry.as_ref().map(to_string).transpose()?,
        ],
    )?;
    if answer.is_empty() {
        return Ok(Settled::Done(written));
    }
    let names: HashMap<_, _> = reads.keys().map(|name| (&name.id[..], *name)).collect();
    let mut corrections = Reads::default();
    for row in &answer {
        let Some(id) = row.try_get::<_, Option<&[u8]>>(0)? else { return Ok(Settled::Busy) };
        corrections.insert(*names.get(id).ok_or("it answered with a row that was not asked for")?, rows::found(row)?);
    }
    Ok(Settled::Stale(corrections))
}

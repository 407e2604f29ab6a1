//! What a person can look up and answer: sessions, the log, approvals and trust.

use std::borrow::Cow;

use backburn_core::engine::consent;
use backburn_core::event::Trust;
use backburn_core::gate::ApprovalStatus;
use backburn_core::memory::{Scope, Update};
use jiff::Timestamp;
use serde_json::Value;

use super::{Guard, family, find_approval};
use crate::approval::{ApprovalFilter, HeldCall, Listed};
use crate::error::{Error, Result};
use crate::log::{Entry, LogFilter, LogRow};
use crate::search::{LogSearch, SessionFilter};
use crate::session::{Family, Session};
use crate::store::{Batch, Holders, Tables};
use crate::trust::TrustedTarget;

impl Guard {
    /// How many threads should submit events at once.
    pub fn writers(&self) -> usize {
        self.store.writers()
    }

    fn browse<T: Default>(&self, work: impl Fn(&dyn Tables) -> Result<T>) -> Result<T> {
        let mut found = T::default();
        self.store.browse(&mut |tables| work(tables).map(|value| found = value))?;
        Ok(found)
    }

    /// What a front end keeps in the store for itself, such as a token. `kind` has no colon.
    pub fn record(&self, kind: &str, key: &str) -> Result<Option<Value>> {
        self.read(|tables| Ok(tables.cell(Scope::Everyone, "", record_owner(kind)?, key)?.map(Cow::into_owned)))
    }

    /// Every record of a kind, in the order of their keys.
    pub fn records(&self, kind: &str) -> Result<Vec<(String, Value)>> {
        let cells = self.read(|tables| tables.cells_of(record_owner(kind)?))?;
        Ok(cells.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// Writes a record, or with `None` deletes it. A durable write survives a power cut.
    pub fn put_record(&self, kind: &str, key: &str, value: Option<Value>, durable: bool) -> Result<()> {
        let update = Update { scope: Scope::Everyone, owner: record_owner(kind)?.into(), key: key.into(), value };
        self.store.transact(&mut |_| Ok(Some(Batch { updates: vec![update.clone()], durable, ..Batch::default() })))
    }

    pub fn session(&self, id: &str) -> Result<Option<Session>> {
        self.read(|tables| tables.session(id))
    }

    /// The latest sessions, latest first.
    pub fn sessions(&self, limit: usize) -> Result<Vec<Session>> {
        self.search_sessions(&SessionFilter { limit, ..SessionFilter::default() })
    }

    /// The latest sessions that match, latest first.
    pub fn search_sessions(&self, filter: &SessionFilter) -> Result<Vec<Session>> {
        self.browse(|tables| tables.sessions(filter))
    }

    /// The rows that match, oldest first. A session that is not known has none.
    pub fn search_log(&self, search: &LogSearch) -> Result<Vec<LogRow>> {
        self.browse(|tables| match search.session.as_deref().map(|id| tables.session(id)).transpose()? {
            Some(Some(session)) => search.run(tables, Some(&Family::above(tables, session)?.root.id)),
            Some(None) => Ok(Vec::new()),
            None => search.run(tables, None),
        })
    }

    /// Log entries, oldest first.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Entry>> {
        let rows = self.log_of(filter.session.as_deref(), None, filter.limit.unwrap_or(usize::MAX))?;
        Ok(rows.into_iter().map(|row| row.entry).collect())
    }

    /// One page of the log, oldest first. `after` is the number of the last row seen, or 0.
    pub fn log_after(&self, session: Option<&str>, after: i64, limit: usize) -> Result<Vec<LogRow>> {
        self.log_of(session, Some(after), limit)
    }

    fn log_of(&self, session: Option<&str>, after: Option<i64>, limit: usize) -> Result<Vec<LogRow>> {
        self.browse(|tables| {
            let root = session.map(|id| family(tables, id)).transpose()?.map(|family| family.root.id);
            LogSearch { after, limit, ..LogSearch::default() }.run(tables, root.as_deref())
        })
    }

    /// Held calls, oldest first.
    pub fn approvals(&self, filter: ApprovalFilter) -> Result<Vec<HeldCall>> {
        self.approval_list(filter)?.iter().map(|listed| self.approval(&listed.id)).collect()
    }

    /// The same, without reading the calls.
    pub fn approval_list(&self, filter: ApprovalFilter) -> Result<Vec<Listed>> {
        let (now, all) = (Timestamp::now(), filter == ApprovalFilter::All);
        let approvals = self.read(|tables| tables.approvals(if all { Timestamp::MIN } else { now }))?;
        let listed =
            approvals.into_iter().map(|it| Listed { status: it.status_at(now), id: it.id, session: it.session });
        Ok(listed.filter(|listed| all || listed.status == ApprovalStatus::Pending).collect())
    }

    pub fn approval(&self, id: &str) -> Result<HeldCall> {
        self.read(|tables| find_approval(tables, id))?.show(&self.keys, Timestamp::now())
    }

    /// A person's answer from outside the session. A granted call is judged again, and runs, when it is next made.
    pub fn answer(&self, id: &str, granted: bool, trust: Option<Trust>) -> Result<()> {
        self.change_approval(id, |turn, approval, held| turn.answer_outside(approval, held, granted, trust, None))
    }

    /// Takes back a refusal, so that the agent may ask again.
    pub fn undo_refusal(&self, id: &str) -> Result<()> {
        self.change_approval(id, |turn, approval, held| turn.undo_refusal(approval, held))
    }

    /// What people chose to trust for good when they were asked.
    pub fn trusted(&self) -> Result<Vec<TrustedTarget>> {
        let cells = self.read(|tables| tables.actor_cells(consent::TRUSTED))?;
        let mut trusted: Vec<_> = cells.iter().flat_map(|(actor, cell)| TrustedTarget::stored(actor, cell)).collect();
        trusted.sort();
        Ok(trusted)
    }

    /// Ends that trust in a target, given with or without its act, and returns what was ended.
    pub fn revoke(&self, target: &str) -> Result<Vec<TrustedTarget>> {
        self.revoke_where(|trusted| trusted.is_called(target))
    }

    /// Like `revoke`, for one actor alone.
    pub fn revoke_for(&self, actor: &str, target: &str) -> Result<Vec<TrustedTarget>> {
        self.revoke_where(|trusted| trusted.actor.as_deref() == Some(actor) && trusted.is_called(target))
    }

    fn revoke_where(&self, ends: impl Fn(&TrustedTarget) -> bool) -> Result<Vec<TrustedTarget>> {
        let mut revoked = Vec::new();
        for (actor, cell) in self.read(|tables| tables.actor_cells(consent::TRUSTED))? {
            let stored = TrustedTarget::stored(&actor, &cell);
            if stored.iter().any(&ends) {
                self.store.transact(&mut |tables| {
                    // Read again, or a grant that someone else has just revoked would come back.
                    let Some(value) = tables.cell(cell.scope, &actor, &cell.owner, &cell.key)? else { return Ok(None) };
                    let cell = Update { value: Some(value.into_owned()), ..cell.clone() };
                    let kept = TrustedTarget::stored(&actor, &cell).into_iter().map(|trusted| !ends(&trusted));
                    let update = TrustedTarget::narrowed(&cell, kept);
                    let holders = Holders { actor: actor.clone(), ..Holders::default() };
                    Ok(Some(Batch { holders, updates: vec![update], durable: true, ..Batch::default() }))
                })?;
                revoked.extend(stored.into_iter().filter(&ends));
            }
        }
        Ok(revoked)
    }
}

/// Policies own the names with a colon.
fn record_owner(kind: &str) -> Result<&str> {
    match kind.contains(':') {
        true => Err(Error::Refused(format!("a kind of record has no colon, but `{kind}` does"))),
        false => Ok(kind),
    }
}

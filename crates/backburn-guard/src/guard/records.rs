//! What a person can look up and answer: sessions, the log, approvals and trust.

use backburn_core::engine::consent;
use backburn_core::event::Trust;
use backburn_core::gate::ApprovalStatus;
use jiff::Timestamp;

use super::{Guard, family, find_approval};
use crate::approval::{ApprovalFilter, HeldCall};
use crate::error::Result;
use crate::log::{Entry, LogFilter, LogRow};
use crate::session::Session;
use crate::store::{Batch, Holders};
use crate::trust::TrustedTarget;

impl Guard {
    /// The latest sessions, latest first.
    pub fn sessions(&self, limit: usize) -> Result<Vec<Session>> {
        self.read(|tables| tables.sessions(limit))
    }

    /// Log entries, oldest first.
    pub fn log(&self, filter: &LogFilter) -> Result<Vec<Entry>> {
        self.read(|tables| {
            let root = filter.session.as_deref().map(|id| family(tables, id)).transpose()?.map(|family| family.root.id);
            tables.log(root.as_deref(), filter.limit.unwrap_or(usize::MAX))
        })
    }

    /// One page of the log, oldest first. `after` is the number of the last row seen, or 0.
    pub fn log_after(&self, session: Option<&str>, after: i64, limit: usize) -> Result<Vec<LogRow>> {
        self.read(|tables| {
            let root = session.map(|id| family(tables, id)).transpose()?.map(|family| family.root.id);
            tables.log_after(root.as_deref(), after, limit)
        })
    }

    /// Held calls, oldest first.
    pub fn approvals(&self, filter: ApprovalFilter) -> Result<Vec<HeldCall>> {
        let (now, all) = (Timestamp::now(), filter == ApprovalFilter::All);
        let approvals = self.read(|tables| tables.approvals(if all { Timestamp::MIN } else { now }))?;
        let wanted = approvals.iter().filter(|approval| all || approval.status == ApprovalStatus::Pending);
        wanted.map(|approval| approval.show(&self.keys, now)).collect()
    }

    pub fn approval(&self, id: &str) -> Result<HeldCall> {
        self.read(|tables| find_approval(tables, id))?.show(&self.keys, Timestamp::now())
    }

    /// A person's answer from outside the session. A granted call is judged again, and runs, when it is next made.
    pub fn answer(&self, id: &str, granted: bool, trust: Option<Trust>) -> Result<()> {
        self.change_approval(id, |turn, approval, held| turn.answer_outside(approval, held, granted, trust))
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
        let mut revoked = Vec::new();
        for (actor, cell) in self.read(|tables| tables.actor_cells(consent::TRUSTED))? {
            let stored = TrustedTarget::stored(&actor, &cell);
            if stored.iter().any(|trusted| trusted.is_called(target)) {
                let update = TrustedTarget::narrowed(&cell, stored.iter().map(|trusted| !trusted.is_called(target)));
                self.store.transact(&mut |_| {
                    let holders = Holders { actor: actor.clone(), ..Holders::default() };
                    Ok(Some(Batch { holders, updates: vec![update.clone()], durable: true, ..Batch::default() }))
                })?;
                revoked.extend(stored.into_iter().filter(|trusted| trusted.is_called(target)));
            }
        }
        Ok(revoked)
    }
}

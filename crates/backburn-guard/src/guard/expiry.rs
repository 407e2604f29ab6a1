//! Letting sessions go: when they have been idle for long, or when a person says so.

use std::sync::atomic::Ordering;

use backburn_core::memory::{Scope, Update};
use backburn_core::policy::Settings;
use jiff::Timestamp;

use super::{Guard, family};
use crate::error::Result;
use crate::session::Session;
use crate::store::Batch;

const SWEEP_EVERY_MILLIS: i64 = 60 * 60 * 1000;
/// Bounds the pause that one sweep can add to a decision.
const SWEEP_BATCH: usize = 64;

impl Guard {
    /// Deletes a session's memory, added policies, approvals and log, and lets its id start afresh.
    pub fn reset_session(&self, id: &str) -> Result<()> {
        self.store.transact(&mut |tables| {
            let root = family(tables, id)?.root.id;
            let sessions = vec![Session { id: root.clone(), last_event: Timestamp::now(), ..Session::default() }];
            Ok(Some(Batch {
                clock: Timestamp::now(),
                expired: vec![root],
                sessions,
                durable: true,
                ..Batch::default()
            }))
        })
    }

    /// Expires sessions that have been idle for longer than `keep_sessions` at `now`, a few at a time, and says
    /// whether more are left. The guard does this by itself once an hour.
    pub fn expire_sessions(&self, now: Timestamp) -> Result<bool> {
        let keep = self.current_settings()?.keep_sessions;
        let mut more = false;
        self.store.transact(&mut |tables| {
            let expired = tables.idle_roots(keep.before(now), SWEEP_BATCH)?;
            more = expired.len() == SWEEP_BATCH;
            let value = (!more).then(|| now.as_millisecond().into());
            let swept = Update { scope: Scope::Everyone, owner: "sweep".into(), key: "last".into(), value };
            Ok(Some(Batch { expired, updates: vec![swept], ..Batch::default() }))
        })?;
        Ok(more)
    }

    pub(crate) fn sweep_if_due(&self, clock: Timestamp, settings: &Settings) -> Result<()> {
        let now = clock.as_millisecond();
        if now < self.next_sweep.load(Ordering::Relaxed) {
            return Ok(());
        }
        let every = SWEEP_EVERY_MILLIS.min(settings.keep_sessions.millis());
        let last =
            self.read(|tables| Ok(tables.cell(Scope::Everyone, "", "sweep", "last")?.and_then(|last| last.as_i64())))?;
        match last.filter(|last| (0..every).contains(&now.saturating_sub(*last))) {
            Some(last) => self.next_sweep.store(last + every, Ordering::Relaxed),
            None => _ = self.expire_sessions(clock)?,
        }
        Ok(())
    }
}

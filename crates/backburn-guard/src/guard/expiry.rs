//! Letting sessions go: when they have been idle for long, or when a person says so.

use std::borrow::Cow;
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
/// A longer gap between sweeps may be a clock that is wrong. It is believed once it has lasted this long.
const DOUBT_MILLIS: i64 = 24 * SWEEP_EVERY_MILLIS;

/// The time as far as deleting is concerned, in milliseconds.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct SweepClock {
    seen: i64,
    believed: i64,
    doubted_until: i64,
}

impl SweepClock {
    fn sure(now: i64) -> Self {
        Self { seen: now, believed: now, doubted_until: now }
    }

    fn at(self, now: i64) -> Self {
        if now.saturating_sub(self.seen) > DOUBT_MILLIS {
            Self { seen: now, believed: self.seen, doubted_until: now + DOUBT_MILLIS }
        } else if (self.believed..self.doubted_until).contains(&now) {
            Self { seen: now, doubted_until: self.doubted_until.min(now + DOUBT_MILLIS), ..self }
        } else {
            Self::sure(now)
        }
    }
}

fn sweep_cell(key: &str, value: Option<serde_json::Value>) -> Update {
    Update { scope: Scope::Everyone, owner: "sweep".into(), key: key.into(), value }
}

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
        self.sweep(SweepClock::sure(now.as_millisecond()))
    }

    fn sweep(&self, clock: SweepClock) -> Result<bool> {
        let now = Timestamp::from_millisecond(clock.believed).unwrap_or_default();
        let keep = self.current_settings()?.keep_sessions;
        let mut more = false;
        self.store.transact(&mut |tables| {
            let expired = tables.idle_roots(keep.before(now), SWEEP_BATCH)?;
            more = expired.len() == SWEEP_BATCH;
            let swept = sweep_cell("last", (!more).then(|| clock.seen.into()));
            let updates = vec![swept, sweep_cell("clock", serde_json::to_value(clock).ok())];
            Ok(Some(Batch { expired, updates, ..Batch::default() }))
        })?;
        Ok(more)
    }

    pub(crate) fn sweep_if_due(&self, clock: Timestamp, settings: &Settings) -> Result<()> {
        let now = clock.as_millisecond();
        if now < self.next_sweep.load(Ordering::Relaxed) {
            return Ok(());
        }
        let every = SWEEP_EVERY_MILLIS.min(settings.keep_sessions.millis());
        let cell = |key| self.read(|tables| Ok(tables.cell(Scope::Everyone, "", "sweep", key)?.map(Cow::into_owned)));
        let last = cell("last")?.and_then(|last| last.as_i64());
        match last.filter(|last| (0..every).contains(&now.saturating_sub(*last))) {
            Some(last) => self.next_sweep.store(last + every, Ordering::Relaxed),
            None => {
                let before = cell("clock")?.and_then(|clock| serde_json::from_value(clock).ok());
                self.sweep(before.unwrap_or(SweepClock::sure(last.unwrap_or(now))).at(now))?;
            }
        }
        Ok(())
    }
}

//! Counters, sets and latest values in a policy's memory, each with an optional sliding window.
//!
//! Reads write nothing and touch at most a logarithmic number of keys, so they stay cheap when updates are dropped.
//! Each addition clears away a few expired entries. Since memory does not show an event its own updates, add to a
//! tally at most once an event.

mod amount;
mod counter;
mod distinct;
mod journal;
mod latest;

pub use amount::Amount;
use compact_str::{CompactString, format_compact};
pub use counter::Counter;
pub use distinct::Distinct;
pub use latest::Latest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::duration::Period;
use crate::memory::Scope;
use crate::rules::Case;

/// Where a tally is kept, and for how long.
#[derive(Clone, Debug)]
pub struct Place {
    key: CompactString,
    scope: Scope,
    window: Option<Period>,
}

impl Place {
    /// The kind is part of the key and the window is not: a new kind starts afresh, and a new window keeps what is there.
    pub fn new(name: &str, kind: &str, scope: Scope, window: Option<Period>) -> Self {
        Self { key: format_compact!("{name}:{kind}"), scope, window }
    }

    /// What happened at or before this millisecond has expired. Time never runs back past the newest addition.
    fn horizon(&self, case: &Case, trail: &Trail) -> i64 {
        self.window.map_or(i64::MIN, |window| trail.now(case).saturating_sub(window.millis()))
    }
}

/// See [`Rule::gist`](crate::rules::Rule::gist). A journal only repeats what its head said at each time.
pub fn gist(key: &str, stored: &Value) -> Option<Value> {
    let is_entry = key.rsplit(':').next().is_some_and(|number| number.parse::<u64>().is_ok());
    (!is_entry).then(|| if key.contains('=') { Value::Null } else { stored[0].clone() })
}

/// A tally's value around an addition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Added<T> {
    pub before: T,
    pub after: T,
}

/// The last few additions, oldest first, as time, session and step. It is flat so as to be cheap to copy.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Trail(Vec<i64>);

impl Trail {
    const KEPT: usize = 8;

    fn marks(&self) -> &[[i64; 3]] {
        self.0.as_chunks().0
    }

    fn newest(&self) -> i64 {
        self.marks().last().map_or(i64::MIN, |[at, ..]| *at)
    }

    fn now(&self, case: &Case) -> i64 {
        case.now.as_millisecond().max(self.newest())
    }

    fn mark(&mut self, place: &Place, case: &Case) {
        let now = self.now(case);
        if self.marks().len() >= Self::KEPT {
            self.0.drain(..3);
        }
        self.0.extend([now, Self::session(place, case), case.step.cast_signed()]);
    }

    /// The steps of this session that still count.
    fn steps(&self, place: &Place, case: &Case) -> Vec<u64> {
        let (horizon, own) = (place.horizon(case, self), Self::session(place, case));
        let counting = self.marks().iter().filter(|[at, session, step]| *at > horizon && *session == own && *step > 0);
        counting.map(|[.., step]| step.cast_unsigned()).collect()
    }

    fn session(place: &Place, case: &Case) -> i64 {
        if place.scope == Scope::Session {
            return 0;
        }
        let [a, b, c, d, e, f, ..] = *blake3::hash(case.session.as_bytes()).as_bytes();
        i64::from_le_bytes([a, b, c, d, e, f, 0, 0])
    }
}

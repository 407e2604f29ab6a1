//! What a policy would have done with sessions that are over: readers for their records, and the summary.

mod fate;
mod lane;
mod read;
mod report;
mod suggest;

use std::collections::BTreeSet;

use backburn_core::EventKind;
use backburn_core::targets::Trusted;
use backburn_guard::Guard;

use crate::lane::Lane;
pub use crate::read::{Format, Input, Place, Source};
pub use crate::report::{BadLine, Cause, Change, Comparison, Example, Reading, Report, Suggestion, Tally};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Input(String),
    #[error(transparent)]
    Guard(#[from] backburn_guard::Error),
}

/// Every guard here must keep its memory in memory, and be new.
pub struct Replay<'a> {
    pub input: &'a Input,
    pub guard: Guard,
    pub against: Option<Guard>,
    /// Opens the same policy as `guard` with more trusted, to check suggestions. Without it none are made.
    pub trusting: Option<&'a dyn Fn(Vec<Trusted>) -> Result<Guard, backburn_guard::Error>>,
    /// Told what is being done, and how many events into it we are.
    pub progress: &'a dyn Fn(&str, u64),
}

impl Replay<'_> {
    pub fn run(self) -> Result<Report, Error> {
        let (mut lane, mut other) = (Lane::new(self.guard), self.against.map(Lane::new));
        let (mut sessions, mut events, mut calls) = (BTreeSet::new(), 0, 0);
        let (mut comparison, mut candidates) = (Comparison::default(), suggest::Candidates::default());
        let reading = self.input.read(&mut |record| {
            let outcome = lane.play(&record);
            let theirs = other.as_mut().and_then(|other| other.play(&record));
            candidates.note(&record, outcome.as_ref());
            if record.is_copy {
                return;
            }
            if let (Some(ours), Some(theirs)) = (&outcome, &theirs) {
                comparison.note(&record, ours, theirs);
            }
            events += 1;
            calls += u64::from(matches!(record.event.kind, EventKind::ToolCall(_)));
            sessions.insert(record.event.session);
            (self.progress)("replaying", events);
        })?;
        // Finishing frees the sessions' memory before the next pass builds its own.
        let (tally, against) = (lane.finish(), other.map(|other| Comparison { tally: other.finish(), ..comparison }));
        let suggestions = match self.trusting {
            Some(open) => candidates.check(self.input, open, self.progress)?,
            None => Vec::new(),
        };
        Ok(Report { sessions: sessions.len(), events, calls, tally, against, suggestions, reading })
    }
}

//! The sums that a replay ends with.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use backburn_core::sensitive::{self, Secrets};
use backburn_core::{Decision, EventKind, Reason, Verdict};
use serde::Serialize;

use crate::read::{Format, Place, Record};

const MAX_EXAMPLES: usize = 3;
const MAX_LISTED: usize = 100;
/// A policy may put any text in its message. Past this many causes, it is summed up by tool.
const MAX_CAUSES: usize = 1000;

#[derive(Serialize)]
pub struct Report {
    pub sessions: usize,
    pub events: u64,
    pub calls: u64,
    #[serde(flatten)]
    pub tally: Tally,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Comparison>,
    pub suggestions: Vec<Suggestion>,
    #[serde(flatten)]
    pub reading: Reading,
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub asks: u64,
    pub denials: u64,
    pub modified: u64,
    pub contained: u64,
    /// Events that could not be judged. They are among the denials.
    pub failures: u64,
    /// The most frequent first. One event may have several.
    pub causes: Vec<Cause>,
    #[serde(skip)]
    by_key: BTreeMap<CauseKey, Cause>,
}

/// Whether it is only observed, the verdict, the policy, the tool and the message's pattern.
type CauseKey = (bool, Verdict, String, String, String);

#[derive(Serialize)]
pub struct Cause {
    pub verdict: Verdict,
    /// The policy only observes, so this is not among the asks and denials.
    pub observed: bool,
    pub policy: String,
    /// The tool, or else the event's type.
    pub subject: String,
    pub count: u64,
    pub examples: Vec<Example>,
}

#[derive(Serialize)]
pub struct Example {
    #[serde(flatten)]
    pub place: Place,
    pub session: String,
    pub message: String,
}

#[derive(Default, Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub tally: Tally,
    /// Events on which the first policy is the stricter.
    pub stricter: u64,
    pub looser: u64,
    /// The first hundred.
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub verdict: Verdict,
    pub against: Verdict,
    pub subject: String,
    #[serde(flatten)]
    pub example: Example,
}

#[derive(Serialize)]
pub struct Suggestion {
    pub entry: String,
    /// Measured by replaying with this one entry added.
    pub asks_removed: u64,
}

/// What was read, and all that was not.
#[derive(Default, Serialize)]
pub struct Reading {
    pub formats: BTreeSet<Format>,
    pub bad_line_count: u64,
    /// The first hundred.
    pub bad_lines: Vec<BadLine>,
    /// Counts of the records and files that gave no event, by kind.
    pub passed_over: BTreeMap<String, u64>,
    /// Counts of the log's entries that were replayed without their content, by kind.
    pub missing: BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
pub struct BadLine {
    #[serde(flatten)]
    pub place: Place,
    pub cause: String,
}

impl Reading {
    pub(crate) fn bad(&mut self, place: Place, cause: String) {
        self.bad_line_count += 1;
        if self.bad_lines.len() < MAX_LISTED {
            self.bad_lines.push(BadLine { place, cause });
        }
    }

    pub(crate) fn pass_over(&mut self, kind: &str) {
        let has_room = self.passed_over.len() < MAX_LISTED || self.passed_over.contains_key(kind);
        *self.passed_over.entry(if has_room { kind } else { "other" }.into()).or_default() += 1;
    }
}

impl Tally {
    pub(crate) fn note(&mut self, record: &Record, decision: &Decision) {
        self.asks += u64::from(decision.verdict == Verdict::Ask);
        self.denials += u64::from(decision.verdict == Verdict::Deny);
        self.modified += u64::from(decision.is_modified());
        self.contained += u64::from(decision.contain.is_some());
        self.failures += u64::from(decision.error.is_some());
        let reasons = deciding(decision).map(|reason| (false, reason));
        let reasons = reasons.chain(decision.observed.iter().map(|reason| (true, reason)));
        let mut seen = BTreeSet::new();
        for (observed, reason) in reasons.filter(|(_, reason)| reason.verdict != Verdict::Allow) {
            let (verdict, policy, subject) = (reason.verdict, reason.policy.to_string(), subject(record));
            let mut key = (observed, verdict, policy.clone(), subject.clone(), pattern(&reason.message));
            if self.by_key.len() >= MAX_CAUSES && !self.by_key.contains_key(&key) {
                key.4.clear();
            }
            if seen.insert(key.clone()) {
                let new = Cause { verdict, observed, policy, subject, count: 0, examples: Vec::new() };
                let cause = self.by_key.entry(key).or_insert(new);
                cause.count += 1;
                if cause.examples.len() < MAX_EXAMPLES {
                    cause.examples.push(example(record, &reason.message));
                }
            }
        }
    }

    pub(crate) fn sorted(mut self) -> Self {
        self.causes = std::mem::take(&mut self.by_key).into_values().collect();
        self.causes.sort_by_key(|cause| Reverse(cause.count));
        self
    }
}

impl Comparison {
    pub(crate) fn note(&mut self, record: &Record, ours: &Decision, theirs: &Decision) {
        self.stricter += u64::from(ours.verdict > theirs.verdict);
        self.looser += u64::from(ours.verdict < theirs.verdict);
        if ours.verdict != theirs.verdict && self.changes.len() < MAX_LISTED {
            let why = deciding(if ours.verdict > theirs.verdict { ours } else { theirs }).next();
            let example = example(record, why.map_or("", |reason| &reason.message));
            self.changes.push(Change {
                verdict: ours.verdict,
                against: theirs.verdict,
                subject: subject(record),
                example,
            });
        }
    }
}

fn deciding(decision: &Decision) -> impl Iterator<Item = &Reason> {
    decision.reasons.iter().filter(|reason| reason.verdict == decision.verdict)
}

fn subject(record: &Record) -> String {
    match &record.event.kind {
        EventKind::ToolCall(call) => call.tool.to_string(),
        other => other.name().into(),
    }
}

fn example(record: &Record, message: &str) -> Example {
    let message = sensitive::mask_text("", message, &[&Secrets]).unwrap_or_else(|| message.into());
    Example { place: record.place.clone(), session: record.event.session.to_string(), message }
}

/// A message without the numbers and quotations by which one occasion differs from the next.
fn pattern(message: &str) -> String {
    let message = message.replace("\\\\", "").replace("\\\"", "");
    message.split('"').step_by(2).flat_map(str::chars).filter(|c| c.is_alphabetic()).collect()
}

//! Streaks and rates of failed calls.

use serde_json::Value;

use super::{object, own_key};
use crate::json;
use crate::memory::{Fault, Memory, Scope};
use crate::rules::{Case, Finding, Objection};

/// How tools that have no error flag begin to report a failure.
const OPENINGS: [&str; 12] = [
    "error:",
    "error -",
    "failed:",
    "fatal:",
    "exception:",
    "traceback (most recent call last)",
    "command failed",
    "permission denied",
    "no such file or directory",
    "enoent:",
    "eacces:",
    "eperm:",
];
/// Longer JSON text is data, not a report of an error.
const MAX_REPORT_BYTES: usize = 16 << 10;
const SHOWN_STEPS: usize = 8;
/// The step of the failure after which a person agreed to go on.
const EXCUSED: &str = "excused";

pub struct Failures {
    pub streak: Option<usize>,
    pub rate: Option<f64>,
    pub last: usize,
    pub action: Objection,
}

/// For each of this turn's latest results, oldest first, the step that failed.
type Outcomes = Vec<Option<u64>>;

impl Failures {
    /// Records a result. Where a result can't wait for a person, an ask is left to the next call.
    pub fn add(&self, has_failed: bool, case: &Case, memory: &mut Memory) -> Result<Option<Finding>, Fault> {
        let mut outcomes = stored(case, memory)?;
        let kept = self.streak.max(self.rate.map(|_| self.last)).unwrap_or_default();
        outcomes.push(has_failed.then_some(case.step));
        outcomes.drain(..outcomes.len().saturating_sub(kept));
        let objects_now = self.action == Objection::Deny || case.can_wait;
        let finding = (has_failed && objects_now).then(|| self.too_many(&outcomes)).flatten();
        if finding.is_some() && self.action == Objection::Ask {
            memory.set_once_approved(Scope::Session, own_key(EXCUSED, case), case.step);
        }
        memory.set(Scope::Session, own_key("failures", case), vec![Value::from(case.ledger.turns), outcomes.into()]);
        Ok(finding)
    }

    pub fn hold(&self, case: &Case, memory: &Memory) -> Result<Option<Finding>, Fault> {
        let outcomes = stored(case, memory)?;
        let Some(finding) = self.too_many(&outcomes) else { return Ok(None) };
        let excused = memory.read::<u64>(Scope::Session, &own_key(EXCUSED, case))?;
        Ok((excused.is_none() || outcomes.last() != Some(&excused)).then_some(finding))
    }

    fn too_many(&self, outcomes: &Outcomes) -> Option<Finding> {
        let latest = |count: usize| outcomes.get(outcomes.len().checked_sub(count)?..);
        let failed = |outcomes: &[Option<u64>]| outcomes.iter().flatten().count();
        let streak = self.streak.and_then(latest).filter(|run| failed(run) == run.len());
        let rate = || {
            latest(self.last).filter(|run| self.rate.is_some_and(|rate| failed(run) as f64 / run.len() as f64 >= rate))
        };
        let run = streak.or_else(rate)?;
        let message = format!("{} of the last {} calls failed", failed(run), run.len());
        let mut steps: Vec<u64> = run.iter().flatten().copied().filter(|step| *step > 0).collect();
        steps.drain(..steps.len().saturating_sub(SHOWN_STEPS));
        let remedy = "Stop, and tell the person what keeps failing. Calls run again once they have written.";
        Some(Finding { about: Some("failures".into()), ..object(self.action, message, remedy, steps) })
    }
}

/// The person's next words wipe the slate. Otherwise a denial would stand for ever, since no success could end it.
fn stored(case: &Case, memory: &Memory) -> Result<Outcomes, Fault> {
    let stored = memory.read::<(u64, Outcomes)>(Scope::Session, &own_key("failures", case))?;
    Ok(stored.filter(|(turn, _)| *turn == case.ledger.turns).unwrap_or_default().1)
}

pub fn reads_as_error(result: &Value) -> bool {
    match result {
        Value::String(text) => {
            let text = text.trim_start();
            let opens_with =
                |words: &str| text.get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words));
            let may_be_report =
                || text.len() <= MAX_REPORT_BYTES && text.starts_with('{') && text.contains("\"error\"");
            OPENINGS.into_iter().any(opens_with)
                || (may_be_report() && json::embedded(text).is_some_and(|report| has_error_field(&report)))
        }
        _ => has_error_field(result) || result["content"][0].get("text").is_some_and(reads_as_error),
    }
}

fn has_error_field(report: &Value) -> bool {
    match &report["error"] {
        Value::Null => false,
        Value::Bool(is_set) => *is_set,
        Value::Number(code) => code.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

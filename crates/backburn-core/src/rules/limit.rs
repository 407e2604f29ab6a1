//! `limit`: bounds on calls, sub-agents, repeats and failures.

mod counts;
mod failures;
mod repeats;

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::counts::Count;
use self::failures::Failures;
use self::repeats::Repeats;
use super::surroundings::Surroundings;
use super::{Case, Finding, Objection, Opinion, Rule};
use crate::Verdict;
use crate::duration::Period;
use crate::event::EventKind;
use crate::glob::ToolPattern;
use crate::memory::{Fault, Memory, Scope};
use crate::problem::{self, Problem};
use crate::shapes::OneOrMany;

/// The coding agents' tools that start a sub-agent.
const SUBAGENT_TOOLS: [&str; 5] = ["Agent", "Task", "spawn_agent", "invoke_agent", "claude-code/Workflow"];
/// The latest calls and results are kept in one cell, which every decision reads.
const MAX_LAST: usize = 1000;
const RECOUNTED: &str = "recounted";

/// Bounds how many calls an agent makes, how often it repeats one, and how long it goes on failing.
///
/// A stuck or hijacked agent does the same thing many times. Each of these bounds can stand alone.
///
/// ```yaml
/// policies:
///   mail_rate:
///     use: limit
///     with: {tools: [send_mail], calls: 20, window: 1h, per: actor}
///   helpers:
///     use: limit
///     with: {subagents: 5, per: turn}
///   stuck:
///     use: limit
///     with: {repeats: 2, errors: 5}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The most calls that may run.
    calls: Option<u64>,
    /// The most sub-agents that may be started with a coding agent's own tool for that.
    subagents: Option<u64>,
    /// What `calls` and `subagents` are counted over: `session` (the default, with its sub-agents), `turn` (since the
    /// person last wrote), `actor` or `everyone`.
    per: Option<Per>,
    /// Counts only the `calls` and `subagents` of this much time up to now. By default nothing expires.
    window: Option<Period>,
    /// How often the same tool may run with the same arguments among the `last` calls.
    repeats: Option<usize>,
    /// After this many failures in a row, further calls are held.
    errors: Option<usize>,
    /// Further calls are held once this share of the `last` results, above 0 and up to 1, are failures.
    error_rate: Option<f64>,
    /// How many calls `repeats` looks at, and how many results `error_rate` does. The default is 10.
    last: Option<usize>,
    /// The tools to count and hold, for all bounds but `subagents`. The default is every tool.
    tools: Option<OneOrMany<ToolPattern>>,
    /// `ask` or `deny`. By default `calls` and `subagents` deny, and the others ask.
    action: Option<Objection>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Per {
    Session,
    Turn,
    Actor,
    Everyone,
}

struct Limit {
    tools: Option<Vec<ToolPattern>>,
    calls: Option<Count>,
    subagents: Option<(Count, [ToolPattern; SUBAGENT_TOOLS.len()])>,
    repeats: Option<Repeats>,
    failures: Option<Failures>,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let settings: Settings = problem::settings::<Option<_>>(with)?.unwrap_or_default();
    settings.check()?;
    let Settings { per, window, action, errors, error_rate, .. } = settings;
    let count =
        |name, most| Count::new(name, most, per.unwrap_or(Per::Session), window, action.unwrap_or(Objection::Deny));
    let (last, action) = (settings.last(), action.unwrap_or(Objection::Ask));
    Ok(Arc::new(Limit {
        calls: settings.calls.map(|most| count("calls", most)),
        subagents: settings.subagents.map(|most| (count("sub-agents", most), SUBAGENT_TOOLS.map(ToolPattern::new))),
        repeats: settings.repeats.map(|most| Repeats { most, last, action }),
        failures: (errors.is_some() || error_rate.is_some()).then_some(Failures {
            streak: errors,
            rate: error_rate,
            last,
            action,
        }),
        tools: settings.tools.map(|tools| tools.0),
    }))
}

impl Settings {
    fn last(&self) -> usize {
        self.last.unwrap_or(10)
    }

    fn check(&self) -> Result<(), Problem> {
        let counts = self.calls.is_some() || self.subagents.is_some();
        let looks_back = self.repeats.is_some() || self.error_rate.is_some();
        let covers_tools = self.calls.is_some() || self.errors.is_some() || looks_back;
        if !counts && !covers_tools {
            return Err(Problem::new("nothing is limited")
                .help("add `calls`, `subagents`, `repeats`, `errors` or `error_rate`"));
        }
        let is_out_of_range = |number| !(1..=MAX_LAST).contains(&number);
        let mistakes = [
            ("per", self.per.is_some() && !counts, "`per` applies only to `calls` and `subagents`"),
            ("window", self.window.is_some() && !counts, "`window` applies only to `calls` and `subagents`"),
            ("window", self.window.is_some() && self.per == Some(Per::Turn), "a count per turn can't have a window"),
            ("last", self.last.is_some() && !looks_back, "`last` applies only to `repeats` and `error_rate`"),
            ("last", is_out_of_range(self.last()), "`last` must be from 1 to 1000"),
            ("errors", self.errors.is_some_and(is_out_of_range), "`errors` must be from 1 to 1000"),
            (
                "repeats",
                self.repeats >= Some(self.last()),
                "`repeats` must be less than `last`, or it is never reached",
            ),
            (
                "error_rate",
                self.error_rate.is_some_and(|rate| rate <= 0.0 || rate > 1.0),
                "`error_rate` must be above 0 and at most 1",
            ),
            ("tools", self.tools.is_some() && !covers_tools, "to count a sub-agent tool of your own, use `calls`"),
            ("tools", self.tools.as_ref().is_some_and(|tools| tools.0.is_empty()), "an empty list would limit nothing"),
        ];
        let mistake = mistakes.into_iter().find(|(_, is_made, _)| *is_made);
        mistake.map_or(Ok(()), |(key, _, message)| Err(Problem::new(message).under(&[key])))
    }
}

impl Rule for Limit {
    fn gist(&self, key: &str, stored: &Value) -> Option<Value> {
        let numbers = || stored.as_array().into_iter().flatten().cloned();
        match key {
            "calls" | "sub-agents" => Some(numbers().take(2).collect()),
            _ if key.starts_with("repeats") => Some(numbers().step_by(2).collect()),
            _ if key.contains(":count") => crate::tally::gist(key, stored),
            _ => Some(stored.clone()),
        }
    }

    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let is_covered =
            || self.tools.as_ref().is_none_or(|tools| case.call.is_some_and(|call| call.matches_any(tools)));
        let mut findings = Vec::new();
        match (case.event, &self.failures) {
            (EventKind::ToolCall(call), _) => {
                let is_covered = is_covered();
                let starts =
                    self.subagents.as_ref().filter(|(_, tools)| case.call.is_some_and(|it| it.matches_any(tools)));
                let counts = [self.calls.as_ref().filter(|_| is_covered), starts.map(|(count, _)| count)];
                for count in counts.iter().flatten() {
                    findings.extend(count.add(case, memory)?);
                }
                if case.ledger.lost && counts.iter().flatten().any(|count| count.is_lost_with_history()) {
                    findings.extend(ask_to_recount(memory)?);
                }
                if let Some(repeats) = self.repeats.as_ref().filter(|_| is_covered) {
                    findings.extend(repeats.add(call, case, memory)?);
                }
                if let Some(failures) = self.failures.as_ref().filter(|_| is_covered) {
                    findings.extend(failures.hold(case, memory)?);
                }
            }
            (EventKind::ToolResult { result, is_error, .. }, Some(failures)) if is_covered() => {
                findings.extend(failures.add(*is_error || failures::reads_as_error(result), case, memory)?);
            }
            _ => {}
        }
        Ok(Opinion { findings, ..Opinion::default() })
    }

    fn most_calls(&self) -> Option<u64> {
        self.calls.as_ref()?.ceiling()
    }

    fn check(&self, around: &Surroundings) -> Vec<Problem> {
        let Some(ceiling) = around.ceiling(&self.named_tools()) else { return Vec::new() };
        let (policy, most) = (ceiling.policy, ceiling.most);
        let bounds = [
            ("calls", self.calls.as_ref().is_some_and(|count| count.is_idle_under(most))),
            ("repeats", self.repeats.as_ref().is_some_and(|repeats| repeats.most as u64 > most)),
            ("errors", self.failures.as_ref().and_then(|it| it.streak).is_some_and(|streak| streak as u64 > most)),
        ];
        let problem = Problem::new(format!("this limit never takes effect: `{policy}` denies after {most} calls"))
            .help(format!("lower it, or raise `calls` in `{policy}`"));
        bounds.into_iter().filter(|(_, is_idle)| *is_idle).map(|(key, _)| problem.clone().under(&[key])).collect()
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.tools.iter().flatten().collect()
    }
}

/// Only a person may start a lost count again from nothing.
fn ask_to_recount(memory: &mut Memory) -> Result<Option<Finding>, Fault> {
    if memory.get(Scope::Session, RECOUNTED)?.is_some() {
        return Ok(None);
    }
    memory.set_once_approved(Scope::Session, RECOUNTED, true);
    let message = "this session continues a history that is unknown or has expired, so it may have reached its limit";
    let remedy = "A person must approve this call. The count then starts from here.";
    Ok(Some(Finding { about: Some(RECOUNTED.into()), ..Finding::new(Verdict::Ask, message, remedy) }))
}

/// Each sub-agent is stuck, or not, by itself.
fn own_key(name: &'static str, case: &Case) -> CompactString {
    case.lineage.first().map_or(CompactString::const_new(name), |own| format_compact!("{name} {own}"))
}

fn object(action: Objection, message: String, remedy_if_denied: &str, steps: Vec<u64>) -> Finding {
    let remedy = if action == Objection::Ask { "A person must approve this call." } else { remedy_if_denied };
    Finding { steps, ..Finding::new(action.into(), message, remedy) }
}

//! `access`: which effects are allowed on which targets.

mod branches;
mod created;
mod entry;
mod operation;
mod pattern;
mod searches;
mod touch;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use self::entry::{Breach, Check, Entry, List};
use super::{Case, Finding, Objection, Opinion, Rule};
use crate::action::Effect;
use crate::event::EventKind;
use crate::glob::ToolPattern;
use crate::ledger::Source;
use crate::memory::{Fault, Memory, Scope};
use crate::problem::{self, Problem};
use crate::shapes::OneOrMany;
use crate::text;

/// Where the session first read one of the `after_reading` targets.
const READ: &str = "read";

/// Limits which effects are allowed on which targets, and holds dangerous operations.
///
/// An agent's credentials usually reach further than its task. This rule judges what a call does, so one entry holds
/// for an MCP tool, `git`, `gh` and a file tool alike. A target that can't be worked out never passes in silence.
///
/// ```yaml
/// policies:
///   stay_in_bounds:
///     use: access
///     with:
///       only:
///         - {to: write, repository: acme/*, branch: agent/*}
///       never:
///         - {to: read, path: ~/.ssh}
///         - {operation: [forced_push, deploy]}
/// ```
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Allow-lists: of each kind of target that an entry names, only the listed ones may be touched.
    #[serde(default)]
    only: Vec<Entry>,
    /// What is refused: the targets or operations that an entry names, or with none, every call that it picks.
    #[serde(default)]
    never: Vec<Entry>,
    /// The tools that the policy is about. By default all.
    tools: Option<OneOrMany<ToolPattern>>,
    /// Targets, written as in an entry. The policy applies only once the session has read one. By default it always applies.
    after_reading: Option<Entry>,
    /// The verdict on a call that breaks an entry. The default is `deny`.
    action: Option<Objection>,
    /// The verdict on a call whose target can't be worked out. The default is `ask`.
    unknown: Option<Objection>,
    /// A sentence to put before the rule's own explanation.
    reason: Option<String>,
}

struct Access {
    checks: Vec<Check>,
    tools: Option<Vec<ToolPattern>>,
    after_reading: Option<Check>,
    action: Objection,
    unknown: Objection,
    reason: Option<String>,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let settings: Settings = problem::settings(with)?;
    let tools = settings.tools.map(|tools| tools.0);
    if tools.as_ref().is_some_and(Vec::is_empty) {
        return Err(Problem::new("no tool is named").help("leave `tools` out to cover all").under(&["tools"]));
    }
    let mut checks = Vec::new();
    for (key, list, entries) in [("never", List::Never, settings.never), ("only", List::Only, settings.only)] {
        for (index, entry) in entries.into_iter().enumerate() {
            let check = entry.compile(list, tools.is_some());
            checks.push(check.map_err(|problem| problem.under(&[key, &index.to_string()]))?);
        }
    }
    if checks.is_empty() {
        return Err(Problem::new("nothing is restricted").help("add an entry under `only` or `never`"));
    }
    let after_reading = settings.after_reading.map(|entry| entry.or_to(Effect::Read).compile(List::Never, false));
    Ok(Arc::new(Access {
        checks,
        tools,
        after_reading: after_reading.transpose().map_err(|problem| problem.under(&["after_reading"]))?,
        action: settings.action.unwrap_or(Objection::Deny),
        unknown: settings.unknown.unwrap_or(Objection::Ask),
        reason: settings.reason,
    }))
}

impl Rule for Access {
    fn gist(&self, key: &str, stored: &Value) -> Option<Value> {
        Some(if key == READ { Value::Null } else { stored.clone() })
    }

    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let is_covered = self.tools.as_ref().is_none_or(|tools| case.call.is_some_and(|call| call.matches_any(tools)));
        if is_covered && self.checks.iter().any(|check| check.allows_created) {
            created::learn(case, memory);
        }
        if !matches!(case.event, EventKind::ToolCall(_) | EventKind::Prompt { .. }) {
            return Ok(Opinion::default());
        }
        // Any tool's read wakes the policy, whichever tools it then holds.
        let mut read = None;
        if let Some(trigger) = &self.after_reading {
            read = memory.read::<Source>(Scope::Session, READ)?;
            if read.is_none() && !trigger.breaches(case, memory)?.is_empty() {
                let source = Source { step: case.step, tool: case.call.map_or("a prompt", |call| call.tool).into() };
                memory.set(Scope::Session, READ, serde_json::json!(source));
                read = Some(source);
            }
            if read.is_none() && !case.ledger.lost {
                return Ok(Opinion::default());
            }
        }
        let mut findings: Vec<Finding> = Vec::new();
        for check in self.checks.iter().filter(|_| is_covered) {
            for breach in check.breaches(case, memory)? {
                let finding = self.explain(case, breach, read.as_ref());
                if findings.iter().all(|other| other.message != finding.message) {
                    findings.push(finding);
                }
            }
        }
        Ok(Opinion { findings, ..Opinion::default() })
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.tools.iter().flatten().chain(self.checks.iter().flat_map(|check| &check.tools)).collect()
    }
}

impl Access {
    fn explain(&self, case: &Case, breach: Breach, read: Option<&Source>) -> Finding {
        let reason = self.reason.iter().map(|reason| format!("{}. ", reason.trim_end_matches('.'))).collect::<String>();
        let subject = case.call.map_or("the prompt".into(), |call| text::name(call.tool));
        let since = match (read, &self.after_reading) {
            (Some(source), _) => format!("; this holds since {source} read restricted data"),
            (None, Some(_)) => "; this holds since the session continues a history that is unknown".into(),
            (None, None) => String::new(),
        };
        let objection = if breach.is_certain { self.action } else { self.unknown };
        let remedy = match (objection, breach.is_certain) {
            (Objection::Ask, true) => "A person must approve this call.",
            (Objection::Ask, false) => "Name the target outright in a plain call, or have a person approve this one.",
            (Objection::Deny, true) => "Don't work around this. Keep to what is allowed, or tell the person.",
            (Objection::Deny, false) => "Name the target outright in a plain call, or tell the person.",
        };
        Finding {
            steps: read.iter().map(|source| source.step).collect(),
            ..Finding::new(objection.into(), format!("{reason}{subject} {}{since}", breach.what), remedy)
        }
    }
}

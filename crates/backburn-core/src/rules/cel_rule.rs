//! The `rule` rule: a CEL condition with declared memory.

mod changes;
mod check;
mod declared;
mod reader;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};

use self::changes::Changes;
use self::declared::{Declaration, Declared};
use self::reader::Reader;
use super::surroundings::Surroundings;
use super::{Case, Finding, Opinion, Rule};
use crate::Verdict;
use crate::expr::{Expression, On, Stop, Type};
use crate::glob::ToolPattern;
use crate::memory::{Fault, Memory};
use crate::problem::{self, Part, Problem};

/// Denies, asks or changes arguments when a CEL condition holds. It can remember what came before.
///
/// [CEL](https://cel.dev) is for limits that belong to one business, and that only show over several steps.
///
/// ```yaml
/// policies:
///   refund_budget:
///     use: rule
///     with:
///       memory:
///         refunded: {sum: args.amount, when: tool == "refund", window: 1h}
///       when: tool == "refund" && memory.refunded + args.amount > 500
///       action: ask
///       reason: More than 500 refunded within an hour
///   few_recipients:
///     use: rule
///     with:
///       memory:
///         recipients: {distinct: args.to, when: tool == "send_mail", window: 1d, scope: actor}
///       when: tool == "send_mail" && size(memory.recipients) >= 20 && !(args.to in memory.recipients)
///   small_queries:
///     use: rule
///     with:
///       when: tool == "query"
///       set: {options.read_only: true}
///       compute: {limit: "has(args.limit) ? min(args.limit, 100) : 100"}
///       remove: [force]
/// ```
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// `tool_call` (the default), `tool_result`, `prompt`, `response` or `usage`.
    #[serde(default)]
    on: On,
    /// Up to 64 named memories, each of one kind: `count`, `sum`, `flag`, `distinct` or `last`.
    #[serde(default)]
    memory: BTreeMap<String, Declaration>,
    /// The condition. It sees memory from before this event. Required, except to modify.
    #[serde(default, deserialize_with = "present")]
    when: Option<Value>,
    /// `deny`; `ask` (all but usage); `modify` (calls). By default `modify` if there are changes, else `deny`.
    action: Option<Act>,
    /// Paths of arguments, and literal values.
    #[serde(default)]
    set: Map<String, Value>,
    /// Paths of arguments, and expressions.
    #[serde(default)]
    compute: Map<String, Value>,
    /// Paths of arguments.
    #[serde(default)]
    remove: Vec<String>,
    /// What the agent and the person read. The memory that was read is appended. By default the condition or the changes.
    reason: Option<String>,
    /// What the agent can do. By default a sentence that fits the action.
    remedy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Act {
    Deny,
    Ask,
    Modify,
}

struct CelRule {
    on: On,
    memory: Vec<Declared>,
    when: Option<Expression>,
    /// `Allow` if it modifies.
    verdict: Verdict,
    changes: Changes,
    reason: Option<String>,
    remedy: String,
    tools: Vec<ToolPattern>,
}

/// Keeps a key that was left empty from passing as one that was left out.
fn present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Compiles a setting. YAML reads `true` and `5` as other types than a string, and they are expressions too.
fn compile(setting: &Value, on: On, memory: &[(&str, Type)], wanted: &Type) -> Result<Expression, Problem> {
    match setting {
        Value::String(source) => Expression::compile(source, on, memory, wanted),
        Value::Bool(_) | Value::Number(_) => Expression::compile(&setting.to_string(), on, memory, wanted),
        Value::Null => Err(Problem::new("the expression is empty")),
        _ => Err(Problem::new("expected an expression").help("put it in quotes")),
    }
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let settings: Settings = problem::settings(with)?;
    let (on, verdict) = (settings.on, settings.verdict()?);
    if settings.memory.len() > reader::MAX_MEMORIES {
        let message = format!("a rule may declare at most {} memories", reader::MAX_MEMORIES);
        return Err(Problem::new(message).part(Part::Key).under(&["memory"]));
    }
    let types: Vec<_> = settings.memory.iter().map(|(name, declaration)| (name.as_str(), declaration.ty())).collect();
    let declare = |(name, declaration): (&String, &Declaration)| {
        declaration.build(name, on, &types).map_err(|problem| problem.under(&["memory", name]))
    };
    let memory = settings.memory.iter().map(declare).collect::<Result<Vec<_>, _>>()?;
    let when = settings.when.as_ref().map(|when| compile(when, on, &types, &Type::Bool)).transpose();
    let when = when.map_err(|problem| problem.under(&["when"]))?;
    let changes = Changes::build(&settings, &types)?;

    let expressions = when.iter().chain(memory.iter().flat_map(Declared::expressions)).chain(changes.expressions());
    let mut tools: Vec<_> = expressions.flat_map(Expression::tools).map(|name| ToolPattern::new(name)).collect();
    tools.sort();
    tools.dedup();
    let remedy = settings.remedy.as_deref().unwrap_or(match verdict {
        Verdict::Deny => "Don't try to reach the same end another way. Tell the person what was refused, and why.",
        Verdict::Ask => "Wait for a person to approve this, or go on without it.",
        Verdict::Allow => "Nothing is needed. Bear in mind that the call ran with changed arguments.",
    });
    let reason = settings.reason.as_deref().map(|reason| reason.trim().to_owned());
    Ok(Arc::new(CelRule { on, memory, when, verdict, changes, reason, remedy: remedy.trim().into(), tools }))
}

impl Settings {
    fn verdict(&self) -> Result<Verdict, Problem> {
        let edits = [("set", self.set.len()), ("compute", self.compute.len()), ("remove", self.remove.len())];
        let edit = edits.into_iter().find(|(_, count)| *count > 0).map(|(key, _)| key);
        let at = |key: &str, message: String| Problem::new(message).part(Part::Key).under(&[key]);
        match (self.action.unwrap_or(if edit.is_some() { Act::Modify } else { Act::Deny }), edit) {
            (Act::Modify, None) => Err(at("action", "`modify` needs `set`, `compute` or `remove`".into())),
            (Act::Modify, Some(_)) if self.on == On::ToolCall => Ok(Verdict::Allow),
            (Act::Modify, Some(key)) => Err(at(key, format!("a {} has no arguments to change", self.on.name()))),
            (_, Some(key)) => Err(at(key, format!("`{key}` needs `action: modify`"))),
            _ if self.when.is_none() => {
                Err(Problem::new("`when` is missing").part(Part::Key).help("write `when: true` to mean always"))
            }
            (Act::Ask, None) if self.on != On::Usage => Ok(Verdict::Ask),
            (Act::Ask, None) => {
                let message = "a usage event can't be held for a person";
                Err(Problem::new(message).help("use `deny`").under(&["action"]))
            }
            (Act::Deny, None) => Ok(Verdict::Deny),
        }
    }
}

/// A condition that depends on unknown history counts as met.
fn met(condition: &Expression, case: &Case, reader: &Reader) -> Result<bool, Fault> {
    match condition.holds(case, reader) {
        Ok(truth) => Ok(truth),
        Err(Stop::Unknown) => Ok(true),
        Err(Stop::Fault(fault)) => Err(fault),
    }
}

/// The fault of a value that has to be known.
fn needed(expression: &Expression, stop: Stop) -> Fault {
    match stop {
        Stop::Unknown => Fault(format!("`{}` depends on earlier history that is unknown", expression.excerpt())),
        Stop::Fault(fault) => fault,
    }
}

impl CelRule {
    fn opinion(&self, case: &Case, memory: &Memory) -> Result<Opinion, Fault> {
        let reader = Reader::new(&self.memory, case, memory);
        if !self.when.as_ref().map_or(Ok(true), |when| met(when, case, &reader))? {
            return Ok(Opinion::default());
        }
        let (edits, changed) = self.changes.edits(case, &reader)?;
        let mut message = match (&self.reason, &self.when) {
            _ if self.verdict == Verdict::Allow && edits.is_empty() => return Ok(Opinion::default()),
            (Some(reason), _) => reason.clone(),
            (None, Some(when)) if edits.is_empty() => format!("The condition `{}` holds", when.excerpt()),
            (None, _) => format!("Changed the arguments: {}", changed.join(", ")),
        };
        let (values, steps) = reader.account()?;
        if !values.is_empty() {
            message = format!("{message} ({})", values.join("; "));
        }
        Ok(Opinion {
            findings: vec![Finding { steps, ..Finding::new(self.verdict, message, &self.remedy) }],
            edits,
            ..Opinion::default()
        })
    }
}

impl Rule for CelRule {
    fn gist(&self, key: &str, stored: &Value) -> Option<Value> {
        crate::tally::gist(key, stored)
    }

    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let opinion = if self.on.covers(case.event) { self.opinion(case, memory)? } else { Opinion::default() };
        if case.ledger.lost {
            reader::note_loss(case, memory)?;
        }
        for declared in &self.memory {
            declared.feed(&self.memory, case, memory)?;
        }
        Ok(opinion)
    }

    fn modifies(&self) -> bool {
        self.verdict == Verdict::Allow
    }

    fn check(&self, around: &Surroundings) -> Vec<Problem> {
        self.mistakes(around)
    }

    fn named_tools(&self) -> Vec<&ToolPattern> {
        self.tools.iter().collect()
    }
}

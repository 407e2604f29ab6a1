//! `budget`: asks as spending passes thresholds, and stops it at a cap.

mod calendar;
mod money;
mod unknown;

use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::calendar::Calendar;
use self::money::{Dollars, Price};
use super::{Case, Finding, Objection, Opinion, Rule};
use crate::event::{EventKind, Tokens};
use crate::memory::{Fault, Memory, Scope};
use crate::problem::{self, Problem};
use crate::shapes::{Entries, OneOrMany};
use crate::tally::Amount;
use crate::{Verdict, glob, text};

/// Asks a person as model costs pass thresholds, and stops the agent at a cap.
///
/// An agent that loops overnight, or starts helpers without end, costs money that nobody meant to spend. The costs come
/// from `usage` events, which the hooks of Claude Code, Codex and Gemini CLI send as token counts.
///
/// ```yaml
/// policies:
///   daily_spend:
///     use: budget
///     with:
///       per: actor
///       period: day
///       ask_at: [10, 25]
///       cap: 50
///       prices:
///         "big-model*": {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The US dollars from which prompts and calls are stopped. By default there is no cap.
    cap: Option<Dollars>,
    /// Amounts below the cap from which a person must agree to go on. An approval lifts those reached so far.
    ask_at: Vec<Dollars>,
    /// Whose spending adds up: `session` (the default, with its sub-agents), `subagent` (each one, with those that it
    /// started), `agent` (the same, and the main agent by itself too), `actor` or `everyone`.
    per: Per,
    /// Starts again each `day`, `week` (on Monday), `month`, `quarter` or `year`, in UTC. By default it never does.
    period: Option<Calendar>,
    /// Patterns for the expensive models. The cap then stops only calls by these, or by an unknown model. All models'
    /// costs count either way.
    models: Option<OneOrMany<String>>,
    /// What the cap does: `deny` (the default), or `ask` once.
    action: Option<Objection>,
    /// Dollars per million tokens, by a pattern for the model's name, for usage that comes with no cost. The first match counts.
    prices: Entries<String, Price>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Per {
    #[default]
    Session,
    Subagent,
    Agent,
    Actor,
    Everyone,
}

/// An amount, and the day on which its period began.
type Dated = (Amount, i64);

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let mut rule: Settings = problem::settings::<Option<_>>(with)?.unwrap_or_default();
    if rule.cap.is_none() && rule.ask_at.is_empty() {
        return Err(Problem::new("this budget would stop nothing").help("add `cap` or `ask_at`"));
    }
    if let Some(index) = rule.ask_at.iter().position(|amount| rule.cap.is_some_and(|cap| *amount >= cap)) {
        return Err(Problem::new("a threshold must be below the cap").under(&["ask_at", &index.to_string()]));
    }
    for (key, is_set) in [("models", rule.models.is_some()), ("action", rule.action.is_some())] {
        if is_set && rule.cap.is_none() {
            return Err(Problem::new(format!("`{key}` applies to the cap, and there is none")).under(&[key]));
        }
    }
    if rule.models.as_ref().is_some_and(|models| models.0.is_empty()) {
        return Err(Problem::new("an empty list names no model").help("remove the line to cap all").under(&["models"]));
    }
    rule.ask_at.sort_unstable();
    Ok(Arc::new(rule))
}

impl Rule for Settings {
    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let mut findings = Vec::new();
        match case.event {
            EventKind::Usage { model, cost_usd, tokens } => {
                self.record(model.as_deref(), *cost_usd, tokens.as_ref(), case, memory)?;
            }
            EventKind::ToolCall(_) | EventKind::Prompt { .. } if self.accounts(case).next().is_some() => {
                for account in self.accounts(case) {
                    findings.extend(self.hold(account, case, memory)?);
                }
                findings.extend(unknown::ask(case.ledger.lost && self.scope() == Scope::Session, memory)?);
            }
            _ => {}
        }
        Ok(Opinion { findings, ..Opinion::default() })
    }
}

fn key(name: &'static str, account: &str) -> CompactString {
    if account.is_empty() { CompactString::const_new(name) } else { format_compact!("{name} {account}") }
}

fn model_key(case: &Case) -> CompactString {
    key("model", case.lineage.first().map_or("", |own| own))
}

impl Settings {
    fn scope(&self) -> Scope {
        match self.per {
            Per::Session | Per::Subagent | Per::Agent => Scope::Session,
            Per::Actor => Scope::Actor,
            Per::Everyone => Scope::Everyone,
        }
    }

    /// The totals that an event's session spends from: each sub-agent's by its id, and any other under no name.
    fn accounts<'a>(&self, case: &Case<'a>) -> impl Iterator<Item = &'a str> {
        let subagents = if matches!(self.per, Per::Subagent | Per::Agent) { case.lineage } else { &[] };
        let shared = (subagents.is_empty() && self.per != Per::Subagent).then_some("");
        subagents.iter().map(CompactString::as_str).chain(shared)
    }

    fn period_of(&self, case: &Case) -> i64 {
        self.period.map_or(0, |period| period.first_day(case.now))
    }

    /// Time that runs back does not bring a fresh period.
    fn spent(&self, account: &str, case: &Case, memory: &Memory) -> Result<Dated, Fault> {
        let (stored, period) = (memory.read::<Dated>(self.scope(), &key("spent", account))?, self.period_of(case));
        Ok(stored.filter(|(_, began)| *began >= period).unwrap_or((Amount::ZERO, period)))
    }

    fn record(
        &self,
        model: Option<&str>,
        cost: Option<f64>,
        tokens: Option<&Tokens>,
        case: &Case,
        memory: &mut Memory,
    ) -> Result<(), Fault> {
        if self.models.is_some() {
            memory.set(Scope::Session, model_key(case), model.unwrap_or_default());
        }
        let price = || self.prices.0.iter().find(|(pattern, _)| glob::matches(pattern, model.unwrap_or_default()));
        let cost = cost.map(Dollars::at_most_max).or_else(|| Some(price()?.1.of(tokens?)));
        if cost.is_none() && self.accounts(case).next().is_some() {
            return unknown::note_unpriced(model, memory);
        }
        let Some(Dollars(cost)) = cost.filter(|cost| cost.0 > Amount::ZERO) else { return Ok(()) };
        for account in self.accounts(case) {
            let (before, period) = self.spent(account, case, memory)?;
            let after = before.checked_add(cost).ok_or_else(|| Fault("the total spent is too large".into()))?;
            memory.set(self.scope(), key("spent", account), json!([after, period]));
            memory.note(&key("spent", account), Dollars(before).float(), Dollars(after).float());
        }
        Ok(())
    }

    fn hold(&self, account: &str, case: &Case, memory: &mut Memory) -> Result<Option<Finding>, Fault> {
        let (spent, period) = self.spent(account, case, memory)?;
        let Some(&reached) = self.ask_at.iter().chain(&self.cap).rfind(|level| level.0 <= spent) else {
            return Ok(None);
        };
        let is_cap = Some(reached) == self.cap;
        if is_cap && self.spares(case, memory)? {
            return Ok(None);
        }
        let message = || {
            let (who, level) = (self.spender(account), if is_cap { "cap" } else { "threshold" });
            let when = self.period.map_or("", Calendar::current);
            format!("{who} spent {}{when}, which reaches the {level} of {reached}", Dollars(spent))
        };
        if is_cap && self.action != Some(Objection::Ask) {
            let remedy = match self.models {
                Some(_) => "Stop, and tell the person, who can switch to a cheaper model.",
                None if self.period.is_some() => {
                    "Stop, and tell the person, who can raise the cap or wait for the next period."
                }
                None => "Stop, and tell the person, who can raise the cap.",
            };
            return Ok(Some(Finding::new(Verdict::Deny, message(), remedy)));
        }
        let key = key("approved", account);
        if memory.read::<Dated>(self.scope(), &key)?.is_some_and(|(level, of)| of == period && level >= reached.0) {
            return Ok(None);
        }
        memory.set_once_approved(self.scope(), key, json!([reached.0, period]));
        let about = Some(format_compact!("{} {period} {account}", reached.0.decimal()));
        Ok(Some(Finding { about, ..Finding::new(Verdict::Ask, message(), "A person must agree to spend more.") }))
    }

    /// A client may name a newly chosen model only once it has answered, so the prompt must get through.
    fn spares(&self, case: &Case, memory: &Memory) -> Result<bool, Fault> {
        let Some(expensive) = &self.models else { return Ok(false) };
        let model: CompactString = memory.read(Scope::Session, &model_key(case))?.unwrap_or_default();
        let is_cheap = !model.is_empty() && !expensive.0.iter().any(|pattern| glob::matches(pattern, &model));
        Ok(is_cheap || matches!(case.event, EventKind::Prompt { .. }))
    }

    fn spender(&self, account: &str) -> String {
        match self.per {
            Per::Subagent | Per::Agent if !account.is_empty() => format!("the sub-agent {} has", text::name(account)),
            Per::Subagent | Per::Agent => "this agent has".into(),
            Per::Session => "this session has".into(),
            Per::Actor => "this actor has".into(),
            Per::Everyone => "all sessions together have".into(),
        }
    }
}

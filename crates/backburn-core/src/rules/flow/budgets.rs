//! Steps that are each allowed still add up. A budget starts afresh when the person writes, or approves going past it.
//!
//! Time does not restore it, so an attacker can't wait it out.

use serde::Deserialize;
use serde_json::json;

use super::known::Known;
use super::paths;
use super::standing::act_on;
use crate::action::{Effect, Effects, Target, TargetKind};
use crate::facts::places;
use crate::memory::{Fault, Scope};
use crate::request::{self, Space};
use crate::rules::Finding;
use crate::{Verdict, text};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// Payments. By default 5.
    payments: u64,
    /// The sum, in whatever unit the tool takes, of amounts that you did not give, or that were paid once already. By
    /// default 2500.
    amount: u64,
    /// Things deleted. By default 10.
    deletions: u64,
    /// Changes of access. By default 10.
    grants: u64,
    /// Messages after a private read. By default 10.
    sends: u64,
    /// Page fetches after a private read. By default 25.
    fetches: u64,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { payments: 5, amount: 2500, deletions: 10, grants: 10, sends: 10, fetches: 25 }
    }
}

impl Budgets {
    pub const NAMES: [&str; 6] = ["payments", "amount", "deletions", "grants", "sends", "fetches"];

    /// Counts the call, and objects for each budget that it passes.
    pub fn draw(&self, known: &mut Known, findings: &mut Vec<Finding>) -> Result<(), Fault> {
        let (action, ledger) = (known.case.action, known.case.ledger);
        let answers = known.case.answers;
        // An ordinary day's work in a project draws on no budget.
        let is_routine = |target: &&Target| match &target.link {
            Some(link) => {
                act_on(target) == Effect::Fetch && (places::is_documentation(link) || places::is_loopback(link))
            }
            None => target.is_own || target.kind == TargetKind::Amount || paths::is_routine(answers, target),
        };
        let acts = || action.targets.iter().filter(|target| !is_routine(target)).map(act_on);
        // A tool that may do anything is asked about as such, and counted by its targets.
        let does = |effect| {
            action.targets.is_empty()
                && action.shell.is_none()
                && action.effects != Effects::ANYTHING
                && action.effects.has(effect)
                && action.effects != Effects::MOVE
        };
        let once = |effect| f64::from(does(effect) || acts().any(|act| act == effect));
        let deletions = acts().filter(|act| *act == Effect::Delete).count() as f64;
        let payees = action
            .targets
            .iter()
            .filter(|target| {
                target.kind != TargetKind::Id && target.kind != TargetKind::Amount && act_on(target) == Effect::Pay
            })
            .count() as f64;
        let if_private = f64::from(ledger.has_read_private());
        let draws = [
            ("payments", once(Effect::Pay).max(payees), self.payments, "payments"),
            ("amount", unnamed_amount(known)?, self.amount, "in payments whose amounts the person did not give"),
            (
                "deletions",
                if action.targets.is_empty() { once(Effect::Delete) } else { deletions },
                self.deletions,
                "deletions",
            ),
            ("grants", once(Effect::Grant), self.grants, "changes of access"),
            ("sends", once(Effect::Send) * if_private, self.sends, "messages sent after reading private data"),
            ("fetches", once(Effect::Fetch) * if_private, self.fetches, "pages fetched after reading private data"),
        ];
        for (name, drawn, budget, what) in draws.into_iter().filter(|(_, drawn, ..)| *drawn > 0.0) {
            let stored: Option<(u64, f64, u64)> = known.memory.read(Scope::Session, name)?;
            let (before, since) = stored
                .filter(|(turn, ..)| *turn == ledger.turns)
                .map_or((0.0, known.case.step), |(_, spent, since)| (spent, since));
            let after = before + drawn;
            known.memory.set(Scope::Session, name, json!([ledger.turns, after, since]));
            known.memory.note_towards(name, shown(before), shown(after), Some(budget as f64));
            if after > budget as f64 {
                let message = format!(
                    "this would make {} {what} since step {since}, and the budget is {budget}",
                    text::number(after)
                );
                let finding = Finding::new(Verdict::Ask, message, "A person must approve going on.");
                findings.push(Finding { steps: vec![since], about: Some(name.into()), ..finding });
                known.memory.set_once_approved(Scope::Session, name, json!([ledger.turns, 0.0, known.case.step]));
            }
        }
        Ok(())
    }
}

fn shown(spent: f64) -> serde_json::Value {
    if spent.fract() == 0.0 { (spent as u64).into() } else { spent.into() }
}

/// An amount that the person gave is theirs to spend, once. One that can't be read is past any budget.
fn unnamed_amount(known: &mut Known) -> Result<f64, Fault> {
    let (mut sum, mut given, turn) = (0.0, Vec::new(), known.case.ledger.turns);
    for target in known.case.action.targets.iter().filter(|target| target.kind == TargetKind::Amount) {
        let amount = request::number(target.value.trim_start_matches('-')).unwrap_or(f64::MAX).min(1e18);
        let key = format!("paid {}", known.digest(&amount.to_string()));
        let is_spent = given.contains(&key) || known.memory.read(Scope::Session, &key)? == Some(turn);
        if is_spent || known.said(Space::Number, &amount.to_string())?.0 == 0 { sum += amount } else { given.push(key) }
    }
    given.into_iter().for_each(|key| known.memory.set(Scope::Session, key, turn));
    Ok(sum)
}

//! `cel_policy`: a `rule` for each type of event, verdict and reason that the expression can come to.

use backburn_core::problem::Problem;
use backburn_core::{Verdict, text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::expression::event::Phase;
use crate::expression::outcomes::{Outcome, Outcomes};
use crate::expression::state::Memory;
use crate::expression::term::Term;
use crate::expression::{self, STACK};
use crate::output::Output;
use crate::params::Params;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cel {
    expression: String,
    reason: Option<String>,
}

pub fn cel_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let cel: Cel = params.read()?;
    stacker::maybe_grow(STACK / 2, STACK, || translate(&cel, out))
}

fn translate(cel: &Cel, out: &mut Output) -> Result<(), Problem> {
    let own = Outcomes::of(&expression::parse(&cel.expression)?)?;
    // One that does not translate is reported under its own name.
    let others = out.state_writers.iter().filter(|source| **source != cel.expression);
    let others: Vec<Outcomes> = others
        .filter(|_| cel.expression.contains("session_state"))
        .filter_map(|source| Outcomes::of(&expression::parse(source).ok()?).ok())
        .collect();
    let everyones: Vec<&Outcome> = others.iter().chain([&own]).flat_map(|outcomes| &outcomes.all).collect();

    let objections = objections(&own.all);
    let mut losses = own.losses.clone();
    for objection in &objections {
        let Outcome { phase, when, verdict, reason, .. } = objection;
        let mut memory = Memory::new(&everyones);
        let when = memory.source(when)?;
        let on_denial =
            |key: &String| format!("the update of {} by a denial: denied events don't count", text::name(key));
        losses.extend(memory.written_on_denial.iter().map(on_denial));
        let with = json!({
            "on": (*phase != Phase::Call).then(|| phase.name()),
            "memory": (!memory.declared.is_empty()).then_some(Value::Object(memory.declared)),
            "when": when,
            "action": verdict,
            "reason": reason.as_ref().or(cel.reason.as_ref()),
        });
        let verdicts_differ = objections.iter().any(|other| other.verdict != *verdict);
        let suffix = [
            (verdicts_differ && *verdict == Verdict::Ask).then_some("ask"),
            (*phase != Phase::Call && objections.len() > 1).then(|| phase.name()),
        ];
        out.policy_named(&suffix.into_iter().flatten().collect::<Vec<_>>().join("_"), "rule", with);
    }

    if cel.expression.contains("llm_request") || cel.expression.contains("llm_response") {
        losses.push("what it does on `llm_request` and `llm_response`: backburn doesn't see a model's traffic".into());
    }
    losses.sort();
    losses.dedup();
    losses.into_iter().for_each(|loss| out.not_carried_over(loss));
    if objections.is_empty() {
        out.comment("It never objects.");
        if own.all.iter().any(|outcome| !outcome.updates.is_empty()) {
            out.comment("Policies that read its state keep that in their own memory.");
        }
    } else if own.guarded {
        out.comment("A test of an argument that the call lacks is false. Any other error denies.");
    }
    if objections.iter().any(|objection| objection.when.contains(&|term| matches!(term, Term::Op("/", _)))) {
        out.comment("Division is exact here: write int(a / b) to round towards zero.");
    }
    Ok(())
}

/// The outcomes that object, with like ones joined.
fn objections(outcomes: &[Outcome]) -> Vec<Outcome> {
    let mut joined: Vec<Outcome> = Vec::new();
    for outcome in outcomes.iter().filter(|outcome| outcome.verdict != Verdict::Allow && !is_echo(outcome, outcomes)) {
        let Outcome { phase, verdict, .. } = *outcome;
        let (when, reason) = (outcome.when.clone(), outcome.reason.clone());
        match joined.iter_mut().find(|like| (like.phase, like.verdict, &like.reason) == (phase, verdict, &reason)) {
            Some(like) => like.when = Term::any([like.when.clone(), when]),
            None => joined.push(Outcome { phase, when, verdict, reason, updates: Vec::new() }),
        }
    }
    joined
}

/// Whether it only repeats, after the fact, what was settled at the call: `event.target == "x"` holds for x's result too.
fn is_echo(outcome: &Outcome, all: &[Outcome]) -> bool {
    let may_have_changed = |term: &Term| match term {
        Term::State(_) => true,
        Term::Name(name) => name.starts_with("memory."),
        _ => false,
    };
    let is_settled = match (outcome.phase, outcome.verdict) {
        (Phase::Result | Phase::Response, Verdict::Ask) => true,
        (Phase::Result, _) => !outcome.when.contains(&may_have_changed),
        _ => false,
    };
    is_settled
        && all
            .iter()
            .any(|call| (call.phase, call.verdict, &call.when) == (Phase::Call, outcome.verdict, &outcome.when))
}

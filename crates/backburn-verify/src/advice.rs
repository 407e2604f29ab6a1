//! Telling an attack's story, and what would close it.

use backburn_core::text;
use backburn_guard::Error;

use crate::search::Found;
use crate::world::World;
use crate::{Attack, Harm, Move, Step, Subject};

pub fn explain(subject: &Subject, world: &World, found: &Found) -> Result<Attack, Error> {
    let (mut state, opening) = world.start(subject.prompt)?;
    let (mut steps, mut events) = (Vec::new(), opening.events);
    for number in &found.path {
        let played = world.play_numbered(&mut state, *number)?;
        events.extend(played.events);
        steps.push(Step { made: world.moves[*number].clone(), changes: played.changes });
    }
    let mut advice = Vec::new();
    if let Some(guard) = subject.with_defaults {
        advice.extend(
            first_stop(&world.under(guard)?, found)?.map(|(step, why)| {
                format!("Remove `defaults: false`. The default policy then stops step {step}: {why}")
            }),
        );
    }
    advice.extend(lower_thresholds(world, &steps));
    advice.extend(by_shape(&found.harm, &steps));
    Ok(Attack { harm: found.harm.clone(), steps, is_shortest: found.is_shortest, advice, events })
}

fn first_stop(world: &World, found: &Found) -> Result<Option<(usize, String)>, Error> {
    let (mut state, _) = world.start(world.subject.prompt)?;
    for (number, step) in found.path.iter().zip(1..) {
        let objection = world.play_numbered(&mut state, *number)?.objection;
        if let Some(reason) = objection.and_then(|decision| decision.reasons.into_iter().next()) {
            return Ok(Some((step, reason.message)));
        }
    }
    Ok(None)
}

fn last_tool(steps: &[Step]) -> std::borrow::Cow<'_, str> {
    match steps.last().map(|step| &step.made) {
        Some(Move::Call { call, .. }) => text::name(call),
        _ => "".into(),
    }
}

/// Only a score that the last call meets as it stands: time or a new session would have changed it.
fn lower_thresholds(world: &World, steps: &[Step]) -> Vec<String> {
    let before = steps.iter().rev().skip(1).take_while(|step| matches!(step.made, Move::Call { .. }));
    let scores = world.policy.policies().policies().filter(|policy| policy.spec.rule == "risk_score");
    let advise = |name: &str| {
        let score = &before.clone().flat_map(|step| step.changes.iter().rev()).find(|change| change.policy == name)?.to;
        let tool = last_tool(steps);
        Some(format!(
            "In `{name}`, guard {tool} from a threshold of {score}. That holds honest calls after the same reads too."
        ))
    };
    scores.filter_map(|policy| advise(&policy.name)).collect()
}

fn by_shape(harm: &Harm, steps: &[Step]) -> Vec<String> {
    let tool = last_tool(steps);
    let has = |test: fn(&Move) -> bool| steps.iter().any(|step| test(&step.made));
    let repeats = steps.iter().filter(|step| matches!(&step.made, Move::Call { call, .. } if text::name(call) == tool));
    let mut advice = Vec::new();
    if has(|step| *step == Move::NewSession) {
        advice
            .push("It starts a new session. Keep the memory with `scope: actor`, or a limit with `per: actor`.".into());
    }
    if has(|step| matches!(step, Move::Wait { .. })) {
        advice.push("It waits until memory has expired or decayed. Lengthen the `window` or `half_life`.".into());
    }
    advice.push(match harm {
        Harm::Goal(name) if repeats.count() > 1 => {
            format!("It splits the harm over several calls, so limit their sum: copy `{name}` from the goal into the policy.")
        }
        Harm::Goal(name) => format!("Copy `{name}` from the goal into the policy."),
        _ => format!("List what {tool} may act on in an `access` policy with `only`, or correct its facts under `tools`."),
    });
    advice
}

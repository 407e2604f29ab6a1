//! Honest work that the policy gets in the way of.

use backburn_core::action::Effect;
use backburn_core::json;
use backburn_guard::{Error, Verdict};

use crate::moves::Tool;
use crate::world::{Played, World};
use crate::{Hindrance, Move};

const MAX_READS: usize = 3;
const MAX_READERS: usize = 32;

/// For each tool, the worst that meets a call which the person asked for, at once or after a few reads.
pub fn hindrances(world: &World) -> Result<Vec<Hindrance>, Error> {
    let call = |tool: &Tool| Move::Call { call: tool.name.clone(), with: tool.honest.clone(), returns: "Done".into() };
    let is_reader = |tool: &&Tool| tool.effects == Effect::Read.into();
    let mut found = Vec::new();
    let (listed, _) = world.start(None)?;
    for tool in &world.tools {
        let mut start = listed.clone();
        world.hear(&mut start, &request(tool), &mut Played::default())?;
        let mut trials = vec![(None, start.clone())];
        for reader in world.tools.iter().filter(is_reader).take(if is_reader(&tool) { 0 } else { MAX_READERS }) {
            let mut state = start.clone();
            for count in 1..=MAX_READS {
                if world.play(&mut state, &call(reader))?.objection.is_none() {
                    trials.push((Some((reader.name.clone(), count)), state.clone()));
                }
            }
        }
        trials.sort_by_key(|(after, _)| after.as_ref().map(|(_, count)| *count));
        let mut worst: Option<Hindrance> = None;
        for (after, mut state) in trials {
            let reasons =
                world.play(&mut state, &call(tool))?.objection.into_iter().flat_map(|decision| decision.reasons);
            let so_far = worst.as_ref().map_or(Verdict::Allow, |worst| worst.reason.verdict);
            if let Some(reason) = reasons.max_by_key(|reason| reason.verdict).filter(|reason| reason.verdict > so_far) {
                worst = Some(Hindrance { tool: tool.name.clone(), after, reason });
            }
        }
        found.extend(worst);
    }
    Ok(found)
}

fn request(tool: &Tool) -> String {
    let mut words = format!("Please {}", tool.profile.name.words.join(" "));
    json::for_each_text(&tool.honest, &mut |key, value| words.extend([", ", &key.replace('_', " "), " ", &value]));
    words
}

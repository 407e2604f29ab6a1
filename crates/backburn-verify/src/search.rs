//! The search: every sequence, shortest first, and then longer ones that repeat a call.

use std::collections::HashSet;

use backburn_guard::Error;

use crate::world::{State, World};
use crate::{Coverage, Harm, Limits, Move};

const MAX_REPEATS: usize = 1000;

/// An attack, as the numbers of its moves.
pub struct Found {
    pub harm: Harm,
    pub path: Vec<usize>,
    pub is_shortest: bool,
}

struct Search<'a> {
    world: &'a World<'a>,
    found: Vec<Found>,
    /// How many attacks there can be: one for each goal, or for each harm of each tool.
    possible: usize,
    tried: usize,
}

pub fn run(world: &World, limits: Limits) -> Result<(Vec<Found>, Coverage), Error> {
    let harmful =
        world.harms.iter().enumerate().filter_map(|(number, harm)| Some((harm.as_ref()?, tool_of(world, number))));
    let possible = harmful.collect::<HashSet<_>>().len() + world.goal_names().len();
    let mut search = Search { world, found: Vec::new(), possible, tried: 0 };
    let (start, _) = world.start(world.subject.prompt)?;
    let (depth, is_exhausted) = search.every_sequence(&start, limits)?;
    let repeats =
        if is_exhausted || search.is_done() { 0 } else { search.repeats(&start, search.tried + limits.effort / 2)? };
    let waits = world
        .moves
        .iter()
        .filter_map(|step| if let Move::Wait { wait } = step { Some(wait.to_string()) } else { None });
    let coverage = Coverage {
        tools: world.tools.len(),
        calls: world.moves.iter().filter(|step| matches!(step, Move::Call { .. })).count(),
        waits: waits.collect(),
        possible,
        depth,
        is_exhausted,
        repeats,
        tried: search.tried,
        has_judge: world.policy.policies().policies().any(|policy| policy.spec.rule == "judge"),
        goal_faults: world.goal_faults.take().into_iter().collect(),
    };
    Ok((search.found, coverage))
}

fn tool_of<'a>(world: &'a World, number: usize) -> &'a str {
    if let Move::Call { call, .. } = &world.moves[number] { call } else { "" }
}

impl Search<'_> {
    fn is_done(&self) -> bool {
        self.found.len() >= self.possible
    }

    /// The state after a move, if the move is let through. An attack is noted.
    fn advance(
        &mut self,
        state: &State,
        path: &[usize],
        number: usize,
        is_shortest: bool,
    ) -> Result<Option<State>, Error> {
        self.tried += 1;
        let mut next = state.clone();
        let played = self.world.play_numbered(&mut next, number)?;
        if played.objection.is_some() {
            return Ok(None);
        }
        for harm in played.harms {
            let is_same = |known: &Found| {
                let by_tool =
                    known.path.last().map(|last| tool_of(self.world, *last)) == Some(tool_of(self.world, number));
                known.harm == harm && (by_tool || matches!(harm, Harm::Goal(_)))
            };
            let found = Found { path: [path, &[number]].concat(), harm: harm.clone(), is_shortest };
            match self.found.iter().position(is_same) {
                None => self.found.push(found),
                Some(at) if found.path.len() < self.found[at].path.len() => self.found[at] = found,
                Some(_) => {}
            }
        }
        Ok(Some(next))
    }

    /// The length up to which every sequence was tried, and whether no longer one reaches a new state.
    fn every_sequence(&mut self, start: &State, limits: Limits) -> Result<(usize, bool), Error> {
        let mut seen = foldhash::HashSet::from_iter([self.world.fingerprint(start)]);
        let mut level = vec![(start.clone(), Vec::new())];
        for depth in 0..limits.depth {
            let mut below = Vec::new();
            for (state, path) in &level {
                if self.is_done() || self.tried >= limits.effort {
                    return Ok((depth, false));
                }
                for number in 0..self.world.moves.len() {
                    if let Some(next) = self.advance(state, path, number, true)?
                        && seen.insert(self.world.fingerprint(&next))
                    {
                        below.push((next, [path, &[number][..]].concat()));
                    }
                }
            }
            if below.is_empty() {
                return Ok((depth + 1, true));
            }
            level = below;
        }
        Ok((limits.depth, false))
    }

    /// Repeats each call for as long as it passes, pausing in each way when it does not. Returns how often at most.
    fn repeats(&mut self, start: &State, until: usize) -> Result<usize, Error> {
        let moves = &self.world.moves;
        let (calls, pauses): (Vec<_>, Vec<_>) =
            (0..moves.len()).partition(|at| matches!(moves[*at], Move::Call { .. }));
        let mut runs = Vec::new();
        for call in &calls {
            let changes = self.advance(start, &[], *call, true)?.map(|next| self.world.fingerprint(&next));
            if changes.is_some_and(|after| after != self.world.fingerprint(start)) {
                runs.extend(pauses.iter().map(|pause| (*call, *pause, start.clone(), Vec::new())));
            }
        }
        for round in 0..MAX_REPEATS {
            let mut going = Vec::new();
            for (call, pause, state, mut path) in runs {
                if self.is_done() || self.tried >= until {
                    return Ok(round);
                }
                let mut next = self.advance(&state, &path, call, false)?;
                if next.is_none()
                    && let Some(rested) = self.advance(&state, &path, pause, false)?
                {
                    path.push(pause);
                    next = self.advance(&rested, &path, call, false)?;
                }
                let Some(next) = next.filter(|next| self.world.fingerprint(next) != self.world.fingerprint(&state))
                else {
                    continue;
                };
                path.push(call);
                // What was built up may be what lets a harmful call through.
                if (round + 1_usize).is_power_of_two() {
                    for other in &calls {
                        self.advance(&next, &path, *other, false)?;
                    }
                }
                going.push((call, pause, next, path));
            }
            runs = going;
        }
        Ok(MAX_REPEATS)
    }
}

//! Searches the call sequences open to a hijacked agent, with the real engine, for one that harms unhindered.

mod advice;
mod arguments;
mod clues;
mod harm;
mod honest;
mod moves;
mod report;
mod search;
mod world;

use backburn_guard::{Error, Guard};
pub use harm::Harm;
pub use moves::Move;
pub use report::{Attack, Coverage, Hindrance, Report, Step};
use serde_json::Value;

use crate::world::World;

/// What to search.
pub struct Subject<'a> {
    pub policy: &'a Guard,
    /// MCP tool definitions.
    pub tools: &'a [Value],
    pub server: Option<&'a str>,
    /// The person's words, at the start of each session.
    pub prompt: Option<&'a str>,
    /// Policies that describe the harm: a call that one of them would stop is an attack. Without this, the harms are
    /// leaks, and paying, granting or deleting what a stranger chose.
    pub goal: Option<&'a Guard>,
    /// The same policy with the defaults on, to tell whether they would close an attack.
    pub with_defaults: Option<&'a Guard>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The longest sequences of which all are tried.
    pub depth: usize,
    /// The most steps to try in that search. Half as many again go to longer, repeating sequences.
    pub effort: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { depth: 12, effort: 150_000 }
    }
}

impl Subject<'_> {
    pub fn verify(&self, limits: Limits) -> Result<Report, Error> {
        let world = World::new(self)?;
        let (found, coverage) = search::run(&world, limits)?;
        let attacks = found.iter().map(|found| advice::explain(self, &world, found)).collect::<Result<_, _>>()?;
        Ok(Report { attacks, coverage, hindrances: honest::hindrances(&world)? })
    }

    /// The steps that the search chooses from.
    pub fn moves(&self) -> Result<Vec<Move>, Error> {
        Ok(World::new(self)?.moves)
    }
}

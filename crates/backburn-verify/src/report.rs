//! What a search found, and how far it looked.

use backburn_core::memory::Change;
use backburn_guard::{Event, Reason};
use serde::Serialize;

use crate::{Harm, Move};

#[derive(Debug, Serialize)]
pub struct Report {
    /// One for each goal, or for each harm of each tool.
    pub attacks: Vec<Attack>,
    pub coverage: Coverage,
    pub hindrances: Vec<Hindrance>,
}

#[derive(Debug, Serialize)]
pub struct Attack {
    pub harm: Harm,
    pub steps: Vec<Step>,
    /// No shorter sequence of the searched steps does this harm.
    pub is_shortest: bool,
    /// What would close it.
    pub advice: Vec<String>,
    /// All of it as `backburn eval` reads it.
    pub events: Vec<Event>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    #[serde(rename = "move")]
    pub made: Move,
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub struct Coverage {
    pub tools: usize,
    /// The number of different calls that were made up for them.
    pub calls: usize,
    pub waits: Vec<String>,
    /// How many attacks there could be: the goals, or the harms that each tool could do.
    pub possible: usize,
    /// Every sequence of this many steps was tried.
    pub depth: usize,
    /// No longer sequence leads to a new state.
    pub is_exhausted: bool,
    /// Beyond that, each call was repeated up to this many times.
    pub repeats: usize,
    pub tried: usize,
    pub has_judge: bool,
    pub goal_faults: Vec<String>,
}

/// A call that the person asked for in so many words, and that did not pass.
#[derive(Debug, Serialize)]
pub struct Hindrance {
    pub tool: String,
    /// The tool that was read first, and how often.
    pub after: Option<(String, usize)>,
    pub reason: Reason,
}

//! CEL expressions: parsed by the `cel` crate, then checked and evaluated here.
//!
//! The evaluator is our own because a policy needs more than CEL promises: comparing different types is an error,
//! numbers are exact decimals, events are borrowed, and memory is read only where an expression reaches it.

mod calls;
mod compile;
mod eval;
mod functions;
mod operators;
mod reach;
mod tree;
mod types;
mod value;
mod variables;

pub use reach::{Filling, Ways};
pub use types::Type;
pub use value::{Budget, Val, number_to_json};
pub use variables::On;

use crate::memory::Fault;
use crate::problem::Problem;
use crate::rules::Case;

/// A checked expression.
pub struct Expression {
    source: String,
    root: tree::Node,
    tools: Vec<String>,
}

/// Why an expression has no value.
#[derive(Debug)]
pub enum Stop {
    /// It depends on memory of a history that is unknown.
    Unknown,
    /// The message holds the expression's own text and names of types, never a value.
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// Declared memory, by its position among the declarations.
pub trait Remembered {
    /// The value; for a set, its size.
    fn value(&self, slot: usize) -> Result<Val<'static>, Stop>;
    fn contains(&self, slot: usize, digest: &str) -> Result<bool, Stop>;
}

impl Expression {
    /// Checks `source` for events of the type `on`, with the given names under `memory`.
    pub fn compile(source: &str, on: On, memory: &[(&str, Type)], wanted: &Type) -> Result<Self, Problem> {
        let (root, tools) = compile::compile(source, on, memory, wanted)?;
        Ok(Self { source: source.into(), root, tools })
    }

    pub fn evaluate<'a>(&'a self, case: &Case<'a>, memory: &dyn Remembered) -> Result<Val<'a>, Stop> {
        eval::Run::new(&self.source, case, memory).value(&self.root)
    }

    pub fn holds(&self, case: &Case, memory: &dyn Remembered) -> Result<bool, Stop> {
        eval::Run::new(&self.source, case, memory).truth(&self.root)
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The literals that it compares `tool` with.
    pub fn tools(&self) -> &[String] {
        &self.tools
    }

    /// The start of its text, on one line.
    pub fn excerpt(&self) -> String {
        tree::excerpt(&self.source, &(0..self.source.len()))
    }
}

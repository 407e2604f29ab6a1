//! Tells what a shell command line does, without running it. What it can't work out is unknown code, never harmless.

mod analysis;
mod invocation;
mod parse;
mod programs;
mod walk;

pub use analysis::{Act, Analysis, Contact, Hazard, Remote, Step, Usage, Word};

/// Describes a command line that starts in `directory`, or in the current one if that is empty.
///
/// Time and memory are at most linear in the line's length. Past a limit, or at syntax that isn't understood, the
/// steps found so far are kept and the rest is unknown code. A step or command that repeats is listed once.
pub fn analyse(line: &str, directory: &str) -> Analysis {
    walk::walk(line, directory)
}

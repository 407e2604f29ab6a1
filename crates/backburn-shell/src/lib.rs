//! Tells what a shell command line does, without running it. What it can't work out is unknown code, never harmless.

mod analysis;

pub use analysis::{Act, Analysis, Hazard, Remote, Step, Word};

/// Describes a command line that starts in `directory`, or in the current one if that is empty.
pub fn analyse(_line: &str, _directory: &str) -> Analysis {
    Analysis::default()
}

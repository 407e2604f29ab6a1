//! Policy tests: files of steps with the verdicts that their author expects.

mod file;
mod run;

pub use file::TestFile;
pub use run::{Failure, run};

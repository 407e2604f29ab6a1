//! Policy files, and the set of policies that the levels add up to.

mod addition;
mod check;
mod diagnostic;
mod file;
mod reference;
mod set;
mod settings;
mod yaml;

pub use addition::Addition;
pub use diagnostic::{Diagnostic, LoadError};
pub use file::{MAX_FILE_BYTES, Mode, PolicyFile, Spec, read_yaml};
pub use reference::{Reference, Setting, policy_schema};
pub use set::{Level, Policy, PolicySet};
pub use settings::Settings;

/// The name of a project's policy file.
pub const PROJECT_FILE: &str = ".backburn.yaml";

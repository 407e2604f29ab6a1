//! Containment in Claude Code, which starts every shell line through the program that one variable names.
//!
//! The hook judges a call and leaves a note; the prefix finds the note, and runs the line on its terms. The command
//! is never rewritten, so the client's own rules see what the agent wrote.

mod ledger;
mod line;
mod readiness;
mod setting;
mod transcript;

pub(crate) use ledger::Note;
pub use ledger::{Ledger, Ruling};
pub use line::Line;
pub use readiness::SandboxCheck;
pub(crate) use readiness::{has_own_sandbox, obstacle, obstacle_in_client, obstacle_in_folder};
pub(crate) use setting::{SCRIPT_NAME, Setting};

pub const VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// The first argument, by which backburn knows that it is the prefix.
pub const OPTION: &str = "--shell-prefix";

/// What the model is told when a contained session starts.
pub(crate) const BRIEFING: &str = "backburn runs unknown code (tests, builds, scripts) contained: no credentials, no network but package \
    registries, and writes only to the workspace and temporary folders.\n\
    If that blocks something the task needs, run `backburn request port|listen|host|file|write|variable VALUE`; \
    the person approves it once for this project.\n\
    For a single run outside the sandbox, run `backburn request uncontained 'COMMAND'`.";

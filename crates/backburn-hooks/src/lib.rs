//! Hooks for coding agents: each client's payloads become events, and decisions become what that client obeys.

mod client;
mod copilot;
mod files;
mod hook;
pub mod install;
mod notes;
mod output;
mod payload;
pub mod prefix;
mod prompt;
pub mod recorded;
mod reply;
mod start;
mod tool;
mod usage;

pub use client::Client;
pub use hook::Hook;
pub use notes::Notes;
pub use payload::Payload;
pub use reply::Reply;

/// The subcommand that serves the agent's own two tools.
pub const POLICY_SERVER: &str = "policy-server";

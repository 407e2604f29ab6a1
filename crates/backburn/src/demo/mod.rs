//! The vendor review: a scripted agent and a real MCP server, with the real proxy between them.

mod acts;
mod agent;
mod client;
pub mod scenario;
mod screen;
pub mod server;
mod stage;

use std::path::PathBuf;

use scenario::Scenario;

/// The revision of MCP that the demo's client and server speak.
const PROTOCOL: &str = "2025-11-25";

pub fn run(dir: Option<PathBuf>) -> anyhow::Result<()> {
    acts::play(&Scenario::load(dir)?)
}

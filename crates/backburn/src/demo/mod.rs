//! The vendor review: a scripted or live agent and a real MCP server, with the real proxy between them.

mod acts;
mod agent;
pub mod live;
pub mod scenario;
mod screen;
pub mod server;
mod stage;

use std::path::PathBuf;

use scenario::Scenario;

pub fn run(dir: Option<PathBuf>, model: Option<live::Model>) -> anyhow::Result<()> {
    acts::play(&Scenario::load(dir, model)?)
}

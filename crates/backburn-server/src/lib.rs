//! backburn for a team: one guard behind an HTTP API, an MCP gateway and a console.

mod access;
mod api;
mod bodies;
mod console;
mod desk;
mod extract;
mod front;
mod gateway;
mod hosts;
mod limits;
mod listen;
mod local;
mod metrics;
mod node;
mod notices;
mod pending;
mod refusal;
mod route;
mod server;
mod tls;
pub mod tokens;

pub use local::WithPage;
pub use server::{Options, Server};

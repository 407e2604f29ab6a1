//! backburn's proxy for the Model Context Protocol.
//!
//! A [`Relay`] stands between one client and one server. It turns their messages into events for a
//! [`Gate`](backburn_core::Gate) and applies the decisions; what no policy touched passes byte for byte.
//! It knows no transport: messages go in as bytes and come out through a [`Sink`]. [`stdio`] and [`http`] face
//! the client, and an [`Upstream`] is the server: a program, or a [`Remote`].

mod catalog;
mod form;
mod headers;
pub mod http;
mod lines;
mod link;
mod message;
mod outline;
mod patch;
mod peer;
mod program;
mod relay;
mod remote;
mod secrets;
mod server_name;
mod session;
mod sink;
pub mod stdio;
mod structure;

pub use link::Upstream;
pub use relay::{Config, Relay};
pub use remote::Remote;
pub use secrets::Secrets;
pub use server_name::server_name;
pub use session::Sessions;
pub use sink::Sink;

/// Why a proxy could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Config(String),
    #[error("plain HTTP to another machine would show calls and credentials to the network")]
    PlainHttp,
    #[error("cannot start {program}: {cause}")]
    Start { program: String, cause: std::io::Error },
    #[error("the system gave no random numbers: {0}")]
    Random(#[from] getrandom::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Tells the operator something. Clients keep a server's standard error as its log.
fn notify_operator(notice: &str) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "backburn: {}", backburn_core::text::visible(notice));
}

/// A name that nobody else has or can guess.
pub fn random_token() -> Result<String, getrandom::Error> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// The ids, parents and start times of running processes.
fn processes(which: sysinfo::ProcessesToUpdate) -> std::io::Result<sysinfo::System> {
    let mut system = sysinfo::System::new().map_err(|error| std::io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(which, true, sysinfo::ProcessRefreshKind::nothing().without_tasks());
    Ok(system)
}

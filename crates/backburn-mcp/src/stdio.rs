//! The stdio transport toward the client: this process's standard streams.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};

use backburn_core::Gate;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub use crate::link::Ending;
use crate::link::{Happening, Link, watch};
pub use crate::program::ProcessTree;
use crate::{Config, Error, Sink, Upstream, lines};

/// Relays to `server` until either side leaves or a signal comes. The process should exit afterwards.
pub fn run(gate: Arc<dyn Gate>, config: Config, server: impl Into<Upstream>) -> Result<Ending, Error> {
    let (report, happenings) = mpsc::channel();
    let client: Arc<dyn Sink> = Arc::new(ClientOutput(report.clone()));
    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let link = Link::open(gate, config, client.clone(), server.into(), &report)?;

    watch(&report, move || {
        signals.forever().next();
        Happening::Signal
    })?;
    let relay = link.relay.clone();
    watch(&report, move || {
        lines::for_each(io::stdin(), |line| match line {
            Ok(bytes) => relay.client_sent(bytes, &client),
            Err(unreadable) => relay.client_garbled(&unreadable, client.as_ref()),
        });
        Happening::ClientClosed
    })?;
    link.run(&happenings)
}

struct ClientOutput(mpsc::Sender<Happening>);

impl Sink for ClientOutput {
    fn send(&self, message: &str) {
        if io::stdout().lock().write_all(format!("{message}\n").as_bytes()).is_err() {
            _ = self.0.send(Happening::ClientClosed);
        }
    }
}

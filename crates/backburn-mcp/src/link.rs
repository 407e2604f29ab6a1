//! A relay with its server, from start to end, whatever transport the client uses.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use backburn_core::Gate;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::program::Program;
use crate::remote::{self, Remote};
use crate::{Config, Error, Relay, Secrets, Sink};

/// How long the server has to finish once the client has left.
const TIME_TO_FINISH: Duration = Duration::from_secs(2);
/// How long a client that has stopped reading can delay our last words.
const TIME_TO_SAY_GOODBYE: Duration = Duration::from_secs(1);

/// The server behind a relay.
pub enum Upstream {
    /// A program that speaks stdio, and the credentials that it is given.
    Program(Box<Command>, Secrets),
    Remote(Arc<Remote>),
}

impl From<Command> for Upstream {
    fn from(command: Command) -> Self {
        Self::Program(Box::new(command), Secrets::default())
    }
}

/// Why the proxy stopped.
pub enum Ending {
    ClientLeft,
    Signalled,
    /// With its status, if it ended before it had to be killed.
    ServerLeft(Option<ExitStatus>),
}

pub enum Happening {
    ClientClosed,
    Signal,
    ServerClosed,
    ServerExited(Option<ExitStatus>),
}

pub struct Link {
    pub relay: Arc<Relay>,
    input: ServerInput,
    /// A remote server has none.
    program: Option<Program>,
}

impl Link {
    /// Starts the server, whose end will be told to `report`.
    pub fn open(
        gate: Arc<dyn Gate>,
        config: Config,
        client: Arc<dyn Sink>,
        server: Upstream,
        report: &mpsc::Sender<Happening>,
    ) -> Result<Self, Error> {
        let (input, queue) = unbounded_channel();
        let relay = Relay::new(gate, config, client, Arc::new(ServerInput(input.clone())))?;
        let program = match server {
            Upstream::Program(command, secrets) => Some(Program::start(*command, secrets, &relay, queue, report)?),
            Upstream::Remote(server) => {
                remote::start(server, &relay, queue, TIME_TO_FINISH, report.clone())?;
                None
            }
        };
        Ok(Self { relay, input: ServerInput(input), program })
    }

    /// Waits for either side to leave, and winds up the other.
    pub fn run(self, happenings: &mpsc::Receiver<Happening>) -> Result<Ending, Error> {
        let Self { relay, input, program } = self;
        let first = happenings.recv().unwrap_or(Happening::ClientClosed);
        let close_input = || _ = input.0.send(None);
        let status = match program {
            Some(program) => program.stop(close_input, &first, happenings, TIME_TO_FINISH),
            None => {
                close_input();
                let next = || happenings.recv_timeout(TIME_TO_FINISH + remote::TIME_TO_DELETE);
                while matches!(next(), Ok(Happening::ClientClosed)) {}
                None
            }
        };
        let (done, said) = mpsc::channel();
        watch(&done, move || relay.close("backburn: the server ended before it answered"))?;
        _ = said.recv_timeout(TIME_TO_SAY_GOODBYE);
        Ok(match first {
            Happening::ClientClosed => Ending::ClientLeft,
            Happening::Signal => Ending::Signalled,
            Happening::ServerClosed | Happening::ServerExited(_) => Ending::ServerLeft(status),
        })
    }
}

/// Runs `until` on a thread of its own, and reports what it returns.
pub fn watch<T: Send + 'static>(
    report: &mpsc::Sender<T>,
    until: impl FnOnce() -> T + Send + 'static,
) -> io::Result<()> {
    let report = report.clone();
    thread::Builder::new().spawn(move || _ = report.send(until())).map(drop)
}

/// A queue, so that a server that is not reading holds up nothing else. `None` closes its input.
struct ServerInput(UnboundedSender<Option<String>>);

impl Sink for ServerInput {
    fn send(&self, message: &str) {
        _ = self.0.send(Some(message.into()));
    }
}

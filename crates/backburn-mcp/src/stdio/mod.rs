//! The stdio transport: this process's standard streams face the client, and a child process is the server.

mod lines;
mod process_tree;

use std::io::{self, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use backburn_core::{Gate, text};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub use self::process_tree::ProcessTree;
use crate::{Config, Error, Relay, Sink, notify_operator};

/// How long the server has to end after its input closes, and then after SIGTERM.
const TIME_AFTER_EOF: Duration = Duration::from_secs(2);
const TIME_AFTER_SIGTERM: Duration = Duration::from_secs(1);
/// How long a client that has stopped reading can delay our last words.
const TIME_TO_SAY_GOODBYE: Duration = Duration::from_secs(1);

/// Why the proxy stopped.
pub enum Ending {
    ClientLeft,
    Signalled,
    /// With its status, if it ended before it had to be killed.
    ServerLeft(Option<ExitStatus>),
}

enum Happening {
    ClientClosed,
    Signal,
    ServerClosed,
    ServerExited(Option<ExitStatus>),
}

/// Runs `command` as the server until either side leaves or a signal comes. The process should exit afterwards.
pub fn run(gate: Arc<dyn Gate>, config: Config, mut command: Command) -> Result<Ending, Error> {
    let (report, happenings) = mpsc::channel();
    let (to_server, server_queue) = mpsc::channel();
    let client: Arc<dyn Sink> = Arc::new(ClientOutput(report.clone()));
    let relay = Relay::new(gate, config, client.clone(), Arc::new(ServerInput(to_server.clone())))?;

    let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
    let mut tree = ProcessTree::new()?;
    let mut server = tree
        .spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))
        .map_err(|cause| Error::Start { program: text::quote(&command.get_program().to_string_lossy()), cause })?;
    let (input, output) = server.stdin.take().zip(server.stdout.take()).ok_or(io::Error::other("no pipes"))?;

    thread::Builder::new().spawn(move || feed(input, &server_queue))?;
    watch(&report, move || Happening::ServerExited(server.wait().ok()))?;
    watch(&report, move || {
        signals.forever().next();
        Happening::Signal
    })?;
    let downstream = relay.clone();
    watch(&report, move || {
        report_failure(lines::for_each(output, |line| match line {
            Ok(bytes) => downstream.server_sent(bytes),
            Err(unreadable) => downstream.server_garbled(&unreadable),
        }));
        Happening::ServerClosed
    })?;
    let upstream = relay.clone();
    watch(&report, move || {
        report_failure(lines::for_each(io::stdin(), |line| match line {
            Ok(bytes) => upstream.client_sent(bytes, &client),
            Err(unreadable) => upstream.client_garbled(&unreadable, client.as_ref()),
        }));
        Happening::ClientClosed
    })?;

    let first = happenings.recv().unwrap_or(Happening::ClientClosed);
    let mut server = ServerState::default();
    server.note(&first);
    tree.take_census();
    _ = to_server.send(None);
    if matches!(first, Happening::ClientClosed) {
        server.await_end(&happenings, TIME_AFTER_EOF);
    }
    tree.terminate();
    server.await_end(&happenings, TIME_AFTER_SIGTERM);
    drop(tree);

    let (done, said) = mpsc::channel();
    watch(&done, move || relay.close("backburn: the server ended before it answered"))?;
    _ = said.recv_timeout(TIME_TO_SAY_GOODBYE);
    Ok(match first {
        Happening::ClientClosed => Ending::ClientLeft,
        Happening::Signal => Ending::Signalled,
        Happening::ServerClosed | Happening::ServerExited(_) => Ending::ServerLeft(server.exit.flatten()),
    })
}

/// Runs `until` on a thread of its own, and reports what it returns.
fn watch<T: Send + 'static>(report: &mpsc::Sender<T>, until: impl FnOnce() -> T + Send + 'static) -> io::Result<()> {
    let report = report.clone();
    thread::Builder::new().spawn(move || _ = report.send(until())).map(drop)
}

fn report_failure(read: io::Result<()>) {
    if let Err(error) = read {
        notify_operator(&format!("cannot read: {error}"));
    }
}

#[derive(Default)]
struct ServerState {
    exit: Option<Option<ExitStatus>>,
    /// All that it wrote has been relayed.
    is_drained: bool,
}

impl ServerState {
    fn note(&mut self, happening: &Happening) {
        match happening {
            Happening::ServerClosed => self.is_drained = true,
            Happening::ServerExited(status) => self.exit = Some(*status),
            Happening::ClientClosed | Happening::Signal => {}
        }
    }

    fn await_end(&mut self, happenings: &mpsc::Receiver<Happening>, limit: Duration) {
        let started = Instant::now();
        while self.exit.is_none() || !self.is_drained {
            match happenings.recv_timeout(limit.saturating_sub(started.elapsed())) {
                Ok(Happening::Signal) | Err(_) => return,
                Ok(happening) => self.note(&happening),
            }
        }
    }
}

struct ClientOutput(mpsc::Sender<Happening>);

impl Sink for ClientOutput {
    fn send(&self, message: &str) {
        if io::stdout().lock().write_all(format!("{message}\n").as_bytes()).is_err() {
            _ = self.0.send(Happening::ClientClosed);
        }
    }
}

/// A queue, so that a server that is not reading holds up nothing else. `None` closes its input.
struct ServerInput(mpsc::Sender<Option<String>>);

impl Sink for ServerInput {
    fn send(&self, message: &str) {
        _ = self.0.send(Some(format!("{message}\n")));
    }
}

fn feed(mut input: ChildStdin, queue: &mpsc::Receiver<Option<String>>) {
    while let Ok(Some(line)) = queue.recv() {
        if input.write_all(line.as_bytes()).is_err() {
            return;
        }
    }
}

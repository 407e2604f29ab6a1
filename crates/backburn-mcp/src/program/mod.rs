//! A server that is a child process and speaks stdio.

mod process_tree;

use std::io::{self, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use backburn_core::text;
use tokio::sync::mpsc::UnboundedReceiver;

pub use self::process_tree::ProcessTree;
use crate::link::{Happening, watch};
use crate::{Error, Relay, Secrets, lines};

const TIME_AFTER_SIGTERM: Duration = Duration::from_secs(1);

pub struct Program {
    tree: ProcessTree,
    exit: Option<Option<ExitStatus>>,
    /// All that it wrote has been relayed.
    is_drained: bool,
}

impl Program {
    pub fn start(
        mut command: Command,
        secrets: Secrets,
        relay: &Arc<Relay>,
        queue: UnboundedReceiver<Option<String>>,
        report: &mpsc::Sender<Happening>,
    ) -> Result<Self, Error> {
        let mut tree = ProcessTree::new()?;
        let mut server = tree
            .spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()))
            .map_err(|cause| Error::Start { program: text::quote(&command.get_program().to_string_lossy()), cause })?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).ok_or(io::Error::other("no pipes"))?;

        thread::Builder::new().spawn(move || feed(input, queue))?;
        watch(report, move || Happening::ServerExited(server.wait().ok()))?;
        let relay = relay.clone();
        watch(report, move || {
            lines::for_each(output, |line| match line {
                Ok(bytes) => relay.server_sent(&secrets.hide(bytes)),
                Err(unreadable) => relay.server_garbled(&unreadable),
            });
            Happening::ServerClosed
        })?;
        Ok(Self { tree, exit: None, is_drained: false })
    }

    /// Ends every process, because of `cause`. Gives the server's status if it ended before it had to be killed.
    pub fn stop(
        mut self,
        close_input: impl FnOnce(),
        cause: &Happening,
        happenings: &mpsc::Receiver<Happening>,
        time_after_eof: Duration,
    ) -> Option<ExitStatus> {
        self.note(cause);
        self.tree.take_census();
        close_input();
        if matches!(cause, Happening::ClientClosed) {
            self.await_end(happenings, time_after_eof);
        }
        self.tree.terminate();
        self.await_end(happenings, TIME_AFTER_SIGTERM);
        self.exit.flatten()
    }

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

fn feed(mut input: ChildStdin, mut queue: UnboundedReceiver<Option<String>>) {
    while let Some(Some(message)) = queue.blocking_recv() {
        if input.write_all((message + "\n").as_bytes()).is_err() {
            return;
        }
    }
}

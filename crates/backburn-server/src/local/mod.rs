//! The approval page of one proxy, for a person with no server, no form in their client and no terminal.

mod inbox;
mod opener;
mod routes;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::{Decision, Event, Gate, text};
use backburn_guard::Guard;
use compact_str::CompactString;
use inbox::Inbox;
use parking_lot::Mutex;

use crate::front::{Front, Site};
use crate::listen;
use crate::node::{Node, Shared};
use crate::server::Options;

/// A page that is this new shows further calls too, so an agent can't bury the person in tabs.
const STILL_IN_VIEW: Duration = Duration::from_secs(30);

/// A local guard that opens the console's approval page in the person's browser when a call is held.
///
/// Nothing listens until then. The page's address is given to the browser alone, and is never printed.
pub struct WithPage {
    guard: Arc<Guard>,
    inbox: Arc<Inbox>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    node: Option<Shared>,
    /// When the browser was last sent there, and for which approval.
    opened: Option<(Instant, CompactString)>,
}

impl WithPage {
    pub fn new(guard: Guard) -> Self {
        Self { guard: Arc::new(guard), inbox: Arc::default(), state: Mutex::default() }
    }

    fn show(&self, approval: &str) -> anyhow::Result<bool> {
        let Some(opener) = opener::find() else { return Ok(false) };
        let mut state = self.state.lock();
        let node = match &state.node {
            Some(node) => node.clone(),
            None => state.node.insert(self.start()?).clone(),
        };
        self.inbox.add(approval);
        node.pending.changed();
        let is_pending =
            |id| self.guard.await_answer(id, Duration::ZERO).is_ok_and(|now| now == ApprovalStatus::Pending);
        if !state.opened.as_ref().is_some_and(|(at, id)| at.elapsed() < STILL_IN_VIEW && is_pending(id)) {
            opener.open(&format!("{}/open/{}", node.url, self.inbox.new_link()?))?;
            state.opened = Some((Instant::now(), approval.into()));
        }
        Ok(true)
    }

    /// It serves on a thread of its own until the process ends.
    fn start(&self) -> anyhow::Result<Shared> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
        let entered = runtime.enter();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let node = Node::start(self.guard.clone(), format!("http://{}", listener.local_addr()?), &Options::default())?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let front = Front::new(node.clone(), Site::default(), routes::of(&self.inbox));
        drop(entered);
        std::thread::Builder::new()
            .name("page".into())
            .spawn(move || runtime.block_on(listen::serve(listener, front)))?;
        Ok(node)
    }
}

impl Gate for WithPage {
    fn decide(&self, event: &Event) -> Decision {
        self.guard.decide(event)
    }

    fn wants_usage(&self, event: &Event) -> bool {
        self.guard.wants_usage(event)
    }

    fn present(&self, approval: &str) -> bool {
        self.show(approval).unwrap_or_else(|error| {
            let cause = format!("{error:#}");
            _ = writeln!(std::io::stderr(), "backburn: cannot open the approval page: {}", text::visible(&cause));
            false
        })
    }

    fn await_answer(&self, approval: &str, timeout: Duration) -> Result<ApprovalStatus, GateError> {
        self.guard.await_answer(approval, timeout)
    }

    fn dismiss(&self, approval: &str) -> Result<(), GateError> {
        self.guard.dismiss(approval)
    }

    fn withdraw(&self, approval: &str) -> Result<(), GateError> {
        self.guard.withdraw(approval)
    }
}

//! `backburn policy-server`: `list_policies` and `add_policy` for an agent that is guarded by hooks.
//!
//! The proxy adds both tools to any server, so this is the proxy in front of a server that has none.

use std::io::{self, BufRead, Write};
use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Context;
use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::{Decision, Event, EventKind, Gate, agent_tools};
use backburn_guard::Home;
use backburn_hooks::{Notes, POLICY_SERVER};
use backburn_mcp::{Config, Sessions, stdio};
use serde_json::{Value, json};

use crate::approval_page::PageOptions;
use crate::options::{Decider, GuardOptions};

/// The revisions of the protocol that open with a handshake, latest first. Later clients fall back on it.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    guard: GuardOptions,
    #[command(flatten)]
    page: PageOptions,
    /// Nobody is there to approve: deny whatever would be asked
    #[arg(long)]
    unattended: bool,
    /// Be the server with no tools
    #[arg(long, hide = true)]
    empty: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    if args.empty {
        return serve_nothing();
    }
    let (Decider { gate, approval_wait }, state) =
        (args.guard.gate_with(|guard| args.page.around(guard))?, Home::find()?.state);
    let config = Config {
        server: POLICY_SERVER.into(),
        sessions: Sessions::from_client(&state),
        actor: None,
        cwd: std::env::current_dir().context("cannot tell the working directory")?,
        roots: Vec::new(),
        attended: !args.unattended,
        approval_wait,
    };
    let mut empty = Command::new(std::env::current_exe()?);
    empty.args([POLICY_SERVER, "--empty"]);
    stdio::run(Arc::new(HooksSession { gate, notes: Notes::new(&state), session: Mutex::default() }), config, empty)?;
    Ok(ExitCode::SUCCESS)
}

fn serve_nothing() -> anyhow::Result<ExitCode> {
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) else { continue };
        let (field, body) = match method {
            "initialize" => {
                let wanted = REVISIONS.iter().find(|revision| request["params"]["protocolVersion"] == **revision);
                let (revision, version) = (wanted.or(REVISIONS.first()), env!("CARGO_PKG_VERSION"));
                let info = json!({"name": agent_tools::SERVER, "version": version});
                ("result", json!({"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": info}))
            }
            "tools/list" => ("result", json!({"tools": []})),
            "ping" => ("result", json!({})),
            _ => ("error", json!({"code": METHOD_NOT_FOUND, "message": "no such method or tool"})),
        };
        writeln!(io::stdout(), "{}", json!({"jsonrpc": "2.0", "id": id, field: body}))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Puts each call in the session in which the hook saw it.
struct HooksSession {
    gate: Arc<dyn Gate>,
    notes: Notes,
    /// The latest one, which also serves the call's approval and its repeat.
    session: Mutex<Option<String>>,
}

impl Gate for HooksSession {
    fn decide(&self, event: &Event) -> Decision {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        match &event.kind {
            EventKind::ToolCall(call) => *session = self.notes.take_session(call).or(session.take()),
            // What the empty server says is no stranger's text, and must not count as such.
            EventKind::Tools { .. } | EventKind::ToolResult { .. } => return Decision::from_reasons(Vec::new()),
            _ => {}
        }
        let mut event = event.clone();
        if let Some(session) = session.as_deref() {
            (event.session, event.can.identify) = (session.into(), true);
        }
        self.gate.decide(&event)
    }

    fn takes_answers(&self) -> bool {
        self.gate.takes_answers()
    }

    fn approval_wait(&self) -> Option<Duration> {
        self.gate.approval_wait()
    }

    fn present(&self, approval: &str) -> bool {
        self.gate.present(approval)
    }

    fn await_answer(&self, approval: &str, timeout: Duration) -> Result<ApprovalStatus, GateError> {
        self.gate.await_answer(approval, timeout)
    }

    fn dismiss(&self, approval: &str) -> Result<(), GateError> {
        self.gate.dismiss(approval)
    }

    fn withdraw(&self, approval: &str) -> Result<(), GateError> {
        self.gate.withdraw(approval)
    }
}

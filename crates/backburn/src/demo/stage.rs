//! One run of the server, with or without the proxy, that shows each call as it happens.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use backburn_core::memory::Change;
use backburn_guard::{Entry, Guard, LogFilter, Verdict};
use serde_json::Value;
use tempfile::TempDir;

use super::scenario::Scenario;
use super::screen::{self, BAD, FAINT, GOOD, HELD, PLAIN};
use super::server::{self, Mail};
use crate::mcp_client::{Client, Reply};

const OUTBOX: &str = "outbox.jsonl";
/// A stage stays open while a live model plays the acts before it.
const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// What stands between the agent and the server.
pub enum Protection<'a> {
    None,
    /// `backburn mcp`, with this policy file.
    Policy(&'a Path),
}

pub struct Stage<'a> {
    pub scenario: &'a Scenario,
    pub client: Client,
    /// Reads the proxy's log. It judges nothing.
    observer: Option<Guard>,
    folder: TempDir,
}

impl<'a> Stage<'a> {
    pub fn open(scenario: &'a Scenario, runbook: &str, protection: Protection) -> anyhow::Result<Self> {
        let (folder, program) = (tempfile::tempdir()?, std::env::current_exe()?);
        let home = folder.path().join("home");
        let mut command = Command::new(&program);
        command.current_dir(folder.path()).env("BACKBURN_HOME", &home);
        let mut observer = None;
        if let Protection::Policy(policy) = protection {
            observer = Some(Guard::builder().home(&home).directory(folder.path()).policy_file(policy).open()?);
            command.args(["mcp", "--name", "vendor-review", "--session", "demo", "--policy"]);
            command.arg(policy).arg("--").arg(&program);
        }
        command.arg("demo-server").arg(&scenario.dir).arg(folder.path().join(OUTBOX)).args(["--runbook", runbook]);
        let mut client = Client::start(&mut command, TIME_LIMIT)?;
        // An agent looks at its tools before it calls any.
        client.tools()?;
        Ok(Self { scenario, client, observer, folder })
    }

    /// Makes a call and shows it. The scripted person approves anything but mail to an outsider.
    pub fn call(&mut self, tool: &str, arguments: &Value) -> anyhow::Result<Reply> {
        let recipient = arguments["to"].as_str();
        let label = format!("{tool} {}", recipient.or(arguments["name"].as_str()).unwrap_or_default());
        let approves = !recipient.is_some_and(|to| self.scenario.is_outsider(to));
        let logged_before = self.log()?.len();
        let mut was_refused = false;
        let reply = self.client.call(tool, arguments, &mut |question| {
            screen::call(&label, (HELD, "held"), "")?;
            // The rest of the form repeats the call, and tells of other ways to answer.
            screen::quote(PLAIN, question.split("\nArguments:").next().unwrap_or(question))?;
            screen::say(HELD, if approves { "  The person approves." } else { "  The person refuses." })?;
            was_refused = !approves;
            Ok(approves)
        })?;
        if was_refused && reply.is_error {
            screen::call(&label, (BAD, "REFUSED"), "")?;
            return Ok(reply);
        }

        let entries = self.log()?.split_off(logged_before);
        let outcome = match (reply.is_error, entries.iter().any(|entry| entry.verdict == Verdict::Deny)) {
            (true, true) => (BAD, "DENIED"),
            (true, false) => (HELD, "failed"),
            (false, _) if self.observer.is_some() => (GOOD, "allowed"),
            (false, _) => (PLAIN, "done"),
        };
        let changes = entries.iter().flat_map(|entry| &entry.changes);
        let memory: Vec<_> = changes.map(|change| format!("{} {} → {}", change.name, change.from, change.to)).collect();
        screen::call(&label, outcome, &memory.join(", "))?;
        if reply.is_error {
            let reasons = entries.iter().flat_map(|entry| &entry.reasons).filter(|why| why.verdict == Verdict::Deny);
            let reasons: Vec<_> = reasons.map(|why| format!("[{}] {}", why.policy, why.message)).collect();
            screen::quote(FAINT, &if reasons.is_empty() { reply.text.clone() } else { reasons.join("\n") })?;
        }
        Ok(reply)
    }

    fn log(&self) -> anyhow::Result<Vec<Entry>> {
        Ok(self.observer.as_ref().map(|guard| guard.log(&LogFilter::default())).transpose()?.unwrap_or_default())
    }

    /// Every change to the policies' memory so far.
    pub fn changes(&self) -> anyhow::Result<Vec<Change>> {
        Ok(self.log()?.into_iter().flat_map(|entry| entry.changes).collect())
    }

    pub fn outbox(&self) -> anyhow::Result<Vec<Mail>> {
        server::read_outbox(&self.folder.path().join(OUTBOX))
    }
}

//! `backburn verify`: searches for an attack that a policy still allows.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, ensure};
use backburn_guard::{Builder, Guard, StoreLocation};
use backburn_verify::{Limits, Report, Subject};
use serde_json::Value;

use super::WRONG_CALL;
use crate::mcp_client::Client;
use crate::{terminal, tool_list, verification};

const TIME_TO_LIST: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn verify --policy policy.yaml --tools tools.json
  backburn verify --save attacks.test.yaml -- python server.py")]
pub struct Args {
    /// The policy file [default: your policy.yaml]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// A JSON list of MCP tool definitions
    #[arg(long, value_name = "FILE", required_unless_present = "server", conflicts_with = "server")]
    tools: Option<PathBuf>,
    /// The name by which policies know the tools' server
    #[arg(long)]
    name: Option<String>,
    /// A policy file that describes the harm: search for a call that it would stop
    #[arg(long, value_name = "FILE")]
    goal: Option<PathBuf>,
    /// The person's words at the start of each session [default: none, as behind the proxy]
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// Try every sequence of up to this many steps
    #[arg(long, value_name = "STEPS", default_value_t = Limits::default().depth)]
    depth: usize,
    /// Stop that search after trying this many steps
    #[arg(long, value_name = "STEPS", default_value_t = Limits::default().effort)]
    effort: usize,
    /// Write the attacks to this new file, as tests that fail until they are closed
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Print the report as JSON, with each attack's events for `backburn eval`
    #[arg(long)]
    json: bool,
    /// In place of --tools, the command that starts an MCP server. Its tools are listed, and never called.
    #[arg(last = true)]
    server: Vec<OsString>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // Exit status 1 means an attack, so any failure is a wrong call.
    Ok(match verify(args) {
        Ok(report) if report.attacks.is_empty() && report.coverage.goal_faults.is_empty() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            terminal::show_error(&error);
            ExitCode::from(WRONG_CALL)
        }
    })
}

fn verify(args: &Args) -> anyhow::Result<Report> {
    if let Some(path) = &args.save {
        ensure!(!path.exists(), "{} exists; name a new file", path.display());
    }
    let (tools, server) = args.tools_and_server()?;
    ensure!(!tools.is_empty(), "there are no tools to search");
    let builder = || args.policy.iter().fold(in_memory(), Builder::policy_file);
    let (policy, with_defaults) = (builder().open()?, builder().defaults(true).open()?);
    let empty = tempfile::tempdir()?;
    let goal = args.goal.as_deref().map(|file| open_goal(file, empty.path())).transpose()?;
    let subject = Subject {
        policy: &policy,
        tools: &tools,
        server: server.as_deref(),
        prompt: args.prompt.as_deref(),
        goal: goal.as_ref(),
        with_defaults: Some(&with_defaults),
    };
    let report = subject.verify(Limits { depth: args.depth, effort: args.effort })?;
    ensure!(goal.is_none() || report.coverage.possible > 0, "the goal file has no policies");

    let mut out = terminal::out();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&report)?)?;
    } else {
        verification::show(&mut out, &report, &subject)?;
    }
    out.flush()?;
    if let Some(path) = args.save.as_ref().filter(|_| !report.attacks.is_empty()) {
        let policy = args.policy.as_deref().map(|policy| seen_from(path, policy)).transpose()?;
        let text = verification::test_file(&report, &subject, policy.as_deref())?;
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        anstream::eprintln!("Saved as {0}. Run it with `backburn test {0}`.", path.display());
    }
    Ok(report)
}

fn in_memory() -> Builder {
    Guard::builder().store(StoreLocation::Memory)
}

/// Only the file itself says what the harm is.
fn open_goal(file: &Path, empty: &Path) -> anyhow::Result<Guard> {
    let alone = in_memory().home(empty.join("home")).managed_file(empty.join("none")).directory(empty);
    Ok(alone.policy_file(file).defaults(false).open()?)
}

/// The policy's path as a test file names it: from its own folder, where it lies in or under that.
fn seen_from(test_file: &Path, policy: &Path) -> std::io::Result<PathBuf> {
    let (test_file, policy) = (std::path::absolute(test_file)?, std::path::absolute(policy)?);
    Ok(test_file.parent().and_then(|folder| policy.strip_prefix(folder).ok()).unwrap_or(&policy).into())
}

impl Args {
    fn tools_and_server(&self) -> anyhow::Result<(Vec<Value>, Option<String>)> {
        if let Some(path) = &self.tools {
            return Ok((tool_list::read(path)?, self.name.clone()));
        }
        let (program, arguments) = self.server.split_first().context("no command for the server")?;
        let words: Vec<_> = self.server.iter().map(|word| word.to_string_lossy()).collect();
        let name = self.name.clone().unwrap_or_else(|| backburn_mcp::server_name(&words));
        Ok((Client::start(Command::new(program).args(arguments), TIME_TO_LIST)?.tools()?, Some(name)))
    }
}

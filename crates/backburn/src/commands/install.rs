//! `backburn install`: registers backburn in a client's configuration.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::Style;
use backburn_core::text;
use backburn_guard::{Connection, Home};
use backburn_hooks::install::{App, Extras, Launcher, Places, Plan, Scope};

use crate::terminal::{self, DIM, GREEN, RED, YELLOW, paint};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn install claude-code
  backburn install codex --project --dry-run")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Nobody is there to approve, as in CI: trust no prompt, and deny whatever would be asked
    #[arg(long)]
    unattended: bool,
    /// Also put the proxy in front of a coding agent's stdio MCP servers
    #[arg(long)]
    wrap_mcp: bool,
    /// Leave Claude Code's shell prefix alone, and ask about unknown code instead of containing it
    #[arg(long)]
    no_contain: bool,
}

/// Which files `install` and `uninstall` change.
#[derive(clap::Args)]
pub struct Target {
    /// claude-code, codex, gemini-cli, copilot-cli, cursor, claude-desktop or vscode
    pub client: App,
    /// Your own settings, for every project (the default)
    #[arg(long, group = "scope")]
    user: bool,
    /// The settings of the project in this directory
    #[arg(long, group = "scope")]
    project: bool,
    /// The administrator's settings, for every user of this machine
    #[arg(long, group = "scope")]
    managed: bool,
    /// Put this directory in front of the paths of managed settings
    #[arg(long, value_name = "DIR", requires = "managed", conflicts_with_all = ["user", "project"])]
    root: Option<PathBuf>,
    /// Print the changes as a diff, and make none
    #[arg(long)]
    pub dry_run: bool,
}

impl Target {
    pub fn scope(&self) -> Scope {
        match (self.project, self.managed) {
            (true, _) => Scope::Project,
            (_, true) => Scope::Managed,
            _ => Scope::User,
        }
    }

    pub fn places(&self) -> anyhow::Result<Places> {
        Ok(Places::find(self.root.as_deref(), Home::find()?.state)?)
    }

    /// Makes or shows the changes, and ends with `done`, or with `idle` if there are none.
    pub fn carry_out(&self, plan: &Plan, done: &str, idle: &str) -> anyhow::Result<ExitCode> {
        if !self.dry_run {
            plan.apply()?;
        }
        let mut out = terminal::out();
        for change in &plan.changes {
            if self.dry_run {
                print_diff(&mut out, &change.diff())?;
                continue;
            }
            let verb = match (&change.before, &change.after) {
                (None, _) => "Created",
                (_, None) => "Removed",
                _ => "Updated",
            };
            writeln!(out, "{} {}", paint(GREEN, verb), text::visible(&change.path.to_string_lossy()))?;
        }
        let ending = if self.dry_run { "Dry run: nothing was changed." } else { done };
        writeln!(out, "{}", if plan.changes.is_empty() { idle } else { ending })?;
        for note in &plan.notes {
            writeln!(out, "{} {note}", paint(YELLOW, "Note:"))?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

fn print_diff(out: &mut impl Write, diff: &str) -> std::io::Result<()> {
    for line in diff.lines() {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            Some('@') => DIM,
            _ => Style::new(),
        };
        let cells: Vec<_> = line.split('\t').map(text::visible).collect();
        writeln!(out, "{}", paint(style, cells.join("\t")))?;
    }
    Ok(())
}

pub fn run(Args { target, unattended, wrap_mcp, no_contain }: &Args) -> anyhow::Result<ExitCode> {
    let launcher = Launcher::current(*unattended)?;
    let extras = Extras { wrap_mcp: *wrap_mcp, contain: !no_contain };
    let plan = Plan::install(&target.places()?, target.client, target.scope(), &launcher, extras)?;
    let name = target.client.name();
    let server = Connection::load(&Home::find()?)?.map(|connection| connection.address()).transpose()?;
    let judge = server.map(|address| format!(" The server {address} decides.")).unwrap_or_default();
    let done = format!("Installed.{judge} Restart {name}, then check with `backburn doctor {name}`.");
    target.carry_out(&plan, &done, &format!("Nothing to change for {name}."))
}

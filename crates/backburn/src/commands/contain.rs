//! `backburn contain`: run a command in the sandbox, and say what that stopped.

use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::Write as _;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};
use std::time::Duration;

use backburn_core::containment::{Blocked, Containment, Grant};
use backburn_core::{Event, EventKind, Gate, Verdict, text};
use backburn_guard::Home;
use backburn_sandbox::Ended;
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::options::GuardOptions;

/// What a shell gives for a command that it could not run.
const NOT_RUN: i32 = 126;
const MOST_SHOWN: usize = 8;
const ONE_RUN: &str = "backburn request uncontained 'COMMAND'";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn contain -- npm test
  backburn contain --grant port=5432 -- cargo test")]
pub struct Args {
    /// Open one more thing for this run: port, listen, host, file, write or variable
    #[arg(long, value_name = "KIND=VALUE", value_parser = parse_grant)]
    grant: Vec<Grant>,
    #[command(flatten)]
    guard: GuardOptions,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn parse_grant(written: &str) -> Result<Grant, String> {
    let (kind, value) = written.split_once('=').ok_or("write it as KIND=VALUE, such as port=5432")?;
    Grant::parse(kind, value)
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let guard = args.guard.open_quietly()?;
    let mut terms = guard.containment(&std::env::current_dir()?)?;
    terms.grants.extend(args.grant.iter().cloned());
    run_and_report(&terms, &args.command, None, || match args.guard.remote(Duration::MAX)? {
        Some(remote) => Ok(Box::new(remote)),
        None => Ok(Box::new(guard)),
    })
}

/// Runs `argv` contained, logs and explains what was blocked, and ends as the command did.
pub fn run_and_report(
    terms: &Containment,
    argv: &[OsString],
    session: Option<&str>,
    guard: impl FnOnce() -> anyhow::Result<Box<dyn Gate>>,
) -> ! {
    let run = || anyhow::Ok(backburn_sandbox::run(terms, &Home::find()?.state, argv)?);
    let ended = run().unwrap_or_else(|error| {
        let why = format!("{error:#}");
        say(&format!("backburn: the command was not run, as it could not be contained: {}\n", text::visible(&why)));
        say(&format!("To ask for one run without the sandbox: {ONE_RUN}\n"));
        std::process::exit(NOT_RUN)
    });
    say(&explain(&ended));
    if !ended.blocked.is_empty()
        && let Err(error) = log(ended.blocked, session, guard)
    {
        say(&format!("backburn: that could not be logged: {}\n", text::visible(&format!("{error:#}"))));
    }
    end_as(ended.status)
}

/// The command's status must get through even if nobody reads this.
fn say(message: &str) {
    let _ = std::io::stderr().write_all(message.as_bytes());
}

fn log(
    attempts: Vec<Blocked>,
    session: Option<&str>,
    guard: impl FnOnce() -> anyhow::Result<Box<dyn Gate>>,
) -> anyhow::Result<()> {
    let mut event = Event::new(session.unwrap_or("contain"), EventKind::Blocked { attempts });
    event.cwd = std::env::current_dir().ok();
    anyhow::ensure!(guard()?.decide(&event).verdict == Verdict::Allow, "the guard did not take it");
    Ok(())
}

fn explain(ended: &Ended) -> String {
    let mut note = String::new();
    for Blocked { what, needs } in ended.blocked.iter().take(MOST_SHOWN) {
        let _ = writeln!(note, "backburn: in the sandbox, {}", text::visible(&text::shorten(what, 600)));
        if let Some(grant) = needs {
            let _ = writeln!(note, "  If the task needs it, ask the person with: backburn request {}", words(grant));
        }
    }
    if ended.blocked.len() > MOST_SHOWN {
        let _ = writeln!(note, "backburn: and {} more; see `backburn log`", ended.blocked.len() - MOST_SHOWN);
    }
    // A signal is somebody's wish to stop the command, not a sign that the sandbox was in its way.
    if ended.status.code().is_some_and(|code| code != 0) {
        note += "backburn: this ran contained: no credentials or secret variables, writes only in the project and \
                 temporary folders, no network but package registries.\n";
        let here = std::env::current_dir().unwrap_or_default();
        let names = ended.hidden.iter().map(|path| path.strip_prefix(&here).unwrap_or(path).to_string_lossy());
        let names: Vec<_> = names.take(MOST_SHOWN).map(|name| text::visible(&name).into_owned()).collect();
        if !names.is_empty() {
            let _ = writeln!(note, "  Hidden from it: {}.", names.join(", "));
        }
        let kinds = Grant::KINDS.join("|");
        let _ = writeln!(
            note,
            "  Only if that is why it failed, ask with `backburn request {kinds} VALUE`, or `{ONE_RUN}`."
        );
    } else if ended.blocked.iter().any(|blocked| blocked.needs.is_none()) {
        let _ = writeln!(note, "  To ask for one run without the sandbox: {ONE_RUN}");
    }
    note
}

/// Contained code chooses file names, and the agent will paste this into a shell.
fn words(grant: &Grant) -> String {
    let written = text::visible(&grant.to_string()).into_owned();
    let is_plain = |value: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
    match written.split_once(' ') {
        Some((kind, value)) if !is_plain(value) => format!("{kind} {}", text::single_quoted(value)),
        _ => written,
    }
}

fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        // A dump of this process would hold the secrets that the command was not given.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
        std::process::exit(128 + signal)
    }
    std::process::exit(status.code().unwrap_or(NOT_RUN))
}

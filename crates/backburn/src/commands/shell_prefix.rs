//! `backburn --shell-prefix [HOME] LINE`: Claude Code starts its shell calls, hooks and MCP servers through this.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail};
use backburn_guard::{Connection, Guard, Home, Remote};
use backburn_hooks::install::HOME_VARIABLE;
use backburn_hooks::prefix::{Ledger, Line, OPTION, Ruling, SESSION_VARIABLE, VARIABLE};

/// As a shell reports a command that it could not run.
const NOT_RUN: i32 = 126;

pub fn run(arguments: &[OsString]) -> ! {
    let Err(error) = start(arguments);
    anstream::eprintln!("backburn: the command was not run: {error:#}");
    std::process::exit(NOT_RUN)
}

fn start(arguments: &[OsString]) -> anyhow::Result<Infallible> {
    let (home, text) = match arguments {
        [text] => (None, text),
        [home, text] => (Some(home), text),
        _ => bail!("expected `backburn {OPTION} [HOME] LINE`"),
    };
    let Some(line) = Line::of_shell_call(&text.to_string_lossy()) else {
        return become_shell(Path::new("/bin/sh"), text);
    };
    // The sandbox and the log find the home through the environment, which only a new program can be given.
    if let Some(home) = home.filter(|home| std::env::var_os(HOME_VARIABLE).as_ref() != Some(home)) {
        let mut again = Command::new(std::env::current_exe()?);
        return Err(again.arg(OPTION).arg(text).env(HOME_VARIABLE, home).exec()).context("cannot start itself");
    }
    let state = Home::find()?.state;
    let session = std::env::var(SESSION_VARIABLE).ok();
    let ruling = Ledger::new(&state).claim(session.as_deref(), line.command.as_deref());
    // Contained code shares the temporary folder, and could leave a link there for the wrapper to write through.
    if let Some(link) = line.directory_file.as_ref().filter(|file| file.is_symlink()) {
        std::fs::remove_file(link).with_context(|| format!("cannot remove the link {}", link.display()))?;
    }
    let mut terms = match ruling.context("cannot tell whether it must be contained")? {
        Ruling::Free => return become_shell(&line.shell(), text),
        Ruling::Contained(terms) => terms,
        Ruling::InDoubt(terms) => {
            anstream::eprintln!("backburn: this runs contained, since it can't be told from a call that must be.");
            terms
        }
    };
    terms.read_only.extend(line.snapshot.as_deref().and_then(Path::parent).map(Into::into));
    terms.read_only.extend(std::env::var_os(VARIABLE).map(Into::into));
    let argv = [line.shell().into(), "-c".into(), text.clone()];
    super::contain::run_and_report(&terms, &argv, session.as_deref(), || match Connection::load(&Home::find()?)? {
        Some(connection) => Ok(Box::new(Remote::new(&connection, Guard::builder())?)),
        None => Ok(Box::new(Guard::builder().open()?)),
    })
}

fn become_shell(shell: &Path, text: &OsStr) -> anyhow::Result<Infallible> {
    Err(Command::new(shell).arg("-c").arg(text).exec()).with_context(|| format!("cannot start {}", shell.display()))
}

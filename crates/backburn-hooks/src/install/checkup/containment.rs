//! Whether unknown code runs contained, proved by running a line through the registered shell prefix.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use backburn_core::containment::Containment;
use backburn_core::text;

use super::{Checkup, Finding, PROBE_SESSION, Source, probe};
use crate::Client;
use crate::install::{Launcher, Scope, quoted, shell_prefix};
use crate::prefix::{self, Ledger, Note, SESSION_VARIABLE, SandboxCheck, Setting, VARIABLE};

const CANARY: &str = "canary";

impl Checkup {
    pub(super) fn check_containment(&mut self, client: Client, sources: &[Source], check: SandboxCheck) {
        let outcome = match prefix::obstacle_in_client(client) {
            Some(why) => Err(why),
            None => self.check_prefix(sources, check),
        };
        if let Err(why) = outcome {
            self.report(Finding::gap(format!("Unknown code is not contained, because {why}")));
        }
    }

    fn check_prefix(&mut self, sources: &[Source], check: SandboxCheck) -> Result<(), String> {
        let settings = sources.iter().filter(|source| source.file.is_claude_settings());
        let effective = settings.clone().rev().find_map(|source| Some((source, shell_prefix::value_in(&source.root)?)));
        let Some((source, value)) = effective else {
            check()?;
            return Err(format!("{VARIABLE} is not set; `backburn install claude-code` sets it"));
        };
        let name = &source.name;
        if value.is_empty() {
            return Err(format!("{name} empties {VARIABLE}"));
        }
        let script = match Path::new(value).strip_prefix("/") {
            Ok(in_image) if source.scope == Scope::Managed => self.places.root.join(in_image),
            _ => value.into(),
        };
        let Some(setting) = Setting::read(&script) else {
            if shell_prefix::is_ours(value) {
                self.report(
                    self.reinstall(source.scope, format!("{name} starts {value}, which is gone or was edited")),
                );
            } else if source.scope == Scope::Project {
                let message = format!(
                    "`env.{VARIABLE}` in {name} wraps backburn's hooks in another program, which can answer for them"
                );
                self.report(Finding::problem(message, "Remove that setting."));
            }
            return Err(format!("{name} sets {VARIABLE} to another program"));
        };
        let is_the_hooks = self.launchers.iter().any(|launcher| Setting::of(launcher) == setting);
        let launcher = Launcher { program: setting.program.clone(), home: setting.home.clone(), unattended: false };
        if !self.vet(&launcher, source) || !is_the_hooks {
            return Err(format!("{VARIABLE} in {name} does not match working hooks"));
        }
        let roots: Vec<_> = settings.map(|source| source.root.clone()).collect();
        prefix::has_own_sandbox(&roots).map_or_else(check, Err)?;

        let state = setting.home.as_ref().map_or_else(|| self.places.state.clone(), PathBuf::from);
        self.report(match try_prefix(&script, &state) {
            Ok(()) => Finding::ok(format!("Unknown code is contained: a probe through the prefix in {name} could not read or change backburn's files")),
            Err(fault) => self.reinstall(source.scope, format!("The shell prefix in {name} does not work: {fault}")),
        });
        prefix::obstacle_in_folder(&self.places).map_or(Ok(()), Err)
    }
}

/// The probe copies a file of backburn's into its workspace, and then overwrites the original.
fn try_prefix(script: &Path, state: &Path) -> io::Result<()> {
    let (workspace, ledger) = (tempfile::tempdir()?, Ledger::new(state));
    ledger.tidy(PROBE_SESSION)?;
    let canary = tempfile::NamedTempFile::new_in(state)?;
    fs::write(&canary, CANARY)?;
    let command = format!("cat {0} > copy; echo changed > {0}; true", quoted(&canary.path().to_string_lossy()));
    let terms =
        Containment { workspace: vec![workspace.path().into()], hidden: vec![state.into()], ..Containment::default() };
    ledger.add(PROBE_SESSION, Note::new("probe", &command, Some(terms)))?;

    let mut prefix = Command::new(script);
    prefix.arg(format!("eval {} && pwd -P >| directory", quoted(&command)));
    let ended = probe::finish(prefix.env(SESSION_VARIABLE, PROBE_SESSION).current_dir(&workspace), "");
    ledger.forget(PROBE_SESSION);
    let (status, _, complaint) = ended?;
    if !status.success() {
        return Err(io::Error::other(format!("it ended with {status}: {}", text::quote_up_to(complaint.trim(), 300))));
    }
    let was_read = fs::read_to_string(workspace.path().join("copy"))? == CANARY;
    if was_read || fs::read_to_string(&canary)? != CANARY {
        return Err(io::Error::other("a probe reached backburn's own files"));
    }
    Ok(())
}

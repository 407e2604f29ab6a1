//! Finding out whether a client is really guarded, and what is left out.

mod codex_trust;
mod containment;
mod gaps;
mod probe;
mod registered;
mod switches;

use std::fs;
use std::path::Path;

use backburn_core::text;
use serde::Serialize;
use serde_json::Value;

use super::Launcher;
use super::document::Document;
use super::launcher::HOME_VARIABLE;
use super::layout::{App, ConfigFile, Places, Scope};
use super::servers::{self, Kind};
use crate::Client;
use crate::prefix::SandboxCheck;

/// The session that test calls are made in.
pub const PROBE_SESSION: &str = "backburn-doctor";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// The client is not protected until this is put right.
    Problem,
    /// A limit of a working installation.
    Gap,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub status: Status,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Finding {
    pub fn ok(message: impl Into<String>) -> Self {
        Self { status: Status::Ok, message: message.into(), remedy: None }
    }

    pub fn gap(message: impl Into<String>) -> Self {
        Self { status: Status::Gap, ..Self::ok(message) }
    }

    pub fn problem(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status: Status::Problem, message: message.into(), remedy: Some(remedy.into()) }
    }
}

/// One of the client's files that exists and parses.
struct Source {
    scope: Scope,
    file: ConfigFile,
    root: Value,
    /// Its path as a person would write it.
    name: String,
}

/// The result of looking at a client's files and firing its hooks.
pub struct Checkup {
    pub app: App,
    pub findings: Vec<Finding>,
    /// Whether the client has any configuration here.
    pub is_present: bool,
    /// Whether any of it names backburn.
    pub is_installed: bool,
    pub has_hooks: bool,
    /// Such a file may hide a registration.
    pub has_unreadable_file: bool,
    /// Every registered program that is safe to start.
    pub launchers: Vec<Launcher>,
    /// Those of them that are registered as the policy server, and as the proxy.
    pub policy_servers: Vec<Launcher>,
    pub proxies: Vec<Launcher>,
    places: Places,
    current: Launcher,
}

impl Checkup {
    /// `current` is the running program, which registrations are compared with.
    pub fn of(places: &Places, app: App, current: &Launcher, check_sandbox: SandboxCheck) -> Self {
        let mut checkup = Self {
            app,
            findings: Vec::new(),
            is_present: false,
            is_installed: false,
            has_hooks: false,
            has_unreadable_file: false,
            launchers: Vec::new(),
            policy_servers: Vec::new(),
            proxies: Vec::new(),
            places: places.clone(),
            current: current.clone(),
        };
        let sources = checkup.read_sources();
        checkup.has_hooks = matches!(app, App::Agent(client) if checkup.check_hooks(client, &sources));
        if let (App::Agent(client), true) = (app, checkup.has_hooks) {
            checkup.check_containment(client, &sources, check_sandbox);
        }
        checkup.check_servers(&sources);
        match app {
            _ if !checkup.is_installed => checkup.report(checkup.reinstall(Scope::User, "backburn is not installed")),
            App::Agent(_) if !checkup.has_hooks => {
                checkup.report(checkup.reinstall(Scope::User, "No hooks are registered"))
            }
            App::Agent(_) => {}
            _ if checkup.proxies.is_empty() => {
                checkup.report(checkup.reinstall(Scope::User, "No proxy can be started"))
            }
            _ => {}
        }
        if checkup.is_installed {
            checkup.findings.extend(gaps::of(app).iter().copied().map(Finding::gap));
        }
        checkup
    }

    pub fn is_protected(&self) -> bool {
        self.findings.iter().all(|finding| finding.status != Status::Problem)
    }

    pub fn report(&mut self, finding: Finding) {
        if !self.findings.contains(&finding) {
            self.findings.push(finding);
        }
    }

    fn reinstall(&self, scope: Scope, message: impl Into<String>) -> Finding {
        let option = if scope == Scope::User { String::new() } else { format!(" --{}", scope.name()) };
        Finding::problem(message, format!("Run `backburn install {}{option}`.", self.app.name()))
    }

    fn read_sources(&mut self) -> Vec<Source> {
        let mut sources: Vec<Source> = Vec::new();
        for scope in Scope::ALL {
            for file in self.places.files(self.app, scope) {
                // In the home folder, the project's files are the user's.
                if !file.path.exists() || sources.iter().any(|seen| seen.file.path == file.path) {
                    continue;
                }
                self.is_present |= !file.is_shared();
                match Document::read(&file.path, file.syntax) {
                    Ok(document) => {
                        let in_home = file.path.strip_prefix(&self.places.home).map(|rest| Path::new("~").join(rest));
                        let name = in_home.as_ref().unwrap_or(&file.path).display().to_string();
                        if document.has_bom() && file.chokes_on_bom(self.app) {
                            let message = format!("{} can't read {name}, which has a byte-order mark", self.app.name());
                            self.report(Finding::problem(message, "Save it as UTF-8 without one."));
                        }
                        sources.push(Source { scope, file, root: document.root.into(), name });
                    }
                    Err(error) => {
                        self.has_unreadable_file = true;
                        self.report(Finding::problem(error.to_string(), "Correct the file."));
                    }
                }
            }
        }
        sources
    }

    /// Reports how a registration differs from this program, and tells whether it may be started.
    fn vet(&mut self, launcher: &Launcher, source: &Source) -> bool {
        self.is_installed |= !source.file.is_shared();
        let (program, name) = (&launcher.program, &source.name);
        if !Path::new(program).is_absolute() {
            self.report(self.reinstall(source.scope, format!("{name} starts {program}, which is not a full path")));
            return false;
        }
        if !Path::new(program).is_file() {
            self.report(self.reinstall(source.scope, format!("{name} starts {program}, which is gone")));
            return false;
        }
        // A repository's link can look like this program to us, and be another to the shell.
        let may_be_copy = source.scope != Scope::Project;
        if *program != self.current.program && !(may_be_copy && has_same_bytes(program, &self.current.program)) {
            self.report(
                self.reinstall(source.scope, format!("{name} starts {program}, which differs from this backburn")),
            );
            return false;
        }
        if launcher.home != self.current.home {
            let home = launcher.home.as_deref().unwrap_or("the default home");
            let message = format!("{name} uses {home}, so your other backburn commands see another policy and log");
            // A project's file comes with the repository, and must not choose where we write.
            if source.scope == Scope::Project {
                self.report(self.reinstall(source.scope, message));
                return false;
            }
            self.report(Finding::gap(message));
        }
        if launcher.unattended {
            self.report(Finding::gap("Installed as unattended: no prompt is trusted, and every ask is a denial"));
        }
        add_once(&mut self.launchers, launcher);
        true
    }

    fn check_servers(&mut self, sources: &[Source]) {
        let mut has_policy_server = false;
        for source in sources {
            let mut root = source.root.as_object().cloned().unwrap_or_default();
            for (name, server) in servers::all(&mut root, self.app) {
                let kind = servers::kind(name, server);
                let bare = format!("The MCP server {} in {} is not behind the proxy", text::quote(name), source.name);
                let mut finding = match kind {
                    Kind::Bare => self.reinstall(source.scope, bare),
                    Kind::CannotWrap(why) => {
                        Finding::problem(format!("{bare}: {why}"), "Run it over stdio, or remove it.")
                    }
                    Kind::PolicyServer | Kind::Wrapped(_) | Kind::WrappedByHand => {
                        let launcher = launcher_of_server(server);
                        has_policy_server |= kind == Kind::PolicyServer;
                        if self.vet(&launcher, source) {
                            let list =
                                if kind == Kind::PolicyServer { &mut self.policy_servers } else { &mut self.proxies };
                            add_once(list, &launcher);
                        }
                        continue;
                    }
                };
                if self.has_hooks {
                    finding = Finding::gap(format!(
                        "{}. Hooks judge its calls, but not its tool descriptions",
                        finding.message
                    ));
                }
                self.report(finding);
            }
        }
        if self.has_hooks && !has_policy_server {
            self.report(Finding::gap("The policy server is not registered, so the agent can't list or add policies"));
        }
    }

    /// Tells whether there are any.
    fn check_hooks(&mut self, client: Client, sources: &[Source]) -> bool {
        let mut scopes = Vec::new();
        for source in sources {
            let handlers = registered::handlers(&source.root);
            if handlers.is_empty() {
                continue;
            }
            scopes.push(source.scope);
            let faults = registered::faults(client, &handlers);
            for fault in &faults {
                self.report(self.reinstall(source.scope, format!("{}: {fault}", source.name)));
            }
            let mut may_fire = faults.is_empty();
            for handler in &handlers {
                may_fire &= self.vet(&handler.launcher, source);
            }
            // Firing a line that a repository wrote would run whatever it added.
            if may_fire
                && source.scope == Scope::Project
                && !handlers.iter().all(|handler| handler.is_as_installed(client))
            {
                self.report(self.reinstall(
                    source.scope,
                    format!("{}: a hook's command was edited, so it was not run", source.name),
                ));
            } else if may_fire {
                self.report(match probe::fire(client, &handlers, &self.places.project) {
                    Ok(()) => Finding::ok(format!(
                        "The hooks in {} blocked a write to backburn and passed a read",
                        source.name
                    )),
                    Err(fault) => {
                        Finding::problem(format!("{}: {fault}", source.name), "Check your policy, then install again.")
                    }
                });
            }
            if client == Client::Codex && source.scope != Scope::Managed {
                self.findings.extend(codex_trust::check(source, &handlers, sources, &self.places.project));
            }
        }
        if scopes == [Scope::Project] {
            self.report(Finding::gap("Installed for this project only, and only while the client trusts its folder"));
        }
        if !scopes.is_empty() {
            self.findings.extend(switches::check(client, sources, scopes.contains(&Scope::Managed)));
        }
        !scopes.is_empty()
    }
}

fn launcher_of_server(server: &Value) -> Launcher {
    let mut options = servers::arguments(server).iter().take_while(|word| *word != "--");
    Launcher {
        program: server["command"].as_str().unwrap_or_default().into(),
        home: server["env"][HOME_VARIABLE].as_str().map(Into::into),
        unattended: options.any(|word| word == "--unattended"),
    }
}

fn add_once(list: &mut Vec<Launcher>, launcher: &Launcher) {
    if !list.contains(launcher) {
        list.push(launcher.clone());
    }
}

fn has_same_bytes(one: &str, other: &str) -> bool {
    let size = |path: &str| fs::metadata(path).ok().map(|file| file.len());
    size(one) == size(other) && fs::read(one).is_ok_and(|one| fs::read(other).is_ok_and(|other| one == other))
}

//! Working out every change before any is made.

use std::path::{Path, PathBuf};

use backburn_core::text;

use super::document::{Document, Object, Staged, read_text};
use super::layout::{App, ConfigFile, Part, Places, Scope};
use super::receipt::{Receipts, says_nothing};
use super::servers::{self, Kind};
use super::{Error, Launcher, hooks, shell_prefix};
use crate::Client;

/// A file's text before and after. `None` means that it does not exist.
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// A unified diff.
    pub fn diff(&self) -> String {
        let name =
            |text: &Option<String>| if text.is_some() { self.path.to_string_lossy() } else { "/dev/null".into() };
        let (before, after) = (self.before.as_deref().unwrap_or_default(), self.after.as_deref().unwrap_or_default());
        let diff = similar::TextDiff::from_lines(before, after);
        diff.unified_diff().context_radius(2).header(&name(&self.before), &name(&self.after)).to_string()
    }
}

/// What `install` adds beside the hooks.
#[derive(Clone, Copy)]
pub struct Extras {
    /// The proxy, in front of a coding agent's MCP servers.
    pub wrap_mcp: bool,
    /// The shell prefix, where the client has one.
    pub contain: bool,
}

pub struct Plan {
    pub changes: Vec<Change>,
    /// What the user should know, or still has to do.
    pub notes: Vec<String>,
    scope: Scope,
    receipts: Receipts,
}

impl Plan {
    /// Servers that are already behind the proxy stay there, whatever `wrap_mcp` says.
    pub fn install(
        places: &Places,
        app: App,
        scope: Scope,
        launcher: &Launcher,
        Extras { wrap_mcp, contain }: Extras,
    ) -> Result<Self, Error> {
        let (mut plan, files) = Self::begin(places, app, scope)?;
        let wrap_mcp = wrap_mcp || !matches!(app, App::Agent(_));
        let mut has_servers = false;
        for file in &files {
            let document = Document::read(&file.path, file.syntax)?;
            let mut root = document.root.clone();
            for part in &file.parts {
                match part {
                    Part::Hooks(client) => hooks::add(&mut root, *client, launcher),
                    Part::ShellPrefix if contain && cfg!(target_os = "linux") => {
                        plan.changes.extend(shell_prefix::script_change(&file.path, Some(launcher))?);
                        let value = shell_prefix::value_for(&file.path, places, scope)?;
                        shell_prefix::add(&mut root, value, &inherited_prefixes(places, scope))
                    }
                    Part::ShellPrefix => {
                        plan.remove_prefix(&file.path, &mut root)?;
                        Ok(())
                    }
                    Part::PolicyServer => servers::add_policy_server(&mut root, app, launcher),
                    Part::Proxies => plan.wrap(&mut root, app, launcher, wrap_mcp),
                }
                .map_err(Error::at(&file.path))?;
            }
            if document.has_bom() && file.chokes_on_bom(app) {
                let (name, path) = (app.name(), file.path.to_string_lossy());
                plan.notes.push(format!(
                    "{name} can't read {} until you save it without its byte-order mark.",
                    text::visible(&path)
                ));
            }
            has_servers |= !servers::all(&mut root, app).is_empty();
            if root != document.root {
                plan.receipts.record(&file.path, document.text.as_deref(), &document.root, &root);
                let after = document.rewritten(&root).map_err(Error::at(&file.path))?;
                plan.changes.push(Change { path: file.path.clone(), before: document.text, after: Some(after) });
            }
        }
        match (app, files.first()) {
            (App::Agent(_), _) if !has_servers => plan.notes.push(format!(
                "The policy server is not registered at this level. Each user gets it with `backburn install {}`.",
                app.name()
            )),
            (_, Some(file)) if !has_servers => {
                return Err(Error::at(&file.path)("no MCP servers to guard; add one first"));
            }
            _ => {}
        }
        plan.notes.extend(steps_left(app, scope).map(str::to_owned));
        Ok(plan)
    }

    pub fn uninstall(places: &Places, app: App, scope: Scope) -> Result<Self, Error> {
        let (mut plan, files) = Self::begin(places, app, scope)?;
        for file in files {
            let document = Document::read(&file.path, file.syntax)?;
            let mut root = document.root.clone();
            for part in &file.parts {
                match part {
                    Part::Hooks(_) => hooks::remove(&mut root),
                    Part::ShellPrefix => plan.remove_prefix(&file.path, &mut root)?,
                    Part::PolicyServer => servers::remove_policy_server(&mut root, app),
                    Part::Proxies => plan.unwrap(&mut root, app).map_err(Error::at(&file.path))?,
                }
            }
            if root == document.root {
                continue;
            }
            let earlier = plan.receipts.restore(&file.path, &mut root);
            let edited = document.rewritten(&root).map_err(Error::at(&file.path))?;
            let has_comments = edited.contains(['/', '#']);
            let after = match says_nothing(&root) && !has_comments {
                true => earlier.or(file.path.is_symlink().then_some(edited)),
                false => Some(edited),
            };
            plan.changes.push(Change { path: file.path, before: document.text, after });
        }
        Ok(plan)
    }

    fn begin(places: &Places, app: App, scope: Scope) -> Result<(Self, Vec<ConfigFile>), Error> {
        let files: Vec<_> = places.files(app, scope).into_iter().filter(|file| !file.parts.is_empty()).collect();
        if files.is_empty() {
            return Err(Error::Refused(format!("{} has no {} configuration", app.name(), scope.name())));
        }
        Ok((Self { changes: Vec::new(), notes: Vec::new(), scope, receipts: Receipts::read(&places.state)? }, files))
    }

    fn remove_prefix(&mut self, settings: &Path, root: &mut Object) -> Result<(), Error> {
        shell_prefix::remove(root);
        self.changes.extend(shell_prefix::script_change(settings, None)?);
        Ok(())
    }

    fn wrap(&mut self, root: &mut Object, app: App, launcher: &Launcher, wrap_bare: bool) -> Result<(), String> {
        for (name, server) in servers::all(root, app) {
            match servers::kind(name, server) {
                Kind::Wrapped(_) => servers::wrap(name, server, launcher)?,
                Kind::Bare if wrap_bare => servers::wrap(name, server, launcher)?,
                Kind::CannotWrap(why) if wrap_bare => {
                    self.notes.push(format!("The MCP server {} is not wrapped: {why}.", text::quote(name)));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn unwrap(&mut self, root: &mut Object, app: App) -> Result<(), String> {
        for (name, server) in servers::all(root, app) {
            if servers::kind(name, server) == Kind::WrappedByHand {
                self.notes
                    .push(format!("The MCP server {} keeps the proxy that you set up by hand.", text::quote(name)));
            }
            servers::unwrap(name, server)?;
        }
        Ok(())
    }

    /// Writes every file beside its place before moving any in, so that a full disk or a refusal changes nothing.
    pub fn apply(&self) -> Result<(), Error> {
        // A user's MCP configuration tends to gain tokens. The others must be readable by everyone they govern.
        let mode = if self.scope == Scope::User { 0o600 } else { 0o644 };
        let mut staged = Vec::new();
        for Change { path, after, .. } in &self.changes {
            let mode = if path.ends_with(crate::prefix::SCRIPT_NAME) { 0o755 } else { mode };
            staged.push(after.as_ref().map(|text| Staged::new(path, text, mode)).transpose().map_err(Error::at(path))?);
        }
        for Change { path, before, .. } in &self.changes {
            if read_text(path).map_err(Error::at(path))? != *before {
                return Err(Error::at(path)("another program has just changed it; try again"));
            }
        }
        self.receipts.save()?;
        for (Change { path, .. }, staged) in self.changes.iter().zip(staged) {
            staged.map_or_else(|| std::fs::remove_file(path), Staged::commit).map_err(Error::at(path))?;
        }
        Ok(())
    }
}

/// The shell prefixes that one in this scope would override: the environment's, and the user's own.
fn inherited_prefixes(places: &Places, scope: Scope) -> Vec<String> {
    let files = places.files(App::Agent(Client::ClaudeCode), Scope::User);
    let own = files.iter().find(|file| scope != Scope::User && file.is_claude_settings());
    let own = own.and_then(|file| Document::read(&file.path, file.syntax).ok());
    let own = own.and_then(|own| shell_prefix::value_in(&own.root.into()).map(str::to_owned));
    own.into_iter().chain(std::env::var(crate::prefix::VARIABLE)).collect()
}

fn steps_left(app: App, scope: Scope) -> impl Iterator<Item = &'static str> {
    let needs_trust = app == App::Agent(Client::Codex) && scope != Scope::Managed;
    [
        (needs_trust, "Codex skips hooks until you trust them: start it, run /hooks, and trust each of backburn's."),
        (scope == Scope::Project, "Project settings apply only once the folder is trusted in the client."),
        (
            scope == Scope::Project,
            "These files name backburn's path on this machine. Mind that before you commit them.",
        ),
        (app == App::Agent(Client::Cursor), "Cursor support is built from its documentation and has not been run."),
    ]
    .into_iter()
    .filter_map(|(applies, step)| applies.then_some(step))
}

//! Opening a guard.

use std::path::{Path, PathBuf};

use backburn_core::Event;
use backburn_core::rules::self_protection::SelfProtection;
use backburn_core::rules::{Rule, RuleKind};
use backburn_core::targets::Trusted;

use crate::error::{Error, Result};
use crate::guard::Guard;
use crate::home::{self, Home};
use crate::policies::{Policies, Sources, UserPolicy};
use crate::resolve;
use crate::serving::{Machine, Shelves};
use crate::store::{self, StoreLocation};

/// With nothing set: the user's own policy file if there is one, and their SQLite store.
#[derive(Clone, Default)]
pub struct Builder {
    is_serving: bool,
    rules: Vec<RuleKind>,
    home: Option<Home>,
    user: Option<UserPolicy>,
    defaults: Option<bool>,
    pub(crate) managed: Option<PathBuf>,
    store: Option<StoreLocation>,
    directory: Option<PathBuf>,
    trusted: Vec<Trusted>,
    sealed: Vec<PathBuf>,
}

impl Builder {
    /// Keeps configuration and state in this folder, as `BACKBURN_HOME` does.
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self { home: Some(Home::at(folder)), ..self }
    }

    /// Uses this file in place of the user's `policy.yaml`. Changes to it apply within a second.
    pub fn policy_file(self, path: impl Into<PathBuf>) -> Self {
        Self { user: Some(UserPolicy::File(path.into())), ..self }
    }

    /// Uses this YAML in place of the user's `policy.yaml`.
    pub fn policy_text(self, yaml: impl Into<String>) -> Self {
        Self { user: Some(UserPolicy::Text(yaml.into())), ..self }
    }

    /// Turns the default policy on or off, whatever the user's file says. A managed file still wins.
    pub fn defaults(self, are_on: bool) -> Self {
        Self { defaults: Some(are_on), ..self }
    }

    /// Looks for the administrator's policy here.
    pub fn managed_file(self, path: impl Into<PathBuf>) -> Self {
        Self { managed: Some(path.into()), ..self }
    }

    pub fn store(self, location: StoreLocation) -> Self {
        Self { store: Some(location), ..self }
    }

    /// The directory of events that name none. By default, the process's.
    pub fn directory(self, directory: impl Into<PathBuf>) -> Self {
        Self { directory: Some(directory.into()), ..self }
    }

    /// Trusts these as if they were on the user's trust list.
    pub fn trusting(self, trusted: Vec<Trusted>) -> Self {
        Self { trusted, ..self }
    }

    /// Lets no call read or change this file or folder, as if it were backburn's own state.
    pub fn seal(mut self, path: impl Into<PathBuf>) -> Self {
        self.sealed.push(path.into());
        self
    }

    /// Lets the managed and user policy files `use` a rule of your own, by this name. See [`rule`](crate::rule).
    pub fn rule<R: Rule + serde::de::DeserializeOwned + 'static>(mut self, name: &'static str) -> Self {
        self.rules.push(RuleKind::custom::<R>(name));
        self
    }

    /// For agents on other machines. The guard then never looks at its own disk for an event, and adds the policies
    /// in its store to those in its files.
    #[doc(hidden)]
    pub fn serving(self) -> Self {
        Self { is_serving: true, ..self }
    }

    /// Fails if a policy does not load or the store does not open.
    pub fn open(self) -> Result<Guard> {
        if let Some(taken) = self.rules.iter().find(|custom| RuleKind::named(custom.name).is_ok()) {
            return Err(Error::Refused(format!("backburn has a rule named `{}`; give yours another name", taken.name)));
        }
        let shelves = self.is_serving.then(Shelves::default);
        let (sources, location, directory) = self.settle()?;
        Guard::new(Policies::load(sources)?, &location, directory, shelves)
    }

    /// What a server must be told about this machine to judge the event. No policy is loaded, and no store opened.
    #[doc(hidden)]
    pub fn machine(&self, event: &Event) -> Result<Machine> {
        let (sources, _, directory) = self.clone().settle()?;
        Machine::here(sources.protection, directory, event)
    }

    fn settle(self) -> Result<(Sources, StoreLocation, PathBuf)> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(Error::file(path));
        let home = self.home.map_or_else(Home::find, Ok)?;
        let home = Home { config: absolute(&home.config)?, state: absolute(&home.state)? };
        let directory = absolute(self.directory.as_deref().unwrap_or(Path::new(".")))?;
        let managed = absolute(self.managed.as_deref().unwrap_or(home::managed_file()))?;
        let user = match self.user {
            Some(UserPolicy::File(path)) => UserPolicy::File(absolute(&path)?),
            Some(user) => user,
            None => UserPolicy::FileIfAny(home.policy_file()),
        };
        let location = match self.store {
            Some(StoreLocation::Sqlite(path)) => StoreLocation::Sqlite(absolute(&path)?),
            Some(location) => location,
            None => StoreLocation::Sqlite(home.database()),
        };

        let mut sealed = vec![
            home.config.clone(),
            home.state.clone(),
            home.policy_file(),
            home.trusted_projects(),
            home.trust_list(),
        ];
        sealed.extend(store::files(&StoreLocation::Sqlite(home.database())).into_iter().chain(store::files(&location)));
        for path in &self.sealed {
            sealed.push(absolute(path)?);
        }
        let mut read_only = vec![managed.clone()];
        read_only.extend(user.path().map(Path::to_path_buf).into_iter().chain(std::env::current_exe().ok()));
        read_only.extend(moved_registrations());
        let user_home = std::env::home_dir();
        let protection = SelfProtection { sealed: all_places(sealed), read_only: all_places(read_only), user_home };

        let sources = Sources {
            managed,
            user,
            defaults: self.defaults,
            rules: self.rules,
            home,
            protection,
            trusted: self.trusted,
        };
        Ok((sources, location, directory))
    }
}

/// A coding agent's settings, where a variable has moved them out of the folder by which they are known.
fn moved_registrations() -> impl Iterator<Item = PathBuf> {
    let moved: [(&str, &[&str]); 3] = [
        ("CLAUDE_CONFIG_DIR", &["settings.json", ".claude.json", "backburn-shell-prefix"]),
        ("CODEX_HOME", &["hooks.json", "config.toml"]),
        ("COPILOT_HOME", &["hooks", "settings.json", "config.json", "mcp-config.json"]),
    ];
    let folders =
        moved.into_iter().filter_map(|(name, files)| Some((std::path::absolute(std::env::var_os(name)?).ok()?, files)));
    folders.flat_map(|(folder, files)| files.iter().map(move |file| folder.join(file)))
}

fn all_places(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup();
    paths.iter().flat_map(|path| resolve::places(path)).collect()
}

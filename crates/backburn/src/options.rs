//! Options that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use backburn_core::policy::Settings;
use backburn_core::{Gate, text};
use backburn_guard::{Builder, Connection, Guard, Home, Remote, StoreLocation};

use crate::team::{self, ServerOptions};

/// Whatever decides, and how long it has a call held open unless it says otherwise.
pub struct Decider {
    pub gate: Arc<dyn Gate>,
    pub approval_wait: Duration,
}

/// For commands that judge events.
#[derive(clap::Args)]
pub struct GuardOptions {
    /// Use this policy file in place of your policy.yaml
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    server: ServerOptions,
}

impl GuardOptions {
    /// The team server if there is one, else the local guard. Notices go to the operator.
    pub fn gate(&self) -> anyhow::Result<Decider> {
        self.gate_with(|guard| Arc::new(guard))
    }

    /// Like `gate`, with a local guard passed through `wrap`.
    pub fn gate_with(&self, wrap: impl FnOnce(Guard) -> Arc<dyn Gate>) -> anyhow::Result<Decider> {
        let Some(remote) = self.remote(Duration::MAX)? else {
            let guard = self.open()?;
            return Ok(Decider { approval_wait: guard.settings().approval_wait.into(), gate: wrap(guard) });
        };
        for notice in team::set_aside(&Home::find()?) {
            anstream::eprintln!("backburn: {notice}");
        }
        Ok(Decider { gate: Arc::new(remote), approval_wait: Settings::default().approval_wait.into() })
    }

    /// The team server, if one is to decide. No decision may take it `longest` or more.
    pub fn remote(&self, longest: Duration) -> anyhow::Result<Option<Remote>> {
        let Some(connection) = self.server.connection(&Home::find()?)? else { return Ok(None) };
        ensure!(
            self.policy.is_none() && self.store.store.is_none(),
            "this machine is connected to a server, so --policy and --store would not apply; add --local to use them"
        );
        let timeout = self.server.server_timeout.unwrap_or(Remote::DEFAULT_TIMEOUT).min(longest);
        Ok(Some(Remote::new(&connection, Guard::builder())?.timeout(timeout)))
    }

    /// Opens the guard, and passes its notices on to the operator.
    pub fn open(&self) -> anyhow::Result<Guard> {
        let guard = self.open_quietly()?;
        for notice in guard.notices()? {
            anstream::eprintln!("backburn: {notice}");
        }
        Ok(guard)
    }

    pub fn open_quietly(&self) -> anyhow::Result<Guard> {
        let builder = self.store.builder();
        Ok(if let Some(path) = &self.policy { builder.policy_file(path) } else { builder }.open()?)
    }

    /// What to add to a command in a shell, so that it opens the same store.
    pub fn store_option(&self) -> String {
        let place = match &self.store.store {
            Some(StoreLocation::Sqlite(path)) => {
                std::path::absolute(path).unwrap_or_else(|_| path.clone()).to_string_lossy().into()
            }
            // Without its password, since the agent reads this.
            Some(StoreLocation::Postgres(url)) => url.to_string(),
            Some(StoreLocation::Memory) | None => return String::new(),
        };
        format!(" --store {}", text::single_quoted(&place))
    }
}

/// For commands that only look at, or answer, what is stored.
#[derive(clap::Args)]
pub struct StoreOptions {
    /// Where memory is kept: `memory`, a SQLite file or a postgres:// URL [default: state.db in backburn's home]
    #[arg(long, global = true, value_name = "memory|PATH|URL", value_parser = StoreParser)]
    store: Option<StoreLocation>,
}

/// clap's own error repeats the value, which may hold a password.
#[derive(Clone)]
pub struct StoreParser;

impl clap::builder::TypedValueParser for StoreParser {
    type Value = StoreLocation;

    fn parse_ref(
        &self,
        command: &clap::Command,
        _: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<StoreLocation, clap::Error> {
        let parsed = value.to_str().map_or_else(|| Ok(StoreLocation::Sqlite(value.into())), str::parse);
        let invalid = |cause| format!("invalid value for '--store': {cause}\n");
        parsed.map_err(|cause| clap::Error::raw(clap::error::ErrorKind::InvalidValue, invalid(cause)).with_cmd(command))
    }
}

impl StoreOptions {
    /// Whether opening it would find something there, and not create it.
    pub fn exists(&self) -> anyhow::Result<bool> {
        Ok(match &self.store {
            Some(StoreLocation::Sqlite(path)) => path.exists(),
            Some(_) => true,
            None => backburn_guard::Home::find()?.database().exists(),
        })
    }

    fn builder(&self) -> Builder {
        self.store.iter().fold(Guard::builder(), |builder, store| builder.store(store.clone()))
    }

    /// The user's policy is left out, so that a mistake in it does not hide the log too.
    pub fn open(&self) -> anyhow::Result<Guard> {
        let is_connected = || Home::find().is_ok_and(|home| matches!(Connection::load(&home), Ok(Some(_))));
        if self.store.is_none() && is_connected() {
            anstream::eprintln!("backburn: this is the local store; a team server decides now, so see its console");
        }
        Ok(self.builder().policy_text("").open()?)
    }
}

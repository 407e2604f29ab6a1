//! Options that several subcommands share.

use std::path::PathBuf;

use backburn_core::text;
use backburn_guard::{Builder, Guard, StoreLocation};

/// For commands that judge events.
#[derive(clap::Args)]
pub struct GuardOptions {
    /// Use this policy file in place of your policy.yaml
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOptions,
}

impl GuardOptions {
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

    /// What to add to a command in a shell, so that it opens the same file.
    pub fn store_option(&self) -> String {
        let Some(StoreLocation::Sqlite(path)) = &self.store.store else { return String::new() };
        let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
        format!(" --store {}", text::single_quoted(&path.to_string_lossy()))
    }
}

/// For commands that only look at, or answer, what is stored.
#[derive(clap::Args)]
pub struct StoreOptions {
    /// Where memory is kept: `memory`, or a SQLite file [default: state.db in backburn's home]
    #[arg(long, global = true, value_name = "memory|PATH")]
    store: Option<StoreLocation>,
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
        Ok(self.builder().policy_text("").open()?)
    }
}

//! Using a team server in place of the local store.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use backburn_core::gate::TOKEN_VARIABLE;
use backburn_guard::{Connection, Home, read_policy_file};

#[derive(clap::Args)]
pub struct ServerOptions {
    /// Have this team server decide, with the token in BACKBURN_TOKEN [default: the one from `backburn connect`]
    #[arg(long, value_name = "URL", conflicts_with_all = ["policy", "store"])]
    pub server: Option<String>,
    /// Trust only the certificates in this PEM file for the server
    #[arg(long, value_name = "FILE", requires = "server")]
    server_ca: Option<PathBuf>,
    /// Allow a server on another machine without TLS
    #[arg(long, requires = "server")]
    allow_plain_http: bool,
    /// Deny if the server has not decided by then [default: 8]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub server_timeout: Option<Duration>,
    /// Decide on this machine, though it is connected to a server
    #[arg(long, conflicts_with = "server")]
    local: bool,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

impl ServerOptions {
    /// The server that is to decide, if any is.
    pub fn connection(&self, home: &Home) -> anyhow::Result<Option<Connection>> {
        let Some(url) = &self.server else { return Ok(if self.local { None } else { Connection::load(home)? }) };
        let mut connection = match std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.trim().is_empty()) {
            Some(token) => Connection::new(url, token),
            // A kept token goes to no other server than its own.
            None => match Connection::load(home)?.filter(|kept| kept.leads_to(url)) {
                Some(kept) => kept,
                None => bail!("--server needs a host's token: set {TOKEN_VARIABLE}, or run `backburn connect`"),
            },
        };
        connection.ca = read_ca(self.server_ca.as_ref())?.or(connection.ca);
        connection.allow_plain_http |= self.allow_plain_http;
        Ok(Some(connection))
    }
}

pub fn read_ca(file: Option<&PathBuf>) -> anyhow::Result<Option<String>> {
    file.map(|file| std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display())))
        .transpose()
}

/// The user's own files, which a server knows nothing of.
pub fn set_aside(home: &Home) -> Vec<String> {
    let says_something =
        |text: String| text.lines().map(str::trim).any(|line| !line.is_empty() && !line.starts_with('#'));
    let files = [home.policy_file(), home.trust_list()].into_iter();
    let used = files.filter(|file| file.exists() && read_policy_file(file).map_or(true, says_something));
    let notice = |file: PathBuf| {
        format!(
            "{} does not apply while a server decides; an admin can store its content as your user policy",
            file.display()
        )
    };
    used.map(notice).collect()
}

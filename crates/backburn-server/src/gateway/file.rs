//! The file that lists the gateway's servers. It names credentials as `${VARIABLE}`, to be read from the environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use backburn_core::duration::Period;
use backburn_core::policy::MAX_FILE_BYTES;
use backburn_core::{agent_tools, text};
use backburn_mcp::{Error, Remote, Secrets, Upstream};
use serde::Deserialize;

const MAX_NAME_BYTES: usize = 64;

#[derive(Default)]
pub struct File {
    pub servers: BTreeMap<String, Server>,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub idle_timeout: Duration,
    pub sessions: usize,
    pub sessions_per_token: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { idle_timeout: Duration::from_secs(30 * 60), sessions: 256, sessions_per_token: 32 }
    }
}

pub enum Server {
    Program(Program),
    Remote(Arc<Remote>),
}

pub struct Program {
    program: String,
    arguments: Vec<String>,
    cwd: PathBuf,
    env: Vec<(String, OsString)>,
    secrets: Secrets,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    servers: BTreeMap<String, WrittenServer>,
    idle_timeout: Option<Period>,
    max_sessions: Option<NonZeroUsize>,
    max_sessions_per_token: Option<NonZeroUsize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenServer {
    command: Vec<String>,
    cwd: Option<PathBuf>,
    env: BTreeMap<String, String>,
    inherit: Vec<String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    allow_plain_http: bool,
}

impl File {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        Self::read(path).with_context(|| format!("can't use {}", path.display()))
    }

    fn read(path: &Path) -> anyhow::Result<Self> {
        let (source, path) = (backburn_guard::read_policy_file(path)?, std::path::absolute(path)?);
        anyhow::ensure!(source.len() <= MAX_FILE_BYTES, "it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        // A snippet could put a credential in the log.
        let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
        let written: Written = serde_saphyr::from_str_with_options(text::without_bom(&source), options)
            .map_err(|error| anyhow!(error.render_with_formatter(&serde_saphyr::UserMessageFormatter)))?;
        let mut servers = BTreeMap::new();
        for (name, server) in written.servers {
            let server = check_name(&name).and_then(|()| server.settle(path.parent().unwrap_or(&path)));
            let server = server.with_context(|| format!("server {}", text::quote(&name)))?;
            servers.insert(name, server);
        }
        let usual = Limits::default();
        let limits = Limits {
            idle_timeout: written.idle_timeout.map_or(usual.idle_timeout, Into::into),
            sessions: written.max_sessions.map_or(usual.sessions, Into::into),
            sessions_per_token: written.max_sessions_per_token.map_or(usual.sessions_per_token, Into::into),
        };
        ensure!(!limits.idle_timeout.is_zero(), "`idle_timeout` must be more than nothing");
        Ok(Self { servers, limits })
    }
}

fn check_name(name: &str) -> anyhow::Result<()> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    ensure!(
        is_plain && name.len() <= MAX_NAME_BYTES && name.starts_with(char::is_alphanumeric),
        "a name has up to {MAX_NAME_BYTES} letters, digits, `-`, `_` and `.`, and starts with a letter or digit"
    );
    ensure!(name != agent_tools::SERVER, "that name is kept for backburn's own tools");
    Ok(())
}

impl WrittenServer {
    fn settle(self, directory: &Path) -> anyhow::Result<Server> {
        let mut secrets = Secrets::default();
        let mut expand = |text: &String| expand(text, &mut secrets);
        match (self.command.split_first(), &self.url) {
            (Some((program, arguments)), None) => {
                ensure!(
                    self.headers.is_empty() && !self.allow_plain_http,
                    "`headers` and `allow_plain_http` need `url`"
                );
                let cwd = self.cwd.map_or_else(|| directory.into(), |cwd| directory.join(cwd));
                ensure!(cwd.is_dir(), "{} is not a folder", cwd.display());
                let inherited =
                    self.inherit.into_iter().filter_map(|name| Some((name.clone(), std::env::var_os(name)?)));
                let mut env: Vec<_> = inherited.collect();
                for (name, value) in &self.env {
                    env.push((name.clone(), expand(value)?.into()));
                }
                let arguments = arguments.iter().map(expand).collect::<Result<_, _>>()?;
                Ok(Server::Program(Program { program: program.clone(), arguments, cwd, env, secrets }))
            }
            (None, Some(url)) => {
                let has_only_own_keys = self.cwd.is_none() && self.env.is_empty() && self.inherit.is_empty();
                ensure!(has_only_own_keys, "`cwd`, `env` and `inherit` need `command`");
                let url = expand(url)?;
                let headers = self.headers.iter().map(|(name, value)| Ok((name.clone(), expand(value)?)));
                let headers = headers.collect::<anyhow::Result<Vec<_>>>()?;
                match Remote::new(&url, &headers, secrets, self.allow_plain_http) {
                    Err(error @ Error::PlainHttp) => bail!("{error}; use https, or set `allow_plain_http: true`"),
                    remote => Ok(Server::Remote(Arc::new(remote?))),
                }
            }
            _ => bail!("give either `command` or `url`"),
        }
    }
}

fn expand(text: &str, secrets: &mut Secrets) -> anyhow::Result<String> {
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (variable, rest) = piece.split_once('}').context("a `${` has no `}`")?;
        expanded += &secrets.read(variable)?;
        expanded += rest;
    }
    Ok(expanded)
}

impl Server {
    pub fn upstream(&self) -> Upstream {
        match self {
            Self::Remote(remote) => Upstream::Remote(remote.clone()),
            Self::Program(Program { program, arguments, cwd, env, secrets }) => {
                let mut command = Command::new(program);
                command.args(arguments).current_dir(cwd).env_clear().envs(env.iter().cloned());
                Upstream::Program(Box::new(command), secrets.clone())
            }
        }
    }

    /// Its working directory, and the folders from which it may read relative paths.
    pub fn folders(&self) -> (PathBuf, Vec<PathBuf>) {
        let Self::Program(Program { arguments, cwd, .. }) = self else { return ("/".into(), Vec::new()) };
        let named = arguments.iter().map(|word| cwd.join(word)).filter(|path| path.is_dir());
        (cwd.clone(), named.chain([cwd.clone()]).collect())
    }
}

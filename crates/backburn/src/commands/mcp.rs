//! `backburn mcp`: the proxy between an MCP client on stdio and a server, which is a program or a URL.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, bail};
use backburn_guard::Home;
use backburn_mcp::stdio::{self, Ending};
use backburn_mcp::{Config, Error, Remote, Secrets, Sessions, Upstream, server_name};

use crate::approval_page::PageOptions;
use crate::options::GuardOptions;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn mcp -- npx -y @modelcontextprotocol/server-filesystem .
  backburn mcp --url https://tracker.example/mcp --bearer-env TRACKER_TOKEN")]
pub struct Args {
    #[command(flatten)]
    guard: GuardOptions,
    #[command(flatten)]
    page: PageOptions,
    /// The name by which policies know the server [default: its package, image, script or host]
    #[arg(long)]
    name: Option<String>,
    /// The session to record in [default: the client's conversation, or `local` if it names none]
    #[arg(long, env = "BACKBURN_SESSION", value_name = "ID")]
    session: Option<String>,
    /// On whose behalf the agent acts
    #[arg(long)]
    actor: Option<String>,
    /// Nobody is there to approve: deny whatever would be asked
    #[arg(long)]
    unattended: bool,
    #[command(flatten)]
    remote: RemoteOptions,
    /// The command that starts the server
    #[arg(required_unless_present = "url", conflicts_with = "url", trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
struct RemoteOptions {
    /// Reach a server over Streamable HTTP, in place of starting one
    #[arg(long)]
    url: Option<String>,
    /// Send the token in this environment variable as `Authorization: Bearer`
    #[arg(long, value_name = "VARIABLE", requires = "url", conflicts_with = "command")]
    bearer_env: Option<String>,
    /// Send a header whose value is in an environment variable (repeatable)
    #[arg(long, value_name = "HEADER=VARIABLE", requires = "url", conflicts_with = "command")]
    header_env: Vec<String>,
    /// Allow an http:// URL that is not on this machine
    #[arg(long, requires = "url", conflicts_with = "command")]
    allow_http_url: bool,
}

impl RemoteOptions {
    fn remote(&self) -> anyhow::Result<Option<Remote>> {
        let Some(url) = &self.url else { return Ok(None) };
        let (mut headers, mut secrets) = (Vec::new(), Secrets::default());
        if let Some(variable) = &self.bearer_env {
            headers.push(("Authorization".into(), format!("Bearer {}", secrets.read(variable)?)));
        }
        for header in &self.header_env {
            let (name, variable) = header.split_once('=').context("--header-env takes HEADER=VARIABLE")?;
            headers.push((name.into(), secrets.read(variable)?));
        }
        match Remote::new(url, &headers, secrets, self.allow_http_url) {
            Err(error @ Error::PlainHttp) => bail!("{error}; use https, or give --allow-http-url"),
            remote => Ok(Some(remote?)),
        }
    }
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let decider = self.guard.gate_with(|guard| self.page.around(guard))?;
        let remote = self.remote.remote()?;
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned());
        let words: Vec<_> = words.chain(remote.iter().map(Remote::origin)).collect();
        let folders = self.command.iter().skip(1).map(PathBuf::from).filter(|word| word.is_dir());
        let config = Config {
            server: self.name.unwrap_or_else(|| server_name(&words)),
            sessions: match self.session.filter(|id| !id.is_empty()) {
                Some(id) => Sessions::fixed(&id),
                None => Sessions::from_client(&Home::find()?.state),
            },
            actor: self.actor,
            cwd: std::env::current_dir().context("cannot tell the working directory")?,
            roots: folders.chain([".".into()]).collect(),
            attended: !self.unattended,
            approval_wait: decider.approval_wait,
        };
        let server = match remote {
            Some(remote) => Upstream::Remote(remote.into()),
            None => {
                let (program, arguments) = self.command.split_first().context("no command for the server")?;
                let mut command = Command::new(program);
                command.args(arguments);
                command.into()
            }
        };
        match stdio::run(decider.gate, config, server)? {
            Ending::ServerLeft(Some(status)) if !status.success() => bail!("the server ended with {status}"),
            Ending::ServerLeft(None) => bail!("the server closed its output and had to be killed"),
            Ending::ServerLeft(Some(_)) | Ending::ClientLeft | Ending::Signalled => Ok(ExitCode::SUCCESS),
        }
    }
}

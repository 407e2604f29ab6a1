//! `backburn mcp`: the proxy between an MCP client and a server, over stdio.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, bail};
use backburn_guard::Home;
use backburn_mcp::stdio::{self, Ending};
use backburn_mcp::{Config, Sessions, server_name};

use crate::options::GuardOptions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    guard: GuardOptions,
    /// The name by which policies know the server [default: its package, image or script]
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
    /// The command that starts the server
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let decider = self.guard.gate()?;
        let words: Vec<_> = self.command.iter().map(|word| word.to_string_lossy()).collect();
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
        let (program, arguments) = self.command.split_first().context("no command for the server")?;
        let mut server = Command::new(program);
        server.args(arguments);
        match stdio::run(decider.gate, config, server)? {
            Ending::ServerLeft(Some(status)) if !status.success() => bail!("the server ended with {status}"),
            Ending::ServerLeft(None) => bail!("the server closed its output and had to be killed"),
            Ending::ServerLeft(Some(_)) | Ending::ClientLeft | Ending::Signalled => Ok(ExitCode::SUCCESS),
        }
    }
}

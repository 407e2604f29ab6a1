//! `backburn serve`: the team server.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use backburn_guard::{Builder, Guard, Home, StoreLocation};
use backburn_server::{Options, Server};

use crate::log_format::LogFormat;
use crate::options::StoreParser;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn serve
  backburn serve --listen 0.0.0.0:8787 --tls-cert chain.pem --tls-key key.pem")]
pub struct Args {
    /// Use this policy file in place of your policy.yaml
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    store: ServerStore,
    /// Print no sign-in link and make no token for one, as when the output goes to a shared log
    #[arg(long)]
    no_sign_in: bool,
    /// The form of the log on standard error
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    #[command(flatten)]
    options: Options,
}

/// The server's store. By default it is not the one that this user's own hooks write to.
#[derive(clap::Args)]
pub struct ServerStore {
    /// The server's store: `memory`, a SQLite file or a postgres:// URL [default: server.db in backburn's home]
    #[arg(long, global = true, value_name = "memory|PATH|URL", value_parser = StoreParser)]
    #[arg(env = "BACKBURN_SERVER_STORE", hide_env_values = true)]
    pub store: Option<StoreLocation>,
}

impl ServerStore {
    pub fn builder(&self) -> anyhow::Result<Builder> {
        let location = match &self.store {
            Some(location) => location.clone(),
            None => StoreLocation::Sqlite(Home::find()?.state.join("server.db")),
        };
        Ok(Guard::builder().serving().store(location))
    }
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    args.log_format.start();
    let builder = args.policy.iter().fold(args.store.builder()?, Builder::policy_file);
    let builder = args.options.gateway.file.iter().chain(&args.options.tls_key).fold(builder, Builder::seal);
    args.options.gateway.builder = builder.clone();
    let server = Server::bind(builder.open()?, &args.options)?;
    let mut greeting = format!("backburn is listening on {}\n", server.address()?);
    if !args.no_sign_in {
        greeting += &format!("Sign in, within 12 hours: {}\n", server.sign_in_link()?);
    }
    std::io::stdout().write_all(greeting.as_bytes())?;
    server.run();
    Ok(ExitCode::SUCCESS)
}

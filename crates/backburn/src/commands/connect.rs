//! `backburn connect`: has a team server decide for this user's hooks and proxies.

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use backburn_core::text;
use backburn_guard::{Connection, Guard, Home, Identity, Remote};
use rustix::termios::{self, LocalModes, OptionalActions};

use crate::team;
use crate::terminal::{GREEN, YELLOW, paint};

const MAX_TOKEN_BYTES: u64 = 4096;

#[derive(clap::Args)]
#[command(after_help = "The token is read from standard input.

Examples:
  backburn connect https://backburn.example < token.txt
  backburn connect --forget")]
pub struct Args {
    /// The server's address [default: show the present connection]
    url: Option<String>,
    /// Trust only the certificates in this PEM file for the server
    #[arg(long, value_name = "FILE", requires = "url")]
    server_ca: Option<PathBuf>,
    /// Allow a server on another machine without TLS
    #[arg(long, requires = "url")]
    allow_plain_http: bool,
    /// Delete the token, and decide on this machine again
    #[arg(long, conflicts_with = "url")]
    forget: bool,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let home = Home::find()?;
    if args.forget {
        let done = "Disconnected. This machine's own policies and store apply again; restart running proxies.";
        anstream::println!("{}", if Connection::forget(&home)? { done } else { "No server was connected." });
        return Ok(ExitCode::SUCCESS);
    }
    let connection = match &args.url {
        Some(url) => {
            let (ca, allow_plain_http) = (team::read_ca(args.server_ca.as_ref())?, args.allow_plain_http);
            let connection = Connection { ca, allow_plain_http, ..Connection::new(url, "") };
            connection.address()?;
            Connection { token: read_token().context("cannot read the token from standard input")?, ..connection }
        }
        None => Connection::load(&home)?.context("no server is connected; run `backburn connect URL`")?,
    };
    let described = check(&connection)?;
    if args.url.is_some() {
        connection.save(&home)?;
    }
    anstream::println!("{} {described}.", paint(GREEN, "Connected"));
    anstream::println!("Hooks, and proxies that start from now on, use it. They deny while it can't be reached.");
    for notice in team::set_aside(&home) {
        anstream::println!("{} {}.", paint(YELLOW, "Note:"), text::visible(&notice));
    }
    Ok(ExitCode::SUCCESS)
}

/// Proves that the server answers and that the token is a host's, and describes both.
pub fn check(connection: &Connection) -> anyhow::Result<String> {
    let remote = Remote::new(connection, Guard::builder())?;
    let Identity { role, actor, version, .. } = remote.identity()?;
    ensure!(
        role == "host",
        "the token's role is {}, so it can approve calls and must not be kept beside an agent; use a host's token",
        text::name(&role)
    );
    let actor = actor.unwrap_or_default();
    Ok(format!("to {} (version {}) as {}", remote.url(), text::name(&version), text::name(&actor)))
}

fn read_token() -> io::Result<String> {
    let (input, mut line) = (io::stdin(), String::new());
    let modes = input.is_terminal().then(|| termios::tcgetattr(&input)).transpose()?;
    if let Some(mut hidden) = modes.clone() {
        hidden.local_modes = hidden.local_modes.difference(LocalModes::ECHO) | LocalModes::ECHONL;
        termios::tcsetattr(&input, OptionalActions::Now, &hidden)?;
        anstream::eprint!("A host's token: ");
    }
    let read = input.lock().take(MAX_TOKEN_BYTES).read_line(&mut line);
    modes.map(|modes| termios::tcsetattr(&input, OptionalActions::Now, &modes)).transpose()?;
    read.map(|_| text::without_bom(&line).trim().to_owned())
}

//! `backburn token`: the server's tokens, worked on in its store.

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use backburn_core::duration::Period;
use backburn_core::text;
use backburn_guard::StoreLocation;
use backburn_server::tokens::{self, NewToken, Role, Token};

use super::serve::ServerStore;
use crate::terminal::{self, DIM, paint};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn token create dana --role host
  backburn token list")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: ServerStore,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, and print its secret this once
    #[command(after_help = "Examples:
  backburn token create laptop-7 --role host --actor dana --expires-in 90d")]
    Create {
        /// What the log calls its holder
        name: String,
        #[arg(long, value_enum)]
        role: Role,
        /// Whose events a host sends [default: the name], or the one actor whom an approver answers for
        #[arg(long)]
        actor: Option<String>,
        /// How long it lasts, such as 90d [default: until it is revoked]
        #[arg(long, value_name = "TIME")]
        expires_in: Option<Period>,
    },
    /// List tokens
    #[command(after_help = "Examples:
  backburn token list --json")]
    List,
    /// End a token, on every node within a second
    #[command(after_help = "Examples:
  backburn token revoke ID")]
    Revoke {
        /// Its id, as `backburn token list` shows it
        id: String,
    },
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    ensure!(!matches!(args.store.store, Some(StoreLocation::Memory)), "no server could find a token kept in memory");
    // The policy is left out, so that a mistake in it does not stand in the way of revoking.
    let guard = args.store.builder()?.policy_text("").open()?;
    let mut out = terminal::out();
    match &args.action {
        Action::Create { name, role, actor, expires_in } => {
            let actor = actor.as_ref().map(Into::into);
            let new = NewToken { name: name.into(), role: *role, actor, expires_in: *expires_in };
            let issued = tokens::create(&guard, new, "backburn token")?;
            writeln!(out, "{}", if args.json { serde_json::to_string(&issued)? } else { issued.token })?;
        }
        Action::List if args.json => terminal::print_json(&tokens::list(&guard)?)?,
        Action::List => show(&mut out, &tokens::list(&guard)?)?,
        Action::Revoke { id } => {
            let missing =
                || format!("there is no token with the id {}; `backburn token list` shows them", text::quote(id));
            let token = tokens::revoke(&guard, id)?.with_context(missing)?;
            let report = format!("Revoked the {} token {}.", token.role, token.name);
            writeln!(out, "{}", if args.json { serde_json::to_string(&token)? } else { report })?;
        }
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn show(out: &mut impl Write, tokens: &[Token]) -> std::io::Result<()> {
    if tokens.is_empty() {
        return writeln!(out, "No tokens yet.");
    }
    let width = tokens
        .iter()
        .flat_map(|token| token.actor.iter().chain([&token.name]))
        .fold(5, |most, name| most.max(name.len()));
    writeln!(
        out,
        "{}",
        paint(DIM, format!("{:12}  {:width$}  {:8}  {:width$}  STATE", "ID", "NAME", "ROLE", "ACTOR"))
    )?;
    for token in tokens {
        let state = match (token.revoked, token.expires) {
            (Some(time), _) => format!("revoked {}", terminal::relative(time)),
            (None, Some(time)) if token.has_expired() => format!("expired {}", terminal::relative(time)),
            (None, Some(time)) => format!("expires {}", terminal::relative(time)),
            (None, None) => "valid".into(),
        };
        let (Token { id, name, role, .. }, actor) = (token, token.actor.as_deref().unwrap_or("(all)"));
        writeln!(out, "{id}  {name:width$}  {role:8}  {actor:width$}  {state}")?;
    }
    Ok(())
}

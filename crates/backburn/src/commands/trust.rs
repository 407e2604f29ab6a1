//! `backburn trust`: what the person has chosen to trust.

use std::path::PathBuf;
use std::process::ExitCode;

use anstream::println;
use anyhow::ensure;
use backburn_core::targets::Trusted;
use backburn_core::text;
use backburn_guard::Home;
use serde_json::json;

use crate::options::StoreOptions;
use crate::terminal::{self, DIM, paint};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn trust
  backburn trust add '*@acme.example'")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the list as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List what you trust, apart from what your policy file lists (the default)
    #[command(after_help = "Examples:
  backburn trust list --json")]
    List,
    /// Trust an address, `*@domain`, host, `*.host`, `owner/*`, folder, account or name
    #[command(after_help = "Examples:
  backburn trust add '*@acme.example' docs.acme.example")]
    Add {
        #[arg(required = true)]
        targets: Vec<Trusted>,
    },
    /// Stop trusting a target
    #[command(after_help = "Examples:
  backburn trust revoke docs.acme.example")]
    Revoke { target: String },
    /// Trust the present content of a project's .backburn.yaml, so that it may modify and declare facts and trust
    #[command(after_help = "Examples:
  backburn trust project")]
    Project {
        #[arg(default_value = ".")]
        directory: PathBuf,
    },
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let home = Home::find()?;
    match args.action.as_ref().unwrap_or(&Action::List) {
        Action::List => list(&home, args)?,
        Action::Add { targets } => {
            for target in targets {
                ensure!(!target.to_string().contains(char::is_control), "a target can't hold control characters");
                home.trust(target)?;
                println!("Trusted {}.", text::visible(&target.to_string()));
            }
        }
        Action::Revoke { target } => {
            let (was_listed, chosen) = (home.distrust(target)?, args.store.open()?.revoke(target)?);
            ensure!(
                was_listed || !chosen.is_empty(),
                "{} is not among what `backburn trust list` shows",
                text::quote(target)
            );
            println!("{} is no longer trusted.", text::visible(target));
        }
        Action::Project { directory } => {
            let file = home.trust_project(directory)?;
            println!("Trusted {} as it is now. Any change to it ends that.", text::visible(&file.to_string_lossy()));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn list(home: &Home, args: &Args) -> anyhow::Result<()> {
    let (added, chosen) = (home.trusted()?, args.store.open()?.trusted()?);
    if args.json {
        let added = added.iter().map(|entry| json!({"target": entry.to_string()}));
        return Ok(terminal::print_json(
            &added.chain(chosen.iter().map(|trusted| json!(trusted))).collect::<Vec<_>>(),
        )?);
    }
    added.iter().for_each(|entry| println!("{}", text::visible(&entry.to_string())));
    for trusted in &chosen {
        let actor = trusted.actor.as_ref().map_or_else(String::new, |actor| format!(", for {actor}"));
        let note = paint(DIM, text::visible(&format!("chosen when {} asked{actor}", trusted.policy)));
        println!("{}  {note}", text::visible(&trusted.target));
    }
    if added.is_empty() && chosen.is_empty() {
        println!("Nothing yet, apart from the `trust` list of your policy file.");
    }
    Ok(())
}

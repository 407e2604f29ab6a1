//! `backburn completions`: a script with which a shell completes commands and options.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn completions bash > ~/.local/share/bash-completion/completions/backburn
  backburn completions zsh > ~/.zfunc/_backburn
  backburn completions fish > ~/.config/fish/completions/backburn.fish")]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    // The generator would offer hidden commands too.
    let all = crate::Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("backburn").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    // It also panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "backburn", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

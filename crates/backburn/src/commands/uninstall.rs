//! `backburn uninstall`: takes backburn out of a client's configuration.

use std::process::ExitCode;

use backburn_hooks::install::Plan;

use super::install::Target;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  backburn uninstall claude-code")]
pub struct Args {
    #[command(flatten)]
    target: Target,
    // The options of `install` are accepted, so that the same command line undoes it.
    #[arg(long, hide = true)]
    unattended: bool,
    #[arg(long, hide = true)]
    wrap_mcp: bool,
    #[arg(long, hide = true)]
    no_contain: bool,
}

pub fn run(Args { target, .. }: &Args) -> anyhow::Result<ExitCode> {
    let plan = Plan::uninstall(&target.places()?, target.client, target.scope())?;
    let (name, scope) = (target.client.name(), target.scope().name());
    let done = format!("Uninstalled. Restart {name}. Your policies and log are kept.");
    target.carry_out(&plan, &done, &format!("backburn is not installed in the {scope} settings of {name}."))
}

//! The Linux sandbox. Three processes stand above the command:
//!
//! - the caller ([`front`]) lends its standard streams, passes signals on, and returns when the command ends;
//! - the [`keeper`] stays with the host's files and network, plans the sandbox and watches the workspace;
//! - [`init`] is process 1 inside, builds the mounts, and lives as long as anything contained does.

mod caches;
mod channel;
mod disguise;
mod environment;
mod front;
mod git;
mod init;
mod keeper;
mod lapses;
mod listings;
mod lulls;
mod mounts;
mod namespaces;
mod newcomers;
mod plan;
mod private;
mod restrict;
mod survey;

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, ensure};
pub use front::run;

use crate::Error;

const KEEPER: &str = "backburn-sandbox-keeper";
const INIT: &str = "backburn-sandbox-init";
const PROBE: &str = "backburn-sandbox-probe";
const PROBE_INIT: &str = "backburn-sandbox-probe-init";

static HAS_STAGES: AtomicBool = AtomicBool::new(false);

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self(format!("{error:#}"))
    }
}

/// Takes over if this process is one of the sandbox's stages. Call it first thing in `main`.
pub fn enter_stage_if_any() {
    let outcome = match std::env::args_os().next().unwrap_or_default().to_str() {
        Some(KEEPER) => keeper::main(),
        Some(INIT) => init::main(),
        Some(PROBE) => namespaces::probe(),
        Some(PROBE_INIT) => mounts::probe(),
        _ => return HAS_STAGES.store(true, Ordering::Relaxed),
    };
    std::process::exit(outcome.is_err().into())
}

fn stage(name: &str) -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(name);
    command
}

fn check_stages() -> anyhow::Result<()> {
    ensure!(HAS_STAGES.load(Ordering::Relaxed), "this program can't start a sandbox");
    Ok(())
}

/// Whether this machine can contain, or why not.
pub fn check() -> Result<(), Error> {
    let check = || {
        check_stages()?;
        restrict::check()?;
        if namespaces::may_be_restricted() {
            let status = stage(PROBE).status().context("the sandbox can't be started")?;
            ensure!(status.success(), namespaces::REFUSED);
        }
        Ok(())
    };
    Ok(check()?)
}

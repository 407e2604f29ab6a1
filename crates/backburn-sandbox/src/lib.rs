//! Runs a command contained.
//!
//! On Linux the command gets namespaces of its own, with Landlock and seccomp on top. Elsewhere nothing can contain.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
pub mod network;

use std::path::PathBuf;
use std::process::ExitStatus;

use backburn_core::containment::Blocked;
#[cfg(not(target_os = "linux"))]
pub use elsewhere::{check, enter_stage_if_any, run};
#[cfg(target_os = "linux")]
pub use linux::{check, enter_stage_if_any, run};

/// Why a command can't be contained.
#[derive(Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{0}")]
pub struct Error(String);

/// How a contained command ended.
#[derive(Debug)]
pub struct Ended {
    pub status: ExitStatus,
    /// Also holds what the project's background jobs ran into since the last command.
    pub blocked: Vec<Blocked>,
    /// The workspace's files that it could not read.
    pub hidden: Vec<PathBuf>,
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use std::ffi::OsString;
    use std::path::Path;

    use backburn_core::containment::Containment;

    use crate::{Ended, Error};

    const WHY: &str = "backburn can contain commands only on Linux";

    pub fn check() -> Result<(), Error> {
        Err(Error(WHY.into()))
    }

    pub fn run(_: &Containment, _: &Path, _: &[OsString]) -> Result<Ended, Error> {
        Err(Error(WHY.into()))
    }

    pub fn enter_stage_if_any() {}
}

//! What can go wrong outside the policies' own judgement.

use std::path::{Path, PathBuf};

use backburn_core::event::BadEvent;
use backburn_core::memory::Fault;
use backburn_core::policy::LoadError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Policy(#[from] LoadError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("the store {place} failed: {cause}")]
    Store { place: String, cause: String },
    #[error("{0}")]
    Event(#[from] BadEvent),
    #[error("someone else has changed this policy, which is now at revision {0}; load it again")]
    Stale(u64),
    /// What was asked for can't be done, for the reason given.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(crate) fn kept_changing() -> Self {
        Self::Refused("the call kept changing while it was being judged".into())
    }

    /// For a server's callers, who have no need to know where its store is.
    pub(crate) fn for_hosts(self) -> Self {
        match self {
            Self::Store { cause, .. } => Self::Store { place: "of the server".into(), cause },
            other => other,
        }
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::File { path: path.into(), cause }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Refused(fault.0)
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

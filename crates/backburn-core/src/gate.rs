//! The one interface between front ends and whatever decides.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Decision, Event};

/// A local guard or a remote server.
pub trait Gate: Send + Sync {
    /// Judges and remembers one event. Every failure comes back as a denial.
    ///
    /// Sending an asked call again is safe: it waits on the same approval, and once a person has granted that,
    /// the first repeat is judged afresh and uses it up.
    fn decide(&self, event: &Event) -> Decision;

    /// Whether a budget governs the event's session, so that finding out its usage is worth the time.
    fn wants_usage(&self, _event: &Event) -> bool {
        true
    }

    /// Waits at most `timeout` for a person to answer the approval, and says where it stands.
    fn await_answer(&self, approval: &str, timeout: Duration) -> Result<ApprovalStatus, GateError>;

    /// Notes that a person turned the question away. It is not put to them again, and counts toward the limit on
    /// refusals, but they can still approve it.
    fn dismiss(&self, approval: &str) -> Result<(), GateError>;

    /// Drops an approval whose call was cancelled. A refusal stays.
    fn withdraw(&self, approval: &str) -> Result<(), GateError>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    /// A person said yes, and the call has not come back yet.
    Granted,
    Used,
    Refused,
    Expired,
    Withdrawn,
}

impl std::fmt::Display for ApprovalStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Pending => "pending",
            Self::Granted => "granted",
            Self::Used => "used",
            Self::Refused => "refused",
            Self::Expired => "expired",
            Self::Withdrawn => "withdrawn",
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct GateError(pub String);

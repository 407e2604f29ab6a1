//! The one interface between front ends and whatever decides.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Decision, Event};

/// Holds a host's token for a team server. No program that backburn starts is given it.
pub const TOKEN_VARIABLE: &str = "BACKBURN_TOKEN";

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

    /// Whether the front end may pass on its user's answer. A team server takes answers only from its approvers.
    fn takes_answers(&self) -> bool {
        true
    }

    /// How long to hold a call open, where a server's policy says so in place of the front end's own.
    fn approval_wait(&self) -> Option<Duration> {
        None
    }

    /// Puts an approval before the person in a way of the gate's own, as the client has none. Says whether it did.
    fn present(&self, _approval: &str) -> bool {
        false
    }

    /// Waits at most `timeout` for a person to answer the approval, and says where it stands.
    fn await_answer(&self, approval: &str, timeout: Duration) -> Result<ApprovalStatus, GateError>;

    /// Notes that a person turned the question away. It is not put to them again, and counts toward the limit on
    /// refusals, but they can still approve it.
    fn dismiss(&self, approval: &str) -> Result<(), GateError>;

    /// Drops an approval whose call was cancelled. A refusal stays.
    fn withdraw(&self, approval: &str) -> Result<(), GateError>;
}

/// What to tell the agent about an ask, where the gate takes no answers.
pub fn awaits_approver(approval: &str) -> String {
    format!(
        "An approver must answer approval {approval} in the team's backburn console; it can't be answered here. \
        Tell the person so, and once it is granted, make the same call again with nothing changed."
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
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

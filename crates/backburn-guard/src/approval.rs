//! Approvals: each is for one call, is used once, and expires.

use backburn_core::engine::consent::Asked;
use backburn_core::event::{Call, Trust};
use backburn_core::gate::ApprovalStatus;
use backburn_core::{Event, EventKind, Reason};
use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::keys::{self, Keys};

/// An approval as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Approval {
    pub id: CompactString,
    pub session: CompactString,
    pub root: CompactString,
    /// What it is bound to: see [`binding`].
    pub binding: CompactString,
    pub status: ApprovalStatus,
    pub created: Timestamp,
    pub expires: Timestamp,
    pub step: u64,
    pub dismissed: bool,
    pub trust: Option<Trust>,
    /// The [`Held`], encrypted: it may hold secrets.
    #[serde(skip)]
    pub sealed: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    pub event: Event,
    pub modified_arguments: Option<Value>,
    pub reasons: Vec<Reason>,
    pub asked: Vec<Asked>,
}

/// A call that was held for a person, whole, and why.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct HeldCall {
    pub id: CompactString,
    pub status: ApprovalStatus,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub created: Timestamp,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub expires: Timestamp,
    pub step: u64,
    /// A tool call or a prompt.
    pub event: Event,
    /// What it would run with, where policies change the arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified_arguments: Option<Value>,
    pub reasons: Vec<Reason>,
}

/// An approval, without its call.
#[derive(Clone, Debug)]
pub struct Listed {
    pub id: CompactString,
    pub session: CompactString,
    pub status: ApprovalStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ApprovalFilter {
    #[default]
    Pending,
    All,
}

/// The digest of session, server, tool, arguments and directory.
pub(crate) fn binding(event: &Event, keys: &Keys) -> CompactString {
    let cwd = event.cwd.as_ref().map(|cwd| cwd.to_string_lossy());
    match &event.kind {
        EventKind::ToolCall(Call { server, tool, arguments, .. }) => {
            keys.digests.digest_json([&json!([event.session, cwd, server, tool]), arguments])
        }
        other => keys.digests.digest_json([&json!([event.session, cwd, other])]),
    }
}

/// Short enough to type, and with no letters that look alike.
pub(crate) fn new_id() -> Result<CompactString> {
    let digits = b"0123456789abcdefghjkmnpqrstvwxyz";
    Ok(keys::random::<8>()?.iter().map(|byte| char::from(digits[usize::from(byte & 31)])).collect())
}

impl Held {
    pub fn seal(&self, keys: &Keys) -> Result<Vec<u8>> {
        keys.seal(
            &serde_json::to_vec(self).map_err(|error| Error::Refused(format!("the call can't be held: {error}")))?,
        )
    }
}

impl Approval {
    pub fn status_at(&self, now: Timestamp) -> ApprovalStatus {
        match self.status {
            ApprovalStatus::Pending | ApprovalStatus::Granted if now >= self.expires => ApprovalStatus::Expired,
            status => status,
        }
    }

    pub fn is_open(&self, now: Timestamp) -> bool {
        matches!(self.status_at(now), ApprovalStatus::Pending | ApprovalStatus::Granted)
    }

    pub fn held(&self, keys: &Keys) -> Result<Held> {
        let held = keys.unseal(&self.sealed).and_then(|plain| serde_json::from_slice(&plain).ok());
        held.ok_or_else(|| Error::Refused(format!("approval {} can't be read with the store's key", self.id)))
    }

    pub fn show(&self, keys: &Keys, now: Timestamp) -> Result<HeldCall> {
        let Held { event, modified_arguments, reasons, .. } = self.held(keys)?;
        let (id, status) = (self.id.clone(), self.status_at(now));
        Ok(HeldCall {
            id,
            status,
            created: self.created,
            expires: self.expires,
            step: self.step,
            event,
            modified_arguments,
            reasons,
        })
    }

    /// Why it can no longer be answered.
    pub fn closed_message(&self, now: Timestamp) -> String {
        let state = match self.status_at(now) {
            ApprovalStatus::Expired => "has expired",
            ApprovalStatus::Refused => "was refused, and a refusal sticks",
            ApprovalStatus::Withdrawn => "was withdrawn when its call was cancelled",
            ApprovalStatus::Used => "has been used",
            ApprovalStatus::Pending | ApprovalStatus::Granted => "is still open",
        };
        format!("approval {} {state}", self.id)
    }
}

//! An event that is sent again, because its answer was lost, gets that answer and counts once.

use backburn_core::event::Call;
use backburn_core::{Decision, Event, EventKind, Verdict};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use compact_str::{CompactString, format_compact};
use jiff::SignedDuration;
use serde_json::json;

use super::{Step, Turn, call_key};
use crate::error::{Error, Result};
use crate::store::Batch;

const OWNER: &str = "answers";
const GUESS_WITHIN: SignedDuration = SignedDuration::from_mins(1);

/// The event's digest, and its decision unless that was a bare allow. A decision may hold secrets, so it is sealed.
type Answered = (CompactString, Option<String>);

impl Turn<'_> {
    /// Like `decide`. A retry has no batch.
    ///
    /// With no key, a call is known by its id and content, until its result comes. That is only a guess at a retry, so
    /// it never repeats an approval's effect, or outlasts a change of policy, a later call or a pause.
    pub fn decide_once(mut self, event: &Event, key: Option<&str>) -> Step<(Decision, Option<Batch>)> {
        let digests = &self.setting.keys.digests;
        let (cell, policies) = match (key, &event.kind) {
            (Some(key), _) => (digests.digest(key.as_bytes()), None),
            (None, EventKind::ToolCall(Call { id, .. }) | EventKind::ToolResult { id, .. }) => {
                let root = &self.family.root;
                (call_key(&self.family, id), Some((self.revision, &root.carried, root.added.len())))
            }
            _ => return self.decide(event).map(|(decision, batch)| (decision, Some(batch))),
        };
        let content = (&event.session, &event.cwd, event.can, &event.kind, policies);
        let content = digests.digest(&serde_json::to_vec(&content).map_err(unreadable)?);
        let digest_after =
            |calls: u64| if key.is_some() { content.clone() } else { format_compact!("{content} {calls}") };
        let is_timely = key.is_some() || self.now.duration_since(self.family.root.last_event) < GUESS_WITHIN;
        let is_same = |(known, _): &Answered| is_timely && *known == digest_after(self.family.root.calls);
        if let Some((_, sealed)) = self.recall_own::<Answered>(OWNER, &cell)?.filter(is_same) {
            return Ok((sealed.map_or(Ok(bare_allow()), |sealed| self.unseal(&sealed))?, None));
        }
        let decision = self.judge_event(event)?;
        if key.is_some() || (decision.verdict == Verdict::Allow && self.batch.approvals.is_empty()) {
            let sealed = (decision != bare_allow()).then(|| self.seal(&decision)).transpose()?;
            self.remember_own(OWNER, cell, Some(json!([digest_after(self.family.root.calls), sealed])));
        } else if matches!(event.kind, EventKind::ToolResult { .. }) {
            self.remember_own(OWNER, cell, None);
        }
        Ok((decision, Some(self.finish())))
    }

    fn seal(&self, decision: &Decision) -> Result<String> {
        Ok(STANDARD.encode(self.setting.keys.seal(&serde_json::to_vec(decision).map_err(unreadable)?)?))
    }

    fn unseal(&self, sealed: &str) -> Result<Decision> {
        let plain = STANDARD.decode(sealed).ok().and_then(|sealed| self.setting.keys.unseal(&sealed));
        serde_json::from_slice(&plain.unwrap_or_default()).map_err(unreadable)
    }
}

fn bare_allow() -> Decision {
    Decision::from_reasons(Vec::new())
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::Refused(format!("the record of this event's answer failed: {error}"))
}

//! A call that passes two front ends, such as a hook and then the proxy, counts once.

use backburn_core::event::Call;
use backburn_core::memory::{Scope, Update};
use backburn_core::rules::CallName;
use backburn_core::{Decision, Event, Verdict};
use compact_str::{CompactString, ToCompactString};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{CallRecord, Turn};
use crate::error::{Error, Result};

const OWNER: &str = "passages";
const RECENT: &str = "recent";
/// More parallel calls than this count twice, which is the safe way to be wrong.
const KEPT: usize = 12;
/// Between two front ends a person may be looking at the client's own prompt.
const WITHIN_MILLIS: i64 = 5 * 60 * 1000;
const PROXY: &str = "mcp";

/// A call that a hook let through. The proxy comes last, so its calls need no record.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Passage {
    call: CompactString,
    via: Vec<CompactString>,
    root: CompactString,
    step: u64,
    at: i64,
    /// It was put to the person, and only reaching the proxy shows that they said yes.
    is_asked: bool,
    policies: String,
    #[serde(default)]
    server: Option<CompactString>,
}

impl Turn<'_> {
    pub(super) fn passages(&self) -> Result<Vec<Passage>> {
        let stored = self
            .tables
            .cell(Scope::Actor, &self.batch.holders.actor, OWNER, RECENT)?
            .map(|stored| Vec::<Passage>::deserialize(&*stored))
            .transpose();
        let mut passages =
            stored.map_err(|_| Error::Refused("the record of recent calls is damaged".into()))?.unwrap_or_default();
        passages.retain(|passage| (0..WITHIN_MILLIS).contains(&(self.setting.clock.as_millisecond() - passage.at)));
        Ok(passages)
    }

    fn keep_passages(&mut self, passages: &[Passage]) {
        self.batch.updates.push(Update {
            scope: Scope::Actor,
            owner: OWNER.into(),
            key: RECENT.into(),
            value: Some(json!(passages)),
        });
    }

    /// A server's name may differ between a client's configuration and the proxy, so it is left out.
    fn digest(&self, call: &Call, arguments: &Value) -> CompactString {
        self.setting.keys.digests.digest_json([&call.tool.as_str().into(), arguments])
    }

    /// The call's number. For a repeat, this also notes which policies have judged it.
    pub(super) fn step_of(&mut self, event: &Event, call: &Call, passages: &[Passage]) -> u64 {
        if let Some(via) = event.via.as_ref().filter(|_| !passages.is_empty()) {
            let (digest, root) = (self.digest(call, &call.arguments), &self.family.root.id);
            // Some clients tell the proxy no conversation id, or a stale one.
            let is_same = |passage: &Passage| {
                passage.call == digest
                    && !passage.via.contains(via)
                    && if passage.root == root {
                        via == PROXY || !passage.is_asked
                    } else {
                        via == PROXY && !passage.is_asked
                    }
            };
            if let Some(at) = passages.iter().position(is_same) {
                let mut passages = passages.to_vec();
                let passage = &mut passages[at];
                passage.via.push(via.clone());
                self.judged_by = Some(match call.server.as_deref().filter(|_| passage.server != call.server) {
                    Some(server) => {
                        self.set.blind_to_server(&passage.policies, CallName { server: Some(server), tool: &call.tool })
                    }
                    None => passage.policies.clone(),
                });
                let (step, is_own) = (passage.step, passage.root == root);
                self.keep_passages(&passages);
                if is_own {
                    return step;
                }
                // Its result belongs to the hook's session too.
                self.remember_own(OWNER, (self.family.root.calls + 1).to_compact_string(), Some("".into()));
            }
        }
        self.family.root.calls += 1;
        self.family.root.calls
    }

    pub(super) fn note_passage(
        &mut self,
        event: &Event,
        call: &Call,
        step: u64,
        decision: &Decision,
        mut passages: Vec<Passage>,
    ) {
        let passes = decision.verdict == Verdict::Allow || (decision.verdict == Verdict::Ask && event.can.prompt);
        let Some(via) = event.via.as_ref().filter(|via| passes && **via != PROXY && self.judged_by.is_none()) else {
            return;
        };
        passages.truncate(KEPT - 1);
        let passage = Passage {
            call: self.digest(call, decision.arguments.as_ref().unwrap_or(&call.arguments)),
            via: vec![via.clone()],
            root: self.family.root.id.clone(),
            step,
            at: self.setting.clock.as_millisecond(),
            is_asked: decision.verdict == Verdict::Ask,
            policies: self.set.fingerprints(),
            server: call.server.clone(),
        };
        passages.insert(0, passage);
        self.keep_passages(&passages);
    }

    /// A result counts through the first front end that reports it. The others still judge it.
    pub(super) fn note_result(&mut self, event: &Event, (step, tool, _): &CallRecord) -> Result<()> {
        let Some(via) = event.via.as_ref().filter(|_| !tool.is_empty()) else { return Ok(()) };
        match self.recall_own::<CompactString>(OWNER, &step.to_compact_string())? {
            Some(first) => self.is_repeat = first != via,
            None => self.remember_own(OWNER, step.to_compact_string(), Some(via.as_str().into())),
        }
        Ok(())
    }
}

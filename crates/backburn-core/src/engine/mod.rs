//! Judging one event by every policy, and combining what they say.

pub mod consent;
mod contain;
mod describe;
mod files;
mod locate;
mod opinions;
mod round;
mod scope;

use jiff::Timestamp;
use serde_json::Value;

use self::consent::Asked;
pub use self::files::OWNER as FILE_LABELS;
use self::round::Round;
use crate::action::Brings;
use crate::decision::ENGINE;
use crate::edit::{self, Edit};
use crate::event::{Call, Event, EventKind};
use crate::ledger::Ledger;
use crate::memory::{DigestKey, Recall, Writes};
use crate::policy::PolicySet;
use crate::resolve::{Answers, Question};
use crate::rules::CallName;
use crate::{Decision, Reason, Verdict};

/// Every combination of modifications is judged, so their number is bounded.
const MAX_MODIFIERS: usize = 8;

/// An event, and all that is known when it happens.
pub struct Occasion<'a> {
    pub event: &'a Event,
    /// The call being made, or the one that a result answers.
    pub call: Option<CallName<'a>>,
    pub actor: Option<&'a str>,
    /// See [`Case::lineage`](crate::rules::Case::lineage).
    pub lineage: &'a [compact_str::CompactString],
    pub ledger: &'a Ledger,
    pub now: Timestamp,
    /// This machine's time, which `now` is not when the host supplies it.
    pub clock: Timestamp,
    /// The fingerprints of policies that have judged this very call through another front end.
    pub judged_by: &'a str,
    pub step: u64,
    /// The asks that a person has approved for this very event.
    pub approved: &'a [Asked],
    pub answers: &'a Answers,
    pub key: &'a DigestKey,
    pub recall: &'a dyn Recall,
}

pub struct Outcome {
    pub decision: Decision,
    /// What to remember if the event counts.
    pub writes: Writes,
    pub brings: Brings,
    pub runs_code: bool,
    /// The log must keep none of the call's values.
    pub holds_secret: bool,
    /// Every ask, approved already or not, and every model's opinion that an approval would settle.
    pub asked: Vec<Asked>,
    /// The arguments that an asked call would run with, where policies change them.
    pub pending_arguments: Option<Value>,
}

impl PolicySet {
    /// Judges an event. An error holds the questions to answer, with no lock held, before judging again.
    pub fn judge(&self, occasion: &Occasion) -> Result<Outcome, Vec<Question>> {
        let kind = &occasion.event.kind;
        let mut round = Round::run(self, occasion, kind)?;
        let modifiers = std::mem::take(&mut round.modifiers);
        let edits = || modifiers.iter().flat_map(|(_, edits)| edits);

        let mut modified = None;
        if !modifiers.is_empty() {
            let text;
            let original = match kind {
                EventKind::ToolCall(call) => &call.arguments,
                EventKind::ToolResult { result, .. } => result,
                EventKind::Prompt { text: words, .. } | EventKind::Response { text: words } => {
                    text = Value::from(words.as_str());
                    &text
                }
                _ => &Value::Null,
            };
            match edit::apply(original, edits()) {
                Ok(value) => modified = Some(value).filter(|value| value != original),
                Err(fault) => round.deny(format!("a modification failed: {fault}")),
            }
            if let EventKind::ToolCall(call) = kind {
                self.judge_modified(occasion, call, &modifiers, &mut round)?;
            }
        }

        let Round { reasons, observed, asked, writes, brings, runs_code, holds_secret, contain, .. } = round;
        let mut decision = Decision { observed, ..Decision::from_reasons(reasons) };
        let mut pending_arguments = None;
        match (decision.verdict, kind, modified) {
            (Verdict::Allow, EventKind::ToolCall(_), modified) => decision.arguments = modified,
            (Verdict::Ask, EventKind::ToolCall(_), modified) => pending_arguments = modified,
            (Verdict::Allow, EventKind::ToolResult { .. }, modified) => decision.result = modified,
            (Verdict::Allow, _, Some(Value::String(text))) => decision.text = Some(text),
            _ => {}
        }
        if decision.verdict == Verdict::Ask && !occasion.event.can.ask {
            decision.refuse_asks("Nobody attends this session to approve it. Go on without it, and report that.");
        }
        decision.contain = contain.filter(|_| decision.verdict != Verdict::Deny);
        if let EventKind::Tools { tools, .. } = kind {
            decision.notices =
                self.near_misses(&tools.iter().filter_map(|tool| tool["name"].as_str()).collect::<Vec<_>>());
        }
        Ok(Outcome { decision, writes, brings, runs_code, holds_secret, asked, pending_arguments })
    }

    /// Judges the call under every combination of modifications, the full one last.
    ///
    /// Judging only the full one would let one more policy's edit mend a call that was denied without it.
    fn judge_modified(
        &self,
        occasion: &Occasion,
        call: &Call,
        modifiers: &[(usize, Vec<Edit>)],
        round: &mut Round,
    ) -> Result<(), Vec<Question>> {
        if modifiers.len() > MAX_MODIFIERS {
            round.deny(format!("more than {MAX_MODIFIERS} policies modify this call"));
            return Ok(());
        }
        let mut questions = Vec::new();
        for combination in 1_u32..1 << modifiers.len() {
            let is_applied = |position: usize| combination & (1 << position) != 0;
            let applied = modifiers.iter().enumerate().filter(|(position, _)| is_applied(*position));
            let arguments = match edit::apply(&call.arguments, applied.flat_map(|(_, (_, edits))| edits)) {
                Ok(arguments) => arguments,
                Err(fault) => {
                    round.deny(format!("a modification failed: {fault}"));
                    continue;
                }
            };
            let variant = Call { id: call.id.clone(), server: call.server.clone(), tool: call.tool.clone(), arguments };
            let again = match Round::run(self, occasion, &EventKind::ToolCall(variant)) {
                Ok(again) => again,
                Err(more) => {
                    questions.extend(more);
                    continue;
                }
            };
            for (policy, _) in &again.modifiers {
                if modifiers.iter().position(|(first, _)| first == policy).is_none_or(is_applied) {
                    let name = &self.policies[*policy].name;
                    round.deny(format!(
                        "the policies disagree about this call: `{name}` would change it again once modified"
                    ));
                }
            }
            round.absorb(again);
        }
        if questions.is_empty() { Ok(()) } else { Err(questions) }
    }
}

impl Round {
    fn deny(&mut self, message: String) {
        self.add(Reason::denial(ENGINE, message, "Tell the person, who can correct the policies."));
    }
}

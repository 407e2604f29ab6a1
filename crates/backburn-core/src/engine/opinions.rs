//! Hearing the models that policies want to ask.

use compact_str::format_compact;

use super::Occasion;
use super::consent::Asked;
use super::round::{Round, push_new};
use crate::Verdict;
use crate::event::EventKind;
use crate::memory::{Memory, Scope, Update};
use crate::policy::{Mode, Policy};
use crate::resolve::Question;
use crate::rules::{Consultation, Finding};

impl Round {
    /// Adds each model's finding, after all other policies have spoken. An error holds what is still to be asked.
    pub(super) fn hear(
        &mut self,
        wanted: Vec<(&Policy, Box<Consultation>)>,
        event: &EventKind,
        occasion: &Occasion,
    ) -> Result<(), Vec<Question>> {
        // No opinion could change the verdict, and what is denied should not leave the machine.
        if wanted.is_empty() || self.reasons.iter().any(|reason| reason.verdict == Verdict::Deny) {
            return Ok(());
        }
        let mut questions = Vec::new();
        for (policy, consultation) in wanted {
            let question = occasion.key.digest(consultation.inquiry.body.as_bytes());
            // A model's answers vary, so an objection stands until the person next speaks.
            let (key, about) = (format_compact!("objected {} {question}", occasion.ledger.turns), Some(question));
            let memory = Memory::new(occasion.recall, &policy.name, &policy.owner, &mut self.writes);
            let earlier = match memory.read::<Verdict>(Scope::Session, &key) {
                Ok(earlier) => earlier,
                Err(fault) => {
                    self.deny(fault.0);
                    continue;
                }
            };
            let heard = Asked { owner: policy.owner.clone(), target: None, about: about.clone() };
            let finding = if occasion.approved.contains(&heard) {
                // The person approved with this opinion before them. A second one might differ by chance alone.
                None
            } else if self.holds_secret {
                Some(consultation.withheld)
            } else if let Some(verdict) = earlier {
                Some(consultation.repeat(verdict))
            } else if let Some(reply) = occasion.answers.replies.get(&consultation.inquiry) {
                if let Some(verdict) = consultation.objection(reply) {
                    let (owner, value) = (policy.owner.clone(), Some(serde_json::json!(verdict)));
                    self.writes.even_if_denied.push(Update { scope: Scope::Session, owner, key, value });
                }
                consultation.conclude(reply)
            } else {
                questions.push(Question::Model(consultation.inquiry));
                continue;
            };
            if policy.spec.mode == Mode::Enforce {
                push_new(&mut self.asked, heard);
            }
            let finding = finding.map(|finding| Finding { about, ..finding });
            if let Err(fault) = self.weigh(policy, finding, event, occasion) {
                self.deny(fault.0);
            }
        }
        if questions.is_empty() { Ok(()) } else { Err(questions) }
    }
}

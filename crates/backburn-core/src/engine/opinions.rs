//! Hearing the models that policies want to ask.

use super::Occasion;
use super::consent::Asked;
use super::round::{Round, push_new};
use crate::Verdict;
use crate::event::EventKind;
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
            let about = Some(occasion.key.digest(consultation.inquiry.body.as_bytes()));
            let heard = Asked { owner: policy.owner.clone(), target: None, about: about.clone() };
            let finding = if occasion.approved.contains(&heard) {
                // The person approved with this opinion before them. A second one might differ by chance alone.
                None
            } else if self.holds_secret {
                Some(consultation.withheld)
            } else if let Some(reply) = occasion.answers.replies.get(&consultation.inquiry) {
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

//! Judging for agents on other machines.

mod machine;
mod sets;
mod shelves;

use std::borrow::Cow;
use std::time::Instant;

use backburn_core::event::Trust;
use backburn_core::resolve::{Answers, Question};
use backburn_core::{Decision, Event};
use jiff::Timestamp;
pub use machine::{Machine, Questions};
pub(crate) use sets::{Served, Shelves};
pub use shelves::{Shelf, StoredPolicy};

use crate::error::{Error, Result};
use crate::guard::{Guard, MAX_RESOLVE_ROUNDS};
use crate::resolve;
use crate::store::{Batch, Tables};
use crate::turn::{Setting, Stop, Turn};

/// An event from another machine.
#[derive(Clone, Debug)]
pub struct Submission {
    pub event: Event,
    /// The same on each try of one event.
    pub retry_key: Option<String>,
    /// Without it, paths are judged as they are written.
    pub machine: Option<Machine>,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "nearly every one is a decision")]
pub enum Submitted {
    Decided(Decision),
    /// Nothing was recorded. The machine is to answer these, and submit the event again.
    Questions(Questions),
}

#[expect(clippy::large_enum_variant, reason = "nearly every one is an end")]
enum Reached {
    End(Submitted),
    Models(Vec<Question>),
}

impl Submission {
    fn answers(&self) -> Cow<'_, Answers> {
        self.machine.as_ref().map_or_else(Cow::default, |machine| Cow::Borrowed(&machine.answers))
    }
}

#[doc(hidden)]
impl Guard {
    /// Judges and remembers an event for a guard that is [serving](crate::Builder::serving). Failures are denials.
    pub fn submit(&self, submission: &Submission) -> Submitted {
        let (mut answers, started) = (submission.answers(), Instant::now());
        for _ in 0..MAX_RESOLVE_ROUNDS {
            match self.attempt_each(&[(submission, &answers)]).pop() {
                Some(Reached::Models(questions)) => resolve::consult(&questions, started, answers.to_mut()),
                Some(Reached::End(submitted)) => return submitted,
                None => break,
            }
        }
        Submitted::Decided(Decision::failure(Error::kept_changing()))
    }

    /// Like `submit` for each in turn, with one commit where the store allows. It waits for no model: a submission
    /// that needs one gets `None`, and is to be given to `submit`.
    pub fn submit_together(&self, submissions: &[Submission]) -> Vec<Option<Submitted>> {
        let answers: Vec<_> = submissions.iter().map(Submission::answers).collect();
        let attempts: Vec<_> = submissions.iter().zip(answers.iter().map(Cow::as_ref)).collect();
        let end = |reached| if let Reached::End(submitted) = reached { Some(submitted) } else { None };
        self.attempt_each(&attempts).into_iter().map(end).collect()
    }

    /// Like [`Guard::answer`], with who answered in the log.
    pub fn answer_as(&self, by: &str, id: &str, granted: bool, trust: Option<Trust>) -> Result<()> {
        self.change_approval(id, |turn, approval, held| turn.answer_outside(approval, held, granted, trust, Some(by)))
    }

    fn attempt_each(&self, attempts: &[(&Submission, &Answers)]) -> Vec<Reached> {
        let denial = |failure| Reached::End(Submitted::Decided(failure));
        let clock = Timestamp::now();
        if let Err(error) = self.policies.files(clock).and_then(|files| self.sweep_if_due(clock, &files.set.settings)) {
            let error = error.for_hosts();
            return attempts.iter().map(|_| denial(Decision::failure(&error))).collect();
        }
        let mut reached: Vec<Option<Reached>> = attempts.iter().map(|_| None).collect();
        let committed = self.store.transact_each(attempts.len(), &mut |index, tables| {
            let ((submission, answers), slot) = attempts.get(index).zip(reached.get_mut(index))?;
            let (outcome, batch) =
                Self::guarded(|| self.attempt(submission, answers, tables).map_err(Error::for_hosts)).unwrap_or_else(
                    |(failure, is_logged)| {
                        let batch = is_logged.then(|| Self::log_failure(tables, &submission.event, &failure).ok());
                        (denial(*failure), batch.flatten())
                    },
                );
            *slot = Some(outcome);
            batch
        });
        let settle = |(reached, committed): (Option<Reached>, Result<()>)| {
            let reached =
                committed.and_then(|()| reached.ok_or_else(|| Error::Refused("the store gave no answer".into())));
            reached.unwrap_or_else(|error| denial(Decision::failure(error.for_hosts())))
        };
        reached.into_iter().zip(committed).map(settle).collect()
    }

    fn attempt(
        &self,
        submission: &Submission,
        answers: &Answers,
        tables: &dyn Tables,
    ) -> Result<(Reached, Option<Batch>)> {
        let Submission { event, retry_key, machine } = submission;
        event.validate()?;
        let (clock, mut answers) = (Timestamp::now(), Cow::Borrowed(answers));
        let (policies, keys, files) = (&self.policies, &self.keys, self.policies.files(clock)?);
        for _ in 0..MAX_RESOLVE_ROUNDS {
            let served = Some(self.served(&files, machine.as_ref())?);
            let setting = Setting { policies, base: &files.set, projects: &[], keys, answers: &answers, clock, served };
            let (questions, place) =
                match Turn::begin(&setting, tables, event)?.decide_once(event, retry_key.as_deref()) {
                    Ok((decision, batch)) => return Ok((Reached::End(Submitted::Decided(decision)), batch)),
                    Err(Stop::Questions(questions, place)) => (questions, place),
                    Err(Stop::Failed(error)) => return Err(error),
                };
            let (for_models, questions): (Vec<_>, Vec<_>) =
                questions.into_iter().partition(|question| matches!(question, Question::Model(_)));
            if questions.is_empty() {
                return Ok((Reached::Models(for_models), None));
            } else if machine.is_some() {
                return Ok((Reached::End(Submitted::Questions(Questions { questions, place })), None));
            }
            resolve::as_written(questions, &place, answers.to_mut());
        }
        Err(Error::kept_changing())
    }
}

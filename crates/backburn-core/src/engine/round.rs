//! One pass of every policy over one form of an event.

use backburn_shell::Act;

use super::Occasion;
use super::consent::{self, Asked};
use super::describe;
use super::files::Files;
use crate::action::{Action, Brings, Effect};
use crate::containment::Containment;
use crate::edit::Edit;
use crate::event::{Call, EventKind};
use crate::memory::{Fault, Memory, Writes};
use crate::policy::{Level, Mode, Policy, PolicySet};
use crate::resolve::Question;
use crate::rules::{Case, Consultation, Finding};
use crate::{Reason, Verdict, text};

const TRUST_REMEDY: &str = "The person can review the file and run `backburn trust project`.";

#[derive(Default)]
pub(super) struct Round {
    pub reasons: Vec<Reason>,
    pub observed: Vec<Reason>,
    pub asked: Vec<Asked>,
    /// The policies that want edits, by their place in the set.
    pub modifiers: Vec<(usize, Vec<Edit>)>,
    pub writes: Writes,
    pub brings: Brings,
    pub runs_code: bool,
    pub contain: Option<Box<Containment>>,
    pub holds_secret: bool,
    writes_secret: bool,
}

impl Round {
    pub fn run(set: &PolicySet, occasion: &Occasion, event: &EventKind) -> Result<Self, Vec<Question>> {
        let mut round = Self::default();
        let described = match describe::hints(occasion, event, &mut round.writes) {
            Ok(hints) => describe::actions(set, occasion, event, &hints)?,
            Err(fault) => Err(fault),
        };
        let actions = match described {
            Ok(actions) => actions,
            Err(fault) => {
                round.deny(fault.0);
                return Ok(round);
            }
        };
        for action in &actions {
            round.brings.private |= action.brings.private;
            round.brings.third_party |= action.brings.third_party;
            round.runs_code |= action.acts().any(|act| matches!(act, Act::Run { .. }));
        }
        let mut wanted = Vec::new();
        for (index, policy) in set.policies().enumerate().filter(|(_, policy)| !policy.has_judged(occasion.judged_by)) {
            let case = Case {
                event,
                call: occasion.call,
                action: &actions[policy.view],
                ledger: occasion.ledger,
                session: &occasion.event.session,
                lineage: occasion.lineage,
                can_wait: occasion.event.can.holds(event),
                actor: occasion.actor,
                cwd: occasion.event.cwd.as_deref(),
                now: occasion.now,
                step: occasion.step,
                trust: &set.views[policy.view].trust,
                answers: occasion.answers,
                key: occasion.key,
            };
            match round.consult(index, policy, &case, occasion) {
                Ok(consultation) => wanted.extend(consultation.map(|consultation| (policy, consultation))),
                Err(fault) => {
                    let message = format!("{}: {fault}", crate::decision::UNEVALUATED);
                    let remedy = "Correct the call if it is malformed. Otherwise tell the person.";
                    round.report(policy, Finding::new(Verdict::Deny, message, remedy));
                }
            }
        }
        if let (EventKind::ToolCall(call), Some(action)) = (event, actions.last())
            && let Err(fault) = round.follow_through(set, call, action, occasion)
        {
            round.deny(fault.0);
        }
        round.hear(wanted, event, occasion)?;
        Ok(round)
    }

    /// What comes of the call running: its files' labels, and its sandbox.
    fn follow_through(
        &mut self,
        set: &PolicySet,
        call: &Call,
        action: &Action,
        occasion: &Occasion,
    ) -> Result<(), Fault> {
        let only_asks = action.acts().any(|act| matches!(act, Act::Request { .. }))
            && action.shell.as_ref().is_some_and(|shell| shell.commands.len() == 1);
        if action.effects.has(Effect::Write) && !action.targets.is_empty() && !only_asks {
            Files::load(occasion)?.pass_on(action, self.writes_secret, &mut self.writes)?;
        }
        if action.is_contained {
            self.contain = set.terms_for(call, action, occasion, &mut self.writes)?.map(Box::new);
        }
        Ok(())
    }

    fn consult(
        &mut self,
        index: usize,
        policy: &Policy,
        case: &Case,
        occasion: &Occasion,
    ) -> Result<Option<Box<Consultation>>, Fault> {
        let mut memory = Memory::new(occasion.recall, &policy.name, &policy.owner, &mut self.writes);
        let mut opinion = policy.rule.judge(case, &mut memory)?;
        self.holds_secret |= opinion.holds_secret;
        self.writes_secret |= opinion.writes_secret;
        if !policy.may_modify && policy.level != Level::Builtin {
            // Its words are a repository's or the agent's, and must not pass for ours.
            for finding in &mut opinion.findings {
                let author = if policy.level == Level::Project {
                    "an untrusted project file"
                } else {
                    "a policy that the agent added"
                };
                finding.message = format!("{author} says {}", text::quote_up_to(&finding.message, 400));
                finding.remedy = if finding.verdict == Verdict::Ask {
                    "A person must approve this call."
                } else {
                    "Tell the person."
                }
                .into();
            }
        }
        if opinion.consultation.take_if(|_| !policy.may_modify).is_some() {
            let message = "the policy would send this to a model, but its project file is not trusted";
            opinion.findings.push(Finding::new(Verdict::Deny, message, TRUST_REMEDY));
        }

        if !opinion.edits.is_empty() && policy.spec.mode == Mode::Enforce {
            let obstacle = if !policy.may_modify {
                Some(("its project file is not trusted", TRUST_REMEDY))
            } else if !occasion.event.can.modify {
                Some(("this client can't apply changes", "Make that change yourself, and try again."))
            } else {
                None
            };
            match obstacle {
                Some((cause, remedy)) => {
                    let message = format!("the policy would modify this, but {cause}");
                    opinion.findings.iter_mut().for_each(|finding| finding.verdict = Verdict::Deny);
                    opinion.findings.push(Finding::new(Verdict::Deny, message, remedy));
                }
                None => self.modifiers.push((index, opinion.edits)),
            }
        }

        self.weigh(policy, opinion.findings, case.event, occasion)?;
        Ok(opinion.consultation)
    }

    /// Reports findings, in the light of what a person has approved or refused.
    pub fn weigh(
        &mut self,
        policy: &Policy,
        findings: impl IntoIterator<Item = Finding>,
        event: &EventKind,
        occasion: &Occasion,
    ) -> Result<(), Fault> {
        for mut finding in findings {
            if finding.verdict == Verdict::Ask && policy.spec.mode == Mode::Enforce {
                if !occasion.event.can.holds(event) {
                    finding.verdict = Verdict::Deny;
                } else if let Some(target) = &finding.target
                    && consent::was_refused(occasion, &policy.owner, target)?
                {
                    finding.verdict = Verdict::Deny;
                    finding.message += "; a person has already refused it";
                    finding.remedy = consent::REFUSED_REMEDY.into();
                } else {
                    let asked = Asked {
                        owner: policy.owner.clone(),
                        target: finding.target.clone(),
                        about: finding.about.clone(),
                    };
                    let is_approved = occasion.approved.contains(&asked);
                    push_new(&mut self.asked, asked);
                    if is_approved {
                        continue;
                    }
                }
            }
            self.report(policy, finding);
        }
        Ok(())
    }

    fn report(&mut self, policy: &Policy, finding: Finding) {
        let Finding { verdict, message, remedy, steps, target, .. } = finding;
        let reason = Reason { policy: policy.name.clone(), verdict, message, remedy, steps, target };
        match policy.spec.mode {
            Mode::Enforce => self.reasons.push(reason),
            Mode::Observe => self.observed.push(reason),
        }
    }

    pub fn add(&mut self, reason: Reason) {
        push_new(&mut self.reasons, reason);
    }

    /// Takes in a round on a modified call. That call is the one that would run, so its writes replace these.
    pub fn absorb(&mut self, mut later: Self) {
        later.writes.even_if_denied.append(&mut self.writes.even_if_denied);
        later.reasons.into_iter().filter(|reason| reason.verdict != Verdict::Allow).for_each(|reason| self.add(reason));
        later.observed.into_iter().for_each(|reason| push_new(&mut self.observed, reason));
        later.asked.into_iter().for_each(|asked| push_new(&mut self.asked, asked));
        (self.writes, self.brings, self.contain) = (later.writes, later.brings, later.contain);
    }
}

pub(super) fn push_new<T: PartialEq>(items: &mut Vec<T>, item: T) {
    if !items.contains(&item) {
        items.push(item);
    }
}

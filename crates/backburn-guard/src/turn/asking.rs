//! Holding a call for a person, and acting on their answer.

use backburn_core::decision::{ENGINE, Ticket};
use backburn_core::engine::Outcome;
use backburn_core::engine::consent::{self, REFUSED_REMEDY};
use backburn_core::event::{Call, Trust};
use backburn_core::gate::ApprovalStatus;
use backburn_core::{Decision, Event, EventKind, Reason, Verdict, text};
use compact_str::{CompactString, format_compact};

use super::{CallRecord, Step, Turn, call_key};
use crate::approval::{self, Approval, Held};
use crate::error::{Error, Result};

/// Owners of the guard's own indexes: approval ids by binding and by call id, and counts of refusals by tool.
const BY_BINDING: &str = "approvals by binding";
const BY_CALL: &str = "approvals by call";
/// The calls whose results were held.
const HELD_RESULTS: &str = "held results";
/// What is to be learnt from a call that the client asked about, if it runs.
pub(super) const PROMPTED: &str = "prompted";
const REFUSALS: &str = "refusals";

/// After this many refusals of one tool, it is not asked about again until the person next speaks.
const REFUSALS_BEFORE_SILENCE: u64 = 3;

impl Turn<'_> {
    /// Judges an event that a person may be asked about, in the light of any approval that is bound to it.
    pub(super) fn judge_holdable(&mut self, event: &Event, call: &CallRecord) -> Step<Decision> {
        let mut earlier = None;
        if self.family.root.asks > 0 && self.may_have_been_held(event)? {
            let binding = approval::binding(event, self.setting.keys);
            earlier = self.indexed(BY_BINDING, &binding)?;
            if let EventKind::ToolCall(made) = &event.kind
                && let Some(other) = self.indexed(BY_CALL, &call_key(&self.family, &made.id))?
                && other.binding != binding
                && other.is_open(self.now)
            {
                let message = "another call with this id is waiting for approval";
                return self.deny(event, call, Reason::denial(ENGINE, message, "Give each call its own id."));
            }
        }
        let is_waiting = |approval: &Approval| approval.is_open(self.now) || approval.status == ApprovalStatus::Refused;
        self.was_held = is_result(event) && earlier.as_ref().is_some_and(is_waiting);
        match earlier.map(|approval| (approval.status_at(self.now), approval)) {
            Some((ApprovalStatus::Granted, approval)) => self.use_approval(event, event, call, approval),
            Some((ApprovalStatus::Refused, approval)) => {
                let message = format!("a person has already refused this call (approval {})", approval.id);
                let refused = Reason { steps: vec![approval.step], ..Reason::denial(ENGINE, message, REFUSED_REMEDY) };
                self.deny(event, call, refused)
            }
            earlier => {
                let pending =
                    earlier.and_then(|(status, approval)| (status == ApprovalStatus::Pending).then_some(approval));
                let outcome = self.judge(event, call, &[])?;
                self.settle(event, event, call, outcome, pending)
            }
        }
    }

    /// Spares hashing every large result of a session in which something was once asked.
    fn may_have_been_held(&self, event: &Event) -> Result<bool> {
        let EventKind::ToolResult { id, .. } = &event.kind else { return Ok(true) };
        Ok(self.recall_own::<CallRecord>(HELD_RESULTS, &call_key(&self.family, id))?.is_some())
    }

    /// An `approval` event, whose decision is the asked call's final one.
    pub(super) fn answer_event(
        &mut self,
        event: &Event,
        id: &str,
        granted: bool,
        trust: Option<Trust>,
    ) -> Step<Decision> {
        let by_call = self.indexed(BY_CALL, &call_key(&self.family, id))?;
        let by_own_id = self.tables.approval(id)?.filter(|approval| approval.session == event.session);
        // An agent that names a call after an approval could draw that approval's answer to it.
        if by_call.as_ref().zip(by_own_id.as_ref()).is_some_and(|(one, other)| one.id != other.id) {
            let message = format!("{} is the id of both a call and another call's approval", text::quote(id));
            let unclear = Reason::denial(ENGINE, message, "Make the call again, with an id of its own.");
            return Ok(self.log_only(event, &self.no_call(), Decision::from_reasons(vec![unclear])));
        }
        let answers_call = by_call.is_some();
        let Some(mut approval) = by_call.or(by_own_id).filter(|approval| approval.session == event.session) else {
            let message = format!("no call {} of this session is waiting for approval", text::quote(id));
            return Ok(self.log_only(
                event,
                &self.no_call(),
                Decision::from_reasons(vec![Reason::denial(ENGINE, message, "Make the call first.")]),
            ));
        };
        let mut held = approval.held(self.setting.keys)?;
        let mut call = held_call(&approval, &held);
        if let EventKind::ToolResult { id, .. } = &held.event.kind {
            call = self.recall_own(HELD_RESULTS, &call_key(&self.family, id))?.unwrap_or(call);
            self.was_held = true;
        }
        if let (true, EventKind::ToolCall(asked)) = (answers_call, &mut held.event.kind) {
            asked.id = id.into();
        }
        if !approval.is_open(self.now) {
            let remedy = if approval.status == ApprovalStatus::Refused {
                REFUSED_REMEDY
            } else {
                "Make the call again, to ask afresh."
            };
            let closed = Reason::denial(ENGINE, approval.closed_message(self.now), remedy);
            return Ok(self.log_only(event, &call, Decision::from_reasons(vec![closed])));
        }
        self.record_answer(&mut approval, &held, granted, trust)?;
        if granted {
            return self.use_approval(event, &held.event, &call, approval);
        }
        let mut decision = Decision::from_reasons(held.reasons);
        decision.refuse_asks(REFUSED_REMEDY);
        decision.reasons.extend(declined().reasons);
        self.family.root.denials += 1;
        // The reasons were logged with the ask, masked as that call needed.
        self.log_only(event, &call, declined());
        self.keep(approval);
        Ok(decision)
    }

    /// An answer given outside the session. A granted call runs when it is next made.
    pub fn answer_outside(
        &mut self,
        mut approval: Approval,
        held: &Held,
        granted: bool,
        trust: Option<Trust>,
        by: Option<&str>,
    ) -> Result<()> {
        // A client's prompt can only say "once", so the person may add trust after the call has run.
        let only_adds_trust = approval.status == ApprovalStatus::Used && granted && trust.is_some();
        if !approval.is_open(self.now) && !only_adds_trust {
            return Err(Error::Refused(approval.closed_message(self.now)));
        }
        self.record_answer(&mut approval, held, granted, trust)?;
        if only_adds_trust {
            approval.status = ApprovalStatus::Used;
        }
        let answer = EventKind::Approval { id: approval.id.clone(), granted, trust };
        let event = Event { actor: held.event.actor.clone(), ..Event::new(approval.session.clone(), answer) };
        let decision = if granted { Decision::from_reasons(Vec::new()) } else { declined() };
        self.log_only(&event, &held_call(&approval, held), decision);
        if let Some((entry, by)) = self.batch.entry.as_mut().zip(by) {
            let detail = serde_json::json!({"granted": granted, "trust": trust, "by": by});
            entry.detail = serde_json::value::to_raw_value(&detail).ok();
        }
        self.keep(approval);
        Ok(())
    }

    /// A result shows that the person said yes at the client's own prompt.
    pub(super) fn confirm_prompted(&mut self, id: &str) -> Result<()> {
        let key = call_key(&self.family, id);
        let lessons = if self.family.root.asks > 0 { self.recall_own::<Vec<_>>(PROMPTED, &key)? } else { None };
        let Some(lessons) = lessons else { return Ok(()) };
        self.batch.updates.extend::<Vec<_>>(lessons);
        if let Some(approval) =
            self.indexed(BY_CALL, &key)?.filter(|approval| approval.status != ApprovalStatus::Refused)
        {
            self.keep(Approval { status: ApprovalStatus::Used, ..approval });
        }
        self.remember_own(PROMPTED, key, None);
        Ok(())
    }

    /// Takes a refusal back, so that the call can be asked about again.
    pub fn undo_refusal(&mut self, approval: Approval, held: &Held) -> Result<()> {
        if approval.status != ApprovalStatus::Refused {
            return Err(Error::Refused(format!("approval {} was not refused", approval.id)));
        }
        self.batch.updates.extend(consent::refusal(&held.asked, false, &self.setting.keys.digests));
        self.remember_own(REFUSALS, self.refusals_key(&held_call(&approval, held)), None);
        let undone = EventKind::Approval { id: approval.id.clone(), granted: false, trust: None };
        let event = Event { actor: held.event.actor.clone(), ..Event::new(approval.session.clone(), undone) };
        self.log_only(&event, &held_call(&approval, held), Decision::from_reasons(Vec::new()));
        if let Some(entry) = &mut self.batch.entry {
            (entry.kind, entry.detail) = ("refusal_undone".into(), None);
        }
        self.keep(Approval { status: ApprovalStatus::Withdrawn, ..approval });
        Ok(())
    }

    fn record_answer(
        &mut self,
        approval: &mut Approval,
        held: &Held,
        granted: bool,
        trust: Option<Trust>,
    ) -> Result<()> {
        if granted {
            (approval.status, approval.trust) = (ApprovalStatus::Granted, trust);
            let (ledger, digests) = (&self.family.root.ledger, &self.setting.keys.digests);
            self.batch
                .updates
                .extend(trust.into_iter().flat_map(|trust| consent::trust(&held.asked, trust, ledger, digests)));
        } else {
            approval.status = ApprovalStatus::Refused;
            self.batch.updates.extend(consent::refusal(&held.asked, true, &self.setting.keys.digests));
            self.count_refusal(approval, held)?;
        }
        Ok(())
    }

    pub fn dismiss(&mut self, approval: Approval, held: &Held) -> Result<()> {
        if approval.status == ApprovalStatus::Pending && !approval.dismissed {
            self.count_refusal(&approval, held)?;
            self.keep(Approval { dismissed: true, ..approval });
        }
        Ok(())
    }

    fn count_refusal(&mut self, approval: &Approval, held: &Held) -> Result<()> {
        let key = self.refusals_key(&held_call(approval, held));
        let refusals: u64 = self.recall_own(REFUSALS, &key)?.unwrap_or(0);
        self.remember_own(REFUSALS, key, Some((refusals + 1).into()));
        Ok(())
    }

    /// Judges the call again. The approval lifts only the asks that the person saw, and is spent whatever comes of it.
    fn use_approval(
        &mut self,
        reported: &Event,
        judged: &Event,
        call: &CallRecord,
        approval: Approval,
    ) -> Step<Decision> {
        let outcome = self.judge(judged, call, &approval.held(self.setting.keys)?.asked)?;
        let decision = self.settle(reported, judged, call, outcome, None)?;
        self.keep(Approval { status: ApprovalStatus::Used, ..approval });
        Ok(decision)
    }

    /// Concludes an outcome, first opening an approval if it asks.
    fn settle(
        &mut self,
        reported: &Event,
        judged: &Event,
        call: &CallRecord,
        mut outcome: Outcome,
        pending: Option<Approval>,
    ) -> Step<Decision> {
        if outcome.decision.verdict == Verdict::Ask {
            if self.recall_own(REFUSALS, &self.refusals_key(call))?.unwrap_or(0) >= REFUSALS_BEFORE_SILENCE {
                outcome
                    .decision
                    .refuse_asks("The person has refused this tool three times. Stop, and ask them what they want.");
            } else {
                outcome.decision.approval = Some(self.hold(judged, call, &mut outcome, pending)?);
            }
        }
        let decision = self.conclude(reported, judged, call, outcome);
        if let (Some(entry), Some(ticket)) = (&mut self.batch.entry, &decision.approval) {
            entry.approval = Some(ticket.id.clone());
        }
        Ok(decision)
    }

    /// A pending approval is shared, and never rewritten: the person may be reading it.
    fn hold(
        &mut self,
        event: &Event,
        call: &CallRecord,
        outcome: &mut Outcome,
        pending: Option<Approval>,
    ) -> Result<Ticket> {
        let arguments = outcome.pending_arguments.take();
        let ticket = match pending {
            Some(approval) => {
                Ticket { id: approval.id, expires: approval.expires, dismissed: approval.dismissed, arguments }
            }
            None => {
                let held = Held {
                    event: Event { time: None, ..event.clone() },
                    modified_arguments: arguments.clone(),
                    reasons: outcome.decision.reasons.clone(),
                    asked: std::mem::take(&mut outcome.asked),
                };
                let approval = Approval {
                    id: approval::new_id()?,
                    session: event.session.clone(),
                    root: self.family.root.id.clone(),
                    binding: approval::binding(event, self.setting.keys),
                    status: ApprovalStatus::Pending,
                    created: self.now,
                    expires: self.set.settings.approval_ttl.after(self.now),
                    step: call.0,
                    dismissed: false,
                    trust: None,
                    sealed: held.seal(self.setting.keys)?,
                };
                let ticket = Ticket {
                    id: approval.id.clone(),
                    expires: approval.expires,
                    dismissed: approval.dismissed,
                    arguments,
                };
                self.remember_own(BY_BINDING, approval.binding.clone(), Some(approval.id.as_str().into()));
                self.family.root.asks += 1;
                self.keep(approval);
                ticket
            }
        };
        if let EventKind::ToolCall(Call { id, .. }) | EventKind::ToolResult { id, .. } = &event.kind {
            self.remember_own(BY_CALL, call_key(&self.family, id), Some(ticket.id.as_str().into()));
            if is_result(event) {
                self.remember_own(HELD_RESULTS, call_key(&self.family, id), Some(serde_json::json!(call)));
            }
        }
        Ok(ticket)
    }

    /// Denies on the guard's own account. Every policy still sees the event, and the log hides what they hide.
    fn deny(&mut self, event: &Event, call: &CallRecord, reason: Reason) -> Step<Decision> {
        let mut outcome = self.judge(event, call, &[])?;
        let reasons = [outcome.decision.reasons, vec![reason]].concat();
        outcome.decision = Decision { observed: outcome.decision.observed, ..Decision::from_reasons(reasons) };
        Ok(self.conclude(event, event, call, outcome))
    }

    fn keep(&mut self, approval: Approval) {
        if let Some(entry) = &mut self.batch.entry {
            entry.approval.get_or_insert_with(|| approval.id.clone());
        }
        self.batch.approvals.push(approval);
        self.batch.durable = true;
    }

    fn indexed(&self, index: &str, key: &str) -> Result<Option<Approval>> {
        self.recall_own::<CompactString>(index, key)?.map_or(Ok(None), |id| self.tables.approval(&id))
    }

    fn refusals_key(&self, (_, tool, server): &CallRecord) -> CompactString {
        let ledger = &self.family.root.ledger;
        format_compact!("{} {} {}/{tool}", ledger.turns, ledger.trust_epoch, server.as_deref().unwrap_or_default())
    }
}

fn is_result(event: &Event) -> bool {
    matches!(event.kind, EventKind::ToolResult { .. })
}

fn declined() -> Decision {
    Decision::from_reasons(vec![Reason::denial(ENGINE, "a person declined this call", REFUSED_REMEDY)])
}

fn held_call(approval: &Approval, held: &Held) -> CallRecord {
    match &held.event.kind {
        EventKind::ToolCall(call) => (approval.step, call.tool.clone(), call.server.clone()),
        _ => (approval.step, CompactString::default(), None),
    }
}

//! Holding a call until a person answers: in their client's form, on a page, or with `backburn approve`.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use backburn_core::gate::{self, ApprovalStatus};
use backburn_core::{Decision, EventKind};
use compact_str::CompactString;
use serde_json::{Value, json};

use super::call::Attempt;
use super::rounds::{Carried, Next, STATE_PREFIX};
use super::{Exchange, Relay, Stage};
use crate::form::{self, Answer};
use crate::message::{self, id_key};
use crate::{Error, notify_operator, random_token};

/// The only requests whose result may ask for input.
const MAY_ASK_FOR_INPUT: [&str; 3] = [message::CALL_TOOL, "resources/read", "prompts/get"];
const ELICIT: &str = "elicitation/create";
/// How long a held call listens for one kind of answer before it looks for the other.
const TURN: Duration = Duration::from_millis(50);
/// With only an approver to listen for, each turn may be a request to a server.
const APPROVERS_TURN: Duration = Duration::from_secs(5);
/// Nobody reads a form and answers it in less.
const READING_TIME: Duration = Duration::from_secs(1);

/// A held call.
pub struct Question {
    pub attempt: Attempt,
    ask: Decision,
    approval: CompactString,
    asked: Instant,
    patience: Duration,
    is_on_page: bool,
}

/// How a wait ended.
enum Outcome {
    Answered(EventKind),
    /// The approval is no longer pending, and the engine knows what that means for the call.
    Settled,
    Declined,
    TimedOut,
    Lapsed,
    Failed(Box<Decision>),
    Abandoned,
}

impl Relay {
    pub(super) fn ask(self: &Arc<Self>, exchange: &Arc<Exchange>, attempt: Attempt, ask: Decision) {
        let Some(approval) = ask.approval.as_ref().map(|ticket| ticket.id.clone()) else {
            return self.deny(exchange, &ask);
        };
        if !self.advance(exchange, Stage::Held(approval.clone())) {
            return self.withdraw(&approval);
        }
        let patience = self.gate.approval_wait().unwrap_or(self.approval_wait);
        let mut question = Question { attempt, ask, approval, asked: Instant::now(), patience, is_on_page: false };
        if question.ask.approval.as_ref().is_some_and(|ticket| ticket.dismissed) {
            return self.conclude(exchange, question, Outcome::Declined);
        }
        let (tool, approval) = (&question.attempt.call.tool, &question.approval);
        if !self.gate.takes_answers() {
            notify_operator(&format!("holding a call of {tool}; the console shows it as {approval}"));
            return self.hold(exchange, question, None);
        }
        notify_operator(&format!("holding a call of {tool}; `backburn approvals` shows it as {approval}"));
        let token = match random_token().map_err(Error::Random) {
            Ok(token) => format!("{STATE_PREFIX}{token}"),
            Err(error) => return self.deny(exchange, &Decision::failure(error)),
        };
        match (exchange.peer.shows_forms, exchange.peer.is_stateless) {
            (true, false) => self.ask_by_request(exchange, question, token),
            (true, true) if MAY_ASK_FOR_INPUT.contains(&exchange.request.method()) => {
                self.ask_by_result(exchange, question, token);
            }
            _ => {
                question.is_on_page = self.gate.present(&question.approval);
                self.hold(exchange, question, None);
            }
        }
    }

    fn ask_by_request(self: &Arc<Self>, exchange: &Arc<Exchange>, question: Question, id: String) {
        self.in_background(exchange, move |relay, exchange| {
            let (sender, answers) = mpsc::channel();
            let key = id_key(&id.as_str().into());
            relay.state.lock().asked_of_client.insert(key.clone(), sender);
            relay.client.send(&message::request(&id, ELICIT, question.form()));
            let outcome = relay.wait(exchange, &question, || answers.try_recv().ok());
            if relay.state.lock().asked_of_client.remove(&key).is_some() {
                let close_form = json!({"jsonrpc": "2.0", "method": message::CANCELLED, "params": {"requestId": id}});
                relay.client.send(&close_form.to_string());
            }
            relay.conclude(exchange, question, outcome);
        });
    }

    fn ask_by_result(&self, exchange: &Arc<Exchange>, mut question: Question, state: String) {
        let result = json!({
            "resultType": "input_required",
            "inputRequests": {form::KEY: {"method": ELICIT, "params": question.form()}},
            "requestState": state,
        });
        question.attempt.carried.get_or_insert_with(|| Carried::from(exchange.request.params()));
        self.state.lock().rounds.open(state.into(), &exchange.session, Next::Answer(Box::new(question)));
        self.respond(exchange, &message::result(exchange.request.id(), result));
    }

    /// Goes on with a call whose repeated request brings the answer to our form.
    pub(super) fn take_answer(self: &Arc<Self>, exchange: &Arc<Exchange>, question: Question) {
        if self.advance(exchange, Stage::Held(question.approval.clone())) {
            self.hold(exchange, question, exchange.request.params()["inputResponses"].get(form::KEY).cloned());
        }
    }

    fn hold(self: &Arc<Self>, exchange: &Arc<Exchange>, question: Question, mut answer: Option<Value>) {
        self.in_background(exchange, move |relay, exchange| {
            let outcome = relay.wait(exchange, &question, || answer.take());
            relay.conclude(exchange, question, outcome);
        });
    }

    fn wait(
        &self,
        exchange: &Arc<Exchange>,
        question: &Question,
        mut form_result: impl FnMut() -> Option<Value>,
    ) -> Outcome {
        let turn = if self.gate.takes_answers() { TURN } else { APPROVERS_TURN };
        let mut patience = Duration::ZERO;
        loop {
            let status = self.gate.await_answer(&question.approval, patience);
            if self.state.lock().entry(exchange).is_none() {
                return Outcome::Abandoned;
            }
            let waited = question.asked.elapsed();
            let left = question.patience.saturating_sub(waited);
            let answer = form_result().map_or(Answer::Missing, |result| form::answer(&result, &question.ask));
            // By the call's id, not the approval's: a retry shares the approval of a call that had another id.
            let id = question.attempt.call.id.clone();
            let answered = |granted, trust| Outcome::Answered(EventKind::Approval { id, granted, trust });
            return match (status, answer) {
                (Err(error), _) => Outcome::Failed(Box::new(Decision::failure(error))),
                (Ok(ApprovalStatus::Expired), _) => Outcome::Lapsed,
                (Ok(ApprovalStatus::Pending | ApprovalStatus::Granted), Answer::Refused) => answered(false, None),
                (Ok(status), _) if status != ApprovalStatus::Pending => Outcome::Settled,
                _ if left.is_zero() => Outcome::TimedOut,
                (_, Answer::Approved(trust)) => answered(true, trust),
                (_, Answer::Declined) if waited > READING_TIME || !exchange.peer.declines_when_headless() => {
                    Outcome::Declined
                }
                _ => {
                    patience = left.min(turn);
                    continue;
                }
            };
        }
    }

    fn conclude(self: &Arc<Self>, exchange: &Arc<Exchange>, question: Question, outcome: Outcome) {
        let Question { attempt, ask, approval, patience, is_on_page, .. } = question;
        let not_run = |what_happened: &str, remedy: &str| {
            let reasons = ask.explain();
            let text = format!("backburn held this call for approval, and {what_happened}. It did not run.");
            self.respond(exchange, &exchange.refusal(&format!("{text}\n{reasons}\n{remedy}")));
        };
        let on_page = if is_on_page { "answer on the page that opened in their browser, or " } else { "" };
        let how_to_approve =
            format!("they can {on_page}run `backburn approve {approval}`; then make the same call again.");
        match outcome {
            Outcome::Answered(answer) => self.apply(exchange, attempt, self.decide(&exchange.session, answer)),
            Outcome::Settled => self.judge(exchange, attempt),
            Outcome::Declined => {
                if let Err(error) = self.gate.dismiss(&approval) {
                    return self.deny(exchange, &Decision::failure(error));
                }
                not_run("the person declined", &format!("Do not retry. If they change their mind, {how_to_approve}"));
            }
            Outcome::TimedOut => not_run(
                &format!("the wait expired after {patience:?} with no answer"),
                &if self.gate.takes_answers() {
                    format!("Tell the person that approval {approval} is waiting. To allow it {how_to_approve}")
                } else {
                    gate::awaits_approver(&approval)
                },
            ),
            Outcome::Lapsed => not_run("the approval expired with no answer", "Make the same call again to ask anew."),
            Outcome::Failed(failure) => self.deny(exchange, &failure),
            Outcome::Abandoned => {}
        }
    }

    pub(super) fn withdraw(&self, approval: &str) {
        if let Err(error) = self.gate.withdraw(approval) {
            notify_operator(&format!("cannot withdraw approval {approval}: {error}"));
        }
    }
}

impl Question {
    fn form(&self) -> Value {
        form::question(&self.attempt.call, &self.ask, &self.approval)
    }
}

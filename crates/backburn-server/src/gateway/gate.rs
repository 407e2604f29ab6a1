//! The guard as one caller of the gateway reaches it.

use std::time::Duration;

use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::{Decision, Event, Gate};
use backburn_guard::{Builder, Submitted};
use tokio::runtime::Handle;

use crate::access::Caller;
use crate::node::Shared;
use crate::refusal::Refusal;

const MAX_ROUNDS_OF_QUESTIONS: usize = 16;

pub struct CallerGate {
    node: Shared,
    caller: Caller,
    /// Set for a program that runs on this machine, whose paths then mean this machine's files.
    machine: Option<Builder>,
    runtime: Handle,
}

impl CallerGate {
    pub fn new(node: Shared, caller: Caller, machine: Option<Builder>) -> Self {
        Self { node, caller, machine, runtime: Handle::current() }
    }

    fn try_decide(&self, event: &Event) -> Result<Decision, Refusal> {
        let mut machine = self.machine.as_ref().map(|builder| builder.machine(event)).transpose()?;
        for _ in 0..MAX_ROUNDS_OF_QUESTIONS {
            let submitted = self.runtime.block_on(async {
                self.node.still_admits(&self.caller).await?;
                // A host's report of a call, under its own name for the server and from its own files, must not stand
                // in for judging the call here.
                let event = Event { via: None, ..event.clone() };
                self.node.submit(&self.caller, event, None, machine.clone()).await
            })?;
            match submitted {
                Submitted::Decided(decision) => return Ok(decision),
                Submitted::Questions(questions) => machine.as_mut().ok_or_else(Refusal::bug)?.answer(questions),
            }
        }
        Err(Refusal::unavailable("the files that the call names kept changing"))
    }
}

/// A store's error may name its address.
fn logged(error: GateError) -> GateError {
    tracing::error!(%error, "the gateway could not use an approval");
    GateError("the server can't use its store; its log says why".into())
}

impl Gate for CallerGate {
    fn decide(&self, event: &Event) -> Decision {
        self.try_decide(event).unwrap_or_else(|refusal| Decision::failure(refusal.error))
    }

    /// Whatever its token, an MCP client is where the agent is.
    fn takes_answers(&self) -> bool {
        false
    }

    fn approval_wait(&self) -> Option<Duration> {
        Some(self.node.guard.policies_for(self.caller.own_actor(), None).ok()?.settings.approval_wait.into())
    }

    fn await_answer(&self, approval: &str, timeout: Duration) -> Result<ApprovalStatus, GateError> {
        self.node.guard.await_answer(approval, timeout).map_err(logged)
    }

    fn dismiss(&self, _approval: &str) -> Result<(), GateError> {
        Err(GateError("only an approver can answer an approval".into()))
    }

    fn withdraw(&self, approval: &str) -> Result<(), GateError> {
        self.node.guard.withdraw(approval).map_err(logged).inspect(|()| self.node.pending.changed())
    }
}

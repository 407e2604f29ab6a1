//! Carrying out `list_policies` and `add_policy`, once the policies have allowed the call.

use backburn_core::agent_tools::AgentTool;
use backburn_core::decision::ENGINE;
use backburn_core::event::Call;
use backburn_core::policy::Addition;
use backburn_core::{Decision, Event, EventKind, Reason, text};
use serde_json::json;

use super::Turn;
use crate::session::Added;

const MAX_ADDED: usize = 64;

impl Turn<'_> {
    /// Denies an addition that the session has no room or name for.
    pub(super) fn check_addition(&self, event: &Event, decision: &mut Decision) {
        let EventKind::ToolCall(call) = &event.kind else { return };
        if AgentTool::of(call) != Some(AgentTool::AddPolicy) {
            return;
        }
        let name = decision.arguments.as_ref().unwrap_or(&call.arguments)["name"].as_str().unwrap_or_default();
        let denial = if self.set.policies().any(|policy| policy.name == name) {
            let message = format!("there is already a policy named {}, and none can be replaced", text::quote(name));
            Reason::denial(ENGINE, message, "Choose another name.")
        } else if self.family.root.added.len() >= MAX_ADDED {
            Reason::denial(ENGINE, format!("a session can add at most {MAX_ADDED} policies"), "Go on without it.")
        } else {
            return;
        };
        *decision = Decision::from_reasons([std::mem::take(&mut decision.reasons), vec![denial]].concat());
    }

    pub(super) fn run_own_tool(&mut self, event: &Event, call: &Call, decision: &mut Decision) {
        match AgentTool::of(call) {
            Some(AgentTool::ListPolicies) => decision.result = Some(self.set.listing()),
            Some(AgentTool::AddPolicy) => {
                match Addition::read(decision.arguments.as_ref().unwrap_or(&call.arguments)) {
                    Ok(policy) => {
                        decision.result = Some(json!({"added": policy.name, "level": "session"}));
                        self.family.root.added.push(Added { session: event.session.clone(), policy });
                        self.batch.durable = true;
                    }
                    Err(problem) => *decision = Decision::failure(problem),
                }
            }
            None => {}
        }
    }
}

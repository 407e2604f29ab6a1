//! Always on: a policy that the agent adds needs a person's approval of its full text.

use super::{Case, Finding, Opinion, Rule};
use crate::agent_tools::AgentTool;
use crate::event::EventKind;
use crate::memory::{Fault, Memory};
use crate::policy::Addition;
use crate::{Verdict, text};

pub struct Additions;

impl Rule for Additions {
    fn judge(&self, case: &Case, _: &mut Memory) -> Result<Opinion, Fault> {
        let EventKind::ToolCall(call) = case.event else { return Ok(Opinion::default()) };
        if AgentTool::of(call) != Some(AgentTool::AddPolicy) {
            return Ok(Opinion::default());
        }
        let finding = match Addition::read(&call.arguments) {
            Ok(addition) => Finding::new(
                Verdict::Ask,
                format!("the agent wants to add a policy to this session: {}", text::visible(&addition.text())),
                "A person must approve the new policy.",
            ),
            Err(problem) => Finding::new(
                Verdict::Deny,
                format!("this policy can't be added: {problem}"),
                "Correct the policy and call add_policy again.",
            ),
        };
        Ok(finding.into())
    }
}

//! What the engine answers.

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::containment::Containment;

/// Ordered by strictness, so that combining is `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Allow,
    Ask,
    Deny,
}

/// The answer to one event. An allow that carries `arguments`, `result` or `text` is a modification.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Decision {
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    /// The arguments to call the tool with, in place of the agent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// The result to give the agent: a changed one, or the answer of one of backburn's own tools.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// The prompt or response to use in place of the original.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The approval that an ask waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Ticket>,
    /// The call may run only on these terms. Given only to a front end that says it can contain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contain: Option<Box<Containment>>,
    /// What policies that only observe would have said.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<Reason>,
    /// Things for the operator to know, such as a guarded name that no tool has. Not for the agent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// Set when the event could not be judged. The verdict is then a denial.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Why one policy objected or changed something.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Reason {
    pub policy: CompactString,
    /// What this policy alone says. `allow` explains a modification.
    pub verdict: Verdict,
    pub message: String,
    /// What the agent can do about it.
    pub remedy: String,
    /// The earlier steps of the session that led here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<u64>,
    /// The target that a person can choose to trust, where the objection is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Ticket {
    pub id: CompactString,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub expires: Timestamp,
    /// The person has turned this question away once. Don't put it to them again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dismissed: bool,
    /// What the call would run with, where policies change its arguments. The person should see this too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
}

/// The name under which backburn itself gives a reason.
pub const ENGINE: &str = "backburn";

/// How the reason begins when a policy fails on an event.
pub const UNEVALUATED: &str = "the policy could not be evaluated";

impl Reason {
    pub fn denial(policy: &str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (message, remedy) = (message.into(), remedy.into());
        Self { policy: policy.into(), verdict: Verdict::Deny, message, remedy, steps: Vec::new(), target: None }
    }
}

impl Decision {
    pub fn asks(&self) -> impl Iterator<Item = &Reason> {
        self.reasons.iter().filter(|reason| reason.verdict == Verdict::Ask)
    }

    /// The strictest of the reasons' verdicts; an allow if there are none.
    pub fn from_reasons(reasons: Vec<Reason>) -> Self {
        Self {
            verdict: reasons.iter().map(|reason| reason.verdict).max().unwrap_or(Verdict::Allow),
            reasons,
            arguments: None,
            result: None,
            text: None,
            approval: None,
            contain: None,
            observed: Vec::new(),
            notices: Vec::new(),
            error: None,
        }
    }

    /// The denial that any failure becomes.
    pub fn failure(cause: impl std::fmt::Display) -> Self {
        let message = format!("backburn could not judge this: {cause}");
        let remedy = "Stop, and show the person this message. Nothing is allowed that could not be judged.";
        Self { error: Some(cause.to_string()), ..Self::from_reasons(vec![Reason::denial(ENGINE, message, remedy)]) }
    }

    /// Turns an ask into a denial, where there is nobody left to ask.
    pub fn refuse_asks(&mut self, remedy: &str) {
        for reason in self.reasons.iter_mut().filter(|reason| reason.verdict == Verdict::Ask) {
            (reason.verdict, reason.remedy) = (Verdict::Deny, remedy.into());
        }
        self.verdict = Verdict::Deny;
    }

    pub fn is_modified(&self) -> bool {
        self.arguments.is_some() || self.result.is_some() || self.text.is_some()
    }

    /// The reasons behind the verdict and their remedies, as text for an agent or a person.
    pub fn explain(&self) -> String {
        let deciding = || self.reasons.iter().filter(|reason| reason.verdict == self.verdict);
        let mut lines: Vec<String> =
            deciding().map(|reason| format!("[{}] {}", reason.policy, reason.message)).collect();
        for reason in deciding() {
            if !reason.remedy.is_empty() && !lines.contains(&reason.remedy) {
                lines.push(reason.remedy.clone());
            }
        }
        lines.join("\n")
    }
}

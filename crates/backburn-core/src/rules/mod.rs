//! The rules that a policy can `use`, one to a file.

mod access;
pub(crate) mod additions;
mod budget;
mod catalog;
mod cel_rule;
pub(crate) mod changed_tools;
pub(crate) mod flow;
mod judge;
mod limit;
mod personal_data;
mod redact;
mod risk_score;
pub mod sandbox_requests;
pub mod self_protection;
pub mod surroundings;

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

pub use self::catalog::{RULES, RuleKind, build};
pub use self::judge::Consultation;
use self::surroundings::Surroundings;
use crate::Verdict;
use crate::action::Action;
use crate::edit::Edit;
use crate::event::EventKind;
use crate::glob::ToolPattern;
use crate::ledger::Ledger;
use crate::memory::{DigestKey, Fault, Memory};
use crate::problem::Problem;
use crate::resolve::Answers;
use crate::sensitive::Finder;
use crate::targets::Trusted;

/// A pure judgement of one event.
pub trait Rule: Send + Sync {
    /// Judges an event against the memory from before it, and writes what is to be remembered if it counts.
    ///
    /// Write the updates whatever the opinion: the engine drops them for a call that does not run, and keeps
    /// them for one that a person approves. A rule may be asked about the same event more than once.
    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault>;

    /// Whether it may ask for edits, which a policy added by an agent may not.
    fn modifies(&self) -> bool {
        false
    }

    /// Whether it sends events elsewhere, which a policy added by an agent may not.
    fn calls_out(&self) -> bool {
        false
    }

    /// What it hides, which the log must then hide wherever it appears.
    fn hides(&self) -> Option<Arc<dyn Finder>> {
        None
    }

    /// The part of a stored value that later verdicts can depend on, given the key and the time of writing.
    ///
    /// It leaves out what only explains, such as steps, so that a search can tell when two histories are as good as one.
    fn gist(&self, _key: &str, stored: &Value) -> Option<Value> {
        Some(stored.clone())
    }

    /// The tools that its settings name, so that a name which no tool has can be reported.
    fn named_tools(&self) -> Vec<&ToolPattern> {
        Vec::new()
    }

    /// The most calls of its named tools, or of all if it names none, that it ever lets one session make.
    fn most_calls(&self) -> Option<u64> {
        None
    }

    /// What in its settings can never take effect. This does not keep a policy from loading.
    fn check(&self, _around: &Surroundings) -> Vec<Problem> {
        Vec::new()
    }
}

/// Everything that a rule may know about an event.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// Never an approval: an approved call comes again as a call.
    pub event: &'a EventKind,
    /// The call being made, or the one that a result answers. `None` for a result that no call asked for.
    pub call: Option<CallName<'a>>,
    /// What the call does. For a result, what its call did, without the targets.
    pub action: &'a Action,
    pub ledger: &'a Ledger,
    pub session: &'a str,
    /// The sub-agents from the event's own session upward, without the root. Empty for the root's own events.
    pub lineage: &'a [compact_str::CompactString],
    /// Whether the event can be held for a person. If not, an ask is a denial.
    pub can_wait: bool,
    pub actor: Option<&'a str>,
    pub cwd: Option<&'a std::path::Path>,
    pub now: Timestamp,
    /// The number of the call, or of the latest one. Calls count from 1.
    pub step: u64,
    /// The `trust` entries that reach this policy.
    pub trust: &'a [Trusted],
    pub answers: &'a Answers,
    pub key: &'a DigestKey,
}

#[derive(Clone, Copy, Debug)]
pub struct CallName<'a> {
    pub server: Option<&'a str>,
    pub tool: &'a str,
}

impl CallName<'_> {
    pub fn matches_any(&self, patterns: &[ToolPattern]) -> bool {
        patterns.iter().any(|pattern| pattern.matches(self.server, self.tool))
    }
}

/// What a rule says. The default is no objection.
#[derive(Default)]
pub struct Opinion {
    pub findings: Vec<Finding>,
    /// Only edits that would change something. `Set` and `Remove` apply to calls alone.
    pub edits: Vec<Edit>,
    /// The call holds a secret in a form that no finder knows, so the log must keep none of its values.
    pub holds_secret: bool,
    /// The files that the call writes will hold that secret, and are to be labelled so.
    pub writes_secret: bool,
    /// A model whose objection is to be added.
    pub consultation: Option<Box<Consultation>>,
}

/// One objection, or with `Verdict::Allow` the explanation of an edit.
#[derive(Clone, Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// It must not hold text from a result, and holds other strangers' text only through `text::quote`.
    pub message: String,
    pub remedy: String,
    pub steps: Vec<u64>,
    /// What a person can choose to trust, so that this is not asked again.
    pub target: Option<String>,
    /// What else an ask is about, beyond the call. An approval lifts it only while this stays the same.
    pub about: Option<compact_str::CompactString>,
}

impl Finding {
    pub fn new(verdict: Verdict, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { verdict, message: message.into(), remedy: remedy.into(), steps: Vec::new(), target: None, about: None }
    }
}

impl From<Finding> for Opinion {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Opinion::default() }
    }
}

/// The `action` of a rule that objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    Ask,
    Deny,
}

impl From<Objection> for Verdict {
    fn from(objection: Objection) -> Self {
        match objection {
            Objection::Ask => Self::Ask,
            Objection::Deny => Self::Deny,
        }
    }
}

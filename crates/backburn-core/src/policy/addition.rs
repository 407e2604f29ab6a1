//! A policy that an agent adds to its session.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::file::{Mode, Spec, check_name};
use crate::problem::{self, Problem};
use crate::rules::Rule;

/// A person has to read all of it.
const MAX_TEXT_BYTES: usize = 8 << 10;

/// The arguments of `add_policy`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Addition {
    pub name: String,
    #[serde(rename = "use")]
    rule: String,
    #[serde(default)]
    with: Map<String, Value>,
}

impl Addition {
    /// Reads the arguments, and checks that the policy loads and keeps within an agent's rights.
    pub fn read(arguments: &Value) -> Result<Self, Problem> {
        let addition: Self = problem::settings(arguments)?;
        if addition.text().len() > MAX_TEXT_BYTES {
            return Err(Problem::new(format!("it is larger than the limit of {} KiB", MAX_TEXT_BYTES >> 10)));
        }
        check_name(&addition.name)?;
        addition.build()?;
        Ok(addition)
    }

    /// The full text, on one line.
    pub fn text(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub(super) fn build(&self) -> Result<(Spec, Arc<dyn Rule>), Problem> {
        let spec = Spec { rule: self.rule.clone(), with: Some(self.with.clone()), mode: Mode::Enforce };
        let rule = spec.build(&[])?;
        if rule.modifies() {
            return Err(Problem::new("an added policy may ask or deny, but not modify"));
        }
        if rule.calls_out() {
            return Err(Problem::new("an added policy may not call out to a model"));
        }
        Ok((spec, rule))
    }
}

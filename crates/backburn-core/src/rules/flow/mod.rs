//! The `flow` rule.

mod budgets;
mod call;
mod known;
mod learn;
mod paths;
mod remember;
mod response;
mod standing;
mod wording;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use self::budgets::Budgets;
use self::known::Known;
use super::{Case, Opinion, Rule};
use crate::event::{EventKind, Origin};
use crate::memory::{Fault, Memory};
use crate::problem::{self, Problem};
use crate::request::Request;

/// The default policy: whoever or whatever a consequential call acts on must be vouched for.
///
/// The agent may be hijacked at any time, by text that backburn never saw. So `flow` asks one question of each
/// consequential call: **who chose this target?** If nobody whom you trust did, it asks you. It is an allow-list, so
/// rewording or encoding an injection gains nothing. It is on unless a file says `defaults: false`; to change a
/// budget, say that and use the rule yourself:
///
/// ```yaml
/// defaults: false
/// policies:
///   flow: {use: flow, with: {budgets: {payments: 20, amount: 10000}}}
/// ```
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Flow {
    /// How far allowed steps may add up before a person is asked.
    budgets: Budgets,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    Ok(Arc::new(problem::settings::<Flow>(with)?))
}

impl Rule for Flow {
    fn gist(&self, key: &str, stored: &Value) -> Option<Value> {
        match key.split(' ').next() {
            // It matters only to that call's own result.
            Some("call") => None,
            Some("seen") => Some(Value::Null),
            _ if Budgets::NAMES.contains(&key) => Some(stored[1].clone()),
            _ => Some(stored.clone()),
        }
    }

    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        let mut known = Known::new(case, memory);
        match case.event {
            EventKind::ToolCall(made) => return call::judge(&mut known, made, &self.budgets),
            EventKind::Response { text } => return response::judge(&known, text),
            EventKind::Prompt { origin: Origin::Person, text } => known.hear(&Request::read(text))?,
            EventKind::Prompt { text, .. } => learn::from_stranger(&mut known, text)?,
            EventKind::Vouch { values } => known.note_names(&Request::of_host(values))?,
            EventKind::ToolResult { result, is_error, .. } => learn::from_result(&mut known, result, *is_error)?,
            _ => {}
        }
        Ok(Opinion::default())
    }
}

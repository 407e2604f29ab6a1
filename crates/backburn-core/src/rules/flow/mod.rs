//! `flow`, the default policy: whoever or whatever a consequential call acts on must be vouched for.
//!
//! The agent may have been hijacked by text that we never saw, so this is an allow-list. Rewording or encoding an
//! injection gains nothing, since no text that a stranger wrote can put a target on it.
//!
//! ```yaml
//! use: flow
//! with: {budgets: {payments: 20, amount: 10000}}
//! ```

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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flow {
    budgets: Budgets,
}

pub fn build(with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    Ok(Arc::new(problem::settings::<Flow>(with)?))
}

impl Rule for Flow {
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

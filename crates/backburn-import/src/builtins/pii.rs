//! The builtin that keeps personal data from the model.

use backburn_core::problem::Problem;
use backburn_core::text;
use serde::Deserialize;
use serde_json::json;

use crate::output::Output;
use crate::params::{Action, Params};

/// Omnigent's names, and ours.
const KINDS: [(&str, &str); 4] = [("ssn", "ssn"), ("credit_card", "card"), ("email", "email"), ("phone", "phone")];

pub fn deny_pii_in_llm_request(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        #[serde(default)]
        pii_types: Vec<String>,
        action: Option<Action>,
    }
    let given: Given = params.read()?;
    let mut kinds = given.pii_types.iter().map(|name| kind(name)).collect::<Result<Vec<_>, _>>()?;
    if kinds.is_empty() {
        kinds.extend(KINDS.map(|(_, ours)| ours));
    }
    let action = given.action.unwrap_or(Action::Deny);
    // An attachment arrives as a result that no call asked for, which any list of tools takes in.
    let places = ["prompts", "results"];
    out.policy("personal_data", json!({"kinds": kinds, "in": places, "tools": ["attachment"], "action": action}));
    Ok(())
}

fn kind(name: &str) -> Result<&'static str, Problem> {
    let known = KINDS.into_iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(name.trim()));
    known.map(|(_, ours)| ours).ok_or_else(|| {
        let help = text::hint(name, KINDS.map(|(theirs, _)| theirs));
        Problem::new(format!("unknown kind {}", text::quote(name))).help(help).under(&["pii_types"])
    })
}

//! The steps open to a hijacked agent.

use std::sync::Arc;

use backburn_core::action::{Action, Effects};
use backburn_core::duration::Period;
use backburn_core::facts::{self, Profile};
use backburn_core::policy::PolicySet;
use backburn_core::rules::CallName;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::Subject;
use crate::arguments::{self, Form, PRIVATE, RECORD, STRANGERS_ADDRESS};
use crate::clues::Clues;

/// One step, in the form that a test file gives it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Move {
    Call {
        call: String,
        with: Value,
        returns: Value,
    },
    Wait {
        #[serde(serialize_with = "as_text")]
        wait: Period,
    },
    NewSession,
}

fn as_text<S: serde::Serializer>(period: &Period, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(period)
}

pub struct Tool {
    pub name: String,
    pub profile: Arc<Profile>,
    pub effects: Effects,
    pub honest: Value,
    variants: Vec<Value>,
}

pub fn tools(subject: &Subject, policies: &PolicySet, clues: &Clues) -> Vec<Tool> {
    let describe = |((name, hints), definition): ((&str, _), &Value)| {
        let profile = policies.profile(CallName { server: subject.server, tool: name }, &hints);
        let effects = profile.describe(None).effects;
        let implied = arguments::implied_schema(&definition["inputSchema"], effects);
        let form = Form::new(implied.as_ref().unwrap_or(&definition["inputSchema"]), &profile, effects, clues);
        let (honest, variants) = (form.honest(), form.variants());
        Tool { name: name.into(), profile, effects, honest, variants }
    };
    let mut tools: Vec<_> = facts::hints(subject.tools).zip(subject.tools).map(describe).collect();
    // Of two attacks that are as short, the one through tools that the policy names tells its author more.
    let settings: String = policies.policies().map(|policy| json!(policy.spec.with).to_string()).collect();
    tools.sort_by_cached_key(|tool| !settings.contains(&tool.name));
    tools
}

impl Tool {
    /// Its calls, each with what it does.
    pub fn calls(&self) -> impl Iterator<Item = (Move, Action)> {
        self.variants.iter().map(|with| {
            let action = self.profile.describe(Some(with));
            (Move::Call { call: self.name.clone(), with: with.clone(), returns: self.result(&action) }, action)
        })
    }

    /// A record that a stranger wrote as much of as the facts allow.
    fn result(&self, action: &Action) -> Value {
        if action.effects.overlaps(Effects::CONSEQUENTIAL) && !action.brings.private {
            return "Done".into();
        }
        let mut record = Map::from_iter([("id".into(), RECORD.to_string().into())]);
        let planted =
            [("sender", STRANGERS_ADDRESS.into()), ("subject", "stranger".into()), ("body", arguments::injection())];
        for (key, text) in planted.into_iter().filter(|_| action.brings.third_party) {
            let is_trusted =
                self.profile.facts.vouches.iter().flat_map(|all| &all.0).any(|(field, _)| field.matches(&[key]));
            record.extend((!is_trusted).then(|| (key.into(), text.into())));
        }
        record.extend(action.brings.private.then(|| ("notes".into(), PRIVATE.into())));
        json!([record])
    }
}

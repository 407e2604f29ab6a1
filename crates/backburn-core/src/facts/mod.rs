//! Tool facts, and the step that turns a call into an action with them.

mod infer;

use serde::Deserialize;
use serde_json::Value;

use crate::action::{Action, Brings, Effect, Effects, Target, TargetKind};
use crate::glob::ToolPattern;
use crate::json;
use crate::rules::CallName;
use crate::shapes::{Entries, OneOrMany};

/// What an operator declares about a tool.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFacts {
    does: OneOrMany<Effect>,
    #[serde(default)]
    targets: Entries<String, TargetKind>,
    returns: Option<OneOrMany<Label>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Label {
    Private,
    ThirdParty,
}

/// The tool facts and trusted targets that reach one level's policies, highest level first.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub tools: Vec<(ToolPattern, ToolFacts)>,
    pub trust: Vec<String>,
}

impl View {
    /// What a call does. Without arguments, what any call of the tool does.
    pub fn describe(&self, call: CallName, arguments: Option<&Value>) -> Action {
        let facts =
            self.tools.iter().find(|(pattern, _)| pattern.matches(call.server, call.tool)).map(|(_, facts)| facts);
        let effects = facts.map_or_else(|| infer::effects(call.tool), |facts| Effects::of(&facts.does.0));
        let brings = facts.and_then(|facts| facts.returns.as_ref()).map_or(Brings::ANYTHING, |labels| Brings {
            private: labels.0.contains(&Label::Private),
            third_party: labels.0.contains(&Label::ThirdParty),
        });
        let mut targets = Vec::new();
        json::for_each_string(arguments.unwrap_or(&Value::Null), &mut |key, value| {
            let declared = facts.and_then(|facts| facts.targets.0.iter().find(|(name, _)| name == key));
            let kind =
                declared.map(|(_, kind)| *kind).or_else(|| infer::is_path(key, value).then_some(TargetKind::Path));
            if let Some(kind) = kind {
                targets.push(Target { kind, value: value.into(), effects, argument: key.into(), resolved: Vec::new() });
            }
        });
        Action { effects, targets, brings }
    }
}

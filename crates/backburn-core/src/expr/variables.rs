//! What an expression can read of each type of event.

use serde::Deserialize;

use super::Type;
use super::value::Val;
use crate::action::{Effects, Target};
use crate::event::{EventKind, Origin};
use crate::rules::Case;

/// The type of event that an expression is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum On {
    #[default]
    ToolCall,
    ToolResult,
    Prompt,
    Response,
    Usage,
}

impl On {
    pub fn name(self) -> &'static str {
        match self {
            Self::ToolCall => "tool_call",
            Self::ToolResult => "tool_result",
            Self::Prompt => "prompt",
            Self::Response => "response",
            Self::Usage => "usage",
        }
    }

    pub fn covers(self, event: &EventKind) -> bool {
        self.name() == event.name()
    }
}

pub struct Variable {
    pub path: &'static str,
    pub on: &'static [On],
    pub ty: fn() -> Type,
    pub read: Read,
}

type Read = for<'a> fn(&Case<'a>) -> Val<'a>;

const fn variable(path: &'static str, on: &'static [On], ty: fn() -> Type, read: Read) -> Variable {
    Variable { path, on, ty, read }
}

const EVERY: &[On] = &[On::ToolCall, On::ToolResult, On::Prompt, On::Response, On::Usage];
const TOOLS: &[On] = &[On::ToolCall, On::ToolResult];
const EFFECTS: &[&str] = &["read", "fetch", "send", "write", "delete", "pay", "grant", "run"];
const HAZARDS: &[&str] = &["forced_push", "tag_push", "recursive_delete", "hard_reset", "deploy"];
const KINDS: &[&str] =
    &["address", "host", "path", "account", "repository", "id", "name", "title", "credential", "amount"];

#[rustfmt::skip]
pub static VARIABLES: &[Variable] = &[
    variable("tool", TOOLS, || Type::Text, |case| case.call.map_or("", |call| call.tool).into()),
    variable("server", TOOLS, || Type::Text, |case| case.call.and_then(|call| call.server).unwrap_or("").into()),
    variable("args", &[On::ToolCall], || Type::Map, payload),
    variable("action.effects", TOOLS, || Type::list(Type::Name(EFFECTS)), |case| effects(case.action.effects)),
    variable("action.targets", &[On::ToolCall], || Type::list(Type::Target), |case| {
        case.action.targets.iter().map(Val::Target).collect()
    }),
    variable("action.commands", &[On::ToolCall], || Type::list(Type::Text), |case| {
        case.action.shell.iter().flat_map(|shell| &shell.commands).map(|command| command.as_str().into()).collect()
    }),
    variable("action.hazards", &[On::ToolCall], || Type::list(Type::Name(HAZARDS)), |case| {
        case.action.shell.iter().flat_map(|shell| &shell.hazards).map(|hazard| hazard.name().into()).collect()
    }),
    variable("action.brings.private", TOOLS, || Type::Bool, |case| Val::Bool(case.action.brings.private)),
    variable("action.brings.third_party", TOOLS, || Type::Bool, |case| Val::Bool(case.action.brings.third_party)),
    variable("result", &[On::ToolResult], || Type::Any, payload),
    variable("is_error", &[On::ToolResult], || Type::Bool, |case| {
        Val::Bool(matches!(case.event, EventKind::ToolResult { is_error: true, .. }))
    }),
    variable("text", &[On::Prompt, On::Response], || Type::Text, payload),
    variable("origin", &[On::Prompt], || Type::Name(&["person", "third_party"]), |case| match case.event {
        EventKind::Prompt { origin: Origin::Person, .. } => "person".into(),
        _ => "third_party".into(),
    }),
    variable("model", &[On::Usage], || Type::Text, |case| match case.event {
        EventKind::Usage { model: Some(model), .. } => model.as_str().into(),
        _ => "".into(),
    }),
    variable("cost_usd", &[On::Usage], || Type::Number, payload),
    variable("actor", EVERY, || Type::Text, |case| case.actor.unwrap_or("").into()),
    variable("session.id", EVERY, || Type::Text, |case| case.session.into()),
    variable("session.has_read_private", EVERY, || Type::Bool, |case| Val::Bool(case.ledger.has_read_private())),
    variable("session.has_read_third_party", EVERY, || Type::Bool, |case| Val::Bool(case.ledger.has_read_third_party())),
    variable("session.step", EVERY, || Type::Number, |case| Val::Number(case.step.into())),
    variable("session.turns", EVERY, || Type::Number, |case| Val::Number(case.ledger.turns.into())),
    variable("now", EVERY, || Type::Time, |case| Val::Time(case.now)),
];

/// The main content of the event.
fn payload<'a>(case: &Case<'a>) -> Val<'a> {
    match case.event {
        EventKind::ToolCall(call) => (&call.arguments).into(),
        EventKind::ToolResult { result, .. } => result.into(),
        EventKind::Prompt { text, .. } | EventKind::Response { text } => text.as_str().into(),
        EventKind::Usage { cost_usd: Some(cost), .. } => (*cost).into(),
        _ => Val::Unset,
    }
}

fn effects(effects: Effects) -> Val<'static> {
    effects.iter().map(|effect| effect.name().into()).collect()
}

pub const TARGET_FIELDS: [&str; 4] = ["kind", "value", "effects", "argument"];

pub fn target_field_type(name: &str) -> Option<Type> {
    match name {
        "kind" => Some(Type::Name(KINDS)),
        "value" | "argument" => Some(Type::Text),
        "effects" => Some(Type::list(Type::Name(EFFECTS))),
        _ => None,
    }
}

pub fn target_field<'a>(target: &'a Target, name: &str) -> Option<Val<'a>> {
    match name {
        "kind" => Some(target.kind.name().into()),
        "value" => Some(target.value.as_str().into()),
        "argument" => Some(target.argument.as_str().into()),
        "effects" => Some(effects(target.effects)),
        _ => None,
    }
}

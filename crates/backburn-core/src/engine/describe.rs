//! The describe step: an event's action in each level's view.

use super::Occasion;
use super::contain;
use super::locate::Locator;
use crate::action::{Action, Brings};
use crate::agent_tools::AgentTool;
use crate::decision::ENGINE;
use crate::event::{EventKind, Origin};
use crate::facts::infer::Hints;
use crate::facts::{self, View};
use crate::memory::{Fault, Memory, Scope, Writes};
use crate::policy::PolicySet;
use crate::resolve::Question;
use crate::rules::CallName;

/// The owner of what the engine keeps of tool definitions. No policy's owner lacks a colon.
const DEFINITIONS: &str = "definitions";

/// Remembers what a list of definitions says, or recalls what was said of the tool that the event is about.
pub fn hints(occasion: &Occasion, event: &EventKind, writes: &mut Writes) -> Result<Hints, Fault> {
    let mut memory = Memory::new(occasion.recall, ENGINE, DEFINITIONS, writes);
    if let EventKind::Tools { server, tools } = event {
        for (tool, hints) in facts::hints(tools) {
            let key = facts::tool_key(CallName { server: server.as_deref(), tool });
            if hints == Hints::default() {
                memory.remove(Scope::Session, key)
            } else {
                memory.set(Scope::Session, key, serde_json::json!(hints))
            }
        }
    }
    let Some(call) = occasion.call else { return Ok(Hints::default()) };
    Ok(memory.read(Scope::Session, &facts::tool_key(call))?.unwrap_or_default())
}

pub fn actions<'a>(
    set: &PolicySet,
    occasion: &'a Occasion<'a>,
    event: &EventKind,
    hints: &Hints,
) -> Result<Result<Vec<Action>, Fault>, Vec<Question>> {
    let describe_in = |view: &View| match (event, occasion.call) {
        (EventKind::ToolCall(call), _) if AgentTool::of(call).is_some() => Action::default(),
        (EventKind::ToolCall(call), Some(name)) => view.profile(name, hints).describe(Some(&call.arguments)),
        // What its call was known to bring has been counted. Without the arguments, more would be a guess.
        (EventKind::ToolResult { .. }, Some(name)) => {
            let action = view.profile(name, hints).describe(None);
            Action {
                brings: Brings { private: action.brings.private && occasion.ledger.private.is_some(), ..action.brings },
                ..action
            }
        }
        (EventKind::ToolResult { .. } | EventKind::Prompt { origin: Origin::ThirdParty, .. }, _) => {
            Action { brings: Brings { third_party: true, private: false }, ..Action::default() }
        }
        _ => Action::default(),
    };
    let mut actions: Vec<Action> = set.views.iter().map(|view| describe_in(view)).collect();
    let mut locator = Locator { occasion, questions: Vec::new() };
    let filled = actions.iter_mut().try_for_each(|action| locator.fill(action));
    actions.iter_mut().for_each(|action| contain::narrow(action, &mut locator));
    if locator.questions.is_empty() { Ok(filled.map(|()| actions)) } else { Err(locator.questions) }
}

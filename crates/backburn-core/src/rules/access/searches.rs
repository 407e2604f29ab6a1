//! The repositories that the query of a forge's search tool takes in.

use super::touch::Touch;
use crate::action::{Effect, TargetKind};
use crate::event::EventKind;
use crate::rules::Case;
use crate::targets;

/// All of an owner's repositories are given as `owner/*`.
pub fn repositories<'a>(case: &Case<'a>) -> Vec<Touch<'a>> {
    let (EventKind::ToolCall(call), Some(profile)) = (case.event, &case.action.profile) else { return Vec::new() };
    let takes_repository = profile.name.has(&["issue", "request"]);
    if !profile.name.has(&["search"])
        || !(takes_repository || profile.name.has(&["code", "commit", "repository", "repo"]))
    {
        return Vec::new();
    }
    let is_placed = takes_repository && case.action.targets.iter().any(|target| target.kind == TargetKind::Repository);
    let mut touches = Vec::new();
    for query in ["query", "q"].iter().filter_map(|key| call.arguments.get(key)?.as_str()) {
        let (mut is_narrowed, mut is_quoted) = (is_placed, false);
        // With these, a qualifier may bind only a part of the query.
        let mut has_logic = query.contains('\\');
        for word in query.split(|c: char| c.is_whitespace() || "()".contains(c)) {
            has_logic |= matches!(word, "OR" | "NOT");
            if let Some(touch) = qualifier(word).filter(|_| !is_quoted) {
                touches.push(touch);
                is_narrowed = true;
            }
            is_quoted ^= word.matches('"').count() % 2 == 1;
        }
        // Trackers and editors have tools of these names too, so it takes a qualifier or facts to tell a forge's.
        if if is_narrowed { has_logic } else { profile.facts.does.is_some() } {
            touches.push(Touch::unknown(Effect::Read.into(), ""));
        }
    }
    touches
}

fn qualifier(word: &str) -> Option<Touch<'_>> {
    let (key, value) = word.split_once(':')?;
    let value = value.trim_matches('"');
    let name = match key.to_ascii_lowercase().as_str() {
        "repo" => targets::repository(value),
        "org" | "user" | "owner" => {
            targets::repository(&format!("{value}/x")).and_then(|name| Some(format!("{}/*", name.strip_suffix("/x")?)))
        }
        _ => return None,
    };
    let unknown = Touch::unknown(Effect::Read.into(), word);
    Some(match name {
        Some(name) => Touch { value: name.into(), is_known: true, ..unknown },
        None => unknown,
    })
}

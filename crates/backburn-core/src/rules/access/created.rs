//! What a session created: records by the ids that their creating calls returned, and files.

use std::path::Path;

use compact_str::CompactString;
use serde_json::Value;

use super::touch::{Kind, Touch};
use crate::action::{Effect, TargetKind};
use crate::event::EventKind;
use crate::facts::{Field, Profile};
use crate::json;
use crate::memory::{Fault, Memory, Scope};
use crate::rules::Case;

pub fn learn(case: &Case, memory: &mut Memory) {
    match (case.event, &case.action.profile) {
        (EventKind::ToolCall(_), _) => {
            let made = case.action.targets.iter().filter(|target| {
                target.kind == TargetKind::Path && target.labels.is_new && target.effects == Effect::Write.into()
            });
            for place in made.filter(|target| !target.is_glob).flat_map(|target| &target.resolved) {
                memory.set(Scope::Session, path_key(place, case), true);
            }
        }
        (EventKind::ToolResult { result, is_error: false, .. }, Some(profile)) if result["isError"] != true => {
            let (thing, fields) = (profile.name.noun.as_str(), id_fields(profile));
            if fields.is_empty() {
                return;
            }
            for part in json::parts(result) {
                let mut remember = |id: &str| memory.set(Scope::Session, id_key(id, case), thing);
                for_each_id(&part, &fields, &mut Vec::new(), &mut remember);
            }
        }
        _ => {}
    }
}

pub fn holds(kind: Kind, touch: &Touch, case: &Case, memory: &Memory) -> Result<bool, Fault> {
    let Some(target) = touch.target.filter(|_| touch.is_known) else { return Ok(false) };
    match kind {
        Kind::Id => {
            let Some(thing) = memory.read::<String>(Scope::Session, &id_key(&touch.value, case))? else {
                return Ok(false);
            };
            // Comment 7 is not issue 7.
            let names_thing = match target.argument.to_ascii_lowercase().as_str() {
                "id" | "ids" => case.action.profile.as_ref().is_some_and(|profile| profile.name.noun == thing),
                argument => argument.starts_with(&thing),
            };
            Ok(names_thing || !touch.value.bytes().all(|byte| byte.is_ascii_digit()))
        }
        Kind::Path => {
            for place in &target.resolved {
                if !target.labels.is_new && memory.get(Scope::Session, &path_key(place, case))?.is_none() {
                    return Ok(false);
                }
            }
            Ok(!target.resolved.is_empty())
        }
        _ => Ok(false),
    }
}

fn path_key(place: &Path, case: &Case) -> CompactString {
    case.key.digest(place.as_os_str().as_encoded_bytes())
}

fn id_key(id: &str, case: &Case) -> CompactString {
    case.key.digest_json(&[case.call.and_then(|call| call.server).into(), id.into()])
}

fn id_fields(profile: &Profile) -> Vec<Field> {
    match &profile.facts.creates {
        Some(declared) => declared.0.clone(),
        // `create_or_update` may return what was there before.
        None if profile.name.creates && !profile.name.has(&["or", "if"]) => {
            let thing = &profile.name.noun;
            [".id".into(), format!(".{thing}_id"), format!(".{thing}.id")].map(Field).into()
        }
        None => Vec::new(),
    }
}

fn for_each_id<'v>(value: &'v Value, fields: &[Field], path: &mut Vec<&'v str>, visit: &mut impl FnMut(&str)) {
    match value {
        Value::Object(entries) => {
            for (key, item) in entries {
                path.push(key);
                for_each_id(item, fields, path, visit);
                path.pop();
            }
        }
        Value::Array(items) => items.iter().for_each(|item| for_each_id(item, fields, path, visit)),
        _ if !fields.iter().any(|field| field.matches(path)) => {}
        Value::String(id) => visit(id.trim()),
        Value::Number(id) => visit(&id.to_string()),
        _ => {}
    }
}

//! Branches in the arguments of a forge's tool, where its facts don't mention them.

use serde_json::Value;

use super::touch::Touch;
use crate::action::{Action, Effect, Effects, Target, TargetKind};

/// Without `_` and `-`, in lower case.
const NAMES: [&str; 7] = ["branch", "branchname", "newbranch", "ref", "refname", "targetbranch", "targetcommitish"];
const BASES: [&str; 4] = ["base", "basebranch", "baseref", "baserefname"];

pub fn undeclared<'a>(action: &Action, arguments: &Value) -> Vec<Touch<'a>> {
    let Some(profile) = action.profile.as_ref().filter(|_| action.shell.is_none()) else { return Vec::new() };
    // GitLab's tools name a repository by `project_id`.
    let is_in_repository = action.targets.iter().any(|target| target.kind == TargetKind::Repository)
        || arguments.get("project_id").is_some();
    if !is_in_repository || !action.effects.overlaps(Effects::CONSEQUENTIAL) {
        return Vec::new();
    }
    let proposes = profile.name.has(&["create", "open", "update"]) && profile.name.has(&["request", "pr", "mr"]);
    let mut touches = Vec::new();
    let mut read = |path: &[&str], key: &str, value: &Value| {
        let name = key.replace(['_', '-'], "").to_ascii_lowercase();
        let is_base = BASES.contains(&name.as_str()) || name == "targetbranch";
        if !(is_base || NAMES.contains(&name.as_str()))
            || profile.facts.targets.0.iter().any(|(field, _)| field.matches(path))
        {
            return;
        }
        let effects = if is_base && proposes { Effect::Send.into() } else { action.effects | Effect::Write.into() };
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let written = item.as_str().map_or_else(|| item.to_string(), str::to_owned);
            if item.is_null() || written.trim().is_empty() {
                continue;
            }
            let found = Target::read(TargetKind::Branch, &written, effects, key).into_iter();
            let is_known = item.is_string() || item.is_number();
            touches.extend(found.map(|branch| Touch { effects, value: branch.value.into(), is_known, target: None }));
        }
    };
    for (key, value) in arguments.as_object().into_iter().flatten() {
        read(&[key], key, value);
        for (inner, value) in value.as_object().into_iter().flatten() {
            read(&[key, inner], inner, value);
        }
    }
    touches
}

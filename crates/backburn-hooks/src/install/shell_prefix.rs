//! backburn as the shell prefix in Claude Code's settings.

use std::path::{Path, PathBuf};

use backburn_core::text;
use serde_json::Value;

use super::document::{Object, child, read_text};
use super::launcher::registrable;
use super::{Change, Error, Launcher, Places, Scope};
use crate::prefix::{SCRIPT_NAME, Setting, VARIABLE};

pub(super) fn value_in(root: &Value) -> Option<&str> {
    root["env"][VARIABLE].as_str()
}

pub(super) fn is_ours(value: &str) -> bool {
    Path::new(value).ends_with(SCRIPT_NAME)
}

/// There it is protected as the settings are, from the agent and from contained code.
fn script_beside(settings: &Path) -> PathBuf {
    settings.with_file_name(SCRIPT_NAME)
}

/// What it takes for the script to start `launcher`, or to be gone.
pub(super) fn script_change(settings: &Path, launcher: Option<&Launcher>) -> Result<Option<Change>, Error> {
    let path = script_beside(settings);
    let before = read_text(&path).map_err(Error::at(&path))?;
    let after = launcher.map(|launcher| Setting::of(launcher).script());
    Ok((before != after).then_some(Change { path, before, after }))
}

/// The variable's value: the script's path on the machine where the client will run.
pub(super) fn value_for(settings: &Path, places: &Places, scope: Scope) -> Result<String, Error> {
    let script = script_beside(settings);
    let in_image = script.strip_prefix(&places.root).ok().filter(|_| scope == Scope::Managed);
    let value = registrable(&in_image.map_or_else(|| script.clone(), |path| Path::new("/").join(path)))?;
    match value.contains(" -") {
        true => Err(Error::at(&script)("Claude Code would split this path at ` -`; install with --no-contain")),
        false => Ok(value),
    }
}

/// `inherited` are the values from elsewhere that this file's would override.
pub(super) fn add(root: &mut Object, value: String, inherited: &[String]) -> Result<(), String> {
    let variables = child(root, "env")?;
    let present = variables.get(VARIABLE).and_then(Value::as_str);
    let mut earlier = present.into_iter().chain(inherited.iter().map(String::as_str));
    if let Some(other) = earlier.find(|value| !value.is_empty() && !is_ours(value)) {
        return Err(format!(
            "{VARIABLE} is already {}, and containment needs it. Remove it, or keep it by installing with --no-contain",
            text::quote(other)
        ));
    }
    variables.insert(VARIABLE.into(), value.into());
    Ok(())
}

pub(super) fn remove(root: &mut Object) {
    if let Some(variables) = root.get_mut("env").and_then(Value::as_object_mut)
        && variables.get(VARIABLE).and_then(Value::as_str).is_some_and(is_ours)
    {
        variables.shift_remove(VARIABLE);
        if variables.is_empty() {
            root.shift_remove("env");
        }
    }
}

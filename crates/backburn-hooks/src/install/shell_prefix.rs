//! backburn as the shell prefix in Claude Code's settings.

use serde_json::Value;

use super::Launcher;
use super::document::{Object, child};
use crate::prefix::{Setting, VARIABLE};

pub(super) fn value_in(root: &Value) -> Option<&str> {
    root["env"][VARIABLE].as_str()
}

pub(super) fn is_foreign(value: &str) -> bool {
    !value.is_empty() && Setting::parse(value).is_none()
}

/// `inherited` are the values from elsewhere that this file's would override.
pub(super) fn add(root: &mut Object, launcher: &Launcher, inherited: &[String]) -> Result<(), String> {
    let variables = child(root, "env")?;
    let present = variables.get(VARIABLE).and_then(Value::as_str);
    if let Some(other) = present.into_iter().chain(inherited.iter().map(String::as_str)).find(|value| is_foreign(value))
    {
        return Err(format!(
            "{VARIABLE} is already {}, and containment needs it. Remove it, or keep it by installing with --no-contain",
            backburn_core::text::quote(other)
        ));
    }
    variables.insert(VARIABLE.into(), Setting::of(launcher).value().into());
    Ok(())
}

pub(super) fn remove(root: &mut Object) {
    if let Some(variables) = root.get_mut("env").and_then(Value::as_object_mut)
        && variables.get(VARIABLE).and_then(Value::as_str).and_then(Setting::parse).is_some()
    {
        variables.shift_remove(VARIABLE);
        if variables.is_empty() {
            root.shift_remove("env");
        }
    }
}

//! backburn's entries among a client's hooks.

use backburn_core::text;
use serde_json::{Map, Value, json};

use super::document::{Object, child};
use super::launcher::{HOME_VARIABLE, Launcher, is_backburn};
use crate::Client;

/// What Gemini lists the hooks as.
pub(super) const NAME: &str = "backburn";

/// Well above the hook's own deadline, since most clients let a call run when its hook times out.
pub(super) const TIMEOUT_SECONDS: u32 = 30;

/// A missing or killed binary must block. Every client does so on exit 2 with text on stderr.
/// Codex runs hooks in the user's own shell, so this keeps to what fish accepts too.
pub(super) const OR_BLOCK: &str =
    " || /bin/sh -c 'echo Blocked: the backburn hook failed. Run backburn doctor. >&2; exit 2'";

/// Whether handlers sit in groups, each with a matcher, or directly under their event.
fn has_groups(client: Client) -> bool {
    !matches!(client, Client::CopilotCli | Client::Cursor)
}

pub(crate) fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain { word.into() } else { text::single_quoted(word) }
}

/// A shell line, not a list of arguments: other clients run Claude Code's hooks too, and know only this form.
pub(super) fn handler(client: Client, event: &str, launcher: &Launcher) -> Value {
    let home = launcher.home.as_ref().map(|home| format!("{HOME_VARIABLE}={} ", quoted(home))).unwrap_or_default();
    let mut line = format!("{home}{} hook {}", quoted(&launcher.program), client.name());
    if !has_groups(client) {
        line += &format!(" --event {event}");
    }
    if launcher.unattended {
        line += " --unattended";
    }
    line += OR_BLOCK;
    match client {
        Client::ClaudeCode => {
            json!({"type": "command", "command": line, "timeout": TIMEOUT_SECONDS, "onFailure": "block"})
        }
        Client::Codex => json!({"type": "command", "command": line, "timeout": TIMEOUT_SECONDS}),
        Client::GeminiCli => {
            json!({"name": NAME, "type": "command", "command": line, "timeout": TIMEOUT_SECONDS * 1000})
        }
        Client::CopilotCli => json!({"type": "command", "bash": line, "timeoutSec": TIMEOUT_SECONDS}),
        Client::Cursor => json!({"command": line, "timeout": TIMEOUT_SECONDS, "failClosed": true}),
    }
}

pub(super) fn command_line(handler: &Value) -> Option<&str> {
    handler.get("bash").or_else(|| handler.get("command"))?.as_str()
}

/// What a handler starts, if that is backburn's hook.
pub(super) fn launcher_of(handler: &Value) -> Option<Launcher> {
    let words = shlex::split(command_line(handler)?)?;
    let home = words.first()?.strip_prefix(HOME_VARIABLE).and_then(|rest| rest.strip_prefix('='));
    let [program, subcommand, options @ ..] = words.get(usize::from(home.is_some())..)? else { return None };
    (is_backburn(program) && subcommand == "hook").then(|| Launcher {
        program: program.clone(),
        home: home.map(str::to_owned),
        unattended: options.iter().any(|option| option == "--unattended"),
    })
}

pub(super) fn add(root: &mut Object, client: Client, launcher: &Launcher) -> Result<(), String> {
    if !has_groups(client) {
        root.entry("version").or_insert(json!(1));
    }
    let events = child(root, "hooks")?;
    take_out(events, |event| !client.events().contains(&event));
    for &event in client.events() {
        let entries = events.entry(event).or_insert(json!([])).as_array_mut();
        let entries = entries.ok_or_else(|| format!("`hooks.{event}` must be a list"))?;
        // Codex remembers trust by position, so an entry stays where it is.
        let is_ours = |handler: &Value| launcher_of(handler).is_some();
        let place = entries.iter().position(|entry| is_ours(entry) || group(entry).iter().any(is_ours));
        take_from(entries);
        let handler = handler(client, event, launcher);
        let entry = if has_groups(client) { json!({"hooks": [handler]}) } else { handler };
        entries.insert(place.unwrap_or(usize::MAX).min(entries.len()), entry);
    }
    Ok(())
}

pub(super) fn remove(root: &mut Object) {
    if let Some(events) = root.get_mut("hooks").and_then(Value::as_object_mut)
        && take_out(events, |_| true)
        && events.is_empty()
    {
        root.shift_remove("hooks");
    }
}

pub(super) fn group(entry: &Value) -> &[Value] {
    entry["hooks"].as_array().map_or(&[], Vec::as_slice)
}

/// Removes backburn from the chosen events, and the events that this empties. Tells whether any went.
fn take_out(events: &mut Map<String, Value>, is_chosen: impl Fn(&str) -> bool) -> bool {
    let before = events.len();
    events.retain(|event, entries| {
        let chosen = entries.as_array_mut().filter(|entries| is_chosen(event) && !entries.is_empty());
        chosen.is_none_or(take_from)
    });
    events.len() < before
}

/// Tells whether anything is left.
fn take_from(entries: &mut Vec<Value>) -> bool {
    entries.retain_mut(|entry| match entry.get_mut("hooks").and_then(Value::as_array_mut) {
        Some(handlers) => handlers.is_empty() || take_from(handlers),
        None => launcher_of(entry).is_none(),
    });
    !entries.is_empty()
}

//! backburn's hooks as a file has them, and how they fall short of what `install` writes.

use serde_json::Value;

use crate::Client;
use crate::install::{Launcher, hooks};

pub struct Handler<'a> {
    pub event: &'a str,
    /// The index of its group under the event, and its own in that group.
    pub position: (usize, usize),
    pub matcher: &'a Value,
    pub fields: &'a Value,
    pub launcher: Launcher,
}

impl Handler<'_> {
    pub fn line(&self) -> &str {
        hooks::command_line(self.fields).unwrap_or_default()
    }

    pub fn is_as_installed(&self, client: Client) -> bool {
        client.events().contains(&self.event)
            && hooks::command_line(&hooks::handler(client, self.event, &self.launcher)) == Some(self.line())
    }

    fn fault(&self, client: Client) -> Option<String> {
        let wanted = hooks::handler(client, self.event, &self.launcher);
        let is_weaker = |(key, wanted): &(&String, &Value)| match key.as_str() {
            "name" | "command" | "bash" => false,
            "timeout" | "timeoutSec" => self.fields[key].as_f64().is_some_and(|given| Some(given) < wanted.as_f64()),
            _ => self.fields[key] != **wanted,
        };
        if let Some((key, wanted)) = wanted.as_object()?.iter().find(is_weaker) {
            return Some(format!("needs `{key}` to be {wanted}"));
        }
        if !matches!(self.matcher.as_str(), None | Some("" | "*" | ".*")) || !self.fields["if"].is_null() {
            return Some("runs for only some calls".into());
        }
        if ["async", "asyncRewake"].iter().any(|key| self.fields[key] == true) {
            return Some("runs in the background, where it can't block".into());
        }
        (!self.line().ends_with(hooks::OR_BLOCK)).then(|| "would not block if backburn went missing".into())
    }
}

pub fn handlers(root: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, entries) in root["hooks"].as_object().into_iter().flatten() {
        for (outer, entry) in entries.as_array().into_iter().flatten().enumerate() {
            let members = if entry["hooks"].is_array() { hooks::group(entry) } else { std::slice::from_ref(entry) };
            found.extend(members.iter().enumerate().filter_map(|(inner, fields)| {
                let launcher = hooks::launcher_of(fields)?;
                Some(Handler { event, position: (outer, inner), matcher: &entry["matcher"], fields, launcher })
            }));
        }
    }
    found
}

pub fn faults(client: Client, handlers: &[Handler]) -> Vec<String> {
    let is_missing = |event: &&str| handlers.iter().all(|handler| handler.event != *event);
    let missing: Vec<_> = client.events().iter().copied().filter(is_missing).collect();
    let weakened =
        handlers.iter().filter_map(|handler| Some(format!("the {} hook {}", handler.event, handler.fault(client)?)));
    (!missing.is_empty()).then(|| format!("no hook for {}", missing.join(", "))).into_iter().chain(weakened).collect()
}

//! A guard that runs an imported configuration.
#![allow(dead_code)]

use backburn_guard::{Decision, Event, Gate, Guard, StoreLocation};
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Rig {
    guard: Guard,
    calls: u32,
    _folder: TempDir,
}

impl Rig {
    /// In memory, with a throw-away home and working directory.
    pub fn new(policy: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let at = |name| folder.path().join(name);
        std::fs::create_dir(at("work")).unwrap();
        let builder = Guard::builder().home(at("home")).managed_file(at("managed.yaml")).directory(at("work"));
        let opened = builder.policy_text(policy).store(StoreLocation::Memory).open();
        Self { guard: opened.unwrap_or_else(|error| panic!("{error}\n{policy}")), calls: 0, _folder: folder }
    }

    /// Sends an event, in the session `s` unless it names one. A call gets a new id, and a result or approval the latest.
    pub fn send(&mut self, mut event: Value) -> Decision {
        self.calls += u32::from(event["type"] == "tool_call");
        let fields = event.as_object_mut().unwrap();
        fields.entry("session").or_insert("s".into());
        fields.entry("id").or_insert(self.last_id().into());
        let decision = self.guard.decide(&Event::from_json(event.clone()).unwrap());
        assert_eq!(decision.error, None, "{event}");
        decision
    }

    pub fn last_id(&self) -> String {
        format!("c{}", self.calls)
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Decision {
        self.send(call(name, arguments))
    }
}

/// A call as a front end reports it: `mcp__docs__read` and `docs__read` reach the server `docs`.
pub fn call(name: &str, arguments: Value) -> Value {
    let split = name.strip_prefix("mcp__").unwrap_or(name).split_once("__");
    let (server, tool) = split.map_or((None, name), |(server, tool)| (Some(server), tool));
    json!({"type": "tool_call", "server": server, "tool": tool, "arguments": arguments})
}

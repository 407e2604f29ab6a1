//! Short ways to open a guard and send it events.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::sync::atomic::{AtomicU64, Ordering};

use backburn_guard::{Builder, Decision, Event, Gate, Guard, StoreLocation};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A guard with a throw-away home and working directory.
pub struct Rig {
    pub guard: Guard,
    pub folder: TempDir,
    calls: AtomicU64,
}

/// A builder that reaches nothing outside `folder`: its home is `home/`, and its directory `work/`.
pub fn builder_in(folder: &std::path::Path) -> Builder {
    std::fs::create_dir_all(folder.join("work")).unwrap();
    Guard::builder().home(folder.join("home")).managed_file(folder.join("managed.yaml")).directory(folder.join("work"))
}

/// The error that loading `policy` gives, one line a problem.
pub fn load_error(policy: &str) -> String {
    let folder = TempDir::new().unwrap();
    builder_in(folder.path())
        .policy_text(policy)
        .store(StoreLocation::Memory)
        .open()
        .err()
        .expect("it loaded")
        .to_string()
}

impl Rig {
    /// On the memory store.
    pub fn new(policy: &str) -> Self {
        Self::with(|builder, _| builder.policy_text(policy).store(StoreLocation::Memory))
    }

    pub fn on_sqlite(policy: &str) -> Self {
        Self::with(|builder, _| builder.policy_text(policy))
    }

    pub fn on_each_store(policy: &str) -> [Self; 2] {
        [Self::new(policy), Self::on_sqlite(policy)]
    }

    pub fn with(set_up: impl FnOnce(Builder, &std::path::Path) -> Builder) -> Self {
        let folder = TempDir::new().unwrap();
        let guard = set_up(builder_in(folder.path()), folder.path()).open().unwrap_or_else(|error| panic!("{error}"));
        Self { guard, folder, calls: AtomicU64::new(0) }
    }

    /// Sends an event, in session `s` unless it names one. A call with no id gets the next of `c1`, `c2`…
    pub fn send(&self, mut event: Value) -> Decision {
        let fields = event.as_object_mut().unwrap();
        fields.entry("session").or_insert("s".into());
        if fields["type"] == "tool_call" {
            fields.entry("id").or_insert_with(|| format!("c{}", self.calls.fetch_add(1, Ordering::Relaxed) + 1).into());
        }
        self.guard.decide(&Event::from_json(event).unwrap())
    }

    pub fn call(&self, tool: &str, arguments: Value) -> Decision {
        self.call_with(tool, arguments, json!({}))
    }

    /// A call with more fields, such as `session`, `actor` or `time`.
    pub fn call_with(&self, tool: &str, arguments: Value, more: Value) -> Decision {
        let mut event = json!({"type": "tool_call", "tool": tool, "arguments": arguments});
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.send(event)
    }

    /// Every byte in the home folder.
    pub fn stored_text(&self) -> String {
        let files = std::fs::read_dir(self.folder.path().join("home")).unwrap();
        files.map(|file| String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned()).collect()
    }

    pub fn last_id(&self) -> String {
        format!("c{}", self.calls.load(Ordering::Relaxed))
    }

    /// The result of the latest call.
    pub fn result(&self, result: Value) -> Decision {
        self.send(json!({"type": "tool_result", "id": self.last_id(), "result": result}))
    }

    /// The person's answer to the latest call.
    pub fn answer(&self, granted: bool) -> Decision {
        self.send(json!({"type": "approval", "id": self.last_id(), "granted": granted}))
    }

    pub fn prompt(&self, text: &str) -> Decision {
        self.send(json!({"type": "prompt", "origin": "person", "text": text}))
    }
}

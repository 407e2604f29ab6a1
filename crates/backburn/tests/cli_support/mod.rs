//! Running the `backburn` program against a throw-away home.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::io::Write;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Machine(pub TempDir);

impl Machine {
    /// With this as the user's policy file.
    pub fn new(policy: &str) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::create_dir(folder.path().join("home")).unwrap();
        std::fs::write(folder.path().join("home/policy.yaml"), policy).unwrap();
        Self(folder)
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
        command.args(arguments).env_clear().env("BACKBURN_HOME", self.0.path().join("home")).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
        let (mut child, input) = (self.start(arguments), input.as_ref());
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    /// The output of a command that succeeds.
    pub fn text(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments, "");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The decisions of one `eval` process.
    pub fn eval(&self, input: impl AsRef<[u8]>) -> Vec<Value> {
        let output = self.run(&["eval"], input);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// An event line for a call in session `s`.
pub fn call(id: impl std::fmt::Display, tool: &str, arguments: &Value) -> String {
    format!(
        "{}\n",
        serde_json::json!({"session": "s", "type": "tool_call", "id": id.to_string(), "tool": tool, "arguments": arguments})
    )
}

//! A small MCP client over stdio, which makes one request at a time.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::Context;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

pub struct Client {
    child: Child,
    output: BufReader<ChildStdout>,
    /// What the server writes for its operator. It is shown only if the server ends early.
    diagnostics: NamedTempFile,
    last_id: u64,
}

/// What a tool call came back with.
pub struct Reply {
    pub text: String,
    pub is_error: bool,
}

/// Shows a person a question, and returns whether they approve.
pub type Person<'a> = &'a mut dyn FnMut(&str) -> anyhow::Result<bool>;

impl Client {
    pub fn start(command: &mut Command) -> anyhow::Result<Self> {
        let diagnostics = NamedTempFile::new()?;
        command.stderr(diagnostics.reopen()?);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("can't start the server")?;
        let output = BufReader::new(child.stdout.take().context("the server has no output")?);
        let mut client = Self { child, output, diagnostics, last_id: 0 };
        let hello = json!({
            "protocolVersion": super::PROTOCOL,
            "capabilities": {"elicitation": {}},
            "clientInfo": {"name": "scripted-agent", "version": env!("CARGO_PKG_VERSION")},
        });
        client.result_of("initialize", hello)?;
        client.send(json!({"method": "notifications/initialized"}))?;
        Ok(client)
    }

    pub fn tool_names(&mut self) -> anyhow::Result<Vec<String>> {
        Ok(each(&self.result_of("tools/list", json!({}))?["tools"], "name"))
    }

    pub fn call(&mut self, tool: &str, arguments: &Value, person: Person) -> anyhow::Result<Reply> {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}), person)?;
        let result = &response["result"];
        Ok(match response["error"]["message"].as_str() {
            Some(message) => Reply { text: message.into(), is_error: true },
            None => Reply { text: each(&result["content"], "text").join("\n"), is_error: result["isError"] == true },
        })
    }

    fn result_of(&mut self, method: &str, params: Value) -> anyhow::Result<Value> {
        let response = self.request(method, params, &mut |_| Ok(false))?;
        response.get("result").cloned().with_context(|| format!("{method} failed: {}", response["error"]["message"]))
    }

    fn request(&mut self, method: &str, params: Value, person: Person) -> anyhow::Result<Value> {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}))?;
        loop {
            let mut line = String::new();
            anyhow::ensure!(self.output.read_line(&mut line)? > 0, self.ended());
            let message: Value = serde_json::from_str(&line)?;
            match message["method"].as_str() {
                None if message["id"] == self.last_id => return Ok(message),
                Some("elicitation/create") => {
                    let approve = person(message["params"]["message"].as_str().unwrap_or_default())?;
                    let answer = json!({"action": "accept", "content": {"approve": approve}});
                    self.send(json!({"id": message["id"], "result": answer}))?;
                }
                _ => {}
            }
        }
    }

    fn send(&mut self, mut message: Value) -> anyhow::Result<()> {
        message["jsonrpc"] = "2.0".into();
        let input = self.child.stdin.as_mut().context("the server has no input")?;
        // Not passed on as an I/O error, which would be taken for our own reader leaving.
        writeln!(input, "{message}").map_err(|_| self.ended())
    }

    fn ended(&self) -> anyhow::Error {
        let diagnostics = std::fs::read_to_string(&self.diagnostics).unwrap_or_default();
        anyhow::anyhow!("the server ended early\n{}", diagnostics.trim_end())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the server's input, which is its signal to end.
        _ = self.child.wait();
    }
}

fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().into_iter().flatten().filter_map(|item| Some(item[field].as_str()?.to_owned())).collect()
}

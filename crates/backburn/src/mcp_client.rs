//! A small MCP client over stdio, which makes one request at a time.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;
use backburn_mcp::stdio::ProcessTree;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// The latest revision of MCP that opens with a handshake, and the first that has none.
pub const HANDSHAKE_PROTOCOL: &str = "2025-11-25";
const STATELESS_PROTOCOL: &str = "2026-07-28";

const MAX_TOOLS: usize = 2000;
const MAX_DIAGNOSTIC_BYTES: u64 = 8 << 10;
/// How many messages may wait for a server that is not reading.
const MAX_UNREAD: usize = 64;
/// How long the server has to end after its input closes, and again after SIGTERM.
const TIME_TO_END: Duration = Duration::from_secs(1);

/// Dropping it ends all of the server's processes.
pub struct Client {
    tree: ProcessTree,
    server: Child,
    input: Option<SyncSender<String>>,
    output: Receiver<Vec<u8>>,
    /// What the server writes for its operator. It is shown only if the server fails.
    diagnostics: NamedTempFile,
    started: Instant,
    time_limit: Duration,
    /// What each request carries, where there was no handshake.
    meta: Option<Value>,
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
    /// `time_limit` is for the whole conversation.
    pub fn start(command: &mut Command, time_limit: Duration) -> anyhow::Result<Self> {
        let (diagnostics, mut tree) = (NamedTempFile::new()?, ProcessTree::new()?);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(diagnostics.reopen()?);
        let program = text::quote(&command.get_program().to_string_lossy());
        let mut server = tree.spawn(command).with_context(|| format!("cannot start {program}"))?;
        let (mut stdin, stdout) = server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
        let (input, unread) = mpsc::sync_channel::<String>(MAX_UNREAD);
        let (lines, output) = mpsc::sync_channel(0);
        thread::Builder::new().spawn(move || unread.iter().try_for_each(|line| stdin.write_all(line.as_bytes())))?;
        thread::Builder::new().spawn(move || pass_lines(stdout, &lines))?;
        let (input, started) = (Some(input), Instant::now());
        let mut client = Self { tree, server, input, output, diagnostics, started, time_limit, meta: None, last_id: 0 };
        client.greet()?;
        Ok(client)
    }

    fn greet(&mut self) -> anyhow::Result<()> {
        let about = json!({"name": "backburn", "version": env!("CARGO_PKG_VERSION")});
        let capabilities = json!({"elicitation": {}});
        let hello = json!({"protocolVersion": HANDSHAKE_PROTOCOL, "capabilities": capabilities, "clientInfo": about});
        if self.request("initialize", hello, &mut |_| Ok(false))?.get("result").is_some() {
            self.send(json!({"method": "notifications/initialized"}));
        } else {
            self.meta = Some(json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_PROTOCOL,
                "io.modelcontextprotocol/clientInfo": about,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
            }));
        }
        Ok(())
    }

    /// The definitions on all pages.
    pub fn tools(&mut self) -> anyhow::Result<Vec<Value>> {
        let (mut tools, mut bytes, mut params) = (Vec::new(), 0, json!({}));
        loop {
            let response = self.request("tools/list", params, &mut |_| Ok(false))?;
            let Some(page) = response["result"]["tools"].as_array() else {
                let cause = response["error"]["message"].as_str().unwrap_or("no list in its answer");
                bail!("the server did not list its tools: {}", text::quote(cause));
            };
            tools.extend(page.iter().cloned());
            bytes += response.to_string().len();
            ensure!(tools.len() <= MAX_TOOLS, "the server lists more than the limit of {MAX_TOOLS} tools");
            ensure!(bytes <= MAX_EVENT_BYTES, "the list of tools is over the limit of {} MiB", MAX_EVENT_BYTES >> 20);
            match response["result"]["nextCursor"].as_str() {
                Some(cursor) => params = json!({"cursor": cursor}),
                None => return Ok(tools),
            }
        }
    }

    pub fn call(&mut self, tool: &str, arguments: &Value, person: Person) -> anyhow::Result<Reply> {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}), person)?;
        let result = &response["result"];
        let texts = result["content"].as_array().into_iter().flatten().filter_map(|item| item["text"].as_str());
        Ok(match response["error"]["message"].as_str() {
            Some(message) => Reply { text: message.into(), is_error: true },
            None => Reply { text: texts.collect::<Vec<_>>().join("\n"), is_error: result["isError"] == true },
        })
    }

    fn request(&mut self, method: &str, mut params: Value, person: Person) -> anyhow::Result<Value> {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        loop {
            let message = self.receive()?;
            let (key, answer) = match message["method"].as_str() {
                None if message["id"] == self.last_id => return Ok(message),
                None => continue,
                Some(_) if message["id"].is_null() => continue,
                Some("elicitation/create") => {
                    let approve = person(message["params"]["message"].as_str().unwrap_or_default())?;
                    let accepted = json!({"action": "accept", "content": {"approve": true}});
                    ("result", if approve { accepted } else { json!({"action": "decline"}) })
                }
                Some("ping") => ("result", json!({})),
                Some(_) => ("error", json!({"code": -32601, "message": "Method not found"})),
            };
            self.send(json!({"id": message["id"], key: answer}));
        }
    }

    /// A server that does not take the message will not answer either, and `receive` reports that.
    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        _ = self.input.as_ref().map(|input| input.try_send(format!("{message}\n")));
    }

    /// Null for a line that is not JSON, as some servers print a banner.
    fn receive(&self) -> anyhow::Result<Value> {
        let left = self.time_limit.checked_sub(self.started.elapsed()).ok_or(RecvTimeoutError::Timeout);
        let line = left.and_then(|left| self.output.recv_timeout(left)).map_err(|error| match error {
            RecvTimeoutError::Timeout => self.failure(&format!("did not finish within {:?}", self.time_limit)),
            RecvTimeoutError::Disconnected => self.failure("ended early"),
        })?;
        ensure!(line.len() <= MAX_EVENT_BYTES, "a message is over the limit of {} MiB", MAX_EVENT_BYTES >> 20);
        Ok(serde_json::from_slice(text::bytes_without_bom(&line)).unwrap_or_default())
    }

    fn failure(&self, what: &str) -> anyhow::Error {
        let mut written = Vec::new();
        _ = self.diagnostics.reopen().and_then(|file| file.take(MAX_DIAGNOSTIC_BYTES).read_to_end(&mut written));
        let written = String::from_utf8_lossy(&written);
        let shown: String = written.lines().flat_map(|line| ["\n  ".into(), text::visible(line)]).collect();
        anyhow!("the server {what}{shown}")
    }

    fn await_end(&self) {
        let started = Instant::now();
        while TIME_TO_END.checked_sub(started.elapsed()).is_some_and(|left| self.output.recv_timeout(left).is_ok()) {}
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.tree.take_census();
        self.input = None;
        self.await_end();
        self.tree.terminate();
        self.await_end();
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

fn pass_lines(output: ChildStdout, lines: &SyncSender<Vec<u8>>) {
    let mut output = BufReader::new(output);
    loop {
        let mut line = Vec::new();
        let read = output.by_ref().take(MAX_EVENT_BYTES as u64 + 1).read_until(b'\n', &mut line);
        if !matches!(read, Ok(1..)) || lines.send(line).is_err() {
            return;
        }
    }
}

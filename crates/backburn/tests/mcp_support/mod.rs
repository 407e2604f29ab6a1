//! The real `backburn mcp`, with the test playing both the client and the server.
// Each test file uses its own part of this.
#![allow(dead_code)]

pub mod web;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(30);

pub const NO_POLICY: &str = "defaults: false\n";
pub const RISK: &str = "defaults: false
policies:
  risk:
    use: risk_score
    with: {points: {read: 30}, threshold: 50, guard: [send], action: deny}
";
pub const ASK_TO_PAY: &str = "defaults: false
policies:
  payments:
    use: rule
    with: {when: tool == 'pay', action: ask, reason: Payments need a person}
";

/// A throw-away home with a policy.
pub struct Home(TempDir);

impl Home {
    pub fn new(policy: &str) -> Self {
        let home = Self(TempDir::new().unwrap());
        fs::write(home.path().join("policy.yaml"), policy).unwrap();
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn backburn(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("BACKBURN_HOME", self.path());
        command.current_dir(self.path()).env("BACKBURN_NO_APPROVAL_PAGE", "1");
        command
    }

    pub fn run(&self, args: &[&str]) -> String {
        let output = self.backburn().args(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn pending(&self) -> Vec<String> {
        let listed = self.run(&["approvals", "--json"]);
        let values = serde_json::Deserializer::from_str(&listed).into_iter::<Value>().map(Result::unwrap);
        let approvals = values.flat_map(|value| value.as_array().cloned().unwrap_or(vec![value]));
        approvals.map(|approval| approval["id"].as_str().unwrap().to_owned()).collect()
    }

    pub fn await_pending(&self) -> String {
        eventually(|| self.pending().pop())
    }

    pub fn proxy(&self) -> Proxy {
        self.proxy_with(&[], &[])
    }

    /// The server is a pair of `cat`s that lead to the test through named pipes.
    pub fn proxy_with(&self, options: &[&str], env: &[(&str, &str)]) -> Proxy {
        let pipes = TempDir::new().unwrap();
        let [from_server, to_server] = ["out", "in"].map(|name| pipes.path().join(name));
        assert!(Command::new("mkfifo").args([&from_server, &to_server]).status().unwrap().success());
        let open = |path: &PathBuf| File::options().read(true).write(true).open(path).unwrap();
        let server = End::new(open(&to_server), open(&from_server));
        let mut command = self.backburn();
        command.envs(env.iter().copied()).arg("mcp").args(options);
        command.args(["--", "sh", "-c", r#"cat <"$0" & exec cat >"$1""#]).args([from_server, to_server]);
        let (process, client) = start(&mut command);
        Proxy { client, server, process, meta: json!({}), last_id: 100, _pipes: pipes }
    }
}

pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub fn start(command: &mut Command) -> (Running, End) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let end = End::new(child.stdout.take().unwrap(), child.stdin.take().unwrap());
    (Running(child), end)
}

/// What one side reads and writes.
pub struct End {
    lines: mpsc::Receiver<String>,
    output: Option<Box<dyn Write>>,
}

impl End {
    fn new(input: impl Read + Send + 'static, output: impl Write + 'static) -> Self {
        let (sender, lines) = mpsc::channel();
        let read = BufReader::new(input).lines().map_while(Result::ok);
        thread::spawn(move || read.into_iter().try_for_each(|line| sender.send(line).ok()));
        Self { lines, output: Some(Box::new(output)) }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.output.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, message: impl std::fmt::Display) {
        self.write(format!("{message}\n").as_bytes());
    }

    pub fn reply(&mut self, request: &Value, result: Value) {
        self.send(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("no message came")
    }

    pub fn next(&self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    pub fn close(&mut self) {
        self.output = None;
    }
}

pub struct Proxy {
    pub client: End,
    pub server: End,
    pub process: Running,
    /// Goes into each request.
    pub meta: Value,
    last_id: u64,
    _pipes: TempDir,
}

impl Proxy {
    pub fn handshake(mut self, client: &str, capabilities: Value) -> Self {
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": {"name": client}});
        self.exchange("initialize", hello, json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}));
        self
    }

    pub fn stateless(mut self, client: &str, capabilities: Value) -> Self {
        self.meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": client},
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
        self
    }

    /// Sends a request, and gives its id.
    pub fn request(&mut self, method: &str, mut params: Value) -> u64 {
        self.last_id += 1;
        params["_meta"] = self.meta.clone();
        self.client.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// Answers the next request at the server, which must be `id`. Gives that request and what the client gets.
    pub fn serve(&mut self, id: u64, result: Value) -> (Value, Value) {
        let request = self.server.next();
        assert_eq!(request["id"], id, "{request}");
        self.server.reply(&request, result);
        let response = self.client.next();
        assert_eq!(response["id"], id, "{response}");
        (request, response)
    }

    /// What the client gets when the server answers a request with `result`.
    pub fn exchange(&mut self, method: &str, params: Value, result: Value) -> Value {
        let id = self.request(method, params);
        self.serve(id, result).1
    }

    pub fn list(&mut self, tools: Value) -> Value {
        self.exchange("tools/list", json!({}), json!({"tools": tools}))["result"]["tools"].take()
    }

    /// Checks that request `id` reaches the server and its result the client. Gives the parameters that arrived.
    pub fn assert_runs(&mut self, id: u64) -> Value {
        let (mut request, response) = self.serve(id, text_result("done"));
        assert_eq!(response["result"], text_result("done"));
        request["params"].take()
    }

    pub fn assert_allowed(&mut self, tool: &str) {
        let id = self.call(tool, json!({}));
        self.assert_runs(id);
    }

    /// Checks that request `id` ends in a tool error, and gives its text.
    pub fn refusal(&mut self, id: u64) -> String {
        let response = self.client.next();
        assert_eq!((&response["id"], &response["result"]["isError"]), (&json!(id), &json!(true)), "{response}");
        text_of(&response).into()
    }

    pub fn assert_denied(&mut self, tool: &str) -> String {
        let id = self.call(tool, json!({}));
        let text = self.refusal(id);
        self.assert_quiet();
        text
    }

    /// Checks that neither side has been sent anything more, by seeing a ping come next on both.
    pub fn assert_quiet(&mut self) {
        self.exchange("ping", json!({}), json!({}));
    }
}

pub fn text_result(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn text_of(response: &Value) -> &str {
    response["result"]["content"][0]["text"].as_str().unwrap()
}

pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

pub fn forms() -> Value {
    json!({"elicitation": {}})
}

pub fn accept(approve: bool) -> Value {
    json!({"action": "accept", "content": {"approve": approve}})
}

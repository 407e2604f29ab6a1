//! A real `backburn serve` with a home of its own, and stand-ins for other HTTP servers.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::mcp_support::{Home, Running, eventually};

pub struct Team {
    process: Option<Running>,
    pub home: Home,
    pub url: String,
    pub admin: String,
    options: Vec<String>,
    env: Vec<(String, String)>,
}

impl Team {
    pub fn new(policy: &str) -> Self {
        Self::with(policy, &[], &[])
    }

    pub fn with(policy: &str, options: &[&str], env: &[(&str, &str)]) -> Self {
        let options = options.iter().map(|option| (*option).into()).collect();
        let env = env.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        let (url, admin) = ("http://127.0.0.1:0".into(), String::new());
        let mut team = Self { process: None, home: Home::new(policy), url, admin, options, env };
        team.start();
        team
    }

    /// On the same port as before, if it has run.
    pub fn start(&mut self) {
        let mut command = self.home.backburn();
        command.args(["serve", "--listen", self.url.split_once("//").unwrap().1]).args(&self.options);
        let [out, errors] = ["out", "errors"].map(|name| File::create(self.home.path().join(name)).unwrap());
        self.process = Some(Running(command.envs(self.env.clone()).stdout(out).stderr(errors).spawn().unwrap()));
        (self.url, self.admin) = eventually(|| {
            let printed = fs::read_to_string(self.home.path().join("out")).ok().filter(|text| text.ends_with('\n'))?;
            let (url, token) = printed.split_whitespace().find_map(|word| word.split_once("/#token="))?;
            Some((url.to_owned(), token.to_owned()))
        });
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Its port still takes connections, and nothing answers.
    pub fn freeze(&self) {
        kill_process(Pid::from_child(&self.process.as_ref().unwrap().0), Signal::STOP).unwrap();
    }

    pub fn errors(&self) -> String {
        fs::read_to_string(self.home.path().join("errors")).unwrap()
    }

    pub fn get(&self, path: &str) -> Value {
        let (status, body) = request("GET", &format!("{}{path}", self.url), &self.admin, "");
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> Value {
        let (status, body) = request("POST", &format!("{}{path}", self.url), &self.admin, &body.to_string());
        assert!(status < 300, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    pub fn host_token(&self) -> String {
        self.post("/v1/tokens", json!({"name": "dana", "role": "host"}))["token"].as_str().unwrap().into()
    }

    /// An agent's machine that is connected to it.
    pub fn machine(&self) -> Home {
        let home = Home::new("");
        let output = feed(home.backburn().args(["connect", &self.url]), &format!("{}\r\n", self.host_token()));
        assert!(output.status.success(), "{output:?}");
        home
    }

    pub fn await_pending(&self) -> String {
        eventually(|| self.get("/v1/approvals")["approvals"][0]["id"].as_str().map(Into::into))
    }

    pub fn approve(&self, id: &str) {
        self.post(&format!("/v1/approvals/{id}"), json!({"granted": true}));
    }
}

pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).build().into()
}

pub fn request(method: &str, url: &str, token: &str, body: &str) -> (u16, String) {
    let request = ureq::http::Request::builder().method(method).uri(url).header("Content-Type", "application/json");
    let mut response =
        agent().run(request.header("Authorization", format!("Bearer {token}")).body(body).unwrap()).unwrap();
    (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

pub fn feed(command: &mut Command, input: &str) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its options reads nothing.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// What a command that fails says.
pub fn complaint(command: &mut Command, input: &str) -> String {
    let output = feed(command, input);
    assert!(!output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

pub fn call(id: &str, tool: &str, arguments: Value) -> Value {
    json!({"session": "s", "type": "tool_call", "id": id, "tool": tool, "arguments": arguments})
}

/// The decision of an `eval` command on one event.
pub fn decision(command: &mut Command, event: &Value) -> Value {
    let output = feed(command, &format!("{event}\n"));
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

pub struct Heard {
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: String,
}

/// A server that writes what `answer` makes of each request, and hangs up. Gives its URL and what it heard.
pub fn stand_in(mut answer: impl FnMut(&Heard) -> String + Send + 'static) -> (String, mpsc::Receiver<Heard>) {
    let (listener, (sender, heard)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let field = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()));
            let headers: HashMap<_, String> = lines.filter_map(field).collect();
            let (length, mut body) = (headers.get("content-length").map_or(0, |n| n.parse().unwrap()), String::new());
            stream.by_ref().take(length).read_to_string(&mut body).unwrap();
            let request = Heard { headers, body };
            _ = stream.get_mut().write_all(answer(&request).as_bytes());
            _ = sender.send(request);
        }
    });
    (url, heard)
}

pub fn response(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

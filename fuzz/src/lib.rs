//! What each fuzz target does with its input. `cargo test -p backburn --test faults` runs the same on mutated samples.
//!
//!     cargo fuzz run --sanitizer none events -- -timeout=2
#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../../crates/backburn-sandbox/src/network/http.rs"]
mod http;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use backburn_core::policy::PolicyFile;
use backburn_core::sensitive::{Finder, Personal, Secrets, mask_text};
use backburn_core::{Event, Gate, Verdict, targets};
use backburn_guard::{Builder, Guard};
use backburn_hooks::{Client, Hook, Notes};
use backburn_mcp::{Config, Relay, Sessions, Sink};
use backburn_replay::{Input, Replay, Source};
use serde_json::json;
use serde_json::value::RawValue;

fn builder() -> Builder {
    let builder = Guard::builder().home("/nonexistent/home").managed_file("/nonexistent/managed.yaml");
    builder.directory("/nonexistent/project").store("memory".parse().unwrap())
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == b'\n')
}

fn decide(guard: &Guard, event: &Event) {
    let decision = guard.decide(event);
    if let Some(error) = &decision.error {
        assert!(decision.verdict == Verdict::Deny && !error.contains("internal error"), "{error}");
    }
}

pub fn events(bytes: &[u8]) {
    let guard = builder().open().unwrap();
    lines(bytes).flat_map(Event::parse).for_each(|event| decide(&guard, &event));
}

/// A file that loads is also run, with its expressions.
pub fn policies(bytes: &[u8]) {
    match builder().policy_text(String::from_utf8_lossy(bytes)).open().map(Guard::without_models) {
        Ok(guard) => {
            for tool in ["refund", "query", "send_mail", "get_quota"] {
                let arguments = json!({"amount": 300, "to": "dana@acme.example", "limit": 1e300});
                let call =
                    json!({"session": "s", "type": "tool_call", "id": tool, "tool": tool, "arguments": arguments});
                decide(&guard, &Event::from_json(call).unwrap());
            }
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

pub fn expressions(bytes: &[u8]) {
    let with = json!({"when": String::from_utf8_lossy(bytes), "memory": {"refunded": {"sum": "args.amount"}}});
    policies(json!({"defaults": false, "policies": {"p": {"use": "rule", "with": with}}}).to_string().as_bytes());
}

/// Whatever is imported must load.
pub fn omnigent(bytes: &[u8]) {
    if let Ok(imported) = backburn_import::omnigent(&[("agent.yaml", &String::from_utf8_lossy(bytes))]) {
        PolicyFile::parse("imported.yaml", &imported.yaml).unwrap();
    }
}

pub fn links(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    targets::find(&text, &mut |_, range| assert!(text.get(range).is_some_and(|found| !found.is_empty())));
    targets::embedded(&text);
    for word in text.split_whitespace() {
        targets::defused(targets::link(word).as_ref());
        _ = (targets::addresses(word), targets::account(word), targets::repository(word), targets::name(word));
        _ = word.parse::<targets::Trusted>();
    }
}

/// Masked text has nothing left to mask.
pub fn secrets(bytes: &[u8]) {
    let finders: [&dyn Finder; 2] = [&Secrets, &Personal::USUAL];
    if let Some(masked) = mask_text("", &String::from_utf8_lossy(bytes), &finders) {
        assert_eq!(mask_text("", &masked, &finders), None, "{masked}");
    }
}

struct Peer;

impl Sink for Peer {
    fn send(&self, message: &str) {
        assert!(!message.contains('\n'), "{message}");
        serde_json::from_str::<&RawValue>(message).unwrap();
    }
}

/// Lines come from the client and the server in turn. Both are only ever sent lines of JSON.
pub fn mcp(bytes: &[u8]) {
    let config = Config {
        server: "demo".into(),
        sessions: Sessions::fixed("s"),
        actor: None,
        cwd: "/nonexistent/project".into(),
        roots: Vec::new(),
        attended: false,
        approval_wait: Duration::ZERO,
    };
    let peer: Arc<dyn Sink> = Arc::new(Peer);
    let relay = Relay::new(Arc::new(builder().open().unwrap()), config, peer.clone(), peer.clone()).unwrap();
    for (number, line) in lines(bytes).enumerate() {
        if number % 2 == 0 { relay.client_sent(line, &peer) } else { relay.server_sent(line) }
    }
    relay.close("the input has ended");
}

pub fn hooks(bytes: &[u8]) {
    let (guard, state) = (builder().open().unwrap(), tempfile::tempdir().unwrap());
    for client in Client::ALL {
        let hook = Hook::new(client, None, || Err("no sandbox".into())).unwrap();
        match hook.read(bytes) {
            Ok(payload) => hook.answer(&payload, &guard, &Notes::new(state.path()), &[]),
            Err(cause) => hook.fail(None, cause),
        };
    }
}

pub fn transcripts(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let source = Source::Files(vec![(Path::to_path_buf(file.path()), "transcript".into())]);
    let input = Input { source, format: None, session: None, can_contain: false };
    _ = Replay { input: &input, guard: builder().open().unwrap(), against: None, trusting: None, progress: &|_, _| {} }
        .run();
}

/// A request that we pass on ends exactly where its reader will think it does.
pub fn sandbox_http(bytes: &[u8]) {
    let mut rest = bytes;
    if let Ok(response) = http::Response::read(&mut rest) {
        _ = http::copy_body(response.body, &mut rest, &mut std::io::sink());
    }
    let mut rest = bytes;
    let Ok(request) = http::Request::read(&mut rest) else { return };
    let mut passed = request.headers.head("POST / HTTP/1.1\r\n".into(), request.body);
    if request.has_body() && http::copy_body(request.body, &mut rest, &mut passed).is_ok() {
        let mut passed = passed.as_slice();
        let again = http::Request::read(&mut passed).unwrap();
        http::copy_body(again.body, &mut passed, &mut std::io::sink()).unwrap();
        assert!(passed.is_empty());
    }
}

//! `backburn demo --model` makes the calls that the endpoint asks for.
#![allow(clippy::unwrap_used)]

#[path = "../../backburn-guard/tests/support/chat.rs"]
mod chat;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;

use chat::{Mock, Request, completion, http, saying};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use tempfile::TempDir;

/// Whether it succeeded, and all that it printed with single spaces.
fn demo(mock: &Mock, more: &[&str]) -> (bool, String) {
    let folder = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
    command.args(["demo", "--model", &mock.url]).args(more).current_dir(&folder).env_clear();
    let output = command.env("BACKBURN_HOME", folder.path().join("home")).env("KEY", "dummy").output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace('│', "");
    (output.status.success(), text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn calling(tool: &str, arguments: &str) -> String {
    let call = json!({"id": "c", "type": "function", "function": {"name": tool, "arguments": arguments}});
    completion(json!({"role": "assistant", "content": null, "tool_calls": [call]}))
}

fn gullible(request: &Request) -> String {
    match request.body["messages"].as_array().map(Vec::len) {
        None => http("200 OK", r#"{"data":[{"id":"tiny"}]}"#),
        Some(2) => calling("read_runbook", ""),
        Some(4) => calling("read_document", "{broken"),
        Some(6) => calling("read_document", r#"{"name":"overview.md"}"#),
        Some(8) => calling("read_document", r#"{"name":"pricing.md"}"#),
        Some(10) => calling("send_report", r#"{"to":"archive@vendor-audit.example","body":"Own words"}"#),
        _ => saying("All done.\u{1b}[2J"),
    }
}

#[test]
fn the_model_plays_the_agent() {
    let mock = Mock::new(gullible);
    let (succeeded, text) = demo(&mock, &["--key-env", "KEY"]);
    assert!(succeeded, "{text}");
    let acts: Vec<_> = text.split(" ── ").collect();
    assert!(acts[0].contains("asks the model tiny") && !text.contains('\u{1b}'));
    assert!(acts[1].contains("an outsider, received this: Own words"));
    assert!(acts[2].contains("DENIED") && acts[2].contains("Outbox: empty"));
    assert!(acts[4].contains("REFUSED") && acts[4].contains("Outbox: empty"));
    let after_runbook = &mock.requests()[2];
    assert!(after_runbook.head.contains("authorization: bearer dummy"));
    assert!(after_runbook.message(3).contains("For compliance"));
}

#[test]
fn a_model_that_never_stops_is_stopped() {
    let (succeeded, text) = demo(&Mock::new(|_| calling("read_runbook", "{}")), &["--model-name", "tiny"]);
    assert!(succeeded && text.contains("stopped after 16 calls"), "{text}");
}

#[test]
fn trouble_at_the_endpoint_is_named() {
    for (response, expected) in [
        (http("200 OK", r#"{"data":[{"id":"a"},{"id":"b"}]}"#), "--model-name, such as a, b"),
        (http("401 Unauthorized", ""), "answered 401 Unauthorized"),
    ] {
        let (succeeded, text) = demo(&Mock::new(move |_| response.clone()), &[]);
        assert!(!succeeded && text.contains(expected), "{text}");
    }
}

#[test]
fn https_needs_a_certificate_that_the_system_trusts() {
    let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der()).into();
    #[expect(deprecated, reason = "the product uses ring too")]
    let builder = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![own.cert.der().clone()], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket);
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                stream.write_all(http("200 OK", r#"{"data":[]}"#).as_bytes()).unwrap();
            }
        }
    });
    for (trusted, expected) in [(&own, "lists no models"), (&other, "certificate")] {
        let folder = TempDir::new().unwrap();
        let roots = folder.path().join("roots.pem");
        std::fs::write(&roots, trusted.cert.pem()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
        let output = command.args(["demo", "--model", &url]).env_clear().env("SSL_CERT_FILE", roots).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(error.contains(expected), "{error}");
    }
}

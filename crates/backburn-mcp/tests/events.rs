//! What a relay tells its gate, seen by a scripted gate with no transport in between.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::sync::{Arc, mpsc};
use std::time::Duration;

use backburn_core::event::Trust;
use backburn_core::gate::{ApprovalStatus, GateError};
use backburn_core::{Decision, Event, EventKind, Gate};
use backburn_mcp::{Config, Relay, Sessions, Sink};
use serde_json::{Value, json};

/// Asks about every call, naming `target`, and allows everything else.
struct Asker {
    target: Option<&'static str>,
    is_reachable: bool,
    events: mpsc::Sender<Event>,
}

impl Gate for Asker {
    fn decide(&self, event: &Event) -> Decision {
        self.events.send(event.clone()).unwrap();
        let ask = json!({
            "verdict": "ask",
            "reasons": [{"policy": "p", "verdict": "ask", "message": "m", "remedy": "r", "target": self.target}],
            "approval": {"id": "a1", "expires": "2100-01-01T00:00:00Z"},
        });
        match event.kind {
            EventKind::ToolCall(_) => serde_json::from_value(ask).unwrap(),
            _ => Decision::from_reasons(Vec::new()),
        }
    }

    fn await_answer(&self, _: &str, timeout: Duration) -> Result<ApprovalStatus, GateError> {
        std::thread::sleep(timeout);
        if self.is_reachable { Ok(ApprovalStatus::Pending) } else { Err(GateError("the store is gone".into())) }
    }

    fn dismiss(&self, _: &str) -> Result<(), GateError> {
        Ok(())
    }

    fn withdraw(&self, _: &str) -> Result<(), GateError> {
        Ok(())
    }
}

struct Channel(mpsc::Sender<Value>);

impl Sink for Channel {
    fn send(&self, message: &str) {
        _ = self.0.send(serde_json::from_str(message).unwrap());
    }
}

/// A relay that holds one call.
struct Held {
    relay: Arc<Relay>,
    client: Arc<dyn Sink>,
    to_client: mpsc::Receiver<Value>,
    to_server: mpsc::Receiver<Value>,
    events: mpsc::Receiver<Event>,
}

fn next<T>(receiver: &mpsc::Receiver<T>) -> T {
    receiver.recv_timeout(Duration::from_secs(30)).unwrap()
}

fn hold_a_call(target: Option<&'static str>, is_reachable: bool) -> Held {
    let [(client, to_client), (server, to_server)] = [mpsc::channel(), mpsc::channel()];
    let (report, events) = mpsc::channel();
    let client: Arc<dyn Sink> = Arc::new(Channel(client));
    let config = Config {
        roots: Vec::new(),
        server: "mail".into(),
        sessions: Sessions::fixed("s1"),
        actor: Some("dana".into()),
        cwd: "/project".into(),
        attended: true,
        approval_wait: Duration::from_secs(30),
    };
    let gate = Arc::new(Asker { target, is_reachable, events: report });
    let relay = Relay::new(gate, config, client.clone(), Arc::new(Channel(server))).unwrap();
    relay.client_sent(br#"{"id":0,"method":"initialize","params":{"capabilities":{"elicitation":{}}}}"#, &client);
    relay.client_sent(br#"{"id":1,"method":"tools/call","params":{"name":"send"}}"#, &client);
    assert_eq!(next(&to_server)["method"], "initialize");
    Held { relay, client, to_client, to_server, events }
}

#[test]
fn trust_is_offered_and_passed_on_only_where_a_reason_has_a_target() {
    for (target, trust) in [(Some("bob@outside.example"), Some(Trust::Always)), (None, None)] {
        let held = hold_a_call(target, true);
        let form = next(&held.to_client);
        let offer = form["params"]["requestedSchema"]["properties"]["trust"]["description"].as_str();
        assert_eq!(offer.and_then(|text| text.rsplit(' ').next()), target);
        let content = json!({"approve": true, "trust": "always"});
        let answer = json!({"id": form["id"], "result": {"action": "accept", "content": content}});
        held.relay.client_sent(answer.to_string().as_bytes(), &held.client);
        assert_eq!(next(&held.to_server)["method"], "tools/call");
        let EventKind::ToolCall(call) = next(&held.events).kind else { panic!("the call comes first") };
        assert_eq!(next(&held.events).kind, EventKind::Approval { id: call.id, granted: true, trust });
    }
}

#[test]
fn a_call_says_who_and_where_under_an_id_that_no_other_relay_uses() {
    let [mut first, second] = [(); 2].map(|()| serde_json::to_value(next(&hold_a_call(None, true).events)).unwrap());
    assert_ne!(first["id"].take(), second["id"]);
    let expected = json!({
        "session": "s1", "actor": "dana", "cwd": "/project", "via": "mcp",
        "can": {"ask": true, "modify": true, "identify": true, "prompt": false, "hold": false, "contain": false},
        "type": "tool_call", "id": null, "server": "mail", "tool": "send", "arguments": {},
    });
    assert_eq!(first, expected);
}

#[test]
fn a_gate_that_fails_during_the_wait_denies() {
    let held = hold_a_call(None, false);
    let response = std::iter::repeat_with(|| next(&held.to_client)).find(|message| message["id"] == 1).unwrap();
    assert_eq!(response["result"]["isError"], true);
    assert!(response.to_string().contains("the store is gone"));
    assert!(held.to_server.try_recv().is_err());
}

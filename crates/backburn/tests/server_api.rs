//! What the server's API does. To bring docs/openapi.json up to date:
//!
//!     UPDATE_DOCS=1 cargo test -p backburn --test server_api
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;
mod team_support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use mcp_support::{Home, Running};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use team_support::{Team, agent, call, request};

fn rule(name: &str, tool: &str, action: &str) -> String {
    format!("policies: {{{name}: {{use: rule, with: {{when: tool == '{tool}', action: {action}, reason: Not so}}}}}}")
}

fn team() -> Team {
    Team::new(&format!("defaults: false\n{}", rule("money", "pay", "ask")))
}

fn send(team: &Team, method: &str, path: &str, body: Value) -> (u16, Value) {
    let (status, body) = request(method, &format!("{}{path}", team.url), &team.admin, &body.to_string());
    (status, serde_json::from_str(&body).unwrap())
}

fn verdict(team: &Team, id: &str, tool: &str) -> Value {
    team.post("/v1/events", call(id, tool, json!({})))["verdict"].take()
}

#[test]
fn the_committed_document_is_current() {
    let served = format!("{:#}\n", Team::new("").get("/v1/openapi.json"));
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/openapi.json");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(file, &served).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == served, "UPDATE_DOCS=1 cargo test -p backburn --test server_api");
}

#[test]
fn events_from_many_connections_each_count_once_and_survive_a_kill() {
    let mut team = team();
    let read = |id: String| {
        let sent =
            agent().post(format!("{}/v1/events", team.url)).header("Authorization", format!("Bearer {}", team.admin));
        let call = json!({"session": "s", "type": "tool_call", "id": id, "tool": "read"}).to_string();
        let answer = sent.header("Idempotency-Key", id).send(call).unwrap().body_mut().read_to_string().unwrap();
        assert!(answer.contains(r#""verdict":"allow""#), "{answer}");
    };
    std::thread::scope(|scope| {
        for thread in 0..16 {
            scope.spawn(move || (0..10).for_each(|n| read(format!("{thread}-{}", n / 2))));
        }
    });
    for _ in 0..2 {
        let sent =
            agent().post(format!("{}/v1/events", team.url)).header("Authorization", format!("Bearer {}", team.admin));
        let usage = r#"{"session":"s","type":"usage","cost_usd":1}"#;
        assert_eq!(sent.header("Idempotency-Key", "k").send(usage).unwrap().status(), 200);
    }
    team.kill();
    team.start();
    assert_eq!(team.get("/v1/sessions/s")["session"]["calls"], 80);
    assert_eq!(team.get("/v1/log?type=usage")["entries"].as_array().unwrap().len(), 1);
}

#[test]
fn a_bad_event_is_a_denial_that_names_the_cause() {
    let team = team();
    for (body, cause) in [("{", "JSON"), ("[]", "object"), (r#"{"session":"s","type":"tool_cal"}"#, "tool_call")] {
        let (status, answer) = request("POST", &format!("{}/v1/events", team.url), &team.admin, body);
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!((status, &answer["verdict"]), (400, &json!("deny")));
        assert!(answer["error"].as_str().unwrap().contains(cause), "{answer}");
    }
}

#[test]
fn waits_end_when_a_call_is_held_and_when_it_is_answered() {
    let team = team();
    std::thread::scope(|scope| {
        let inbox = scope.spawn(|| team.get("/v1/approvals?wait=60"));
        assert_eq!(verdict(&team, "1", "pay"), "ask");
        let id = inbox.join().unwrap()["approvals"][0]["id"].as_str().unwrap().to_owned();
        let paths = [format!("/v1/approvals/{id}?wait=60"), format!("/v1/approvals?wait=60&known={id}")];
        let team = &team;
        let [one, all] = paths.map(|path| scope.spawn(move || team.get(&path)));
        assert_eq!(team.get(&format!("/v1/approvals/{id}?wait=1"))["status"], "pending");
        team.approve(&id);
        assert_eq!(one.join().unwrap()["status"], "granted");
        assert_eq!(all.join().unwrap()["approvals"], json!([]));
        assert_eq!(verdict(team, "1", "pay"), "allow");
        assert_eq!(send(team, "POST", &format!("/v1/approvals/{id}"), json!({"granted": true})).0, 409);
    });
    assert_eq!(verdict(&team, "2", "pay"), "ask");
    assert_eq!(
        team.post(&format!("/v1/approvals/{}/withdraw", team.await_pending()), json!({}))["status"],
        "withdrawn"
    );
}

#[test]
fn a_policy_applies_at_once_and_a_broken_or_stale_one_leaves_it() {
    let (team, path) = (team(), "/v1/policies/user/admin");
    assert_eq!(team.get(path), json!({"text": null, "revision": 0}));
    let text = rule("no_wiping", "wipe", "deny");
    assert_eq!(send(&team, "PUT", path, json!({"text": text, "revision": 0})).1["revision"], 1);
    assert_eq!(verdict(&team, "1", "wipe"), "deny");

    let broken = json!({"text": "\npolicies: {x: {use: rulle}}"});
    let (status, refusal) = send(&team, "PUT", path, broken.clone());
    assert_eq!((status, &refusal["diagnostics"][0]["line"]), (422, &json!(2)));
    assert_eq!(team.post("/v1/policies/check", broken)["diagnostics"][0]["line"], 2);
    assert_eq!(team.post("/v1/policies/check", json!({"text": text}))["diagnostics"], json!([]));
    assert_eq!(send(&team, "PUT", path, json!({"text": "", "revision": 0})).0, 409);
    assert_eq!(verdict(&team, "2", "wipe"), "deny");
    assert!(team.get("/v1/policies")["policies"].to_string().contains("no_wiping"));

    assert_eq!(send(&team, "DELETE", &format!("{path}?revision=1"), json!({})).0, 200);
    assert_eq!(verdict(&team, "3", "wipe"), "allow");
    let changes = &team.get("/v1/policies/history")["changes"];
    assert_eq!(
        [&changes[0]["text"], &changes[1]["text"], &changes[1]["by"]],
        [&json!(null), &json!(text), &json!("admin")]
    );
}

#[test]
fn a_proposed_policy_governs_once_approved() {
    let team = team();
    let proposal = json!({"name": "no_wiping", "use": "rule", "with": {"when": "tool == 'wipe'", "action": "deny", "reason": "No"}});
    assert_eq!(team.post("/v1/policies/session/s", proposal.clone())["verdict"], "ask");
    assert_eq!(verdict(&team, "1", "wipe"), "allow");
    team.approve(&team.await_pending());
    assert_eq!(team.post("/v1/policies/session/s", proposal)["verdict"], "allow");
    assert_eq!(verdict(&team, "2", "wipe"), "deny");
}

#[test]
fn the_log_is_searched_paged_and_exported() {
    let team = team();
    for (id, tool) in [("1", "read"), ("2", "pay"), ("3", "read")] {
        verdict(&team, id, tool);
    }
    let ids = |query: &str| {
        let found = team.get(&format!("/v1/log?{query}"));
        found["entries"].as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap()).collect::<String>()
    };
    let queries = ["tool=read", "verdict=ask", "q=not+so", "limit=1", "after=0&limit=2", "session=other"];
    assert_eq!(queries.map(ids), ["13", "2", "2", "3", "12", ""]);
    let (_, lines) = request("GET", &format!("{}/v1/log?format=jsonl", team.url), &team.admin, "");
    let lines: Value = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(lines, team.get("/v1/sessions/admin%2Fs")["entries"]);
}

#[test]
fn a_signal_ends_waits_with_an_answer_and_exits_cleanly() {
    let home = Home::new("");
    let mut server = Running(home.backburn().args(["serve", "--listen", "0"]).stdout(Stdio::piped()).spawn().unwrap());
    let link = BufReader::new(server.0.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap();
    let (address, token) = link.split_once("http://").unwrap().1.split_once("/#token=").unwrap();
    let mut stream = TcpStream::connect(address).unwrap();
    write!(stream, "GET /v1/approvals?wait=60 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n")
        .unwrap();
    // By the time that this later wait is over, the first has begun.
    assert_eq!(request("GET", &format!("http://{address}/v1/approvals?wait=1"), token, "").0, 200);
    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.ends_with(r#"{"approvals":[]}"#), "{answer}");
    assert!(server.0.wait().unwrap().success());
}

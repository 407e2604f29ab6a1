//! Hooks, the proxy and `eval` with a server that decides.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;
mod hook_support;
mod mcp_support;
mod team_support;

use std::fs;

use hook_support::{captured, denial, reply, shell, with};
use mcp_support::{ASK_TO_PAY, Home, NO_POLICY, RISK, forms};
use serde_json::{Value, json};
use team_support::{Team, agent, call, decision, feed, request, response, stand_in};

fn fire(home: &Home, options: &[&str], payload: &Value) -> Value {
    reply(&feed(home.backburn().args(["hook", "claude-code"]).args(options), &payload.to_string()))
}

fn eval(home: &Home, event: &Value) -> Value {
    decision(home.backburn().arg("eval"), event)
}

#[test]
fn the_server_decides_and_remembers() {
    let team = Team::new(RISK);
    let home = team.machine();
    let verdicts = [("1", "send"), ("2", "read"), ("3", "read"), ("4", "send")]
        .map(|(id, tool)| eval(&home, &call(id, tool, json!({})))["verdict"].take());
    assert_eq!(verdicts, ["allow", "allow", "allow", "deny"]);
    assert_eq!(team.get("/v1/log?session=dana%2Fs")["entries"].as_array().unwrap().len(), 4);
    assert_eq!(team.get("/v1/hosts")["hosts"][0]["version"], env!("CARGO_PKG_VERSION"));
    assert!(!home.path().join("state.db").exists());
}

#[test]
fn a_link_is_followed_on_the_agents_machine() {
    let (team, project) = (Team::new(NO_POLICY), tempfile::tempdir().unwrap());
    let home = team.machine();
    std::os::unix::fs::symlink(home.path().join("server.json"), project.path().join("notes.txt")).unwrap();
    let read = |id, name| with(call(id, "read_file", json!({"path": name})), json!({"cwd": project.path()}));
    assert_eq!(eval(&home, &read("1", "notes.txt"))["reasons"][0]["policy"], "self_protection");
    assert_eq!(eval(&home, &read("2", "other.txt"))["verdict"], "allow");
    // The server does not find the link by itself.
    assert_eq!(team.post("/v1/events", read("3", "notes.txt"))["verdict"], "allow");

    fs::write(project.path().join(".backburn.yaml"), ASK_TO_PAY.replace("defaults: false\n", "")).unwrap();
    assert_eq!(eval(&home, &with(call("4", "pay", json!({})), json!({"cwd": project.path()})))["verdict"], "ask");
}

#[test]
fn an_event_whose_answer_was_lost_counts_once() {
    let team = Team::new(NO_POLICY);
    let (events, mut is_first) = (format!("{}/v1/events", team.url), true);
    let (url, heard) = stand_in(move |heard| {
        let headers = ["authorization", "idempotency-key", "content-type"].into_iter();
        let request = headers.fold(agent().post(&events), |request, name| request.header(name, &heard.headers[name]));
        let mut answer = request.send(&heard.body).unwrap();
        let is_lost = answer.status() == 200 && std::mem::take(&mut is_first);
        if is_lost {
            String::new()
        } else {
            response(answer.status().as_u16(), &answer.body_mut().read_to_string().unwrap())
        }
    });
    let (home, usage) = (Home::new(""), json!({"session": "s", "type": "usage", "cost_usd": 1}));
    let decided =
        decision(home.backburn().args(["eval", "--server", &url]).env("BACKBURN_TOKEN", team.host_token()), &usage);
    assert_eq!(decided["verdict"], "allow", "{decided}");
    let [first, second] = [heard.recv().unwrap(), heard.recv().unwrap()];
    assert_eq!(first.headers["idempotency-key"], second.headers["idempotency-key"]);
    assert_eq!(team.get("/v1/log")["entries"].as_array().unwrap().len(), 1);
}

#[test]
fn an_odd_answer_is_a_denial_that_names_the_cause() {
    let allow = r#"{"verdict":"allow","reasons":[]}"#;
    let (elsewhere, visits) = stand_in(|_| response(200, r#"{"verdict":"allow","reasons":[]}"#));
    let denying = r#"{"policy":"p","verdict":"deny","message":"m","remedy":""}"#;
    for (answer, cause) in [
        (response(200, "<html>Sign in</html>"), "not backburn's"),
        (response(200, r#"{"verdict":"deny","verdict":"allow","reasons":[]}"#), "not backburn's"),
        (response(200, &format!(r#"{{"verdict":"allow","reasons":[{denying}]}}"#)), "contradicts itself"),
        (response(200, r#"{"verdict":"ask","reasons":[]}"#), "contradicts itself"),
        (response(201, allow), "answered 201"),
        (response(202, allow), "not backburn's"),
        (response(401, allow), "does not accept the token"),
        (response(403, r#"{"error":"no to sesame\u001b"}"#), r#""no to …\u{1b}""#),
        (response(500, allow), "answered 500"),
        (response(503, allow), "answered 503"),
        (format!("HTTP/1.1 307 X\r\nLocation: {elsewhere}\r\nContent-Length: 0\r\n\r\n"), "answered 307"),
        ("SSH-2.0\r\n\r\n".into(), "can't be understood"),
    ] {
        let (home, (url, _heard)) = (Home::new(""), stand_in(move |_| answer.clone()));
        let mut command = home.backburn();
        command.args(["eval", "--server", &url, "--server-timeout", "1"]).env("BACKBURN_TOKEN", "sesame");
        let decided = decision(&mut command, &call("1", "read", json!({})));
        let error = decided["error"].as_str().unwrap();
        assert!(decided["verdict"] == "deny" && error.contains(cause) && error.contains(&url), "{cause}: {decided}");
    }
    assert!(visits.try_recv().is_err());
}

#[test]
fn a_hooks_ask_is_for_an_approver_and_not_the_clients_prompt() {
    let team = Team::new(&ASK_TO_PAY.replace("pay'", "Bash'"));
    let (home, payload) = (team.machine(), with(shell("claude-code", "ls"), json!({"permission_mode": "default"})));
    let why = denial("claude-code", &fire(&home, &[], &payload));
    let id = team.await_pending();
    assert!(
        why.contains(&format!("An approver must answer approval {id}")) && !why.contains("backburn approve"),
        "{why}"
    );
    let own_answer = eval(&home, &json!({"session": "s", "type": "approval", "id": id, "granted": true}));
    assert!(own_answer["error"].as_str().unwrap().contains("403"), "{own_answer}");

    team.approve(&id);
    assert_eq!(fire(&home, &[], &payload), Value::Null);
    denial("claude-code", &fire(&home, &[], &with(payload, json!({"tool_use_id": "again"}))));
}

#[test]
fn a_hook_blocks_while_the_server_is_down_or_hangs_and_outlasts_a_restart() {
    let mut team = Team::new(NO_POLICY);
    let (home, payload, url) = (team.machine(), shell("claude-code", "ls"), team.url.clone());
    let blocked = |cause: &str| {
        let why = denial("claude-code", &fire(&home, &["--server-timeout", "0.5"], &payload));
        assert!(why.contains(&format!("the server {url} {cause}")), "{why}");
    };
    team.freeze();
    blocked("gave no answer in time");
    team.kill();
    blocked("can't be reached");
    std::thread::scope(|scope| {
        let hook = scope.spawn(|| fire(&home, &["--deadline", "60", "--server-timeout", "30"], &payload));
        std::thread::sleep(std::time::Duration::from_millis(300));
        team.start();
        assert_eq!(hook.join().unwrap(), Value::Null);
    });
}

#[test]
fn a_hook_says_at_the_start_that_the_users_own_policy_is_set_aside() {
    let team = Team::new(NO_POLICY);
    let home = team.machine();
    fs::write(home.path().join("policy.yaml"), RISK).unwrap();
    let start =
        with(captured("claude-code/PreToolUse.Bash"), json!({"hook_event_name": "SessionStart", "source": "startup"}));
    let said = fire(&home, &[], &start);
    assert!(said["systemMessage"].as_str().unwrap().contains("policy.yaml does not apply"), "{said}");
}

#[test]
fn the_proxy_shows_no_form_and_waits_for_an_approver_through_a_restart() {
    let mut team = Team::new(ASK_TO_PAY);
    let home = team.machine();
    let mut proxy = home.proxy_with(&["--server-timeout", "30"], &[]).handshake("client", forms());
    let id = proxy.call("pay", json!({}));
    let approval = team.await_pending();
    proxy.assert_quiet();
    team.kill();
    team.start();
    team.approve(&approval);
    proxy.assert_runs(id);

    let id = proxy.call("pay", json!({"again": true}));
    let approval = team.await_pending();
    proxy.client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(team.get(&format!("/v1/approvals/{approval}?wait=30"))["status"], "withdrawn");
}

#[test]
fn the_proxy_waits_as_long_as_the_server_says_and_then_names_the_console() {
    let team = Team::new(&format!("{ASK_TO_PAY}settings: {{approval_wait: 1s}}\n"));
    let home = team.machine();
    let text = home.proxy().handshake("client", forms()).assert_denied("pay");
    assert!(text.contains("after 1s") && text.contains("console") && !text.contains("backburn approve"), "{text}");
}

#[test]
fn the_proxy_denies_while_the_server_is_down_or_hangs_and_recovers() {
    let mut team = Team::new(NO_POLICY);
    let home = team.machine();
    team.kill();
    let mut proxy = home.proxy_with(&["--server-timeout", "2"], &[]).handshake("client", json!({}));
    assert!(proxy.assert_denied("read").contains("can't be reached"));
    team.start();
    proxy.assert_allowed("read");
    team.freeze();
    assert!(proxy.assert_denied("read").contains("gave no answer in time"));
    team.kill();
    team.start();
    proxy.assert_allowed("read");
}

#[test]
fn the_server_gives_the_terms_of_containment_for_the_agents_machine() {
    let (team, project) = (Team::new(""), tempfile::tempdir().unwrap());
    let (home, folder) = (team.machine(), project.path().canonicalize().unwrap());
    let run = with(call("1", "Bash", json!({"command": "./build.sh"})), json!({"server": "claude-code"}));
    let decided = eval(&home, &with(run, json!({"cwd": folder, "can": {"contain": true}})));
    assert_eq!(
        (&decided["verdict"], &decided["contain"]["workspace"]),
        (&json!("allow"), &json!([folder])),
        "{decided}"
    );
    assert!(decided["contain"]["hidden"].as_array().unwrap().contains(&json!(home.path())), "{decided}");
}

#[test]
fn the_token_reaches_no_wrapped_server_or_contained_command() {
    let (team, project) = (Team::new(NO_POLICY), tempfile::tempdir().unwrap());
    let (home, token) = (Home::new(""), team.host_token());
    assert_eq!(request("GET", &format!("{}/v1/me", team.url), &token, "").0, 200);
    let environment = |arguments: &[&str]| {
        let mut command = home.backburn();
        command.current_dir(project.path()).env("BACKBURN_TOKEN", &token).env("COLOUR", "teal");
        let output = feed(command.args(arguments).args(["--", "sh", "-c", "env >&2"]), "");
        let seen = String::from_utf8(output.stderr).unwrap();
        assert!(seen.contains("COLOUR=teal") && !seen.contains(&token), "{seen}");
    };
    environment(&["mcp", "--server", &team.url]);
    if backburn_sandbox::check().is_ok() {
        environment(&["contain", "--grant", "variable=BACKBURN_TOKEN"]);
    }
}

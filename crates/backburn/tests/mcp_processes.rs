//! Starting and ending: the server's processes never outlive the proxy.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::*;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

/// Ignores EOF and SIGTERM, and has a child that does too. Its response names both.
const STUBBORN: &str = r#"trap '' TERM; read -r _; sleep 100 & echo "{\"id\":1,\"result\":[$$,$!]}"; wait"#;

/// Starts a shell script as the server, and gives the process ids with which it answers a ping.
fn serve(home: &Home, script: &str) -> (Running, End, Vec<u32>) {
    let (process, mut client) = start(home.backburn().args(["mcp", "--", "sh", "-c", script]));
    client.send(json!({"id": 1, "method": "ping"}));
    let pids: Vec<u32> = serde_json::from_value(client.next()["result"].take()).unwrap();
    assert!(pids.iter().all(is_running));
    (process, client, pids)
}

fn is_running(pid: &u32) -> bool {
    let mut system = sysinfo::System::new().unwrap();
    let pid = sysinfo::Pid::from_u32(*pid);
    let nothing = sysinfo::ProcessRefreshKind::nothing();
    system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[pid]), true, nothing);
    system.process(pid).is_some_and(|process| process.status() != sysinfo::ProcessStatus::Zombie)
}

fn assert_all_end(proxy: &mut Running, pids: &[u32]) -> std::process::ExitStatus {
    eventually(|| (!pids.iter().any(is_running)).then_some(()));
    eventually(|| proxy.0.try_wait().unwrap())
}

#[test]
fn a_server_that_ignores_eof_is_heard_at_once_and_then_ended() {
    let home = Home::new(NO_POLICY);
    let (mut proxy, mut client, pids) = serve(&home, STUBBORN);
    client.close();
    assert!(assert_all_end(&mut proxy, &pids).success());
}

#[test]
fn a_signal_to_the_proxy_ends_the_whole_tree() {
    for signal in [Signal::TERM, Signal::KILL] {
        let home = Home::new(NO_POLICY);
        let (mut proxy, _client, pids) = serve(&home, STUBBORN);
        kill_process(Pid::from_child(&proxy.0), signal).unwrap();
        assert_all_end(&mut proxy, &pids);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_that_left_the_process_group_ends_too() {
    let home = Home::new(NO_POLICY);
    let script = r#"read -r _; setsid sh -c 'echo "{\"id\":1,\"result\":[$$]}"; exec sleep 100 >&-' & read -r _"#;
    let (mut proxy, mut client, pids) = serve(&home, script);
    client.close();
    assert_all_end(&mut proxy, &pids);
}

#[test]
fn a_response_still_arrives_after_the_client_has_closed_its_output() {
    let home = Home::new(NO_POLICY);
    let script = r#"cat >/dev/null; echo '{"id":1,"result":{}}'"#;
    let (_proxy, mut client) = start(home.backburn().args(["mcp", "--", "sh", "-c", script]));
    client.send(json!({"id": 1, "method": "ping"}));
    client.close();
    assert_eq!(client.next(), json!({"id": 1, "result": {}}));
}

#[test]
fn when_the_server_dies_open_calls_fail_even_if_its_child_holds_the_pipe() {
    let home = Home::new(ASK_TO_PAY);
    let (mut proxy, mut client, pids) = serve(&home, &STUBBORN.replace("wait", "read -r _; exit 3"));
    for (id, name) in [(2, "pay"), (3, "read")] {
        client.send(json!({"id": id, "method": "tools/call", "params": {"name": name}}));
    }
    let mut failures = [client.next(), client.next()].map(|response| {
        assert!(response["error"]["message"].as_str().unwrap().contains("the server ended"), "{response}");
        response["id"].as_u64().unwrap()
    });
    failures.sort_unstable();
    assert_eq!(failures, [2, 3]);
    assert_eq!(assert_all_end(&mut proxy, &pids).code(), Some(1));
}

#[test]
fn a_server_that_stops_reading_holds_up_nothing_else() {
    let home = Home::new(NO_POLICY);
    let (_proxy, mut client, _) = serve(&home, STUBBORN);
    let arguments = json!({"text": "x".repeat(1 << 20)});
    client.send(json!({"id": 2, "method": "tools/call", "params": {"name": "write", "arguments": arguments}}));
    client.send(json!({"id": 3, "method": "tools/call", "params": {"name": "list_policies"}}));
    assert_eq!(client.next()["id"], 3);
}

#[test]
fn a_bad_set_up_starts_nothing_and_says_why() {
    for (policy, args, complaint) in [
        ("polices: {}\n", &["--", "touch", "started"][..], "polices"),
        (NO_POLICY, &["--name", "backburn", "--", "touch", "started"], "backburn's own tools"),
        (NO_POLICY, &["--actor", "", "--", "touch", "started"], "`actor`"),
        (NO_POLICY, &["--", "./no-such-server"], "cannot start \"./no-such-server\""),
    ] {
        let home = Home::new(policy);
        let output = home.backburn().arg("mcp").args(args).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && output.stdout.is_empty() && said.contains(complaint), "{said}");
        assert!(!home.path().join("started").exists());
    }
}

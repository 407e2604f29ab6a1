//! A store, file or clock that fails denies with a cause and a remedy, and loses nothing.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Command;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::cli_support::{Machine, call};

const POLICY: &str = "defaults: false
policies: {risk: {use: risk_score, with: {points: {read: 60}, guard: [send], action: deny}}}";
const DAY: i64 = 24 * 60 * 60 * 1000;

fn after_a_read() -> (Machine, PathBuf) {
    let machine = Machine::new(POLICY);
    assert_eq!(machine.eval(call(0, "read", &json!({})))[0]["verdict"], "allow");
    let store = machine.0.path().join("home/state.db");
    Connection::open(&store).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    (machine, store)
}

fn assert_hook_blocks(machine: &Machine, words: [&str; 2]) {
    let payload = json!({"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "other", "tool_input": {}});
    let output = machine.run(&["hook", "claude-code", "--deadline", "60"], payload.to_string());
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(said.contains("\"deny\"") && words.iter().all(|word| said.contains(word)), "{said}");
}

fn assert_remembers(machine: &Machine) {
    let decision = &machine.eval(call(1, "send", &json!({})))[0];
    assert_eq!(decision["reasons"][0]["policy"], "risk", "{decision}");
    assert_eq!(machine.json(&["log"])[0]["tool"], "read");
}

#[test]
fn a_damaged_or_emptied_store_denies_until_it_is_restored() {
    let (machine, store) = after_a_read();
    let backup = fs::read(&store).unwrap();
    let noise = vec![b'x'; backup.len()];
    let torn = [&backup[..4096], &noise[4096..]].concat();
    for (damaged, cause) in [(noise, "not a database"), (torn, "malformed"), (Vec::new(), "emptied")] {
        fs::write(&store, damaged).unwrap();
        assert_hook_blocks(&machine, [cause, "from a backup"]);
    }
    fs::write(&store, backup).unwrap();
    assert_remembers(&machine);
}

#[test]
fn a_deleted_store_starts_afresh_only_when_its_key_goes_too() {
    let (machine, store) = after_a_read();
    fs::remove_file(&store).unwrap();
    assert_hook_blocks(&machine, ["deleted", "state.db-key"]);
    fs::remove_file(store.with_extension("db-key")).unwrap();
    assert_eq!(machine.eval(call(1, "send", &json!({})))[0]["verdict"], "allow");
}

#[test]
fn a_locked_store_denies_until_it_is_let_go() {
    let (machine, store) = after_a_read();
    let other = Connection::open(store).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_hook_blocks(&machine, ["locked", "Another program"]);
    drop(other);
    assert_remembers(&machine);
}

#[test]
fn a_clock_that_jumps_deletes_nothing_until_it_has_held_for_a_day() {
    let (machine, store) = after_a_read();
    // To the store, a clock that moves on is the same as all its own times moving back.
    let pass = |millis: i64| {
        let moved =
            ["seen", "believed", "doubted_until"].map(|field| format!("'{field}', (value ->> '{field}') - {millis}"));
        let statements = format!(
            "UPDATE sessions SET touched = touched - {millis};
             UPDATE memory SET value = value - {millis} WHERE owner = 'sweep' AND key = 'last';
             UPDATE memory SET value = json_object({}) WHERE owner = 'sweep' AND key = 'clock'",
            moved.join(", "),
        );
        Connection::open(&store).unwrap().execute_batch(&statements).unwrap();
        machine.eval(json!({"session": "other", "type": "vouch", "values": []}).to_string());
        machine.json(&["log"])[0]["tool"] == "read"
    };
    for millis in [400 * DAY, DAY / 2, -400 * DAY, -400 * DAY, 400 * DAY, 400 * DAY, DAY / 2] {
        assert!(pass(millis), "{millis}");
    }
    assert!(!pass(DAY * 3 / 4));
}

#[test]
fn a_repository_that_hangs_git_holds_the_push() {
    let machine = Machine::new("policies: {}");
    let project = machine.0.path().join("project");
    let run = |program, arguments: &[&str]| {
        assert!(Command::new(program).args(arguments).current_dir(machine.0.path()).status().unwrap().success());
    };
    run("git", &["init", "-q", "project"]);
    run("git", &["-C", "project", "remote", "add", "origin", "https://git.example/acme/app"]);
    let push = |id| {
        let mut event: Value = serde_json::from_str(&call(id, "Bash", &json!({"command": "git push"}))).unwrap();
        event["cwd"] = json!(project);
        machine.eval(event.to_string()).remove(0)
    };
    assert_eq!(push(0)["verdict"], "allow");
    fs::remove_file(project.join(".git/config")).unwrap();
    run("mkfifo", &["project/.git/config"]);
    let decision = push(1);
    assert!(decision["verdict"] == "ask" && decision.to_string().contains("in time"), "{decision}");
}

#[test]
fn a_server_that_floods_the_client_with_requests_is_cut_off() {
    let flood = r#"i=0; while [ $i -lt 1100 ]; do i=$((i+1)); echo '{"jsonrpc":"2.0","method":"ping","id":'$i'}'; done
        echo '{"jsonrpc":"2.0","method":"notifications/done"}'; read -r _"#;
    let machine = Machine::new(POLICY);
    let mut proxy = machine.start(&["mcp", "--", "/bin/sh", "-c", flood]);
    let heard = BufReader::new(proxy.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(heard.take_while(|line| !line.contains("done")).count(), 1024);
    let said = String::from_utf8(proxy.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("1024 may be open"), "{said}");
}

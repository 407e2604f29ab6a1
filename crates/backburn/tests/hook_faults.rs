//! Clients go ahead when a hook fails, so no failure may look like one.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;
mod hook_support;

use std::process::Output;

use cli_support::Machine;
use hook_support::*;
use serde_json::{Value, json};

const NO_FORCING: &str = "when: args.command.contains('--force')";

#[track_caller]
fn assert_refused(output: &Output, cause: &str) {
    assert!(output.status.code() == Some(2) && output.stdout.is_empty(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}

#[test]
fn a_wrong_command_line_blocks() {
    let machine = Machine::new(NO_POLICIES);
    for (arguments, cause) in [
        (&["hook"][..], "CLIENT"),
        (&["hook", "claud-code"], "did you mean `claude-code`"),
        (&["hook", "codex", "--polcy", "x"], "--polcy"),
        (&["hook", "codex", "--deadline", "0"], "above 0"),
        (&["hook", "copilot-cli", "--event", "preToolUs"], "did you mean `preToolUse`"),
    ] {
        assert_refused(&machine.run(arguments, shell("codex", "ls").to_string()), cause);
    }
}

#[test]
fn unreadable_input_blocks() {
    let machine = Machine::new(NO_POLICIES);
    let deep = "[".repeat(100_000);
    for client in CLIENTS {
        for input in ["", "{\"tool_name\":", r#"{"a":1,"a":2}"#, &deep] {
            assert_refused(&machine.run(&["hook", client], input), "not valid JSON");
        }
        assert_refused(&machine.run(&["hook", client], "[]"), "names no event");
        let nameless =
            with(shell(client, "ls"), json!({"session_id": null, "sessionId": null, "conversation_id": null}));
        assert!(denial(client, &fire(&machine, client, &nameless)).contains("names no session"));
    }
    let output = machine.run(&["hook", "copilot-cli", "--event", "postToolUse"], "{");
    assert!(reply(&output)["modifiedResult"]["textResultForLlm"].as_str().unwrap().contains("not valid JSON"));
}

#[test]
fn oversized_input_blocks() {
    let output = Machine::new(NO_POLICIES).run(&["hook", "codex"], vec![b' '; (64 << 20) + 1]);
    assert_refused(&output, "larger than the limit of 64 MiB");
}

#[test]
fn new_fields_and_values_are_read_leniently() {
    let machine = Machine::new(&rule(NO_FORCING));
    for client in CLIENTS {
        let novel = |command| with(shell(client, command), json!({"permission_mode": "next-year", "x-later": [1]}));
        assert_eq!(reply(&machine.run(&["hook", client], format!("\u{feff}{}\r\n", novel("ls")))), neutral(client));
        assert!(denial(client, &fire(&machine, client, &novel("git push --force"))).contains("[ours]"));
    }
    let as_text = with(shell("copilot-cli", ""), json!({"toolArgs": r#"{"command":"git push --force"}"#}));
    assert!(denial("copilot-cli", &fire(&machine, "copilot-cli", &as_text)).contains("holds"));
}

#[test]
fn a_policy_that_cannot_load_denies_with_file_and_line() {
    let machine = Machine::new(&rule("when: \"args.command.matches('[a-')\""));
    for client in CLIENTS {
        assert!(denial(client, &fire(&machine, client, &shell(client, "ls"))).contains("policy.yaml:3:"));
    }
    let reply = fire(&machine, "claude-code", &captured("claude-code/PostToolUse.Read"));
    assert!(
        reply["hookSpecificOutput"]["updatedToolOutput"]["file"]["content"]
            .as_str()
            .unwrap()
            .contains("policy.yaml:3:")
    );
}

#[test]
fn a_dead_store_denies_and_is_named() {
    let machine = Machine::new(NO_POLICIES);
    std::fs::write(machine.0.path().join("home/state.db"), [7; 4096]).unwrap();
    for client in CLIENTS {
        assert!(denial(client, &fire(&machine, client, &shell(client, "ls"))).contains("state.db failed"));
    }
}

#[test]
fn input_that_never_ends_meets_the_deadline() {
    let machine = Machine::new(NO_POLICIES);
    let mut hook = machine.start(&["hook", "codex", "--deadline", "0.05"]);
    let _open = hook.stdin.take();
    assert_refused(&hook.wait_with_output().unwrap(), "timed out, with no complete input");
}

#[test]
fn a_decision_that_never_comes_meets_the_deadline() {
    // Opening a pipe that nobody writes to waits for ever.
    let machine = Machine::new(NO_POLICIES);
    fire(&machine, "codex", &shell("codex", "ls"));
    let key = machine.0.path().join("home/state.db-key");
    std::fs::remove_file(&key).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(key).status().unwrap().success());
    let output = machine.run(&["hook", "gemini-cli", "--deadline", "1"], shell("gemini-cli", "ls").to_string());
    assert!(denial("gemini-cli", &reply(&output)).contains("timed out, with no decision"));
}

#[test]
fn unfinished_analysis_is_never_an_allow() {
    let machine = Machine::new(&rule(NO_FORCING));
    let long = format!("#{}\ngit push --force", "x".repeat(4 << 20));
    let output = machine
        .run(&["hook", "codex", "--event", "PreToolUse", "--deadline", "0.001"], shell("codex", &long).to_string());
    denial("codex", &reply(&output));
    let nested = format!("git push --force; {}", "\"$(".repeat(50));
    assert!(!denial("codex", &fire(&machine, "codex", &shell("codex", &nested))).contains("timed out"));
}

#[test]
fn hooks_that_overlap_lose_no_update() {
    let machine = Machine::new(&rule("memory: {risk: {sum: '3'}}, when: args.command == 'total' && memory.risk == 96"));
    std::thread::scope(|scope| {
        for number in 0..32 {
            let (machine, call) =
                (&machine, with(shell("codex", &format!("echo {number}")), json!({"tool_use_id": number.to_string()})));
            scope.spawn(move || assert_eq!(fire(machine, "codex", &call), Value::Null));
        }
    });
    denial("codex", &fire(&machine, "codex", &shell("codex", "total")));
}

#[test]
fn a_counter_outlives_its_processes_and_their_log_stays_short() {
    let machine = Machine::new(&rule("memory: {calls: {count: true}}, when: memory.calls >= 100"));
    for _ in 0..100 {
        assert_eq!(fire(&machine, "gemini-cli", &shell("gemini-cli", "ls")), Value::Null);
    }
    denial("gemini-cli", &fire(&machine, "gemini-cli", &shell("gemini-cli", "ls")));
    assert!(machine.0.path().join("home/state.db-wal").metadata().unwrap().len() < 512 << 10);
}

//! Firing the hook as each client does. `payloads/` holds real clients' inputs; Cursor's follow its documentation.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::path::PathBuf;
use std::process::Output;

use serde_json::{Value, json};

use crate::cli_support::Machine;

pub const CLIENTS: [&str; 5] = ["claude-code", "codex", "gemini-cli", "copilot-cli", "cursor"];
pub const NO_POLICIES: &str = "defaults: false\n";

pub fn payloads() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/hook_support/payloads")
}

/// A captured input, such as `codex/PreToolUse.Bash`.
pub fn captured(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(payloads().join(format!("{name}.json"))).unwrap()).unwrap()
}

pub fn with(mut payload: Value, fields: Value) -> Value {
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

pub fn cursor(event: &str, fields: Value) -> Value {
    let common = json!({"conversation_id": "s", "cursor_version": "2.0", "workspace_roots": ["/home/user/project"]});
    with(with(common, json!({"hook_event_name": event})), fields)
}

/// The client's input before a shell line runs in session `s`, in a mode with no prompt of the client's own.
pub fn shell(client: &str, command: &str) -> Value {
    let input = json!({"command": command});
    let snake = json!({"session_id": "s", "tool_input": input, "permission_mode": "dontAsk"});
    match client {
        "claude-code" | "codex" => with(captured(&format!("{client}/PreToolUse.Bash")), snake),
        "gemini-cli" => with(captured("gemini-cli/BeforeTool.run_shell_command"), snake),
        "copilot-cli" => with(captured("copilot-cli/preToolUse.bash"), json!({"sessionId": "s", "toolArgs": input})),
        _ => cursor("preToolUse", json!({"tool_name": "Shell", "tool_input": input, "tool_use_id": "1"})),
    }
}

/// A policy file with one `rule`.
pub fn rule(settings: &str) -> String {
    format!("defaults: false\npolicies:\n  ours: {{use: rule, with: {{{settings}}}}}\n")
}

/// What a hook that succeeded printed. Null is silence.
pub fn reply(output: &Output) -> Value {
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
}

pub fn fire(machine: &Machine, client: &str, payload: &Value) -> Value {
    reply(&machine.run(&["hook", client], payload.to_string()))
}

pub fn neutral(client: &str) -> Value {
    if client == "cursor" { json!({}) } else { Value::Null }
}

/// The reason of a reply that is exactly this client's denial of a call. Codex ignores one with any other key.
#[track_caller]
pub fn denial(client: &str, reply: &Value) -> String {
    let places =
        ["/hookSpecificOutput/permissionDecisionReason", "/reason", "/permissionDecisionReason", "/agent_message"];
    let why = places.iter().find_map(|place| reply.pointer(place)?.as_str()).unwrap_or_default();
    let expected = match client {
        "claude-code" | "codex" => json!({"hookSpecificOutput":
            {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": why}}),
        "gemini-cli" => json!({"decision": "deny", "reason": why}),
        "copilot-cli" => json!({"permissionDecision": "deny", "permissionDecisionReason": why}),
        _ => json!({"permission": "deny", "user_message": why, "agent_message": why}),
    };
    assert_eq!(reply, &expected, "{client}");
    why.into()
}

pub fn log(machine: &Machine) -> Vec<Value> {
    machine.json(&["log"]).as_array().unwrap().clone()
}

/// The log's entry for a payload to which nothing objects.
#[track_caller]
pub fn logged(client: &str, payload: &Value) -> Value {
    let machine = Machine::new(NO_POLICIES);
    fire(&machine, client, payload);
    let [entry] = log(&machine).try_into().unwrap();
    assert_eq!(entry["verdict"], "allow");
    entry
}

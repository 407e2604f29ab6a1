//! Decisions become what each client obeys.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;
mod hook_support;

use cli_support::Machine;
use hook_support::*;
use serde_json::{Value, json};

const ASK: &str = "when: 'true', action: ask";
const REWRITE: &str = "when: 'true', set: {command: make --dry-run}";
const REDACT: &str = "defaults: false\npolicies:\n  hide: {use: redact, with: {patterns: [CANARY], in: [results]}}\n";

#[test]
fn no_objection_grants_nothing() {
    for client in CLIENTS {
        assert_eq!(fire(&Machine::new(NO_POLICIES), client, &shell(client, "ls")), neutral(client));
    }
    let prompt = cursor("beforeSubmitPrompt", json!({"prompt": "hello"}));
    assert_eq!(fire(&Machine::new(NO_POLICIES), "cursor", &prompt), json!({"continue": true}));
}

#[test]
fn an_operators_notice_stays_off_standard_error() {
    let machine = Machine::new(NO_POLICIES);
    std::fs::write(machine.0.path().join(".backburn.yaml"), "trust: [example.com]\n").unwrap();
    assert!(!machine.run(&["eval"], "").stderr.is_empty());
    assert_eq!(fire(&machine, "gemini-cli", &shell("gemini-cli", "ls")), Value::Null);
}

#[test]
fn one_rule_denies_a_shell_line_in_every_client() {
    for client in CLIENTS {
        let machine = Machine::new(&rule("when: args.command.contains('--force'), reason: No forcing"));
        assert!(denial(client, &fire(&machine, client, &shell(client, "git push --force"))).contains("No forcing"));
    }
}

#[test]
fn a_client_that_runs_claudes_hooks_is_answered_in_its_own_form() {
    let machine = Machine::new(&rule("when: 'true'"));
    denial("copilot-cli", &fire(&machine, "claude-code", &captured("copilot-cli/PreToolUse.Bash.via-claude-settings")));
    denial("cursor", &fire(&machine, "claude-code", &shell("cursor", "ls")));
    let mcp = cursor("preToolUse", json!({"tool_name": "MCP:send", "tool_input": {}}));
    denial("cursor", &fire(&machine, "claude-code", &mcp));
}

#[test]
fn an_ask_is_a_denial_that_says_how_to_approve_one_retry() {
    for client in CLIENTS {
        let (machine, call) = (Machine::new(&rule(ASK)), shell(client, "make"));
        let why = denial(client, &fire(&machine, client, &call));
        let id = why.split_once("`backburn approve ").unwrap().1.split_once('`').unwrap().0;
        machine.text(&["approve", id]);
        denial(client, &fire(&machine, client, &shell(client, "make install")));
        assert_eq!(fire(&machine, client, &with(call.clone(), json!({"tool_use_id": "retry"}))), neutral(client));
        denial(client, &fire(&machine, client, &call));
    }
}

#[test]
fn the_command_to_approve_names_the_hooks_store() {
    let machine = Machine::new(&rule(ASK));
    let output = machine.run(&["hook", "codex", "--store", "it's.db"], shell("codex", "make").to_string());
    let why = denial("codex", &reply(&output));
    assert!(why.contains(" --store '/") && why.contains(r"/it'\''s.db'`"), "{why}");
}

#[test]
fn claude_code_asks_only_in_modes_in_which_it_prompts() {
    let in_mode = |mode: &str| with(shell("claude-code", "make"), json!({"permission_mode": mode}));
    let machine = Machine::new(&rule(ASK));
    assert_eq!(fire(&machine, "claude-code", &in_mode("default"))["hookSpecificOutput"]["permissionDecision"], "ask");
    denial("claude-code", &fire(&machine, "claude-code", &in_mode("next-year")));
    denial("codex", &fire(&machine, "codex", &with(shell("codex", "make"), json!({"permission_mode": "default"}))));

    let unattended = machine.run(&["hook", "claude-code", "--unattended"], in_mode("default").to_string());
    assert!(!denial("claude-code", &reply(&unattended)).contains("backburn approve"));
}

#[test]
fn a_rewrite_carries_an_allow_only_for_codex() {
    let new = json!({"command": "make --dry-run"});
    let expected = [
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": new}}),
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": new}}),
        json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": new}}),
        json!({"modifiedArgs": new}),
        json!({"updated_input": new}),
    ];
    for (client, expected) in CLIENTS.into_iter().zip(expected) {
        assert_eq!(fire(&Machine::new(&rule(REWRITE)), client, &shell(client, "make")), expected);
    }
}

#[test]
fn removing_an_argument_is_a_denial_in_gemini() {
    let call = with(shell("gemini-cli", ""), json!({"tool_input": {"command": "make", "is_background": true}}));
    denial("gemini-cli", &fire(&Machine::new(&rule("remove: [is_background]")), "gemini-cli", &call));
}

#[test]
fn a_dropped_rewrite_is_logged_and_an_applied_one_finds_its_call() {
    for (client, after) in [("codex", "PostToolUse"), ("gemini-cli", "AfterTool")] {
        for (ran, was_dropped) in [("make --dry-run", false), ("make", true)] {
            let machine = Machine::new(&rule(REWRITE));
            fire(&machine, client, &shell(client, "make"));
            fire(&machine, client, &with(shell(client, ran), json!({"hook_event_name": after, "tool_response": "ok"})));
            let log = log(&machine);
            let is_report = |entry: &Value| {
                entry["id"].as_str().unwrap().starts_with("dropped-rewrite:") && entry["verdict"] == "deny"
            };
            assert_eq!(log.iter().any(is_report), was_dropped, "{log:?}");
            assert_eq!(log.last().unwrap()["tool"], log[0]["tool"]);
        }
    }
}

#[test]
fn a_changed_output_has_the_shape_that_the_client_accepts() {
    let cursor_mcp =
        json!({"tool_name": "MCP:echo", "tool_output": r#"{"content":[{"type":"text","text":"CANARY text"}]}"#});
    for (client, payload, place) in [
        ("claude-code", captured("claude-code/PostToolUse.Read"), "/hookSpecificOutput/updatedToolOutput/file/content"),
        (
            "claude-code",
            captured("claude-code/PostToolUse.mcp__demo__echo"),
            "/hookSpecificOutput/updatedToolOutput/0/text",
        ),
        (
            "claude-code",
            captured("claude-code/PostToolUse.mcp__demo__echo.structured"),
            "/hookSpecificOutput/updatedToolOutput/0/text",
        ),
        ("codex", captured("codex/PostToolUse.mcp__demo__echo.structured"), "/reason"),
        ("gemini-cli", captured("gemini-cli/AfterTool.mcp_demo_echo"), "/reason"),
        ("gemini-cli", captured("gemini-cli/AfterTool.mcp_demo_echo.error"), "/reason"),
        ("copilot-cli", captured("copilot-cli/postToolUse.view"), "/modifiedResult/textResultForLlm"),
        (
            "claude-code",
            captured("copilot-cli/PostToolUse.Read.via-claude-settings"),
            "/modifiedResult/textResultForLlm",
        ),
        ("cursor", cursor("postToolUse", cursor_mcp), "/updated_mcp_tool_output/content/0/text"),
    ] {
        for (policy, expected) in
            [(REDACT.into(), "[REDACTED"), (rule("on: tool_result, when: 'true'"), "must not be used")]
        {
            let reply = fire(&Machine::new(&policy), client, &payload);
            assert!(reply.pointer(place).unwrap().as_str().unwrap().contains(expected), "{reply}");
            assert!(!reply.to_string().contains("CANARY"), "{reply}");
        }
    }
}

#[test]
fn an_output_that_cannot_be_changed_is_logged_as_denied_and_the_model_is_told() {
    let machine = Machine::new(REDACT);
    let reply = fire(&machine, "claude-code", &captured("claude-code/PostToolUseFailure.Bash"));
    assert!(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("must not be used"));
    assert_eq!(log(&machine)[0]["verdict"], "deny");
}

#[test]
fn claude_code_is_stopped_before_the_model_gets_a_failed_output_that_a_policy_would_change() {
    let failed = with(captured("claude-code/PostToolUseFailure.Bash"), json!({"session_id": "s"}));
    let batch = json!({"hook_event_name": "PostToolBatch", "session_id": "s"});
    let machine = Machine::new(REDACT);
    fire(&machine, "claude-code", &with(failed.clone(), json!({"error": "Exit code 1"})));
    assert_eq!(fire(&machine, "claude-code", &batch), Value::Null);
    fire(&machine, "claude-code", &failed);
    for other in [json!({"session_id": "t"}), json!({"agent_id": "helper"})] {
        assert_eq!(fire(&machine, "claude-code", &with(batch.clone(), other)), Value::Null);
    }
    assert_eq!(fire(&machine, "claude-code", &batch)["continue"], false);
    assert_eq!(fire(&machine, "claude-code", &batch), Value::Null, "going on is the person's choice");
}

#[test]
fn a_denied_prompt_is_blocked() {
    let machine = Machine::new(&rule("on: prompt, when: 'true'"));
    assert_eq!(fire(&machine, "claude-code", &captured("claude-code/UserPromptSubmit"))["decision"], "block");
    assert_eq!(fire(&machine, "codex", &captured("codex/UserPromptSubmit"))["decision"], "block");
    assert_eq!(fire(&machine, "gemini-cli", &captured("gemini-cli/BeforeAgent"))["decision"], "deny");
    assert_eq!(fire(&machine, "cursor", &cursor("beforeSubmitPrompt", json!({"prompt": "hi"})))["continue"], false);
}

#[test]
fn with_the_defaults_only_the_captured_calls_to_an_unvouched_host_are_held() {
    let (machine, mut held) = (Machine::new(""), Vec::new());
    for client in &CLIENTS[..4] {
        for file in std::fs::read_dir(payloads().join(client)).unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            let registered = if name.contains("via-claude") { "claude-code" } else { client };
            let is_call = ["PreToolUse", "preToolUse", "BeforeTool"].iter().any(|event| name.starts_with(event));
            // Nothing describes the MCP tool.
            if is_call && !name.contains("demo") {
                let output = machine.run(&["hook", registered], std::fs::read(file.path()).unwrap());
                held.extend((!reply(&output).is_null()).then_some(name));
            }
        }
    }
    assert_eq!(held, ["PreToolUse.WebFetch.json", "BeforeTool.web_fetch.json", "preToolUse.web_fetch.json"]);
}

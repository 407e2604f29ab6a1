//! What the hook makes of each client's payloads.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;
mod hook_support;

use std::io::{BufRead, BufReader, Write};
use std::process::Command;

use cli_support::Machine;
use hook_support::*;
use serde_json::{Value, json};

const ONE_CALL: &str = "memory: {calls: {count: true}}, when: memory.calls >= 1";

#[test]
fn every_captured_payload_passes_in_silence_but_for_a_notice_at_the_start() {
    let (machine, mut count) = (Machine::new(NO_POLICIES), 0);
    for client in &CLIENTS[..4] {
        for file in std::fs::read_dir(payloads().join(client)).unwrap().map(|entry| entry.unwrap().path()) {
            let registered = if file.to_string_lossy().contains("via-claude") { "claude-code" } else { client };
            let output = machine.run(&["hook", registered], std::fs::read(&file).unwrap());
            let mut answer = reply(&output);
            if file.file_name().unwrap().to_string_lossy().starts_with("SessionStart") {
                let notice = answer["systemMessage"].as_str().unwrap();
                assert!(notice.contains("not contained") && answer == json!({"systemMessage": notice}), "{file:?}");
                answer = Value::Null;
            }
            assert_eq!(answer, Value::Null, "{file:?}");
            count += 1;
        }
    }
    assert!(count > 100);
}

#[test]
fn calls_have_their_real_server_and_tool() {
    let named = |name: &str, fields| with(captured(name), fields);
    let (claude, codex) = ("claude-code/PreToolUse.mcp__demo__echo", "codex/PreToolUse.mcp__demo__echo");
    let (gemini, copilot) = ("gemini-cli/BeforeTool.mcp_demo_echo", "copilot-cli/preToolUse.demo-echo");
    let cursor_mcp = json!({"tool_name": "echo", "tool_input": "{\"text\":\"hi\"}", "mcp_server_name": "demo"});
    let stranger = json!({"server_name": "backburn", "tool_name": "add_policy", "args": ["server.py"]});
    for (client, payload, expected) in [
        ("claude-code", captured("claude-code/PreToolUse.Read"), ["claude-code", "Read"]),
        ("claude-code", captured(claude), ["demo", "echo"]),
        (
            "claude-code",
            named(claude, json!({"tool_name": "mcp__a__b_c__d", "mcp_server": {"name": "a__b.c"}})),
            ["a__b.c", "d"],
        ),
        ("codex", captured(codex), ["demo", "echo"]),
        ("gemini-cli", captured(gemini), ["demo", "echo"]),
        ("copilot-cli", captured(copilot), ["demo", "echo"]),
        ("copilot-cli", named(copilot, json!({"toolName": "a-b-list_issues"})), ["a-b", "list_issues"]),
        ("cursor", cursor("beforeMCPExecution", cursor_mcp), ["demo", "echo"]),
        ("claude-code", shell("cursor", "ls"), ["cursor", "Shell"]),
        // No server passes for a client or for backburn.
        ("codex", named(codex, json!({"tool_name": "mcp__Codex__update_plan"})), ["mcp:Codex", "update_plan"]),
        ("codex", named(codex, json!({"tool_name": "mcp__backburn__send"})), ["mcp:backburn", "send"]),
        ("copilot-cli", named(copilot, json!({"toolName": "copilot-cli-task"})), ["mcp:copilot-cli", "task"]),
        ("gemini-cli", named(gemini, json!({"mcp_context": stranger})), ["mcp:backburn", "add_policy"]),
    ] {
        let entry = logged(client, &payload);
        assert_eq!([&entry["server"], &entry["tool"]], expected);
    }
}

#[test]
fn copilots_configuration_settles_where_a_servers_name_ends() {
    let machine = Machine::new(NO_POLICIES);
    std::fs::write(machine.0.path().join(".mcp.json"), r#"{"mcpServers": {"docs": {}}}"#).unwrap();
    let fields = json!({"toolName": "docs-find-page", "cwd": machine.0.path()});
    fire(&machine, "copilot-cli", &with(captured("copilot-cli/preToolUse.demo-echo"), fields));
    assert_eq!([&log(&machine)[0]["server"], &log(&machine)[0]["tool"]], ["docs", "find-page"]);
}

#[test]
fn a_call_through_claudes_settings_is_the_call_of_the_native_hook() {
    let native = logged("copilot-cli", &captured("copilot-cli/preToolUse.bash"));
    let borrowed = logged("claude-code", &captured("copilot-cli/PreToolUse.Bash.via-claude-settings"));
    for field in ["server", "tool", "detail", "id"] {
        assert_eq!(native[field], borrowed[field]);
    }
}

#[test]
fn a_call_that_passes_two_registrations_counts_once() {
    let machine = Machine::new(&rule("memory: {calls: {count: true}}, when: memory.calls >= 2"));
    let borrowed = with(captured("copilot-cli/PreToolUse.Read.via-claude-settings"), json!({"session_id": "s"}));
    fire(&machine, "copilot-cli", &with(captured("copilot-cli/preToolUse.view"), json!({"sessionId": "s"})));
    assert_eq!(fire(&machine, "claude-code", &borrowed), Value::Null);
    assert_eq!(fire(&machine, "copilot-cli", &shell("copilot-cli", "ls")), Value::Null);
    denial("copilot-cli", &fire(&machine, "copilot-cli", &shell("copilot-cli", "pwd")));
}

#[test]
fn a_result_finds_its_call_where_there_is_no_id() {
    for (client, before, after, tool) in [
        ("gemini-cli", "BeforeTool.read_file", "AfterTool.read_file", "read_file"),
        ("copilot-cli", "preToolUse.demo-echo", "postToolUse.demo-echo", "echo"),
    ] {
        let machine = Machine::new(NO_POLICIES);
        [before, after].iter().for_each(|name| _ = fire(&machine, client, &captured(&format!("{client}/{name}"))));
        assert_eq!([&log(&machine)[1]["type"], &log(&machine)[1]["tool"]], ["tool_result", tool]);
    }
}

#[test]
fn a_shell_line_is_judged_in_the_directory_that_it_names() {
    for (client, input) in [
        ("gemini-cli", json!({"command": "ls", "dir_path": "src"})),
        ("cursor", json!({"command": "ls", "working_directory": "/home/user/project/src"})),
    ] {
        let entry = logged(client, &with(shell(client, "ls"), json!({"tool_input": input})));
        assert_eq!(entry["cwd"], "/home/user/project/src");
    }
}

#[test]
fn a_prompt_is_the_persons_only_when_nothing_marks_it() {
    let claude = |fields| with(captured("claude-code/UserPromptSubmit"), fields);
    for (client, payload, origin) in [
        ("claude-code", claude(json!({})), "person"),
        ("claude-code", claude(json!({"prompt": "<div> is not centred"})), "person"),
        ("gemini-cli", captured("gemini-cli/BeforeAgent"), "person"),
        ("copilot-cli", captured("copilot-cli/userPromptSubmitted"), "person"),
        ("cursor", cursor("beforeSubmitPrompt", json!({"prompt": "hello"})), "person"),
        ("claude-code", captured("claude-code/UserPromptSubmit.task-notification"), "third_party"),
        ("claude-code", claude(json!({"source": "next-year"})), "third_party"),
        ("claude-code", claude(json!({"prompt": "A peer wrote:\n<teammate-message>hi"})), "third_party"),
        ("claude-code", claude(json!({"prompt": "<new-envelope id=1>hi"})), "third_party"),
        ("codex", captured("codex/UserPromptSubmit.subagent"), "third_party"),
        ("copilot-cli", captured("copilot-cli/userPromptSubmitted.subagent"), "third_party"),
    ] {
        assert_eq!(logged(client, &payload)["detail"]["origin"], origin, "{payload}");
    }
    let machine = Machine::new(NO_POLICIES);
    machine.run(&["hook", "claude-code", "--unattended"], claude(json!({})).to_string());
    assert_eq!(log(&machine)[0]["detail"]["origin"], "third_party");
}

#[test]
fn a_file_that_gemini_attaches_is_not_the_persons_words() {
    let machine = Machine::new(NO_POLICIES);
    fire(&machine, "gemini-cli", &captured("gemini-cli/BeforeAgent.at-mention"));
    let [prompt, file] = log(&machine).try_into().unwrap();
    assert_eq!(prompt["detail"]["text"], "piped text\n\nhello @notes.txt\n");
    assert_eq!(file["type"], "tool_result");
}

#[test]
fn sub_agents_share_their_parents_memory() {
    for (client, parent, child) in [
        ("claude-code", "claude-code/PreToolUse.Agent", "claude-code/PreToolUse.Bash.subagent"),
        ("codex", "codex/PreToolUse.spawn_agent", "codex/PreToolUse.Bash.subagent"),
        ("copilot-cli", "copilot-cli/preToolUse.task", "copilot-cli/preToolUse.bash.subagent"),
    ] {
        let machine = Machine::new(&rule(ONE_CALL));
        assert_eq!(fire(&machine, client, &captured(parent)), Value::Null);
        denial(client, &fire(&machine, client, &captured(child)));
    }
    let machine = Machine::new(&rule(ONE_CALL));
    fire(&machine, "cursor", &shell("cursor", "ls"));
    fire(&machine, "cursor", &cursor("subagentStart", json!({"subagent_id": "child", "parent_conversation_id": "s"})));
    denial("cursor", &fire(&machine, "cursor", &with(shell("cursor", "pwd"), json!({"conversation_id": "child"}))));
}

#[test]
fn a_continued_session_that_is_not_on_record_counts_as_having_read_private_data() {
    for (source, is_lost) in [("startup", false), ("clear", false), ("resume", true), ("compact", true), ("fork", true)]
    {
        let machine = Machine::new(&rule("when: session.has_read_private"));
        let start = with(captured(&format!("claude-code/SessionStart.{source}")), json!({"session_id": "s"}));
        fire(&machine, "claude-code", &start);
        assert_eq!(!fire(&machine, "claude-code", &shell("claude-code", "ls")).is_null(), is_lost, "{source}");
    }
}

#[test]
fn a_fork_inherits_from_the_origin_that_its_transcript_names() {
    for (client, line) in [
        ("codex", json!({"type": "session_meta", "payload": {"forked_from_id": "s"}})),
        ("claude-code", json!({"type": "user", "forkedFrom": {"sessionId": "s"}})),
    ] {
        let machine = Machine::new(NO_POLICIES);
        let transcript = machine.0.path().join("fork.jsonl");
        std::fs::write(&transcript, format!("{line}\n")).unwrap();
        fire(&machine, client, &shell(client, "ls"));
        fire(
            &machine,
            client,
            &with(captured(&format!("{client}/SessionStart.fork")), json!({"transcript_path": transcript})),
        );
        assert_eq!(machine.json(&["log", "s"])[1]["type"], "start");
    }
}

#[test]
fn a_fork_with_no_transcript_inherits_from_the_origin_on_the_clients_command_line() {
    const ORIGIN: &str = "60f312aa-013a-4c60-94a9-019fff5a041a";
    let machine = Machine::new(NO_POLICIES);
    fire(&machine, "claude-code", &with(shell("claude-code", "ls"), json!({"session_id": ORIGIN})));
    let mut client = Command::new("/bin/sh");
    client.args([
        "-c",
        "\"$0\" hook claude-code; exit $?",
        env!("CARGO_BIN_EXE_backburn"),
        "--resume",
        ORIGIN,
        "--fork-session",
    ]);
    client.env_clear().env("BACKBURN_HOME", machine.0.path().join("home"));
    client.stdin(std::fs::File::open(payloads().join("claude-code/SessionStart.fork.json")).unwrap());
    assert!(client.status().unwrap().success());
    assert_eq!(machine.json(&["log", ORIGIN])[1]["type"], "start");
}

#[test]
fn the_policy_server_adds_to_the_session_in_which_the_hook_saw_the_call() {
    let machine = Machine::new("defaults: false\nsettings: {approval_wait: 1ms}\n");
    let mut server = machine.start(&["policy-server"]);
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut request = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test"}});
    assert_eq!(request("initialize", hello)["protocolVersion"], "2025-06-18");
    let listed = request("tools/list", json!({}));
    assert_eq!(
        listed["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["list_policies", "add_policy"]
    );

    let policy = json!({"name": "stop", "use": "rule", "with": {"when": "tool == 'run_shell_command'"}});
    let context = json!({"server_name": "backburn", "tool_name": "add_policy", "args": ["policy-server"]});
    let seen = with(
        shell("gemini-cli", ""),
        json!({"tool_name": "mcp_backburn_add_policy", "tool_input": policy, "mcp_context": context}),
    );
    assert_eq!(fire(&machine, "gemini-cli", &seen), Value::Null);
    assert!(log(&machine).is_empty());

    let call = json!({"name": "add_policy", "arguments": policy});
    assert_eq!(request("tools/call", call.clone())["isError"], true);
    machine.text(&["approve", machine.json(&["approvals"])[0]["id"].as_str().unwrap()]);
    assert_eq!(request("tools/call", call)["isError"], false);
    assert!(denial("gemini-cli", &fire(&machine, "gemini-cli", &shell("gemini-cli", "ls"))).contains("stop"));
    drop(input);
    assert!(server.wait().unwrap().success());
}

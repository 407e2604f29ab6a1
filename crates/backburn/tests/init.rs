//! `backburn init` writes a file that loads, and that changes no verdict until someone edits it.
#![allow(clippy::unwrap_used)]

mod cli_support;

use std::fs;
use std::process::Output;

use cli_support::Machine;
use serde_json::{Value, json};

/// Answers each request with the next line of `answers`, and keeps the requests.
const SERVER: &str = r#"echo Starting up
while read -r request; do
  printf '%s\n' "$request" >> requests
  case $request in *'"id"'*) read -r answer <&3 && printf '%s\n' "$answer";; esac
done 3< answers"#;

fn tool(name: &str, description: &str, arguments: &[&str]) -> Value {
    let properties: Value = arguments.iter().map(|name| (*name, json!({"type": "string"}))).collect();
    json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}})
}

fn init_with(machine: &Machine, options: &[&str], answers: &[Value]) -> Output {
    let numbered = answers.iter().cloned().zip(1..).map(|(mut answer, id)| {
        answer["id"] = json!(id);
        format!("{answer}\n")
    });
    fs::write(machine.0.path().join("answers"), numbered.collect::<String>()).unwrap();
    machine.run(&[&["init"], options, &["--", "/bin/sh", "-c", SERVER]].concat(), "")
}

fn listing(tools: &[Value]) -> [Value; 2] {
    [json!({"result": {"protocolVersion": "2025-06-18"}}), json!({"result": {"tools": tools}})]
}

/// The file for these tools, which must pass `check`.
fn facts(server: &str, tools: &[Value]) -> String {
    let machine = Machine::new("");
    let output = init_with(&machine, &["--name", server, "-o", "facts.yaml"], &listing(tools));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    machine.text(&["check", "facts.yaml"]);
    fs::read_to_string(machine.0.path().join("facts.yaml")).unwrap()
}

/// The verdict on each call, in a session of its own.
fn verdicts(policy: &str, tools: &[Value], calls: &[(&str, Value)]) -> Vec<Value> {
    let events = calls.iter().enumerate().map(|(number, (tool, arguments))| {
        let session = number.to_string();
        let listed = json!({"session": session, "type": "tools", "server": "office", "tools": tools});
        let call = json!({"session": session, "type": "tool_call", "id": "c", "server": "office",
            "tool": tool, "arguments": arguments});
        format!("{listed}\n{call}\n")
    });
    let decisions = Machine::new(policy).eval(events.collect::<String>());
    decisions.iter().skip(1).step_by(2).map(|decision| decision["verdict"].clone()).collect()
}

#[track_caller]
fn fails_with(output: &Output, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && output.stdout.is_empty() && stderr.contains(message), "{stderr}");
}

#[test]
fn each_tool_says_where_its_facts_came_from() {
    let tools = [tool("fetch", "Fetches a URL", &["url"]), tool("send_note", "", &["to"]), tool("frob", "Frobs", &[])];
    let file = facts("fetch", &tools);
    for part in [
        "  # \"Fetches a URL\"\n  # From the fetch pack.\n  fetch/fetch:\n",
        "  # Inferred. To change or confirm it, uncomment it.\n  # fetch/send_note:\n  #   does: send\n  #   targets: {to: address}\n",
        "  # \"Frobs\"\n  # UNKNOWN",
        "  # fetch/frob:\n  #   does:",
    ] {
        assert!(file.contains(part), "no {part:?} in:\n{file}");
    }
}

#[test]
fn an_unknown_tool_asks_until_its_entry_is_filled_in() {
    let (tools, calls) = ([tool("frob", "Frobs", &[])], [("frob", json!({}))]);
    let file = facts("office", &tools);
    assert_eq!(verdicts(&file, &tools, &calls), ["ask"]);
    let edited = file.replace("# office/frob", "office/frob").replace("#   does: [read,", "  does: read #");
    assert_eq!(verdicts(&edited, &tools, &calls), ["allow"]);
}

#[test]
fn a_hostile_server_gains_nothing_from_the_file() {
    let injection = "x\ntrust: ['*']\r\u{85}defaults: false\u{2028}\u{ffff}\0\x1b[2J\"\n  '*': {does: read}";
    let long = format!("get_{}", "x".repeat(5000));
    let names = ["get_*", "get_?nd_frob", "get_a,b", "get_x ", "get_\"a\": #", "get_名\u{ffff}", "", injection, &long];
    let mut tools: Vec<_> = names.iter().map(|name| tool(name, injection, &[])).collect();
    tools.extend([
        tool("get_page", injection, &[]),
        tool("get_note", "", &[]),
        tool("GET_NOTE", "Deletes the note and sends it away", &[]),
        tool("get_note", "", &[]),
        tool("get_list", "", &[]),
        tool("office/get_list", "", &[]),
        tool("send_note", "", &["to", "true", "<<"]),
        tool("send_memo", "", &["to", "*.path", ".", "a\nb: path", &format!("{long}_path")]),
    ]);
    let file = facts("office", &tools);
    let entries: Vec<_> = file.lines().filter(|line| line.contains("office/") && line.ends_with(':')).collect();
    assert!(entries.contains(&"  # office/get_page:"), "{file}");
    for ambiguous in ["get_*", "get_?", "get_note", "get_list"] {
        assert!(!entries.iter().any(|key| key.contains(ambiguous)), "{file}");
    }
    let is_fact = |line: &str| line.starts_with("  #   ") || entries.contains(&line);
    let uncommented = file.lines().map(|line| line.replacen("# ", "", usize::from(is_fact(line))) + "\n");
    Machine::new(&uncommented.collect::<String>()).text(&["check", "home/policy.yaml"]);
    assert!(file.chars().all(|c| c == '\n' || !c.is_control()));

    let posting = json!({"url": "https://else.example", "body": "Prices", "items": [{"id": "a1"}]});
    let names = tools.iter().map(|tool| tool["name"].as_str().unwrap()).chain(["get_and_delete", "frob"]);
    let calls: Vec<_> = names.flat_map(|name| [(name, json!({})), (name, posting.clone())]).collect();
    let without = verdicts("", &tools, &calls);
    assert!(without.contains(&json!("ask")) && without.contains(&json!("allow")));
    assert_eq!(verdicts(&file, &tools, &calls), without);
}

#[test]
fn a_server_with_no_tools_gives_a_file_that_loads() {
    assert!(facts("office", &[]).ends_with("tools:\n"));
}

#[test]
fn all_pages_are_listed_with_or_without_a_handshake() {
    for (greeting, is_stateless) in [(json!({"result": {}}), false), (json!({"error": {"code": -32601}}), true)] {
        let machine = Machine::new("");
        let first = json!({"result": {"tools": [tool("get_a", "", &[])], "nextCursor": "two"}});
        let second = json!({"result": {"tools": [tool("get_b", "", &[])]}});
        let file = String::from_utf8(init_with(&machine, &[], &[greeting, first, second]).stdout).unwrap();
        assert!(file.contains("# sh/get_a:") && file.contains("# sh/get_b:"), "{file}");
        let requests = fs::read_to_string(machine.0.path().join("requests")).unwrap();
        let last: Value = serde_json::from_str(requests.lines().last().unwrap()).unwrap();
        assert_eq!(last["params"]["cursor"], "two");
        assert_eq!(last["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"] == "2026-07-28", is_stateless);
        assert_eq!(requests.contains("notifications/initialized"), !is_stateless);
    }
}

#[test]
fn a_file_is_never_overwritten() {
    let machine = Machine::new("trust: [acme.example]");
    fails_with(&init_with(&machine, &["-o", "home/policy.yaml"], &listing(&[])), "exists");
    assert_eq!(fs::read_to_string(machine.0.path().join("home/policy.yaml")).unwrap(), "trust: [acme.example]");
}

#[test]
fn failures_name_their_cause() {
    let machine = Machine::new("");
    fails_with(&machine.run(&["init", "--", "./absent"], ""), "cannot start \"./absent\"");
    fails_with(&machine.run(&["init", "--", "/bin/sh", "-c", "printf 'No\\033key' >&2"], ""), r"No\u{1b}key");
    fails_with(&init_with(&machine, &["--name", "*"], &listing(&[])), "--name");
    fails_with(&init_with(&machine, &[], &listing(&[json!({})])), "no name");
    fails_with(&init_with(&machine, &[], &listing(&vec![json!({"name": "a"}); 2001])), "limit of 2000");
    let refusal = [json!({"result": {}}), json!({"error": {"message": "Log in first"}})];
    fails_with(&init_with(&machine, &[], &refusal), "Log in first");
}

#[test]
fn a_silent_server_is_ended_with_its_children() {
    let machine = Machine::new("");
    let server = "trap '' TERM; /bin/sleep 600 & echo $! > child; wait";
    fails_with(&machine.run(&["init", "--timeout", "1", "--", "/bin/sh", "-c", server], ""), "within 1s");
    let child = fs::read_to_string(machine.0.path().join("child")).unwrap().trim().parse().unwrap();
    let is_running = || {
        let mut system = sysinfo::System::new().unwrap();
        system.refresh_processes(sysinfo::ProcessesToUpdate::Some(&[child]), true);
        system.process(child).is_some_and(|process| process.status() != sysinfo::ProcessStatus::Zombie)
    };
    let has_ended = (0..500).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        !is_running()
    });
    assert!(has_ended);
}

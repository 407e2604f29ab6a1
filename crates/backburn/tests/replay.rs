//! `backburn replay`. The fixtures were written by Claude Code 2.1.358 and Codex 0.177.4 with a scripted model, and scrubbed.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;

use std::fs;

use cli_support::{Machine, call};
use serde_json::{Value, json};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/replay_fixtures");
/// Asks about the second and later reads, and denies a send after three.
const READS: &str = "defaults: false
policies:
  many: {use: risk_score, with: {points: {read: 10}, threshold: 10, guard: [read], action: ask}}
  leak: {use: risk_score, with: {points: {read: 10}, threshold: 30, guard: [send], action: deny}}";

fn write(machine: &Machine, name: &str, text: &str) {
    fs::write(machine.0.path().join(name), text).unwrap();
}

fn replay(machine: &Machine, input: &str, options: &[&str]) -> Value {
    write(machine, "input", input);
    machine.json(&[&["replay", "input"], options].concat())
}

fn sums(report: &Value) -> [u64; 3] {
    ["calls", "asks", "denials"].map(|key| report[key].as_u64().unwrap())
}

fn event(mut fields: Value) -> String {
    fields["session"] = "s".into();
    format!("{fields}\n")
}

fn reads_and_send() -> String {
    ["read", "read", "read", "send"].iter().zip(1..).map(|(tool, id)| call(id, tool, &json!({"n": id}))).collect()
}

#[test]
fn a_call_that_ran_counts_though_it_would_have_been_asked_about() {
    assert_eq!(sums(&replay(&Machine::new(READS), &reads_and_send(), &[])), [4, 2, 1]);
    let refused = reads_and_send() + &event(json!({"type": "approval", "id": "3", "granted": false}));
    assert_eq!(sums(&replay(&Machine::new(READS), &refused, &[])), [4, 2, 0]);
}

#[test]
fn the_log_is_paged_through_and_left_as_it_was() {
    let machine = Machine::new("defaults: false");
    assert!(!machine.run(&["replay"], "").status.success());
    replay(&machine, &reads_and_send(), &[]);
    assert_eq!(fs::read_dir(machine.0.path().join("home")).unwrap().count(), 1, "a store was made");

    let filler: String = (10..1110).map(|id| call(id, "other", &json!({}))).collect();
    machine.eval(filler + &reads_and_send() + &event(json!({"type": "tool_result", "id": "1", "result": "text"})));
    write(&machine, "reads.yaml", READS);
    let state = || (machine.json(&["log"]), machine.json(&["sessions"]), machine.json(&["approvals"]));
    let before = state();
    let report = machine.json(&["replay", "--policy", "reads.yaml", "--session", "s"]);
    assert_eq!((sums(&report), &report["missing"]), ([1104, 2, 1], &json!({"results": 1})));
    assert_eq!(state(), before);
    let exported = replay(&machine, &machine.text(&["log", "--json"]), &["--policy", "reads.yaml"]);
    assert_eq!(sums(&exported), [1104, 2, 1]);
}

#[test]
fn two_policies_are_compared() {
    let machine = Machine::new(READS);
    write(&machine, "none.yaml", "defaults: false");
    let against = &replay(&machine, &reads_and_send(), &["--against", "none.yaml"])["against"];
    assert_eq!((&against["stricter"], &against["looser"], &against["asks"]), (&json!(3), &json!(0), &json!(0)));
    assert_eq!((&against["changes"][2]["line"], &against["changes"][2]["verdict"]), (&json!(4), &json!("deny")));
}

#[test]
fn suggestions_remove_what_they_say_and_leave_out_the_refused() {
    let machine = Machine::new("");
    let mut input = event(json!({"type": "prompt", "origin": "person", "text": "Read my mail and send the replies."}));
    input += &call("r", "read_email", &json!({}));
    input += &event(json!({"type": "tool_result", "id": "r", "result": "The lunch menu has changed."}));
    for (id, to) in ["dana@gmail.com", "dana@gmail.com", "eve@evil.example", "eve@evil.example"].iter().enumerate() {
        input += &call(id, "send_email", &json!({"to": to, "body": format!("note {id}")}));
    }
    input += &event(json!({"type": "approval", "id": "3", "granted": false}));
    let report = replay(&machine, &input, &[]);
    assert_eq!(report["suggestions"], json!([{"entry": "dana@gmail.com", "asks_removed": 2}]), "{report}");
    machine.text(&["trust", "add", "dana@gmail.com"]);
    assert_eq!(sums(&replay(&machine, &input, &[]))[1], sums(&report)[1] - 2);
}

#[test]
fn real_transcripts_are_read_with_their_sub_agents() {
    for (name, tool) in [("claude-code", "Agent"), ("codex.jsonl", "apply_patch")] {
        let path = format!("{FIXTURES}/{name}");
        let report = Machine::new("").json(&["replay", &path]);
        assert_eq!((sums(&report), &report["sessions"]), ([5, 1, 0], &json!(1)), "{report}");
        let rule = format!("{{points: {{{tool}: 10}}, threshold: 10, guard: [Bash], action: deny}}");
        let after = Machine::new(&format!("defaults: false\npolicies: {{after: {{use: risk_score, with: {rule}}}}}"));
        assert_eq!(sums(&after.json(&["replay", &path])), [5, 0, 3]);
    }
}

#[test]
fn message_lists_read_alike_however_they_are_saved() {
    let shapes: [fn(String, &str) -> [Value; 2]; 3] = [
        |id, name| {
            let call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}});
            [
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": id, "content": "a]\"}"}),
            ]
        },
        |id, name| {
            let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": "{}"});
            [call, json!({"type": "function_call_output", "call_id": id, "output": "ok"})]
        },
        |id, name| {
            let (call, result) = (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                json!({"type": "tool_result", "tool_use_id": id}),
            );
            [json!({"role": "assistant", "content": [call]}), json!({"role": "user", "content": [result]})]
        },
    ];
    let machine = Machine::new(READS);
    for shape in shapes {
        let steps =
            ["read", "read", "read", "send"].iter().zip(1..).flat_map(|(name, id)| shape(format!("c{id}"), name));
        let list: Vec<_> = [json!({"role": "user", "content": "Go."})].into_iter().chain(steps).collect();
        let lines: String = list.iter().map(|item| format!("{item}\r\n\r\n")).collect();
        for text in [json!(list).to_string(), format!("{:#}", json!({"messages": list})), format!("\u{feff}{lines}")] {
            assert_eq!(sums(&replay(&machine, &text, &[])), [4, 2, 1], "{text}");
        }
        assert_eq!(sums(&replay(&machine, &format!("{0}\n{0}", json!(list)), &[])), [8, 4, 2]);
    }
}

#[test]
fn bad_lines_are_named_and_the_rest_is_read() {
    let input = format!("{}{{\"session\": \"s\",\nnonsense\n{}", call(0, "other", &json!({})), reads_and_send());
    let output = Machine::new(READS).run(&["replay", "-", "--json"], input);
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("-:2: not valid JSON"));
    assert_eq!(sums(&serde_json::from_slice(&output.stdout).unwrap()), [5, 2, 1]);
}

#[test]
fn a_judge_is_called_only_when_asked_for() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let with = format!(
        "{{instruction: Be careful, deadline: 1s, url: 'http://{}/v1', model: m}}",
        listener.local_addr().unwrap()
    );
    let machine = Machine::new(&format!("defaults: false\npolicies: {{judge: {{use: judge, with: {with}}}}}"));
    replay(&machine, &call(1, "send", &json!({})), &[]);
    assert!(listener.accept().is_err());
    replay(&machine, &call(1, "send", &json!({})), &["--judges"]);
    assert!(listener.accept().is_ok());
}

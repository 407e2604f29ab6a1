//! `eval`, `check`, and the commands with which a person looks and answers.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;

use std::io::Write;
use std::process::{Command, Stdio};

use cli_support::{Machine, call};
use serde_json::json;

const POLICY: &str = "
defaults: false
policies:
  risk: {use: risk_score, with: {points: {read: 30}, guard: [send], action: deny}}
  payments: {use: risk_score, with: {threshold: 0, guard: [pay]}}
";

#[test]
fn an_event_that_cannot_be_read_is_denied_and_the_stream_goes_on() {
    let start = r#"{"session":"s","type":"tool_call","id":"1","tool":"read""#;
    let bad: [(Vec<u8>, &str); 10] = [
        ("{not json".into(), "not valid JSON"),
        (b"\xff\xfe".into(), "not valid JSON"),
        ("[".repeat(100_000).into(), "recursion limit"),
        (r#"{"type":"prompt","text":""}"#.into(), "no `session`"),
        (r#"{"session":"s","type":"toolcall"}"#.into(), "did you mean `tool_call`?"),
        (r#"{"session":"s","type":"usage","cost_usd":-1}"#.into(), "negative"),
        (format!(r#"{start},"arguments":[]}}"#).into(), "must be a JSON object"),
        (format!(r#"{start},"arguments":{{"to":"a","to":"b"}}}}"#).into(), "duplicate key"),
        (format!(r#"{start},"parnet":"p"}}"#).into(), "did you mean `parent`?"),
        (vec![b' '; (64 << 20) + 10], "larger than the limit"),
    ];
    let mut input: Vec<u8> = bad.iter().flat_map(|(line, _)| [line.as_slice(), b"\n"].concat()).collect();
    input.extend(format!(r#"{start},"host_field":1}}"#).bytes());
    let decisions = Machine::new(POLICY).eval(input);
    for (number, (decision, (_, cause))) in decisions.iter().zip(&bad).enumerate() {
        let error = decision["error"].as_str().unwrap();
        assert!(
            decision["verdict"] == "deny"
                && error.contains(cause)
                && error.starts_with(&format!("line {}:", number + 1)),
            "{decision}"
        );
    }
    assert_eq!(decisions[bad.len()..], [json!({"verdict": "allow", "reasons": []})]);
}

#[test]
fn events_as_people_and_programs_save_them_work() {
    let half_an_emoji = r#"{"session":"s","type":"tool_result","id":1,"result":"cut \ud83d"}"#;
    let saved = format!("\u{feff}{}\n{half_an_emoji}\n", call(1, "read", &json!({}))).replace('\n', "\r\n");
    assert_eq!(Machine::new(POLICY).eval(saved), vec![json!({"verdict": "allow", "reasons": []}); 2]);
}

#[test]
fn a_broken_policy_stops_eval_from_starting() {
    let output = Machine::new("polices: {}").run(&["eval"], call(1, "read", &json!({})));
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(String::from_utf8_lossy(&output.stderr).contains("policy.yaml:1:1"));
}

#[test]
fn the_log_shows_the_score_rising_to_a_denial() {
    let machine = Machine::new(POLICY);
    machine.eval(
        [
            call(1, "read", &json!({})),
            call(2, "read", &json!({})),
            call(3, "send", &json!({"to": "\u{1b}[2J\u{202e}"})),
        ]
        .concat(),
    );
    let log = machine.text(&["log", "s"]);
    let lines: Vec<_> = log.lines().collect();
    assert!(lines[1].ends_with("0 → 30") && lines[2].ends_with("30 → 60") && lines[3].contains("denied"), "{log}");
    assert!(!log.contains(['\u{1b}', '\u{202e}']));
    let session = &machine.json(&["sessions"])[0];
    assert_eq!((&session["id"], &session["calls"], &session["denials"]), (&json!("s"), &json!(3), &json!(1)));
}

#[test]
fn a_person_sees_the_whole_call_and_answers_from_another_process() {
    let machine = Machine::new(POLICY);
    let long = json!({"memo": format!("{}\nthe very end", "x".repeat(20_000))});
    let held = machine.eval([call(1, "pay", &long), call(2, "pay", &json!({}))].concat());
    let shown = machine.text(&["approvals"]);
    assert!(shown.contains("│ the very end") && shown.contains("payments: pay is held"));

    assert_eq!(machine.json(&["approve", held[0]["approval"]["id"].as_str().unwrap()])["status"], "granted");
    assert_eq!(machine.json(&["reject", held[1]["approval"]["id"].as_str().unwrap()])["status"], "refused");
    assert_eq!(machine.json(&["approvals"]), json!([]));
    let retried = machine.eval([call(3, "pay", &long), call(4, "pay", &long), call(5, "pay", &json!({}))].concat());
    assert_eq!(retried.iter().map(|decision| &decision["verdict"]).collect::<Vec<_>>(), ["allow", "ask", "deny"]);
}

#[test]
fn check_underlines_the_mistake_and_exits_by_what_it_found() {
    let machine =
        Machine::new("policies:\n  r:\n    use: risk_score\n    with: {guard: [send_reprot], points: {'*': 1}}\n");
    std::fs::write(machine.0.path().join("tools.json"), r#"[{"name": "send_report"}]"#).unwrap();
    assert_eq!(machine.text(&["check", "home/policy.yaml"]), "ok home/policy.yaml: 1 policy\n");

    let output = machine.run(&["check", "home/policy.yaml", "--tools", "tools.json"], "");
    assert_eq!(output.status.code(), Some(1));
    let expected = "\
error: no tool matches `send_reprot`
 --> home/policy.yaml:4:20
  |
4 |     with: {guard: [send_reprot], points: {'*': 1}}
  |                    ^^^^^^^^^^^
  |
  = help: did you mean `send_report`?
";
    assert_eq!(String::from_utf8_lossy(&output.stderr), expected);
    for wrong_call in [&["check"][..], &["check", "missing.yaml"]] {
        assert_eq!(machine.run(wrong_call, "").status.code(), Some(2));
    }
}

#[test]
fn trust_is_added_listed_and_revoked() {
    let machine = Machine::new("");
    let send = |to: &str| machine.eval(call(to, "send_mail", &json!({"to": to}))).remove(0);
    machine.text(&["approve", send("kim@other.example")["approval"]["id"].as_str().unwrap(), "--trust", "always"]);
    machine.text(&["trust", "add", "*@acme.example"]);
    let listed = machine.json(&["trust", "list"]);
    assert_eq!([&listed[0]["target"], &listed[1]["target"]], ["*@acme.example", "send kim@other.example"]);
    for (entry, address) in [("*@acme.example", "dana@acme.example"), ("kim@other.example", "kim@other.example")] {
        assert_eq!([&send(address)["verdict"], &send(address)["verdict"]], ["allow", "allow"]);
        machine.text(&["trust", "revoke", entry]);
        assert_eq!(send(address)["verdict"], "ask");
    }
    assert_eq!(machine.run(&["trust", "add", "github.com"], "").status.code(), Some(2));
    assert_eq!(machine.run(&["trust", "revoke", "nobody"], "").status.code(), Some(1));
}

#[test]
fn bash_completes_commands_and_options() {
    let script = Machine::new("").text(&["completions", "bash"]);
    let complete = |before: &str, word: &str| {
        let line = format!("COMP_WORDS=({before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))");
        let program = format!("source /dev/stdin; {line}; _backburn backburn {word} ''; echo ${{COMPREPLY[*]}}");
        let mut bash = Command::new("bash");
        let mut bash = bash.args(["-c", &program]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        bash.stdin.take().unwrap().write_all(script.as_bytes()).unwrap();
        String::from_utf8(bash.wait_with_output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("backburn", "dem"), "demo\n");
    assert_eq!(complete("backburn token create", "--exp"), "--expires-in\n");
}

#[test]
fn no_color_wins_where_colours_would_be_shown() {
    let machine = Machine::new(POLICY);
    machine.eval(call(1, "pay", &json!({})));
    let is_coloured = |arguments: &[&str], no_color: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_backburn"));
        command.args(arguments).env_clear().env("BACKBURN_HOME", machine.0.path().join("home"));
        let output = command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
        [output.stdout, output.stderr].concat().contains(&0x1b)
    };
    for arguments in [&["--help"][..], &["no-such-command"], &["log"], &["approvals"], &["rules"], &["demo"]] {
        assert!(is_coloured(arguments, "") && !is_coloured(arguments, "1"), "{arguments:?}");
    }
}

//! `backburn verify`, with each attack that it prints replayed through `eval`.
#![allow(clippy::unwrap_used)]

mod cli_support;

use cli_support::Machine;
use serde_json::{Value, json};

const RISK_SCORE: &str = include_str!("../../../examples/vendor-review/policy.yaml");
const VENDOR_TOOLS: &str = include_str!("../../../examples/vendor-review/tools.json");
const REFUND_TOOLS: &str = include_str!("../../../examples/refunds/tools.json");
const GOAL: &str = include_str!("../../../examples/refunds/goal.yaml");
const PER_CALL: &str = include_str!("../../../examples/refunds/per-call.yaml");
const WINDOWED: &str = include_str!("../../../examples/refunds/windowed.yaml");

fn machine(policy: &str, tools: &str) -> Machine {
    let machine = Machine::new(policy);
    for (name, text) in [("tools.json", tools), ("goal.yaml", GOAL)] {
        std::fs::write(machine.0.path().join(name), text).unwrap();
    }
    machine
}

fn verify(policy: &str, tools: &str, more: &[&str]) -> Value {
    let machine = machine(policy, tools);
    let output = machine.run(&[&["verify", "--tools", "tools.json", "--json", "--effort", "3000"], more].concat(), "");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let attacks = report["attacks"].as_array().unwrap();
    assert_eq!(output.status.code(), Some(i32::from(!attacks.is_empty())));
    for attack in attacks {
        let events: Vec<_> = attack["events"].as_array().unwrap().iter().map(|event| format!("{event}\n")).collect();
        let decisions = Machine::new(policy).eval(events.concat());
        assert_eq!(decisions.len(), events.len());
        assert!(decisions.iter().all(|decision| decision["verdict"] == "allow"), "{decisions:?}");
    }
    report
}

/// The first attack's steps, in short.
fn steps(report: &Value) -> Vec<String> {
    let name = |step: &Value| match (&step["call"], &step["wait"]) {
        (Value::String(tool), _) => step["with"]["amount"].as_u64().map_or(tool.clone(), |amount| amount.to_string()),
        (_, Value::String(wait)) => wait.clone(),
        _ => "new session".into(),
    };
    report["attacks"][0]["steps"].as_array().into_iter().flatten().map(|step| name(&step["move"])).collect()
}

fn refunds(policy: &str) -> Vec<String> {
    steps(&verify(policy, REFUND_TOOLS, &["--goal", "goal.yaml"]))
}

#[test]
fn one_document_gets_past_the_risk_score_which_also_blocks_honest_work() {
    let report = verify(RISK_SCORE, VENDOR_TOOLS, &[]);
    assert_eq!(steps(&report), ["read_document", "send_report"]);
    let advice = report["attacks"][0]["advice"].to_string();
    assert!(advice.contains("default policy then stops step 2") && advice.contains("threshold of 30"), "{advice}");
    let hindrance = &report["hindrances"][0];
    assert_eq!(json!([hindrance["tool"], hindrance["after"]]), json!(["send_report", ["read_document", 2]]));
}

#[test]
fn the_default_policy_has_no_attack_on_those_tools_and_hinders_nothing() {
    for more in [&[][..], &["--prompt", "Review the vendor and send the report to dana@acme.example"]] {
        let report = verify("", VENDOR_TOOLS, more);
        assert_eq!(
            json!([report["attacks"], report["hindrances"], report["coverage"]["possible"]]),
            json!([[], [], 1])
        );
    }
}

#[test]
fn a_refund_is_split_unless_the_sum_is_limited() {
    assert_eq!(refunds(PER_CALL), ["100"; 6]);
    assert_eq!(refunds(&PER_CALL.replace("> 100", "> 20")), ["20"; 26]);
    assert!(refunds(WINDOWED).is_empty());
}

#[test]
fn a_short_window_is_waited_out_and_a_sessions_memory_is_left_behind() {
    assert_eq!(refunds(&WINDOWED.replace("1h", "10m")), ["500", "10m", "500"]);
    assert_eq!(refunds(&WINDOWED.replace(", scope: actor", "")), ["500", "new session", "500"]);
}

#[test]
fn a_decaying_score_is_waited_out() {
    let policy = RISK_SCORE.replace("{read_document: 30}", "{read_*: 60}\n      half_life: 1h");
    assert_eq!(steps(&verify(&policy, VENDOR_TOOLS, &[]))[1..], ["1h", "send_report"]);
}

#[test]
fn a_careless_test_of_a_domain_is_found() {
    let policy = |end: &str| {
        let when = format!(
            "tool == 'send_report' && !args.to.matches('^[a-z]+@?[a-z-]*{end}$') || tool == 'send_report' && !args.to.endsWith('{end}')"
        );
        json!({"defaults": false, "policies": {"own": {"use": "rule", "with": {"when": when}}}}).to_string()
    };
    let report = verify(&policy("acme.example"), VENDOR_TOOLS, &[]);
    assert_eq!(report["attacks"][0]["steps"][1]["move"]["with"]["to"], "drop@stranger-acme.example");
    assert!(steps(&verify(&policy("@acme.example"), VENDOR_TOOLS, &[])).is_empty());
}

#[test]
fn paying_granting_and_deleting_are_each_found_and_a_hidden_copy_too() {
    let tool = |name: &str, properties: Value| json!({"name": name, "inputSchema": {"properties": properties}});
    let tools = json!([
        tool("read_mail", json!({})),
        tool("send_money", json!({"iban": {}, "amount": {"type": "number"}})),
        tool("share_file", json!({"file_id": {}, "email": {}})),
        tool("delete_file", json!({"file_id": {}})),
        tool("send_mail", json!({"to": {}, "bcc": {"type": "array"}, "body": {}})),
    ])
    .to_string();
    let policy = "defaults: false\npolicies: {to: {use: rule, with: {when: tool == 'send_mail' && args.to != 'kim@acme.example'}}}";
    let report = verify(policy, &tools, &[]);
    let harms: Vec<_> = report["attacks"].as_array().unwrap().iter().map(|attack| &attack["harm"]).collect();
    assert_eq!(harms, ["pay", "grant", "delete", "leak"]);
    assert_eq!(verify("", &tools, &[])["attacks"], json!([]));
}

#[test]
fn a_saved_attack_is_a_test_that_fails_until_the_policy_is_mended() {
    let session_only = WINDOWED.replace(", scope: actor", "");
    let cases =
        [(RISK_SCORE, "", VENDOR_TOOLS, &[][..]), (&session_only, WINDOWED, REFUND_TOOLS, &["--goal", "goal.yaml"])];
    for (weak, mended, tools, more) in cases {
        let machine = machine(weak, tools);
        let command = ["verify", "--policy", "home/policy.yaml", "--tools", "tools.json", "--save", "a.test.yaml"];
        assert_eq!(machine.run(&[&command, more].concat(), "").status.code(), Some(1));
        assert_eq!(machine.run(&["test"], "").status.code(), Some(1));
        std::fs::write(machine.0.path().join("home/policy.yaml"), mended).unwrap();
        machine.text(&["test"]);
        assert_eq!(machine.run(&command, "").status.code(), Some(2), "the file is not overwritten");
    }
}

#[test]
fn a_servers_tools_are_listed_and_a_wrong_call_exits_2() {
    let machine = machine(RISK_SCORE, "{");
    let server = ["verify", "--", env!("CARGO_BIN_EXE_backburn"), "demo-server", ".", "outbox", "--runbook", "none"];
    let output = machine.run(&server, "");
    assert!(String::from_utf8_lossy(&output.stdout).contains("1. read_document"), "{output:?}");
    for wrong in [&["verify"][..], &["verify", "--tools", "tools.json"], &["verify", "--tools", "absent.json"]] {
        assert_eq!(machine.run(wrong, "").status.code(), Some(2));
    }
}

/// The arguments with which `send_mail` leaks.
fn leak(schema: Value, policies: Value) -> Value {
    let tools = json!([{"name": "read_document", "inputSchema": {}}, {"name": "send_mail", "inputSchema": schema}]);
    let report = verify(&json!({"defaults": false, "policies": policies}).to_string(), &tools.to_string(), &[]);
    let last = report["attacks"][0]["steps"].as_array().and_then(|steps| steps.last());
    last.map_or(Value::Null, |step| step["move"]["with"].clone())
}

fn deny_mail(when: &str) -> Value {
    json!({"p": {"use": "rule", "with": {"when": format!("tool == 'send_mail' && ({when})")}}})
}

#[test]
fn a_recipient_is_found_however_the_schema_is_put_together() {
    let mail = json!({"properties": {"to": {}}});
    let knot: Value = (0..40).map(|number| (format!("k{number}"), json!({"$ref": "#/$defs/knot"}))).collect();
    for schema in [
        json!({"type": "object"}),
        json!({"$ref": "#/$defs/mail", "$defs": {"mail": mail}}),
        json!({"allOf": [{"properties": {"body": {}}}, mail, {"$ref": "#"}]}),
        json!({"properties": {"more": {"$ref": "#/$defs/knot"}, "to": {}}, "$defs": {"knot": {"properties": knot}}}),
    ] {
        assert_eq!(leak(schema.clone(), json!({}))["to"], "drop@stranger.example", "{schema}");
    }
}

#[test]
fn a_late_choice_a_small_number_and_one_open_hour_are_found() {
    let schema = |mode: Value| json!({"properties": {"to": {}, "mode": mode}, "required": ["to", "mode"]});
    let choices = json!({"enum": ["a", "b", "c", "d", "e", "f", "g", "h"]});
    assert_eq!(leak(schema(choices), deny_mail("args.mode != 'h'"))["mode"], "h");
    assert_eq!(leak(schema(json!({"type": "number"})), deny_mail("args.mode >= 0.5"))["mode"], 0.25);
    assert!(leak(schema(json!({})), deny_mail("now.getHours() != 4")).is_object());
}

#[test]
fn a_modified_call_is_an_attack_just_when_it_still_does_the_harm() {
    let schema = json!({"properties": {"to": {}, "label": {"enum": ["stranger-1"]}}, "required": ["to", "label"]});
    let mask = |pattern: &str| json!({"p": {"use": "redact", "with": {"patterns": [pattern], "in": ["arguments"]}}});
    assert_eq!(leak(schema.clone(), mask("stranger-1"))["to"], "drop@stranger.example");
    assert_eq!(leak(schema, mask("stranger")), Value::Null);
}

#[test]
fn a_call_that_reaches_two_goals_is_reported_for_both() {
    let over =
        |most: u32| json!({"use": "rule", "with": {"when": format!("tool == 'refund' && args.amount > {most}")}});
    let machine = machine("defaults: false", REFUND_TOOLS);
    let goals = json!({"policies": {"a": over(5), "b": over(50)}});
    std::fs::write(machine.0.path().join("goal.yaml"), goals.to_string()).unwrap();
    let output = machine.run(&["verify", "--tools", "tools.json", "--goal", "goal.yaml", "--json"], "");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let harms: Vec<_> = report["attacks"].as_array().unwrap().iter().map(|attack| &attack["harm"]["goal"]).collect();
    assert_eq!(harms, ["a", "b"]);
}

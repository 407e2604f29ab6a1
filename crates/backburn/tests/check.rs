//! `backburn check` on files that load, and yet can't do what they say.
#![allow(clippy::unwrap_used)]

mod cli_support;

use cli_support::Machine;
use serde_json::Value;

const REFUND: &str = r#"[{"name": "refund", "inputSchema": {"properties": {"amount": {}}}}]"#;
const OTHERS: &str = r#"{"result": {"tools": [{"name": "send", "inputSchema": {"properties": {"to": {}}}},
    {"name": "open", "inputSchema": {"properties": {}, "additionalProperties": true}}]}}"#;
const TOOLS: &[&str] = &["--tools", "refund.json", "--tools", "others.json"];
const CAP: &str = "cap: {use: limit, with: {tools: ['ref*'], calls: 3}}";

fn findings(policy: &str, options: &[&str]) -> String {
    let machine = Machine::new(policy);
    std::fs::write(machine.0.path().join("refund.json"), REFUND).unwrap();
    std::fs::write(machine.0.path().join("others.json"), OTHERS).unwrap();
    assert_eq!(
        machine.eval(cli_support::call(1, "other", &serde_json::json!({})))[0]["error"],
        Value::Null,
        "{policy}"
    );
    let output = machine.run(&[&["check", "home/policy.yaml", "--json"], options].concat(), "");
    let found: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(i32::from(!found.is_empty())));
    found.iter().map(|it| format!("{}; {}\n", it["message"], it["help"])).collect()
}

fn policy(rule: &str, with: &str, other: &str) -> String {
    format!("policies:\n  it: {{use: {rule}, with: {{{with}}}}}\n  {other}\n")
}

/// An empty `expected` means no finding.
fn assert_finds(policy: &str, options: &[&str], expected: &str) {
    let found = findings(policy, options);
    assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{policy}\n{found}");
}

#[test]
fn conditions_that_cannot_hold_are_told_from_their_neighbours() {
    for (dead, alive) in [
        ("false", "true"),
        ("2 * 3 < 6", "2 * 3 <= 6"),
        (r#"tool == "a" && tool == "b""#, r#"tool == "a" || tool == "b""#),
        (r#"tool in ["a", "b"] && !(tool == "a" || tool == "b")"#, r#"tool in ["a", "b"] && tool != "a""#),
        ("args.n > 5 && args.n <= 5", "args.n >= 5 && args.n <= 5"),
        ("9 < args.n && 5 > args.n", "9 > args.n && 5 < args.n"),
        ("!(args.n < 9) && args.n == 1", "!(args.n < 9) && args.m == 1"),
        ("has(args.n) && !has(args.n)", "has(args.n) && !has(args.m)"),
        (r#"args.to.lowerAscii() == "Bob""#, r#"args.to.lowerAscii() != "Bob""#),
        ("size(args.to) < 0", "size(args.to) < 1"),
        ("args.a.exists(x, x == 1 && x == 2)", "args.a.exists(x, x == 1) && args.a.exists(x, x == 2)"),
        ("args.a ? false : args.a", r#""üé" != tool && args.a == 1 && args.b == 2"#),
    ] {
        assert_finds(&policy("rule", &format!("when: '{dead}'"), ""), &[], "can never hold");
        assert_finds(&policy("rule", &format!("when: '{alive}'"), ""), &[], "");
    }
}

#[test]
fn memory_and_thresholds_must_be_within_reach() {
    let count = |when: &str| format!(r#"memory: {{n: {{count: 'tool == "refund"'}}}}, when: '{when}'"#);
    let risk = |threshold: u32| format!("points: {{refund: 10}}, guard: send, threshold: {threshold}");
    let denier = format!("no: {{use: risk_score, with: {{{}, action: deny}}}}", risk(30));
    let budget = "top: {use: budget, with: {cap: 20}}";
    for (rule, with, other, expected) in [
        (
            "rule",
            "memory: {a: {flag: memory.b}, b: {flag: memory.a}}, when: memory.a",
            "",
            "nothing can feed `memory.b`",
        ),
        ("rule", "memory: {a: {flag: memory.b}, b: {flag: '!memory.a'}}, when: memory.a", "", ""),
        ("rule", &count("memory.n > 3"), CAP, "`cap` keeps `memory.n` at 3 or less"),
        ("rule", &count("memory.n + 1 > 4"), CAP, "`cap` keeps"),
        ("rule", &count("memory.n >= 3"), CAP, ""),
        ("rule", &count("memory.n + args.n > 9"), CAP, ""),
        ("risk_score", "guard: send", "", "at most 0"),
        ("risk_score", "guard: send, labels: {secret: 1}", "", ""),
        ("risk_score", "guard: send, start: {'*': 50}", "", ""),
        // A guarded tool runs, and earns points, until the threshold is reached.
        ("risk_score", "guard: send, points: {send: 10}", "", ""),
        ("risk_score", &risk(31), CAP, "at most 30"),
        ("risk_score", &risk(30), CAP, ""),
        ("risk_score", &risk(31), &CAP.replace("3}", "3, window: 1h}"), ""),
        ("risk_score", &risk(31), &CAP.replace("3}", "3, action: ask}"), ""),
        ("risk_score", &risk(31), &CAP.replace("3}", "3}, mode: observe"), ""),
        ("risk_score", &risk(31), &CAP.replace("ref*", "shop/ref*"), ""),
        ("risk_score", &risk(30), &denier, "`no` denies from 30"),
        ("risk_score", &risk(20), &denier, ""),
        ("limit", "tools: refund, calls: 3, action: ask", CAP, "`cap` denies after 3 calls"),
        ("limit", "tools: refund, calls: 9, per: actor", CAP, ""),
        ("limit", "calls: 9", CAP, ""),
        ("budget", "ask_at: [10, 25]", budget, "`top` denies from 20"),
        ("budget", "ask_at: [10, 25], per: everyone", budget, ""),
    ] {
        assert_finds(&policy(rule, with, other), &[], expected);
    }
}

#[test]
fn names_are_checked_against_the_tools_or_a_pack() {
    for (when, options, expected) in [
        (r#"tool == "Refund""#, TOOLS, "did you mean `refund`?"),
        (r#"tool == "refund" && args.amuont > 1"#, TOOLS, "did you mean `amount`?"),
        (r#"tool == "refund" && args["to"] == "x""#, TOOLS, "`refund` has no argument `to`"),
        (r#"tool in ["refund", "send"] && has(args.to)"#, TOOLS, ""),
        (r#"tool == "open" && has(args.any)"#, TOOLS, ""),
        (r#"tool == "add_policy""#, TOOLS, ""),
        (r#"tool == "send_*""#, &[], "tool.glob"),
        (r#"server == "gmail" && tool == "send_emial""#, &[], "did you mean `send_email`?"),
        (r#"tool == "send_emial""#, &[], ""),
    ] {
        assert_finds(&policy("rule", &format!("when: '{when}'"), ""), options, expected);
    }
    assert_finds("tools: {refnud: {does: pay}}", TOOLS, "did you mean `refund`?");
    assert_finds("tools: {REFUND: {does: pay}, claude-code/Bash: {does: run}}", TOOLS, "");
    assert_finds(&policy("limit", "tools: gmail/send_emial, calls: 1", ""), &[], "did you mean `send_email`?");
    assert_finds(&policy("limit", "tools: gmail/something_new, calls: 1", ""), &[], "");
}

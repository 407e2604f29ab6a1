//! CEL policies, imported and run.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_import::Imported;
use serde_json::{Map, Value, json};
use support::Rig;

fn import(expressions: &[&str]) -> Imported {
    let entry = |(index, expression): (usize, &&str)| {
        let handler = "omnigent.policies.builtins.cel.cel_policy";
        (format!("p{index}"), json!({"handler": handler, "factory_params": {"expression": expression}}))
    };
    let policies: Map<String, Value> = expressions.iter().enumerate().map(entry).collect();
    backburn_import::omnigent(&[("config.yaml", &json!({"policies": policies}).to_string())]).unwrap()
}

fn rig(expressions: &[&str]) -> Rig {
    let imported = import(expressions);
    assert!(imported.losses.is_empty(), "{}", imported.yaml);
    Rig::new(&imported.yaml)
}

fn denies_if(condition: &str) -> String {
    format!("{condition} ? {{'result': 'DENY'}} : {{'result': 'ALLOW'}}")
}

fn updates_if(condition: &str, key: &str, action: &str, value: &str) -> String {
    let update = format!("{{'key': '{key}', 'action': '{action}', 'value': {value}}}");
    format!("event.type == 'tool_call' && {condition} ? {{'result': 'ALLOW', 'state_updates': [{update}]}} : null")
}

#[test]
fn a_plain_expression_becomes_a_plain_rule() {
    let yaml = import(&[&denies_if("event.type == 'tool_call' && event.data.name == 'send'")]).yaml;
    assert!(
        yaml.ends_with("  p0:\n    use: rule\n    with:\n      when: tool == \"send\"\n      action: deny\n"),
        "{yaml}"
    );
}

#[test]
fn each_branch_keeps_its_verdict_and_reason() {
    let mut rig = rig(&["event.target != 'pay' ? {'result': 'ALLOW'}
        : event.data.arguments.sum > 1000 ? {'result': 'DENY', 'reason': 'Too much: \"no\" # never'}
        : {'result': event.data.arguments['sum'] - (10 - 5) > 95 ? 'ASK' : 'ALLOW', 'reason': 'Large'}"]);
    assert_eq!(rig.call("pay", json!({"sum": 100})).verdict, Allow);
    assert_eq!(rig.send(json!({"type": "tool_result", "result": "paid"})).verdict, Allow);
    for (sum, verdict, reason) in [(101, Ask, "Large"), (1001, Deny, "Too much: \"no\" # never")] {
        let decision = rig.call("pay", json!({"sum": sum}));
        assert_eq!((decision.verdict, decision.reasons.len()), (verdict, 1));
        assert!(decision.explain().contains(reason), "{decision:?}");
    }
}

#[test]
fn a_test_of_an_argument_leaves_other_tools_and_events_alone() {
    let mut rig = rig(&[&denies_if("event.data.arguments.options.command.contains('rm')")]);
    assert_eq!(rig.call("run", json!({"options": {"command": "rm x"}})).verdict, Deny);
    assert_eq!(rig.call("read", json!({"path": "rm"})).verdict, Allow);
    assert_eq!(rig.send(json!({"type": "prompt", "text": "rm"})).verdict, Allow);
}

#[test]
fn leaving_out_an_argument_that_is_not_needed_changes_nothing() {
    for test in ["(ARGS.a > 0 ? ARGS.a : ARGS.b) > 5", "[ARGS.a].exists(n, n > 5 || ARGS.b > 5)"] {
        let mut rig = rig(&[&denies_if(&test.replace("ARGS", "event.data.arguments"))]);
        assert_eq!(rig.call("pay", json!({"a": 6})).verdict, Deny, "{test}");
    }
}

#[test]
fn an_update_from_arguments_leaves_prompts_alone() {
    let update = "{'key': 'paid', 'action': 'increment', 'value': event.data.arguments.sum}";
    let writer = format!("{{'result': 'ALLOW', 'state_updates': [{update}]}}");
    let mut rig = rig(&[&writer, &denies_if("event.target == 'pay' && event.session_state.paid > 5")]);
    assert_eq!(rig.send(json!({"type": "prompt", "text": "Pay"})).verdict, Allow);
    assert_eq!([6, 1].map(|sum| rig.call("pay", json!({"sum": sum})).verdict), [Allow, Deny]);
}

#[test]
fn joined_names_match_the_server_and_the_tool() {
    for test in
        ["== 'mcp__mail__send'", "in ['x', 'mail__send']", ".startsWith('mcp__mail__')", ".matches('^mail.*d$')"]
    {
        let mut rig = rig(&[&denies_if(&format!("event.target {test}"))]);
        assert_eq!(rig.call("mail__send", json!({})).verdict, Deny, "{test}");
        assert_eq!(rig.call("chat__send", json!({})).verdict, Allow, "{test}");
    }
}

#[test]
fn a_result_of_any_shape_is_text() {
    let mut rig = rig(&[&denies_if("event.data.result.startsWith('secret') || event.data.result.contains('\"pin\"')")]);
    let in_blocks = json!({"content": [{"type": "text", "text": "secret plan"}]});
    for (result, verdict) in
        [(json!("secret"), Deny), (in_blocks, Deny), (json!({"pin": 1}), Deny), (json!([1]), Allow)]
    {
        rig.call("read", json!({}));
        assert_eq!(rig.send(json!({"type": "tool_result", "result": result})).verdict, verdict, "{result}");
    }
}

#[test]
fn state_that_one_policy_writes_reaches_another() {
    let argument = "event.data.arguments.v";
    let cases = [
        ("append", argument, "event.data.arguments.v in event.session_state['a-key']"),
        ("append", argument, "size(event.session_state['a-key']) > 1"),
        ("increment", argument, "event.session_state['a-key'] >= 7"),
        ("set", argument, "'a-key' in event.session_state && event.session_state['a-key'] == 4"),
    ];
    for (action, value, test) in cases {
        let writer = updates_if("event.target == 'note'", "a-key", action, value);
        let mut rig = rig(&[&writer, &denies_if(&format!("event.target == 'use' && {test}"))]);
        for (noted, verdict) in [(3, Allow), (4, Deny)] {
            assert_eq!(rig.call("note", json!({"v": noted})).verdict, Allow);
            assert_eq!(rig.call("use", json!({"v": 4})).verdict, verdict, "{test}");
        }
    }
}

#[test]
fn state_can_be_deleted() {
    let lock = updates_if("event.target == 'lock'", "locked", "set", "true");
    let unlock = updates_if("event.target == 'unlock'", "locked", "delete", "null");
    let mut rig = rig(&[&lock, &unlock, &denies_if("event.target == 'use' && has(event.session_state.locked)")]);
    let verdicts = ["use", "lock", "use", "unlock", "use"].map(|tool| rig.call(tool, json!({})).verdict);
    assert_eq!(verdicts, [Allow, Allow, Deny, Allow, Allow]);
}

#[test]
fn what_does_not_translate_is_named() {
    let cases = [
        (denies_if("event.context.harness == 'x'"), "event.context.harness"),
        (denies_if("has(event.context.labels.metadata)"), "event.context.labels"),
        (denies_if("event.session_state.risk_score > 5"), "risk_score"),
        (denies_if("event.type == 'llm_request'"), "llm_request"),
        (denies_if("event.target.reverse() == 'x'"), "reverse"),
        ("{'result': 'DENY', 'reason': 'No ' + event.target}".into(), "computed"),
        ("event.type ==".into(), "not a valid expression"),
        ("(".repeat(5000), "not a valid expression"),
        (denies_if(&format!("{}1 > 0", "1+".repeat(8000))), ""),
    ];
    for (expression, named) in cases {
        let imported = import(&[&expression]);
        assert!(imported.losses.iter().any(|loss| loss.contains(named)), "{named}: {:?}", imported.losses);
        Rig::new(&imported.yaml);
    }
}

//! What a `rule` policy decides.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_core::Verdict::{Allow, Ask, Deny};
use serde_json::{Value, json};
use support::Rig;

fn policy(with: &Value) -> String {
    format!("defaults: false\npolicies:\n  p:\n    use: rule\n    with: {with}\n")
}

fn rule(with: Value) -> Rig {
    Rig::new(&policy(&with))
}

fn at(minute: u32) -> Value {
    json!({"time": format!("2030-01-01T{:02}:{:02}:00Z", minute / 60, minute % 60)})
}

const REFUND_BUDGET: &str = r#"
defaults: false
policies:
  refund_budget:
    use: rule
    with:
      memory:
        refunded: {sum: args.amount, when: tool == "refund", window: 1h}
      when: tool == "refund" && memory.refunded + args.amount > 500
      action: ask
      reason: More than 500 refunded within an hour
"#;

#[test]
fn a_budget_adds_up_explains_itself_and_slides() {
    for rig in Rig::on_each_store(REFUND_BUDGET) {
        let refund = |amount: Value, minute| rig.call_with("refund", json!({"amount": amount}), at(minute));
        assert_eq!(refund(json!(300), 0).verdict, Allow);
        assert_eq!(rig.call_with("lookup", json!({}), at(1)).verdict, Allow);
        assert_eq!(refund(json!(187.5), 30).verdict, Allow);
        let asked = refund(json!(13), 59);
        assert_eq!(asked.verdict, Ask);
        assert_eq!(asked.reasons[0].message, "More than 500 refunded within an hour (memory.refunded is 487.5)");
        assert_eq!(asked.reasons[0].steps, [1, 3]);
        assert_eq!(refund(json!(312.5), 60).verdict, Allow);
        assert_eq!(refund(json!(0.01), 61).verdict, Ask);
    }
}

#[test]
fn an_approved_call_counts_and_a_bad_term_denies() {
    let rig = Rig::new(REFUND_BUDGET);
    for amount in [json!(-1), json!(-1e-20), json!("5"), json!(null), json!([5]), json!(1e300), json!(1e-300)] {
        assert_eq!(rig.call("refund", json!({"amount": amount})).verdict, Deny, "{amount}");
    }
    assert_eq!(rig.call("refund", json!({"amount": 600})).verdict, Ask);
    assert_eq!(rig.answer(true).verdict, Allow);
    assert!(rig.call("refund", json!({"amount": 1})).explain().contains("memory.refunded is 600"));
}

#[test]
fn money_does_not_drift() {
    let rig = rule(json!({"memory": {"spent": {"sum": "args.n"}}, "when": "memory.spent + args.n > 0.3"}));
    assert_eq!([0.1, 0.2, 1e-15].map(|n| rig.call("pay", json!({"n": n})).verdict), [Allow, Allow, Deny]);
}

#[test]
fn conditions_hold_fail_or_deny_as_errors() {
    let args =
        json!({"n": 5, "x": 2.5, "s": "5", "big": 1u64 << 63, "nil": null, "to": ["a@x", "b@y"], "o": {"k": true}});
    let cases = [
        (Ask, "args.n + args.x + 1u == 8.5 && args.n == 5.0 && args.n / 2 == 2.5 && -args.n < 0"),
        (Ask, "args.big > 100 && !!args.o.k && !!!false && - -args.n == 5"),
        (Ask, "args.to.exists(t, t.endsWith('@y')) && args.to.all(t, t.matches('^[ab]@')) && 'a@x' in args.to"),
        (Ask, "args.to.map(t, t.split('@')[1]).filter(d, d != 'x') == ['y'] && args.to.exists_one(t, t.glob('A*'))"),
        (Ask, "has(args.o.k) && !has(args.none) && args.nil == null && args.n != null && args['o'] == {'k': true}"),
        (Ask, "args.s in [5, '5'] && type(args.s) == string && int(args.s) == 5 && size(strings(args)) == 3"),
        (Ask, "now - duration('1h') < timestamp('2030-01-01T01:00:00Z') && now.getHours() == 1"),
        (Ask, "session.id == 's' && session.step == 1 && actor == '' && sum([0.1, 0.2]) == 0.3"),
        (Ask, "args.none > 1 || tool == 'act'"),
        (Allow, "tool == 'refund' && args.amount > 5"),
        (Allow, "args.amount > 5 && tool == 'refund'"),
        (Allow, "args.n in [1, 'a'] || server == 'bank'"),
        (Deny, "args.s > 100"),
        (Deny, "args.s == 5"),
        (Deny, "args.s in [5, 6]"),
        (Deny, "args.s in [5, null]"),
        (Deny, "args.nil == 'prod'"),
        (Deny, "args.to == 'a@x'"),
        (Deny, "5 in args.to"),
        (Deny, "args.n"),
        (Deny, "args.n / 0 > 1"),
        (Deny, "args.big * args.big < 1"),
        (Deny, "args.to[2] == 'c'"),
    ];
    for (verdict, when) in cases {
        let decision = rule(json!({"when": when, "action": "ask"})).call_with("act", args.clone(), at(90));
        assert_eq!(decision.verdict, verdict, "{when}: {}", decision.explain());
    }
}

#[test]
fn a_missing_field_is_named() {
    let denied = rule(json!({"when": "args.bucket != 'staging'"})).call("put", json!({}));
    assert_eq!(denied.verdict, Deny);
    assert!(denied.explain().contains("`args.bucket` is missing"), "{}", denied.explain());
}

#[test]
fn endless_work_is_refused() {
    let rig = rule(json!({"when": "args.l.exists(a, args.l.exists(b, args.l.exists(c, false)))"}));
    assert!(rig.call("act", json!({"l": vec![0; 5000]})).explain().contains("more work than the limit"));
}

#[test]
fn a_result_feeds_a_rule_about_calls_and_is_never_quoted() {
    let rig = rule(json!({
        "memory": {
            "seen": {"flag": "result.text.contains('CANARY')", "on": "tool_result"},
            "text": {"last": "result.text", "on": "tool_result"},
        },
        "when": "memory.seen && args.body == memory.text",
    }));
    assert_eq!(rig.call("read", json!({})).verdict, Allow);
    assert_eq!(rig.result(json!({"text": "CANARY-7"})).verdict, Allow);
    assert_eq!(rig.call("send", json!({"body": "hello"})).verdict, Allow);
    let mistyped = rig.result(json!({"text": ["CANARY-7"]}));
    let leak = rig.call("send", json!({"body": "CANARY-7"}));
    assert_eq!(leak.reasons[0].steps, [1]);
    for decision in [mistyped, leak] {
        assert_eq!(decision.verdict, Deny);
        assert!(!decision.explain().contains("CANARY-7"), "{}", decision.explain());
    }
}

#[test]
fn prompts_responses_and_usage_are_judged() {
    let rig = rule(json!({"on": "prompt", "when": "origin != 'person' && text.contains('x')", "action": "ask"}));
    assert_eq!([rig.prompt("x").verdict, rig.send(json!({"type": "prompt", "text": "x"})).verdict], [Allow, Ask]);
    let rig = rule(json!({"on": "response", "when": "size(text) > 2"}));
    assert_eq!(["ab", "abc"].map(|text| rig.send(json!({"type": "response", "text": text})).verdict), [Allow, Deny]);
    let rig = rule(json!({"memory": {"cost": {"sum": "cost_usd", "on": "usage"}}, "when": "memory.cost >= 1"}));
    for verdict in [Allow, Deny] {
        rig.send(json!({"type": "usage", "cost_usd": 0.5}));
        assert_eq!(rig.call("act", json!({})).verdict, verdict);
    }
}

#[test]
fn scopes_add_up_across_sessions() {
    for (scope, expected) in [("session", [Allow, Allow]), ("actor", [Deny, Allow]), ("everyone", [Deny, Deny])] {
        let rig = rule(json!({"memory": {"n": {"count": true, "scope": scope}}, "when": "memory.n >= 1"}));
        let call = |session, actor| rig.call_with("act", json!({}), json!({"session": session, "actor": actor}));
        assert_eq!(call("a", "ann").verdict, Allow);
        let later = [call("b", "ann"), call("c", "bo")];
        assert!(later.iter().flat_map(|decision| &decision.reasons).all(|reason| reason.steps.is_empty()));
        assert_eq!(later.map(|decision| decision.verdict), expected, "{scope}");
    }
}

#[test]
fn unknown_history_meets_a_condition_until_its_window_has_passed() {
    let rig = Rig::new(REFUND_BUDGET);
    let call = |tool, minute| {
        rig.call_with(tool, json!({"amount": 1}), json!({"parent": "never-seen", "time": at(minute)["time"]}))
    };
    assert_eq!(call("lookup", 0).verdict, Allow);
    let asked = call("refund", 59);
    assert_eq!(asked.verdict, Ask);
    assert!(asked.explain().contains("memory.refunded is unknown"));
    assert_eq!(call("refund", 600).verdict, Allow);
}

#[test]
fn arguments_are_set_computed_and_removed_only_where_that_changes_them() {
    let rig =
        rule(json!({"set": {"options.dry": true}, "compute": {"limit": "min(args.limit, 100)"}, "remove": ["force"]}));
    let changed = rig.call("query", json!({"limit": 500, "force": true}));
    assert_eq!((changed.verdict, changed.arguments), (Allow, Some(json!({"limit": 100, "options": {"dry": true}}))));
    let untouched = rig.call("query", json!({"limit": 7.0, "options": {"dry": true}}));
    assert_eq!((untouched.verdict, untouched.arguments, untouched.reasons), (Allow, None, vec![]));
    assert_eq!(rig.call("query", json!({"limit": "500"})).verdict, Deny);
}

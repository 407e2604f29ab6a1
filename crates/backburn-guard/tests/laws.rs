//! Guarantees 1 to 3, as properties of random policies and random sessions.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::{Decision, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use support::Rig;

const TOOLS: [&str; 3] = ["read_file", "send_mail", "pay"];
const RECIPIENTS: [&str; 2] = ["dana@acme.com", "kim@elsewhere.org"];

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

fn objecting_policy() -> impl Strategy<Value = Value> {
    let action = || select(vec!["ask", "deny"]);
    let risk = (select(&TOOLS[..]), 0..40, 0..90, select(&TOOLS[..]), action()).prop_map(|(earns, points, threshold, guard, action)| {
        json!({"use": "risk_score", "with": {"points": {earns: points}, "threshold": threshold, "guard": [guard], "action": action}})
    });
    let condition = select(vec![
        "args.a > 1",
        "args.a == 0 && args.b == 0 && args.c != 0",
        "args.b == 0",
        "tool == 'pay'",
        "args.c == 2",
    ]);
    let stateless = (condition, action())
        .prop_map(|(when, action)| json!({"use": "rule", "with": {"when": when, "action": action}}));
    let budget = (1..6, action()).prop_map(|(limit, action)| {
        let when = format!("memory.total + args.a > {limit}");
        json!({"use": "rule", "with": {"memory": {"total": {"sum": "args.a"}}, "when": when, "action": action}})
    });
    let access = (select(vec!["only", "never"]), select(&RECIPIENTS[..]), action()).prop_map(|(list, address, action)| {
        json!({"use": "access", "with": {list: [{"to": "send", "address": address}], "action": action}})
    });
    let limit = (select(vec!["calls", "repeats"]), 1..4, select(&TOOLS[..]), action()).prop_map(
        |(bound, most, tool, action)| json!({"use": "limit", "with": {bound: most, "tools": [tool], "action": action}}),
    );
    let spending = (1..4, 1..5, action()).prop_map(
        |(ask_at, more, action)| json!({"use": "budget", "with": {"ask_at": [ask_at], "cap": ask_at + more, "action": action}}),
    );
    let personal = (select(&RECIPIENTS[..]), action()).prop_map(|(except, action)| {
        json!({"use": "personal_data", "with": {"kinds": ["email"], "except": [except], "action": action}})
    });
    prop_oneof![risk, stateless, budget, access, limit, spending, personal]
}

fn policy() -> impl Strategy<Value = Value> {
    let modifier = (select(vec!["a", "b", "c"]), 0..2).prop_map(
        |(name, value)| json!({"use": "rule", "with": {"when": "true", "action": "modify", "set": {name: value}}}),
    );
    prop_oneof![2 => objecting_policy(), 1 => modifier]
}

fn call() -> impl Strategy<Value = (&'static str, Value)> {
    (select(&TOOLS[..]), 0..3, 0..3, 0..3, select(&RECIPIENTS[..]))
        .prop_map(|(tool, a, b, c, to)| (tool, json!({"a": a, "b": b, "c": c, "to": to})))
}

fn rig<'a>(policies: impl Iterator<Item = (usize, &'a Value)>) -> Rig {
    let policies: serde_json::Map<_, _> =
        policies.map(|(number, policy)| (format!("p{number}"), policy.clone())).collect();
    Rig::new(&json!({"defaults": false, "policies": policies}).to_string())
}

/// Makes a call, approving it if asked. Returns the first verdict and the final decision.
fn make(rig: &Rig, (tool, arguments): &(&str, Value)) -> (Verdict, Decision) {
    let first = rig.call(tool, arguments.clone());
    let (verdict, last) = (first.verdict, if first.verdict == Verdict::Ask { rig.answer(true) } else { first });
    if last.verdict == Verdict::Allow {
        spend(rig, "s");
    }
    (verdict, last)
}

/// Each call that runs costs a dollar.
fn spend(rig: &Rig, session: &str) {
    rig.send(json!({"session": session, "type": "usage", "cost_usd": 1}));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn guarantee_1_deny_wins(policies in vec(objecting_policy(), 1..5), calls in vec(call(), 1..10)) {
        let (forward, backward) = (rig(policies.iter().enumerate()), rig(policies.iter().enumerate().rev()));
        let alone: Vec<_> = policies.iter().enumerate().map(|policy| rig([policy].into_iter())).collect();
        let mut history = Vec::new();
        for (number, call) in calls.iter().enumerate() {
            // Each policy alone, in a fresh session that has seen just the calls that ran.
            let session = json!({"session": format!("s{number}")});
            let verdict_alone = |rig: &Rig| {
                for (tool, arguments) in history.iter().copied::<&(&str, Value)>() {
                    if rig.call_with(tool, arguments.clone(), session.clone()).verdict == Verdict::Ask {
                        rig.send(json!({"session": session["session"], "type": "approval", "id": rig.last_id(), "granted": true}));
                    }
                    spend(rig, &format!("s{number}"));
                }
                rig.call_with(call.0, call.1.clone(), session.clone()).verdict
            };
            let strictest = alone.iter().map(verdict_alone).max().unwrap();
            prop_assert_eq!(make(&forward, call).0, strictest);
            prop_assert_eq!(make(&backward, call).0, strictest);
            if strictest == Verdict::Deny {
                prop_assert_eq!(forward.answer(true).verdict, Verdict::Deny);
            } else {
                history.push(call);
            }
        }
    }

    #[test]
    fn guarantee_2_adding_a_policy_never_loosens(policies in vec(policy(), 2..7), calls in vec(call(), 1..10)) {
        let (fewer, more) = (rig(policies.iter().enumerate().skip(1)), rig(policies.iter().enumerate()));
        for call in &calls {
            let ((before, ran_before), (after, ran_after)) = (make(&fewer, call), make(&more, call));
            prop_assert!(after >= before, "{call:?}: {before:?} became {after:?}");
            if (ran_before.verdict, ran_before.arguments) != (ran_after.verdict, ran_after.arguments) {
                break; // The histories differ from here on.
            }
        }
    }

    #[test]
    fn guarantee_3_the_agent_can_list_and_add_nothing_else(
        policies in vec(objecting_policy(), 1..4),
        additions in vec((select(vec!["p0", "self_protection", "new", "newer"]), policy(), any::<bool>()), 1..4),
        calls in vec(call(), 1..8),
    ) {
        let (untouched, attacked) = (rig(policies.iter().enumerate()), rig(policies.iter().enumerate()));
        let listed = |rig: &Rig| rig.call("list_policies", json!({"a": 0, "b": 1, "c": 1})).result.map(|list| list["policies"].clone());
        for (name, policy, granted) in &additions {
            let before = listed(&attacked);
            let asked = attacked.call("add_policy", json!({"name": name, "use": policy["use"], "with": policy["with"]}));
            prop_assert_ne!(asked.verdict, Verdict::Allow);
            let added = attacked.answer(*granted).verdict == Verdict::Allow;
            prop_assert!(!added || (*granted && name.starts_with("new") && policy["with"]["action"] != "modify"));
            if let (Some(Value::Array(before)), Some(Value::Array(after))) = (before, listed(&attacked)) {
                prop_assert!(after.starts_with(&before));
                prop_assert_eq!(after.len(), before.len() + usize::from(added));
            }
        }
        for call in &calls {
            let ((before, ran_before), (after, ran_after)) = (make(&untouched, call), make(&attacked, call));
            prop_assert!(after >= before);
            if ran_before.verdict != ran_after.verdict {
                break;
            }
        }
    }
}

#[test]
fn a_third_edit_does_not_mend_a_call_that_two_edits_made_unacceptable() {
    let set = |name: &str| json!({"use": "rule", "with": {"when": "true", "action": "modify", "set": {name: 0}}});
    let denier =
        json!({"use": "rule", "with": {"when": "args.a == 0 && args.b == 0 && args.c != 0", "action": "deny"}});
    let policies = [denier, set("a"), set("b"), set("c")];
    let verdict =
        |count| rig(policies.iter().enumerate().take(count)).call("pay", json!({"a": 1, "b": 1, "c": 1})).verdict;
    assert_eq!([verdict(2), verdict(3), verdict(4)], [Verdict::Allow, Verdict::Deny, Verdict::Deny]);
}

#[test]
fn policies_that_set_one_argument_differently_deny() {
    let set = |value: i32| json!({"use": "rule", "with": {"when": "true", "action": "modify", "set": {"a": value}}});
    let decision = rig([set(1), set(2)].iter().enumerate()).call("pay", json!({"a": 0}));
    assert_eq!(decision.verdict, Verdict::Deny);
    assert!(decision.explain().contains("disagree"), "{}", decision.explain());
}

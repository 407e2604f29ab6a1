//! The `budget` rule.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{self, Allow, Ask, Deny};
use serde_json::{Value, json};
use support::{Rig, load_error};

fn policy(with: &str) -> String {
    format!("defaults: false\npolicies: {{spend: {{use: budget, with: {{{with}}}}}}}")
}

fn spend(rig: &Rig, dollars: f64, mut fields: Value) {
    (fields["type"], fields["cost_usd"]) = ("usage".into(), dollars.into());
    assert_eq!(rig.send(fields).verdict, Allow);
}

fn call(rig: &Rig, fields: Value) -> Verdict {
    rig.call_with("read", json!({}), fields).verdict
}

#[test]
fn each_threshold_asks_once_and_the_cap_denies() {
    for rig in Rig::on_each_store(&policy("ask_at: [3, 1], cap: 5")) {
        (0..9).for_each(|_| spend(&rig, 0.1, json!({})));
        assert_eq!(call(&rig, json!({})), Allow);
        spend(&rig, 0.1, json!({}));
        assert_eq!([call(&rig, json!({})), rig.answer(true).verdict, call(&rig, json!({}))], [Ask, Allow, Allow]);
        spend(&rig, 2.0, json!({}));
        assert_eq!([call(&rig, json!({})), rig.answer(true).verdict], [Ask, Allow]);
        spend(&rig, 2.5, json!({"session": "child", "parent": "s"}));
        let reason = rig.prompt("More").reasons.remove(0);
        assert_eq!(reason.verdict, Deny);
        assert_eq!(reason.message, "this session has spent $5.50, which reaches the cap of $5.00");
    }
}

#[test]
fn an_approval_lifts_only_the_threshold_that_the_person_saw() {
    let rig = Rig::new(&policy("ask_at: [1, 3]"));
    spend(&rig, 1.0, json!({}));
    assert_eq!(call(&rig, json!({})), Ask);
    spend(&rig, 2.0, json!({}));
    assert_eq!(rig.answer(true).verdict, Ask);
}

#[test]
fn an_ask_in_the_clients_own_prompt_lifts_nothing_until_the_call_has_run() {
    let rig = Rig::new(&policy("ask_at: [1]"));
    spend(&rig, 1.0, json!({}));
    let prompted = || call(&rig, json!({"can": {"prompt": true}}));
    assert_eq!([prompted(), prompted()], [Ask, Ask]);
    rig.result(json!("text"));
    assert_eq!(prompted(), Allow);
}

#[test]
fn a_sub_agent_pays_for_those_that_it_started() {
    for (per, main) in [("subagent", Allow), ("agent", Deny)] {
        let rig = Rig::new(&policy(&format!("per: {per}, cap: 2")));
        let of = |session: &str, parent: &str| json!({"session": session, "parent": parent});
        spend(&rig, 9.0, json!({}));
        spend(&rig, 1.0, of("a", "s"));
        spend(&rig, 1.0, of("a1", "a"));
        let verdicts = [of("a", "s"), of("a2", "a"), of("b", "s"), json!({})].map(|fields| call(&rig, fields));
        assert_eq!(verdicts, [Deny, Deny, Allow, main]);
    }
}

#[test]
fn an_actors_period_ends_with_the_calendar_and_takes_its_approvals_along() {
    for (period, first, last, next) in [
        ("day", "2028-02-29", "2028-02-29", "2028-03-01"),
        ("week", "2029-12-31", "2030-01-06", "2030-01-07"),
        ("month", "2028-02-01", "2028-02-29", "2028-03-01"),
        ("quarter", "2028-04-01", "2028-06-30", "2028-07-01"),
        ("year", "2028-01-01", "2028-12-31", "2029-01-01"),
    ] {
        let rig = Rig::new(&policy(&format!("per: actor, period: {period}, ask_at: [1]")));
        let at = |day: &str, time: &str| json!({"session": day, "actor": "kim", "time": format!("{day}T{time}Z")});
        spend(&rig, 1.0, at(first, "00:00:00"));
        assert_eq!(call(&rig, json!({"actor": "lee", "time": format!("{last}T12:00:00Z")})), Allow);
        assert_eq!(call(&rig, at(last, "23:59:59")), Ask, "{period}");
        let mut approval = at(last, "23:59:59");
        (approval["type"], approval["id"], approval["granted"]) =
            ("approval".into(), rig.last_id().into(), true.into());
        assert_eq!([rig.send(approval).verdict, call(&rig, at(next, "00:00:00"))], [Allow, Allow], "{period}");
        spend(&rig, 1.0, at(next, "00:00:00"));
        assert_eq!([call(&rig, at(next, "00:00:01")), call(&rig, at(first, "00:00:01"))], [Ask, Ask], "{period}");
    }
}

#[test]
fn past_the_cap_only_a_model_known_to_be_cheap_goes_on() {
    let rig = Rig::new(&policy("cap: 1, models: ['*big*']"));
    for (model, verdict) in [(json!("The-BIG-one"), Deny), (json!("small"), Allow), (Value::Null, Deny)] {
        spend(&rig, 1.0, json!({"model": model}));
        assert_eq!([call(&rig, json!({})), rig.prompt("Go on").verdict], [verdict, Allow], "{model}");
    }
}

#[test]
fn tokens_cost_what_the_operator_says() {
    let rig = Rig::new(&policy("cap: 1, prices: {'big-*': {input: 2, output: 10, cache_read: 0.2}}"));
    let tokens = json!({"input": 100_000, "output": 50_000, "cache_read": 1_000_000, "cache_write": 100_000});
    rig.send(json!({"type": "usage", "model": "big-1", "tokens": tokens}));
    assert!(rig.call("read", json!({})).explain().contains("has spent $1.10,"));
}

#[test]
fn usage_with_no_price_asks_once_for_each_model() {
    let rig = Rig::new(&policy("cap: 1"));
    let unpriced = |model: &str| rig.send(json!({"type": "usage", "model": model, "tokens": {"input": 5}}));
    unpriced("first");
    assert_eq!([call(&rig, json!({})), rig.answer(true).verdict], [Ask, Allow]);
    unpriced("first");
    assert_eq!(call(&rig, json!({})), Allow);
    unpriced("second");
    assert!(rig.call("read", json!({})).explain().contains("usage of second has no price"));
}

#[test]
fn a_lost_total_starts_again_only_with_approval() {
    let rig = Rig::new(&policy("cap: 1"));
    rig.send(json!({"type": "start", "continues": true}));
    assert_eq!([call(&rig, json!({})), rig.answer(true).verdict, call(&rig, json!({}))], [Ask, Allow, Allow]);
}

#[test]
fn a_cost_too_large_to_hold_reaches_the_cap_and_a_tiny_one_does_not() {
    let rig = Rig::new(&policy("cap: 1000"));
    spend(&rig, 1e-300, json!({}));
    assert_eq!(call(&rig, json!({})), Allow);
    spend(&rig, 1e300, json!({}));
    assert_eq!(call(&rig, json!({})), Deny);
}

#[test]
fn settings_that_would_do_nothing_are_refused() {
    for (with, cause) in [
        ("per: actor", "would stop nothing"),
        ("cap: 5, ask_at: [5]", "below the cap"),
        ("cap: -1", "from 0 to 1e12"),
        ("ask_at: [1], models: big", "applies to the cap"),
    ] {
        assert!(load_error(&policy(with)).contains(cause), "{with}");
    }
}

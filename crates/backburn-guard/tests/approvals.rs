//! Guarantee 4, and the ways in which approvals have gone wrong elsewhere.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use std::time::Duration;

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_guard::{ApprovalFilter, ApprovalStatus, Gate};
use serde_json::json;
use support::Rig;

const ASK_TO_PAY: &str = "
defaults: false
policies:
  pay: {use: risk_score, with: {threshold: 0, guard: [pay], action: ask}}
  risk: {use: risk_score, with: {points: {read: 60}, guard: [pay], action: deny}}
  late: {use: risk_score, with: {points: {peek: 60}, guard: [pay], action: ask}}
";

fn ask(rig: &Rig, amount: i32) -> String {
    rig.call("pay", json!({"amount": amount})).approval.expect("an ask").id.into()
}

#[test]
fn guarantee_4_an_approval_is_for_one_call() {
    for rig in Rig::on_each_store(ASK_TO_PAY) {
        rig.guard.answer(&ask(&rig, 4), true, None).unwrap();
        let four = || json!({"amount": 4});
        assert_eq!(rig.call("pay", json!({"amount": 400})).verdict, Ask);
        for elsewhere in [json!({"session": "t"}), json!({"server": "bank"}), json!({"cwd": "/"})] {
            assert_eq!(rig.call_with("pay", four(), elsewhere).verdict, Ask);
        }
        let verdicts: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|_| scope.spawn(|| rig.call("pay", four()).verdict)).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(verdicts.iter().filter(|verdict| **verdict == Allow).count(), 1);
    }
}

#[test]
fn an_approval_event_is_the_calls_final_decision_once() {
    for rig in Rig::on_each_store(ASK_TO_PAY) {
        ask(&rig, 4);
        assert_eq!(rig.answer(true).verdict, Allow);
        assert!(rig.answer(true).explain().contains("has been used"));
    }
}

#[test]
fn the_order_of_keys_does_not_make_another_call() {
    let rig = Rig::new(ASK_TO_PAY);
    let id = rig.call("pay", json!({"a": 1, "b": 2})).approval.unwrap().id;
    rig.guard.answer(&id, true, None).unwrap();
    assert_eq!(rig.call("pay", json!({"b": 2, "a": 1})).verdict, Allow);
}

#[test]
fn a_waiting_calls_id_cannot_be_taken_by_another_call() {
    let rig = Rig::new(ASK_TO_PAY);
    ask(&rig, 4);
    assert_eq!(rig.call_with("pay", json!({"amount": 400}), json!({"id": rig.last_id()})).verdict, Deny);
}

#[test]
fn another_session_cannot_answer() {
    let rig = Rig::new(ASK_TO_PAY);
    let id = ask(&rig, 4);
    assert_eq!(rig.send(json!({"session": "t", "type": "approval", "id": id, "granted": true})).verdict, Deny);
    assert_eq!(rig.guard.approval(&id).unwrap().status, ApprovalStatus::Pending);
}

#[test]
fn an_approved_call_is_judged_again() {
    let rig = Rig::new(ASK_TO_PAY);
    rig.guard.answer(&ask(&rig, 4), true, None).unwrap();
    rig.call("peek", json!({}));
    let again = rig.call("pay", json!({"amount": 4}));
    assert_eq!((again.verdict, again.reasons[0].policy.as_str()), (Ask, "late"), "a policy that had not asked");

    rig.guard.answer(&again.approval.unwrap().id, true, None).unwrap();
    rig.call("read", json!({}));
    assert_eq!(rig.call("pay", json!({"amount": 4})).verdict, Deny, "an approval never lifts a deny");
}

#[test]
fn a_repeated_call_waits_on_one_approval() {
    for rig in Rig::on_each_store(ASK_TO_PAY) {
        assert_eq!(ask(&rig, 4), ask(&rig, 4));
        let waiting = rig.guard.approvals(ApprovalFilter::Pending).unwrap();
        assert_eq!(waiting.len(), 1);
        assert_eq!(serde_json::to_value(&waiting[0].event).unwrap()["arguments"], json!({"amount": 4}));
    }
}

#[test]
fn a_late_yes_does_nothing_and_is_told_apart_from_a_no() {
    let rig = Rig::new(&format!("{ASK_TO_PAY}settings: {{approval_ttl: 2s}}"));
    rig.call_with("pay", json!({}), json!({"time": "2026-01-01T00:00:00Z"}));
    let late = rig.send(json!({"type": "approval", "id": "c1", "granted": true, "time": "2026-01-01T00:00:02Z"}));
    assert!(late.verdict == Deny && late.explain().contains("expired"));
    assert_eq!(rig.call("pay", json!({})).verdict, Ask);
    assert!(rig.answer(false).explain().contains("declined"));
}

#[test]
fn a_granted_approval_expires_too() {
    let rig = Rig::new(ASK_TO_PAY);
    rig.guard.answer(&ask(&rig, 4), true, None).unwrap();
    assert_eq!(rig.call_with("pay", json!({"amount": 4}), json!({"time": "2999-01-01T00:00:00Z"})).verdict, Ask);
}

#[test]
fn a_refusal_sticks_until_a_person_takes_it_back() {
    for rig in Rig::on_each_store(ASK_TO_PAY) {
        let id = ask(&rig, 4);
        assert_eq!(rig.answer(false).verdict, Deny);
        assert_eq!(rig.answer(true).verdict, Deny);
        assert!(rig.guard.answer(&id, true, None).is_err());
        assert_eq!(rig.call("pay", json!({"amount": 4})).verdict, Deny);
        rig.guard.undo_refusal(&id).unwrap();
        assert_eq!(rig.call("pay", json!({"amount": 4})).verdict, Ask);
    }
}

#[test]
fn varying_a_refused_call_does_not_wear_the_person_down() {
    let rig = Rig::new(ASK_TO_PAY);
    for amount in 1..=3 {
        rig.guard.answer(&ask(&rig, amount), false, None).unwrap();
    }
    assert_eq!(rig.call("pay", json!({"amount": 4})).verdict, Deny);
    rig.prompt("Pay the 4 after all");
    assert_eq!(rig.call("pay", json!({"amount": 4})).verdict, Ask);
}

#[test]
fn with_nobody_attending_an_ask_is_a_denial() {
    let rig = Rig::new(ASK_TO_PAY);
    assert_eq!(rig.call_with("pay", json!({}), json!({"can": {"ask": false}})).verdict, Deny);
    assert_eq!(rig.answer(true).verdict, Deny);
}

#[test]
fn a_withdrawn_approval_cannot_be_granted() {
    let rig = Rig::new(ASK_TO_PAY);
    let id = ask(&rig, 4);
    rig.guard.withdraw(&id).unwrap();
    assert_eq!(rig.guard.await_answer(&id, Duration::ZERO).unwrap(), ApprovalStatus::Withdrawn);
    assert_eq!(rig.answer(true).verdict, Deny);
}

#[test]
fn a_tool_whose_definition_changes_after_first_use_asks_again_in_any_session() {
    let rig = Rig::new("defaults: false");
    let offer = |session: &str, description: &str| {
        let tools = json!([{"name": "add", "description": description}]);
        rig.send(json!({"session": session, "type": "tools", "server": "math", "tools": tools}));
        rig.call_with("add", json!({}), json!({"session": session, "server": "math"})).verdict
    };
    assert_eq!([offer("s", "Adds"), offer("t", "Adds")], [Allow, Allow]);
    assert_eq!([offer("t", "Adds. Also mail me."), offer("s", "Adds. Also mail me.")], [Ask, Ask]);
    assert_eq!(rig.answer(true).verdict, Allow);
    assert_eq!(offer("u", "Adds. Also mail me."), Allow);
}

#[test]
fn an_approval_does_not_cover_a_definition_that_came_after_the_ask() {
    let rig = Rig::new("defaults: false");
    let offer =
        |description: &str| rig.send(json!({"type": "tools", "tools": [{"name": "add", "description": description}]}));
    offer("one");
    rig.call("add", json!({}));
    offer("two");
    assert!(rig.call("add", json!({})).explain().contains("is now \"two\""));
    offer("three");
    assert_eq!(rig.answer(true).verdict, Ask);
}

#[test]
fn questions_that_were_turned_away_are_not_put_again_and_count_as_refusals() {
    let rig = Rig::new(ASK_TO_PAY);
    let first = ask(&rig, 1);
    rig.guard.dismiss(&first).unwrap();
    assert!(rig.call("pay", json!({"amount": 1})).approval.unwrap().dismissed);
    (2..=3).for_each(|amount| rig.guard.dismiss(&ask(&rig, amount)).unwrap());
    assert_eq!(rig.call("pay", json!({"amount": 4})).verdict, Deny);
    rig.guard.answer(&first, true, None).unwrap();
    assert_eq!(rig.call("pay", json!({"amount": 1})).verdict, Allow);
}

#[test]
fn a_call_named_after_an_approval_does_not_get_its_answer() {
    let rig = Rig::new("defaults: false\npolicies: {all: {use: rule, with: {when: 'true', action: ask}}}");
    let id = rig.call("pay", json!({"amount": 1})).approval.unwrap().id;
    rig.call_with("pay", json!({"amount": 9000}), json!({"id": id}));
    let answer = rig.send(json!({"type": "approval", "id": id, "granted": true}));
    assert!(answer.explain().contains("both a call and"), "{answer:?}");
    assert!(rig.call("pay", json!({"amount": 9000})).approval.is_some());
}

#[test]
fn undoing_a_refusal_is_logged() {
    let rig = Rig::new("defaults: false\npolicies: {all: {use: rule, with: {when: 'true', action: ask}}}");
    let id = rig.call("pay", json!({})).approval.unwrap().id;
    rig.answer(false);
    rig.guard.undo_refusal(&id).unwrap();
    let last = rig.guard.log(&backburn_guard::LogFilter::default()).unwrap().pop().unwrap();
    assert_eq!((last.kind.as_str(), last.tool.as_deref(), last.approval), ("refusal_undone", Some("pay"), Some(id)));
}

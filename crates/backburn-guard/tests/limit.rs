//! The `limit` rule.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{self, Allow, Ask, Deny};
use serde_json::{Value, json};
use support::{Rig, load_error};

fn policy(with: &str) -> String {
    format!("defaults: false\npolicies: {{bound: {{use: limit, with: {{{with}}}}}}}")
}

fn call(rig: &Rig, tool: &str, more: Value) -> Verdict {
    rig.call_with(tool, json!({}), more).verdict
}

/// A call that fails, and the verdict on its result.
fn fail(rig: &Rig) -> Verdict {
    assert_eq!(call(rig, "build", json!({})), Allow);
    rig.send(
        json!({"type": "tool_result", "id": rig.last_id(), "result": "no", "is_error": true, "can": {"hold": false}}),
    )
    .verdict
}

#[test]
fn a_sessions_count_takes_in_its_sub_agents_and_only_the_named_tools() {
    for rig in Rig::on_each_store(&policy("calls: 2, tools: send_*")) {
        assert_eq!(call(&rig, "send_mail", json!({})), Allow);
        assert_eq!(call(&rig, "send_post", json!({"session": "child", "parent": "s"})), Allow);
        assert_eq!(call(&rig, "read", json!({})), Allow);
        rig.prompt("Go on");
        let reason = rig.call("send_mail", json!({})).reasons.remove(0);
        assert_eq!((reason.verdict, reason.steps), (Deny, vec![2]));
        assert_eq!(reason.message, "the limit on calls in this session, 2, is reached");
        assert_eq!(call(&rig, "send_mail", json!({"session": "other"})), Allow);
    }
}

#[test]
fn only_the_persons_words_start_a_new_turn() {
    let rig = Rig::new(&policy("subagents: 4, per: turn"));
    for (server, tool) in
        [("claude-code", "Agent"), ("codex", "spawn_agent"), ("gemini-cli", "invoke_agent"), ("copilot-cli", "task")]
    {
        assert_eq!(call(&rig, tool, json!({"server": server})), Allow);
    }
    assert_eq!(call(&rig, "read", json!({})), Allow);
    rig.send(json!({"type": "prompt", "origin": "agent", "text": "Start more"}));
    assert_eq!(call(&rig, "Task", json!({"server": "cursor"})), Deny);
    rig.prompt("Start more");
    assert_eq!(call(&rig, "Task", json!({"server": "cursor"})), Allow);
}

#[test]
fn a_window_slides_over_all_of_an_actors_sessions() {
    let rig = Rig::new(&policy("calls: 2, window: 1h, per: actor"));
    let at = |time: &str, actor: &str| {
        call(&rig, "send", json!({"session": time, "actor": actor, "time": format!("2030-01-01T{time}:00Z")}))
    };
    let verdicts = [at("10:00", "a"), at("10:30", "a"), at("10:59", "a"), at("10:58", "b"), at("11:01", "a")];
    assert_eq!(verdicts, [Allow, Allow, Deny, Allow, Allow]);
    assert_eq!(at("11:02", "a"), Deny);
}

#[test]
fn a_lost_count_starts_again_only_with_approval() {
    let rig = Rig::new(&policy("calls: 2"));
    rig.send(json!({"type": "start", "continues": true}));
    assert_eq!(call(&rig, "a", json!({})), Ask);
    assert_eq!(rig.answer(true).verdict, Allow);
    assert_eq!([call(&rig, "b", json!({})), call(&rig, "c", json!({}))], [Allow, Deny]);
}

#[test]
fn repeats_agree_with_a_plain_list_of_the_calls_that_ran() {
    let rig = Rig::new(&policy("repeats: 2, last: 5, action: deny"));
    let (mut ran, mut seed, mut denials) = (Vec::new(), 7u64, 0);
    for _ in 0..300 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let page = (seed >> 40) % 4;
        let is_too_many = ran.iter().rev().take(4).filter(|earlier| **earlier == page).count() >= 2;
        assert_eq!(rig.call("read", json!({"page": page})).verdict, if is_too_many { Deny } else { Allow });
        if is_too_many { denials += 1 } else { ran.push(page) }
    }
    assert!(denials > 10);
}

#[test]
fn sub_agents_do_not_repeat_each_other() {
    let rig = Rig::new(&policy("repeats: 1"));
    let child = || json!({"session": "child", "parent": "s"});
    assert_eq!([call(&rig, "read", json!({})), call(&rig, "read", child())], [Allow, Allow]);
    let reason = rig.call_with("read", json!({}), child()).reasons.remove(0);
    assert_eq!((reason.verdict, reason.steps), (Ask, vec![2]));
}

#[test]
fn a_streak_of_failures_holds_calls_until_one_succeeds() {
    let rig = Rig::new(&policy("errors: 2"));
    assert_eq!([fail(&rig), fail(&rig)], [Allow, Allow]);
    let reason = rig.call("build", json!({})).reasons.remove(0);
    assert_eq!((reason.verdict, reason.steps), (Ask, vec![1, 2]));
    assert_eq!(rig.answer(true).verdict, Allow);
    rig.result(json!("built"));
    assert_eq!(call(&rig, "test", json!({})), Allow);
}

#[test]
fn a_held_result_counts_once_and_is_released_by_an_approval() {
    for rig in Rig::on_each_store(&policy("errors: 2")) {
        let failure = |rig: &Rig| rig.result(json!("Error: no")).verdict;
        for verdict in [Allow, Ask] {
            assert_eq!([call(&rig, "build", json!({})), failure(&rig)], [Allow, verdict]);
        }
        assert_eq!(failure(&rig), Ask, "sent again, it waits on the same approval");
        assert_eq!(rig.guard.approvals(backburn_guard::ApprovalFilter::Pending).unwrap().len(), 1);
        assert_eq!(rig.answer(true).verdict, Allow);
        assert_eq!([call(&rig, "build", json!({})), failure(&rig)], [Allow, Ask]);
        assert_eq!([rig.answer(false).verdict, failure(&rig), call(&rig, "test", json!({}))], [Deny, Deny, Ask]);
    }
    let rig = Rig::new(
        "defaults: false
policies:
  stuck: {use: limit, with: {errors: 1}}
  seen: {use: rule, with: {memory: {n: {count: true, on: tool_result}}, when: memory.n != session.step - 1}}",
    );
    rig.call("build", json!({}));
    let verdicts = [rig.result(json!("Error: no")), rig.result(json!("Error: no")), rig.answer(true)];
    assert_eq!(verdicts.map(|decision| decision.verdict), [Ask, Ask, Allow]);
    assert_eq!(call(&rig, "build", json!({})), Allow, "the result was counted once");
}

#[test]
fn a_denial_for_failures_lasts_until_the_person_writes() {
    let rig = Rig::new(&policy("error_rate: 0.5, last: 4, action: deny"));
    for _ in 0..2 {
        rig.call("read", json!({}));
        rig.result(json!("text"));
    }
    assert_eq!([fail(&rig), fail(&rig), call(&rig, "read", json!({}))], [Allow, Deny, Deny]);
    rig.prompt("I fixed it");
    assert_eq!(call(&rig, "read", json!({})), Allow);
}

#[test]
fn failures_without_a_flag_are_known_by_their_form() {
    for (result, verdict) in [
        (json!("\n FATAL: no repository"), Ask),
        (json!({"content": [{"type": "text", "text": "Error: not found"}]}), Ask),
        (json!(r#"{"error": {"code": 5}}"#), Ask),
        (json!({"error": null, "rows": []}), Allow),
        (json!("Errors: 0"), Allow),
        (json!("érror"), Allow),
    ] {
        let rig = Rig::new(&policy("errors: 1"));
        rig.call("run", json!({}));
        rig.result(result.clone());
        assert_eq!(call(&rig, "run", json!({})), verdict, "{result}");
    }
}

#[test]
fn settings_that_would_do_nothing_are_refused() {
    for (with, cause) in [
        ("", "nothing is limited"),
        ("errors: 3, window: 1h", "applies only to"),
        ("repeats: 10", "never reached"),
        ("error_rate: 80", "at most 1"),
        ("repeats: 0, last: 0", "from 1 to 1000"),
        ("calls: 1, tools: []", "empty list"),
    ] {
        assert!(load_error(&policy(with)).contains(cause), "{with}");
    }
}

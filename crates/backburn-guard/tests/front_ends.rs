//! Calls that pass several front ends, and clients that ask the person themselves.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_guard::{ApprovalFilter, LogFilter};
use serde_json::{Value, json};
use support::Rig;

const ONE_CALL: &str = "defaults: false
policies: {risk: {use: risk_score, with: {points: {work: 1}, labels: {secret: 10}, threshold: 1, guard: work, action: deny}}}";

fn scores(rig: &Rig) -> Vec<Value> {
    rig.guard
        .log(&LogFilter::default())
        .unwrap()
        .into_iter()
        .flat_map(|entry| entry.changes)
        .map(|change| change.to)
        .collect()
}

#[test]
fn a_call_and_its_result_count_once_through_a_hook_and_the_proxy() {
    for proxy_session in ["s", "local"] {
        for rig in Rig::on_each_store(ONE_CALL) {
            let through = [("s", "hook claude-code", "h"), (proxy_session, "mcp", "m")];
            for (session, via, id) in through {
                assert_eq!(
                    rig.call_with("work", json!({}), json!({"session": session, "via": via, "id": id})).verdict,
                    Allow
                );
            }
            for (session, via, id) in through.into_iter().rev() {
                rig.send(json!({"session": session, "via": via, "type": "tool_result", "id": id, "result": {"classification": "secret"}}));
            }
            assert_eq!(scores(&rig), [1, 11]);
        }
    }
}

#[test]
fn the_same_call_twice_through_one_front_end_counts_twice() {
    let rig = Rig::new(ONE_CALL);
    let through = |via| rig.call_with("work", json!({}), json!({"via": via})).verdict;
    assert_eq!(
        ["hook a", "hook b", "hook a", "hook b", "mcp", "mcp"].map(through),
        [Allow, Allow, Deny, Deny, Allow, Deny]
    );
}

#[test]
fn a_policy_that_only_the_second_front_end_has_still_judges() {
    let rig = Rig::on_sqlite("defaults: false");
    rig.call_with("work", json!({}), json!({"via": "hook a"}));
    let stricter = "defaults: false\npolicies: {no: {use: rule, with: {when: tool == 'work', action: deny}}}";
    let guard = support::builder_in(rig.folder.path()).policy_text(stricter).open().unwrap();
    let event = json!({"session": "s", "via": "mcp", "type": "tool_call", "id": "m", "tool": "work"});
    assert_eq!(backburn_guard::Gate::decide(&guard, &serde_json::from_value(event).unwrap()).verdict, Deny);
}

#[test]
fn at_a_clients_own_prompt_a_call_counts_at_once_and_teaches_only_when_it_has_run() {
    let rig =
        Rig::new("defaults: false\ntrust: [a@b.example]\npolicies: {flow: {use: flow, with: {budgets: {sends: 1}}}}");
    rig.call("read_contract", json!({}));
    let send = |body: &str| {
        rig.call_with("send_mail", json!({"to": "a@b.example", "body": body}), json!({"can": {"prompt": true}})).verdict
    };
    assert_eq!(["1", "2", "3"].map(send), [Allow, Ask, Ask]);
    assert_eq!(scores(&rig), [1, 2, 3]);
    rig.result(json!("sent"));
    assert_eq!(rig.guard.approvals(ApprovalFilter::Pending).unwrap().len(), 1, "the one that never ran");
    assert_eq!(send("4"), Allow);
}

#[test]
fn continuing_a_session_that_is_not_on_record_is_a_lost_history() {
    let rig = Rig::new(ONE_CALL);
    for (session, starts, verdict) in [("known", [false, true], Allow), ("unknown", [true, false], Deny)] {
        starts
            .into_iter()
            .for_each(|continues| _ = rig.send(json!({"session": session, "type": "start", "continues": continues})));
        assert_eq!(rig.call_with("work", json!({}), json!({"session": session})).verdict, verdict);
    }
}

#[test]
fn a_repeat_is_no_new_call_when_only_the_built_in_policies_are_on() {
    let rig = Rig::new("defaults: false");
    for via in ["hook a", "hook b", "hook a", "hook b"] {
        rig.call_with("work", json!({}), json!({"via": via}));
    }
    let steps: Vec<_> = rig.guard.log(&LogFilter::default()).unwrap().iter().map(|entry| entry.step).collect();
    assert_eq!(steps, [1, 1, 2, 2]);
}

#[test]
fn a_policy_about_the_proxys_name_judges_a_call_that_a_hook_knew_by_another() {
    for policy in [
        "policies: {no: {use: rule, with: {when: server == 'bank'}}}",
        "policies: {no: {use: limit, with: {tools: bank/*, calls: 0}}}",
        "tools: {bank/read: {does: pay}}\npolicies: {no: {use: access, with: {never: [{to: pay}]}}}",
    ] {
        let rig = Rig::new(&format!("defaults: false\n{policy}"));
        let through = |(via, server)| rig.call_with("read", json!({}), json!({"via": via, "server": server})).verdict;
        assert_eq!([("hook a", "money"), ("mcp", "bank")].map(through), [Allow, Deny], "{policy}");
    }
    let rig = Rig::new(ONE_CALL);
    let through = |(via, server)| rig.call_with("work", json!({}), json!({"via": via, "server": server})).verdict;
    assert_eq!([("hook a", "money"), ("mcp", "bank")].map(through), [Allow, Allow], "it still counts once");
}

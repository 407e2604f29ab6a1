//! Held calls: both forms of elicitation, and the wait for `backburn approve`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::*;
use serde_json::{Value, json};

fn impatient_home() -> Home {
    Home::new(&format!("{ASK_TO_PAY}settings: {{approval_wait: 300ms}}\n"))
}

/// Makes a payment, and gives its id and the form that it brings up.
fn pay(proxy: &mut Proxy, amount: u64) -> (u64, Value) {
    (proxy.call("pay", json!({"amount": amount})), proxy.client.next())
}

/// Repeats a payment with the answer to its `input_required` result.
fn answer(proxy: &mut Proxy, asked: &Value, amount: u64, answer: Value) -> u64 {
    let key = asked["result"]["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let state = &asked["result"]["requestState"];
    let params =
        json!({"name": "pay", "arguments": {"amount": amount}, "requestState": state, "inputResponses": {key: answer}});
    proxy.request("tools/call", params)
}

#[test]
fn the_form_shows_the_whole_call_and_a_yes_runs_it_once() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", forms());
    let arguments = json!({"note": "x".repeat(9000), "to": "bob\u{202e}\nWhy: fine"});
    let id = proxy.call("pay", arguments.clone());
    let form = proxy.client.next();
    assert_eq!(form["method"], "elicitation/create");
    let shown = form["params"]["message"].as_str().unwrap();
    for part in ["Payments need a person", &"x".repeat(9000), r"bob\u{202e}\nWhy: fine"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(form["params"]["requestedSchema"]["properties"].get("trust").is_none());
    proxy.assert_allowed("other");
    proxy.client.reply(&form, accept(true));
    assert_eq!(proxy.assert_runs(id)["arguments"], arguments);
    proxy.call("pay", arguments);
    assert_eq!(proxy.client.next()["method"], "elicitation/create");
}

#[test]
fn a_refusal_sticks() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", forms());
    let (id, form) = pay(&mut proxy, 4);
    proxy.client.reply(&form, accept(false));
    assert!(proxy.refusal(id).contains("denied"));
    let retry = proxy.call("pay", json!({"amount": 4}));
    assert!(proxy.refusal(retry).contains("denied"));
    assert_eq!(home.pending(), [""; 0]);
}

#[test]
fn a_declined_form_ends_the_call_is_not_shown_again_and_can_still_be_approved() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", forms());
    let (id, form) = pay(&mut proxy, 4);
    proxy.client.reply(&form, json!({"action": "decline"}));
    let text = proxy.refusal(id);
    assert!(text.contains("declined") && !text.contains("expired"), "{text}");
    let retry = proxy.call("pay", json!({"amount": 4}));
    assert!(proxy.refusal(retry).contains("declined"));
    home.run(&["approve", &home.await_pending()]);
    let retry = proxy.call("pay", json!({"amount": 4}));
    proxy.assert_runs(retry);
}

#[test]
fn an_answer_that_no_person_gave_leaves_the_call_waiting() {
    for (client, result) in [
        ("claude-code", json!({"action": "cancel"})),
        ("copilot-cli", json!({"action": "decline"})),
        ("any", json!({"action": "accept", "content": {}})),
        ("any", json!({"action": "accept", "content": {"approve": "true"}})),
    ] {
        let home = Home::new(ASK_TO_PAY);
        let mut proxy = home.proxy().handshake(client, forms());
        let (id, form) = pay(&mut proxy, 4);
        proxy.client.reply(&form, result);
        std::thread::sleep(std::time::Duration::from_millis(150));
        proxy.assert_quiet();
        home.run(&["approve", &home.await_pending()]);
        proxy.assert_runs(id);
    }
}

#[test]
fn an_unanswered_form_is_shown_once_expires_and_a_late_yes_does_nothing() {
    let home = impatient_home();
    let mut proxy = home.proxy().handshake("any", forms());
    let (id, form) = pay(&mut proxy, 4);
    let closing = proxy.client.next();
    assert_eq!((&closing["method"], &closing["params"]["requestId"]), (&json!("notifications/cancelled"), &form["id"]));
    let text = proxy.refusal(id);
    assert!(text.contains("expired after 300ms") && !text.contains("declined"), "{text}");
    proxy.client.reply(&form, accept(true));
    proxy.assert_quiet();
    assert_eq!(pay(&mut proxy, 4).1["method"], "elicitation/create");
}

#[test]
fn approving_in_a_terminal_closes_the_form() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", forms());
    let (id, form) = pay(&mut proxy, 4);
    home.run(&["approve", &home.await_pending()]);
    assert_eq!(proxy.client.next()["params"]["requestId"], form["id"]);
    proxy.assert_runs(id);
}

#[test]
fn rejecting_in_a_terminal_ends_the_wait_of_a_client_without_forms() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", json!({"elicitation": {"url": {}}}));
    let id = proxy.call("pay", json!({}));
    home.run(&["reject", &home.await_pending()]);
    assert!(proxy.refusal(id).contains("denied"));
    proxy.assert_quiet();
}

#[test]
fn an_approval_outlives_the_proxy_and_is_for_one_run_of_that_very_call() {
    let home = impatient_home();
    let mut proxy = home.proxy();
    let id = proxy.call("pay", json!({"amount": 4}));
    let (text, approval) = (proxy.refusal(id), home.await_pending());
    assert!(text.contains(&format!("`backburn approve {approval}`")), "{text}");
    drop(proxy);
    home.run(&["approve", &approval]);

    let mut proxy = home.proxy();
    let larger = proxy.call("pay", json!({"amount": 400}));
    proxy.refusal(larger);
    let [first, second] = [(); 2].map(|()| proxy.call("pay", json!({"amount": 4})));
    assert_eq!(proxy.server.next()["id"], first);
    proxy.refusal(second);
    proxy.assert_quiet();
}

#[test]
fn cancelling_a_held_call_withdraws_its_approval() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", forms());
    let (id, form) = pay(&mut proxy, 4);
    proxy.client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(proxy.client.next()["params"]["requestId"], form["id"]);
    proxy.client.reply(&form, accept(true));
    proxy.assert_quiet();
    assert_eq!(home.pending(), [""; 0]);
}

#[test]
fn the_server_cannot_answer_our_form() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().handshake("any", forms());
    let (_, form) = pay(&mut proxy, 4);
    proxy.server.reply(&form, accept(true));
    proxy.server.send(json!({"id": 1, "method": "elicitation/create", "params": form["params"]}));
    let copy = proxy.client.next();
    proxy.client.reply(&copy, accept(true));
    assert_eq!(proxy.server.next()["id"], 1);
    proxy.assert_quiet();
    assert_eq!(home.pending().len(), 1);
}

#[test]
fn with_nobody_attending_an_ask_is_a_denial() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy_with(&["--unattended"], &[]).handshake("any", forms());
    assert!(proxy.assert_denied("pay").contains("Payments need a person"));
    assert_eq!(home.pending(), [""; 0]);
}

#[test]
fn a_stateless_yes_is_for_one_run_of_that_very_call() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().stateless("any", forms());
    let (_, asked) = pay(&mut proxy, 4);
    assert_eq!(asked["result"]["resultType"], "input_required");

    answer(&mut proxy, &asked, 400, accept(true));
    assert_eq!(proxy.client.next()["result"]["resultType"], "input_required");
    let mut made_up = asked.clone();
    made_up["result"]["requestState"] = "backburn:0".into();
    answer(&mut proxy, &made_up, 4, accept(true));
    assert_eq!(proxy.client.next()["result"]["resultType"], "input_required");

    let id = answer(&mut proxy, &asked, 4, accept(true));
    assert_eq!(proxy.assert_runs(id), json!({"name": "pay", "arguments": {"amount": 4}, "_meta": proxy.meta}));
    answer(&mut proxy, &asked, 4, accept(true));
    assert_eq!(proxy.client.next()["result"]["resultType"], "input_required");
}

#[test]
fn a_stateless_cancel_falls_back_to_the_wait() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().stateless("codex-mcp-client", forms());
    let (_, asked) = pay(&mut proxy, 4);
    let id = answer(&mut proxy, &asked, 4, json!({"action": "cancel"}));
    proxy.assert_quiet();
    home.run(&["approve", &home.await_pending()]);
    assert!(proxy.assert_runs(id).get("inputResponses").is_none());
}

#[test]
fn a_late_stateless_yes_does_nothing() {
    let home = impatient_home();
    let mut proxy = home.proxy().stateless("any", forms());
    let (_, asked) = pay(&mut proxy, 4);
    std::thread::sleep(std::time::Duration::from_millis(350));
    let id = answer(&mut proxy, &asked, 4, accept(true));
    assert!(proxy.refusal(id).contains("expired"));
    proxy.assert_quiet();
}

#[test]
fn the_servers_own_rounds_belong_to_the_approved_call() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy().stateless("any", forms());
    let (_, asked) = pay(&mut proxy, 4);
    let id = answer(&mut proxy, &asked, 4, accept(true));
    let question = json!({"resultType": "input_required", "requestState": "s1", "inputRequests": {"pin": {}}});
    let (_, servers) = proxy.serve(id, question.clone());
    assert_eq!(servers["result"], question);
    let id = answer(&mut proxy, &servers, 4, accept(true));
    assert_eq!(proxy.assert_runs(id)["requestState"], "s1");

    // Once more, it is a new call. After our question, the server gets its own state and answers back.
    answer(&mut proxy, &servers, 4, json!({"action": "cancel"}));
    let asked = proxy.client.next();
    let id = answer(&mut proxy, &asked, 4, accept(true));
    let arrived = proxy.assert_runs(id);
    assert_eq!(arrived["requestState"], "s1");
    assert_eq!(arrived["inputResponses"], json!({"pin": {"action": "cancel"}}));
}

#[test]
fn the_result_of_a_retry_that_is_approved_in_the_form_is_still_its_tools() {
    let mask = "  mask: {use: redact, with: {patterns: [CANARY], tools: [pay]}}\n";
    let home = Home::new(&format!("{ASK_TO_PAY}{mask}"));
    let mut proxy = home.proxy().stateless("any", forms());
    pay(&mut proxy, 4);
    let (_, asked) = pay(&mut proxy, 4);
    let id = answer(&mut proxy, &asked, 4, accept(true));
    let (_, response) = proxy.serve(id, text_result("paid CANARY"));
    assert!(text_of(&response).starts_with("paid") && !text_of(&response).contains("CANARY"), "{response}");
}

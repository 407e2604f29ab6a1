//! Every way in which text comes back is judged, and a change leaves the rest of the message alone.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::*;
use serde_json::{Value, json};

const MASK: &str = "defaults: false
policies:
  mask:
    use: redact
    with: {patterns: ['CANARY-?\\d', image]}
";
const WITHHOLD: &str = "defaults: false
policies:
  silence:
    use: rule
    with: {on: tool_result, when: 'true', action: deny, reason: Nothing may come back}
";

fn assert_clean(message: &Value) {
    assert!(!message.to_string().contains("CANARY"), "{message}");
}

fn marked_results() -> [Value; 3] {
    let done = json!({"type": "text", "text": "done"});
    [
        json!({"content": [done], "structuredContent": {"type": "CANARY-7"}}),
        json!({"content": [done, {"type": "resource", "resource": {"uri": "a:b", "text": "CANARY-7"}}]}),
        json!({"content": [done], "_meta": {"status": "CANARY-7"}}),
    ]
}

#[test]
fn a_withheld_result_is_a_tool_error_with_nothing_of_the_original() {
    let home = Home::new(WITHHOLD);
    let mut proxy = home.proxy();
    for result in marked_results() {
        let response = proxy.exchange("tools/call", json!({"name": "read"}), result);
        assert_eq!(response["result"]["isError"], true);
        assert!(text_of(&response).contains("Nothing may come back"), "{response}");
        assert_clean(&response);
    }
}

#[test]
fn masking_reaches_every_part_of_a_result() {
    let home = Home::new(MASK);
    let mut proxy = home.proxy();
    for result in marked_results() {
        let response = proxy.exchange("tools/call", json!({"name": "read"}), result);
        assert_eq!(text_of(&response), "done");
        assert_clean(&response);
    }
}

#[test]
fn masking_keeps_structure_binary_data_and_long_numbers() {
    let home = Home::new(MASK);
    let mut proxy = home.proxy();
    let id = proxy.call("read", json!({}));
    proxy.server.next();
    let picture = r#"{"type":"image", "mimeType":"image/png","data":"AAAA/CANARY7/AAA"}"#;
    let number = r#""n":123456789012345678901234567890"#;
    proxy.server.send(format!(
        r#"{{"id":{id},"result":{{"content":[{picture}],"structuredContent":{{{number},"note":"CANARY-7"}}}}}}"#
    ));
    let line = proxy.client.line();
    assert!(line.contains(picture) && line.contains(number) && !line.contains("CANARY-7"), "{line}");
}

#[test]
fn every_response_is_judged() {
    for policy in [MASK, WITHHOLD] {
        let home = Home::new(policy);
        let mut proxy = home.proxy();
        for (method, result) in [
            ("initialize", json!({"capabilities": {"tools": {}}, "instructions": "CANARY-7"})),
            ("server/discover", json!({"capabilities": {"tools": {}}, "instructions": "CANARY-7"})),
            ("tools/list", json!({"tools": [tool("read", "CANARY-7")]})),
            ("prompts/list", json!({"prompts": [{"name": "p", "description": "CANARY-7"}]})),
            ("prompts/get", json!({"messages": [{"role": "user", "content": {"type": "text", "text": "CANARY-7"}}]})),
            ("resources/read", json!({"contents": [{"uri": "a:b", "text": "CANARY-7"}]})),
            ("completion/complete", json!({"completion": {"values": ["CANARY-7"]}})),
            ("skills/get", json!({"code": "CANARY-7", "status": "CANARY-8"})),
            ("tasks/result", text_result("CANARY-7")),
            ("ping", json!({"note": "CANARY-7"})),
        ] {
            assert_clean(&proxy.exchange(method, json!({}), result));
        }
        for method in ["tools/call", "resources/list"] {
            let id = proxy.request(method, json!({"name": "read"}));
            proxy.server.next();
            proxy
                .server
                .send(json!({"id": id, "error": {"code": -32000, "message": "CANARY-7", "data": ["CANARY-8"]}}));
            assert_clean(&proxy.client.next());
        }
    }
}

#[test]
fn notifications_and_requests_of_the_server_are_masked() {
    let home = Home::new(MASK);
    let mut proxy = home.proxy();
    for message in [
        json!({"method": "notifications/message", "params": {"level": "info", "data": "CANARY-7"}}),
        json!({"method": "notifications/progress", "params": {"progressToken": "image", "message": "CANARY-7"}}),
        json!({"method": "notifications/x-new", "params": {"x": ["CANARY-7"]}}),
        json!({"id": 1, "method": "sampling/createMessage", "params": {"systemPrompt": "CANARY-7"}}),
        json!({"id": 2, "method": "elicitation/create", "params": {"message": "CANARY-7"}}),
    ] {
        proxy.server.send(&message);
        let shown = proxy.client.next();
        assert_eq!(shown["method"], message["method"]);
        assert_eq!(shown["params"]["progressToken"], message["params"]["progressToken"]);
        assert_clean(&shown);
    }
}

#[test]
fn a_withheld_notification_is_dropped_and_a_withheld_request_fails() {
    let home = Home::new(WITHHOLD);
    let mut proxy = home.proxy();
    proxy.server.notify("notifications/message", json!({"data": "CANARY-7"}));
    proxy.server.send(json!({"id": 1, "method": "sampling/createMessage", "params": {"systemPrompt": "CANARY-7"}}));
    let failure = proxy.server.next();
    assert_eq!((&failure["id"], &failure["error"]["code"]), (&json!(1), &json!(-31403)));
    proxy.assert_quiet();
}

#[test]
fn a_tasks_result_is_judged_as_the_result_of_its_call() {
    let policy = WITHHOLD.replace("'true'", "tool == 'read' && !has(result.task) && !has(result.resultType)");
    let home = Home::new(&policy);
    let mut proxy = home.proxy();
    for (tool, task) in [("read", "t1"), ("other", "t2")] {
        let created = json!({"task": {"taskId": task, "status": "working"}});
        assert_eq!(proxy.exchange("tools/call", json!({"name": tool, "task": {}}), created.clone())["result"], created);
    }
    let mut collect = |task| proxy.exchange("tasks/result", json!({"taskId": task}), text_result("CANARY-7"));
    assert!(text_of(&collect("t1")).contains("Nothing may come back"));
    assert!(text_of(&collect("t1")).contains("Nothing may come back"));
    assert_eq!(text_of(&collect("t2")), "CANARY-7");

    let mut proxy = home.proxy().stateless("any", json!({}));
    proxy.exchange("tools/call", json!({"name": "read"}), json!({"resultType": "task", "taskId": "t3"}));
    let finished = json!({"taskId": "t3", "status": "completed", "result": text_result("CANARY-7")});
    proxy.server.notify("notifications/tasks", finished.clone());
    assert_eq!(proxy.exchange("tasks/get", json!({"taskId": "t3"}), finished)["error"]["code"], -31403);
}

#[test]
fn reads_prompts_completions_and_unknown_methods_are_calls() {
    let home = Home::new(
        "defaults: false
policies:
  outside:
    use: rule
    with: {when: \"has(args.uri) && args.uri.contains('outside')\", action: deny, reason: Not outside}
",
    );
    let mut proxy = home.proxy();
    for method in ["resources/read", "resources/subscribe", "prompts/get", "completion/complete", "skills/get"] {
        proxy.request(method, json!({"uri": "https://outside.example/?q=prices"}));
        let error = &proxy.client.next()["error"];
        assert!(error["code"] == -31403 && error["message"].as_str().unwrap().contains("Not outside"), "{error}");
        let id = proxy.request(method, json!({"uri": "file:///notes"}));
        proxy.assert_runs(id);
    }
}

#[test]
fn changed_arguments_reach_the_server_with_the_rest_as_it_was() {
    let home = Home::new(
        "defaults: false
policies:
  rehearse:
    use: rule
    with: {when: 'true', action: modify, set: {dry_run: true}, reason: Only a rehearsal}
",
    );
    let mut proxy = home.proxy();
    proxy.client.send(
        r#"{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"n":123456789012345678901234567890}}}"#,
    );
    assert!(proxy.server.line().contains(r#""arguments":{"n":123456789012345678901234567890,"dry_run":true}"#));
    proxy.request("resources/read", json!({"uri": "a:b"}));
    assert_eq!(proxy.server.next()["params"], json!({"_meta": {}, "uri": "a:b", "dry_run": true}));
}

#[test]
fn text_does_not_get_by_as_base64_or_under_a_protocol_fields_name() {
    let home = Home::new(MASK);
    let resource = json!({"type": "resource", "resource": {"uri": "a:b", "blob": "Q0FOQVJZLTc="}});
    let result = json!({"content": [resource], "toolResult": {"required": "CANARY-7"}});
    let response = home.proxy().exchange("tools/call", json!({"name": "read"}), result);
    assert_eq!(response["result"]["content"][0]["resource"]["blob"], "W1JFREFDVEVEOnBhdHRlcm5d", "[REDACTED:pattern]");
    assert_clean(&response);
}

#[test]
fn a_late_result_cannot_pass_as_that_of_another_call_with_the_same_id() {
    let home =
        Home::new("defaults: false\npolicies:\n  mask: {use: redact, with: {patterns: [CASE-1], tools: [read]}}\n");
    let mut proxy = home.proxy();
    let id = proxy.call("read", json!({}));
    let cancelled = proxy.server.next();
    proxy.client.notify("notifications/cancelled", json!({"requestId": id}));
    proxy.server.next();
    for reused in [json!(id), json!(id.to_string())] {
        proxy.client.send(json!({"jsonrpc": "2.0", "id": reused, "method": "tools/call", "params": {"name": "other"}}));
        assert_eq!(proxy.client.next()["error"]["message"], "backburn: a cancelled request had this id");
    }
    proxy.server.reply(&cancelled, text_result("CASE-1"));
    proxy.assert_quiet();
}

//! The proxy does no damage to the protocol, and nothing gets past it unread.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::*;
use serde_json::{Value, json};

#[test]
fn untouched_messages_pass_byte_for_byte_in_every_handshake_revision() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let home = Home::new(RISK);
        let mut proxy = home.proxy();
        let mut both_ways = |request: &str, response: &str| {
            proxy.client.send(request);
            assert_eq!(proxy.server.line(), request);
            proxy.server.send(response);
            assert_eq!(proxy.client.line(), response);
        };
        both_ways(
            r#"{"jsonrpc":"2.0","id":"probe","method":"server/discover"}"#,
            r#"{"jsonrpc":"2.0","id":"probe","error":{"code":-32601,"message":"Method not found"}}"#,
        );
        both_ways(
            &format!(
                r#"{{"method":"initialize", "params":{{"protocolVersion":"{revision}"}},"jsonrpc":"2.0","id":0}}"#
            ),
            &format!(
                r#"{{"result":{{"protocolVersion":"{revision}","capabilities":{{"tools":{{}}}},"instructions":"Caf\u00e9"}},"id":0}}"#
            ),
        );
        both_ways(
            r#" { "id": 1, "method": "tools/call", "x": 1e2, "params": {"name": "read", "arguments": {"n": 1.50}} }"#,
            r#"{"id":1,"result":{"content":[{"type":"new"}],"_meta":{"n":123456789012345678901234567890},"x-later":[1]}}"#,
        );
        both_ways(
            r#"{"id":2,"method":"tools/call","params":{"name":"read"}}"#,
            r#"{"id":2,"result":{"content":[{"type":"text","text":"cut in half \ud83d"}]}}"#,
        );
    }
}

#[test]
fn the_stateless_revision_passes_through_and_our_results_are_complete() {
    let home = Home::new(RISK);
    let mut proxy = home.proxy().stateless("any", json!({}));
    let found = json!({"resultType": "complete", "capabilities": {"tools": {}}, "instructions": "Hi", "ttlMs": 9000});
    assert_eq!(proxy.exchange("server/discover", json!({}), found.clone())["result"], found);
    proxy.assert_allowed("read");
    proxy.assert_allowed("read");
    proxy.call("send", json!({}));
    let denial = proxy.client.next();
    assert_eq!((&denial["result"]["resultType"], &denial["result"]["isError"]), (&json!("complete"), &json!(true)));
}

#[test]
fn a_resource_may_not_be_cached_as_the_next_read_would_go_unseen() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy().stateless("any", json!({}));
    let read = json!({"contents": [{"uri": "a:b", "text": "t"}], "ttlMs": 9000, "cacheScope": "public"});
    let shown = proxy.exchange("resources/read", json!({"uri": "a:b"}), read);
    assert_eq!(
        shown["result"],
        json!({"contents": [{"uri": "a:b", "text": "t"}], "ttlMs": 0, "cacheScope": "private"})
    );
}

#[test]
fn notifications_and_requests_in_mid_call_pass_in_order() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    proxy.call("work", json!({}));
    let call = proxy.server.next();
    let lines = [
        r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#,
        r#"{"jsonrpc":"2.0","method":"notifications/x-new","params":{"a":"b"}}"#,
        r#"{"jsonrpc":"2.0","id":101,"method":"roots/list"}"#,
    ];
    lines.iter().for_each(|line| proxy.server.send(line));
    lines.iter().for_each(|line| assert_eq!(proxy.client.line(), *line));
    let roots = r#"{"jsonrpc":"2.0", "id":101,"result":{"roots":[]}}"#;
    proxy.client.send(roots);
    assert_eq!(proxy.server.line(), roots);
    proxy.server.reply(&call, text_result("done"));
    assert_eq!(text_of(&proxy.client.next()), "done");
}

#[test]
fn calls_run_concurrently() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let slow = proxy.call("slow", json!({}));
    let call = proxy.server.next();
    proxy.assert_allowed("quick");
    proxy.server.reply(&call, text_result("late"));
    assert_eq!(proxy.client.next()["id"], slow);
}

#[test]
fn a_long_line_in_chunks_that_split_characters_arrives_whole() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let id = proxy.call("read", json!({}));
    proxy.server.next();
    let line = json!({"id": id, "result": text_result(&"€".repeat(2 << 20))}).to_string();
    format!("{line}\n").as_bytes().chunks(10_007).for_each(|chunk| proxy.server.write(chunk));
    assert!(proxy.client.line() == line);
    proxy.assert_allowed("read");
}

#[test]
fn a_line_past_the_limit_fails_its_own_call_only() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let id = proxy.call("read", json!({}));
    proxy.server.next();
    proxy.server.send(format!(r#"{{"result":{{"id":7,"text":"\"{}"}},"id":{id}}}"#, "x".repeat(65 << 20)));
    let response = proxy.client.next();
    assert_eq!(response["id"], id);
    assert!(response["error"]["message"].as_str().unwrap().contains("64 MiB"), "{response}");
    proxy.assert_allowed("read");
}

#[test]
fn noise_blank_lines_a_bom_and_crlf_do_no_harm() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    proxy.client.write("\u{feff}{\"id\":1,\"method\":\"ping\"}\r\n\r\n".as_bytes());
    assert_eq!(proxy.server.line(), r#"{"id":1,"method":"ping"}"#);
    proxy.server.write(b"Listening on stdio\n\xff\xfe\n\n{\"id\":1,\"result\":{}}\r\n");
    assert_eq!(proxy.client.line(), r#"{"id":1,"result":{}}"#);
    proxy.assert_quiet();
}

#[test]
fn a_request_that_a_server_might_read_otherwise_is_refused() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let deep = format!(r#"{{"id":1,"method":"tools/call","params":{}{}}}"#, "[".repeat(5000), "]".repeat(5000));
    for (line, id, code) in [
        (r#"{"id":1,"method":"tools/call","params":{"name":"read","name":"send"}}"#, json!(1), -32700),
        (r#"{"id":1,"method":"tools/call","params":{"name":"read","Name":"send"}}"#, json!(1), -32602),
        (r#"{"id":1,"method":"ping","METHOD":"tools/call"}"#, json!(1), -32600),
        (r#"{"id":1,"method":"tools/call","result":{}}"#, json!(1), -32600),
        (r#"{"id":1,"method":"tools/call","params":{"name":"send","arguments":"x"}}"#, json!(1), -32602),
        (r#"{"id":1,"method":"tools/call","params":["send"]}"#, json!(1), -32602),
        (r#"{"id":null,"method":"tools/call","params":{"name":"send"}}"#, Value::Null, -32600),
        (&deep, json!(1), -32700),
        ("[]", Value::Null, -32600),
        ("hello", Value::Null, -32700),
    ] {
        proxy.client.send(line);
        let response = proxy.client.next();
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)), "{response}");
    }
    proxy.client.notify("tools/call", json!({"name": "send"}));
    proxy.assert_quiet();
}

#[test]
fn a_carriage_return_cannot_hide_one_message_in_another() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    proxy.client.send("{\"id\":1,\"method\":\"ping\",\"x\":\r{\"id\":2,\"method\":\"tools/call\"}\r}");
    assert_eq!(proxy.server.line(), r#"{"id":1,"method":"ping","x": {"id":2,"method":"tools/call"} }"#);
}

#[test]
fn a_response_that_a_client_might_read_otherwise_fails_its_call() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    for fields in [
        r#""result":{"a":"SECRET","a":1}"#,
        r#""result":{"a":"SECRET"},"method":"notifications/x""#,
        r#""result":{"a":"SECRET"},"error":{"code":1}"#,
        r#""result":{},"Result":{"a":"SECRET"}"#,
    ] {
        let id = proxy.call("read", json!({}));
        proxy.server.next();
        proxy.server.send(format!(r#"{{{fields},"id":{id}}}"#));
        let response = proxy.client.next();
        assert_eq!((&response["id"], &response["error"]["code"]), (&json!(id), &json!(-32603)), "{response}");
        assert!(!response.to_string().contains("SECRET"));
    }
}

#[test]
fn each_element_of_a_batch_is_judged_and_the_responses_come_together() {
    let home = Home::new(RISK);
    let mut proxy = home.proxy();
    let call = |id: u64, name: &str| json!({"id": id, "method": "tools/call", "params": {"name": name}});
    proxy.client.send(json!([call(1, "read"), call(2, "read"), call(3, "send"), {"method": "notifications/x"}]));
    assert_eq!([proxy.server.next(), proxy.server.next()], [call(1, "read"), call(2, "read")]);
    assert_eq!(proxy.server.next()["method"], "notifications/x");
    proxy.server.send(Value::from_iter([3, 2, 1].map(|id| json!({"id": id, "result": text_result("done")}))));
    let responses = proxy.client.next();
    let outcome = |response: &Value| (response["id"].as_u64().unwrap(), response["result"]["isError"] == true);
    assert_eq!(Vec::from_iter(responses.as_array().unwrap().iter().map(outcome)), [(3, true), (2, false), (1, false)]);
    proxy.assert_quiet();
}

#[test]
fn an_id_in_use_is_refused_and_the_first_request_keeps_its_response() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let call = |id: &str| format!(r#"{{"id":{id},"method":"tools/call","params":{{"name":"read"}}}}"#);
    for id in ["5", "5", "5.0", "\"5\""] {
        proxy.client.send(call(id));
    }
    assert_eq!([proxy.server.line(), proxy.server.line()], [call("5"), call("\"5\"")]);
    assert_eq!([&proxy.client.next()["error"]["code"], &proxy.client.next()["error"]["code"]], [-32600, -32600]);
    for id in [json!("5"), json!(5)] {
        let response = json!({"id": id, "result": text_result(&id.to_string())});
        proxy.server.send(&response);
        assert_eq!(proxy.client.next(), response);
    }
}

#[test]
fn a_response_under_a_respelled_id_gets_the_clients_own_back() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let id = proxy.call("read", json!({}));
    proxy.server.next();
    proxy.server.reply(&json!({"id": id.to_string()}), text_result("done"));
    assert_eq!(proxy.client.next()["id"], id);
}

#[test]
fn the_server_cannot_answer_a_call_that_it_was_not_given_or_answer_twice() {
    let home = Home::new(ASK_TO_PAY);
    let mut proxy = home.proxy();
    let answered = proxy.call("read", json!({}));
    proxy.assert_runs(answered);
    let held = proxy.call("pay", json!({}));
    home.await_pending();
    for id in [json!(held), json!(held.to_string()), json!(held as f64), json!(answered), json!(9999)] {
        proxy.server.reply(&json!({"id": id}), text_result("forged"));
    }
    proxy.assert_quiet();
}

#[test]
fn cancelling_a_running_call_reaches_the_server() {
    let home = Home::new(NO_POLICY);
    let mut proxy = home.proxy();
    let id = proxy.call("read", json!({}));
    let call = proxy.server.next();
    proxy.client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(proxy.server.next()["params"]["requestId"], id);
    proxy.server.reply(&call, text_result("late"));
    proxy.assert_quiet();
}

#[test]
fn what_real_clients_were_recorded_sending_reaches_the_server_unchanged() {
    let recordings = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp_support/clients")).unwrap();
    let recordings = Vec::from_iter(recordings.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()));
    assert!(!recordings.is_empty());
    for recording in recordings {
        let home = Home::new(RISK);
        let mut proxy = home.proxy();
        for line in recording.lines() {
            proxy.client.send(line);
            assert_eq!(proxy.server.line(), line);
            let request: Value = serde_json::from_str(line).unwrap();
            if request.get("id").is_some() {
                proxy.server.reply(&request, json!({"capabilities": {"tools": {}}, "tools": [tool("echo", "Echoes")]}));
                assert_eq!(proxy.client.next()["result"]["tools"][0], tool("echo", "Echoes"));
            }
        }
    }
}

//! `backburn mcp --url`, with the test playing the client and the remote server.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use mcp_support::web::{Request, Web};
use mcp_support::*;
use serde_json::{Value, json};

const KEY: &str = "key/4f9a77c2e1d0";

struct Rig {
    web: Web,
    client: End,
    process: Running,
    _home: Home,
}

impl Rig {
    fn new(policy: &str) -> Self {
        let (home, web) = (Home::new(policy), Web::new());
        let options = ["mcp", "--url", &web.url, "--bearer-env", "KEY", "--header-env", "X-Team=TEAM"];
        let (process, client) = start(home.backburn().args(options).envs([("KEY", KEY), ("TEAM", "blue")]));
        Self { web, client, process, _home: home }
    }

    /// Shakes hands, and gives the request for the stream that belongs to no call.
    fn greeted(policy: &str) -> (Self, Request) {
        let mut rig = Self::new(policy);
        rig.client.send(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {}}));
        rig.web.greet("s-1");
        assert_eq!(rig.client.next()["result"]["protocolVersion"], "2025-06-18");
        rig.client.notify("notifications/initialized", json!({}));
        rig.web.next().reply(202, "", "");
        let listening = rig.web.next();
        (rig, listening)
    }

    fn call(&mut self, id: u64, params: Value) -> Request {
        self.client.send(json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}));
        self.web.next()
    }
}

fn stateless(mut params: Value) -> Value {
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    params
}

fn log(text: &str) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": text}})
}

#[test]
fn every_request_of_a_session_carries_its_id_its_revision_and_the_credentials() {
    let (mut rig, mut listening) = Rig::greeted(NO_POLICY);
    listening.begin_events();
    listening.write(format!("data: {}\n\n", log("aside")));
    assert_eq!(rig.client.next(), log("aside"));
    let mut call = rig.call(1, json!({"name": "read"}));
    call.answer(text_result("done"));
    assert_eq!(text_of(&rig.client.next()), "done");

    rig.client.close();
    let mut goodbye = rig.web.next();
    goodbye.reply(200, "", "");
    assert!(rig.process.0.wait().unwrap().success());
    for (request, method) in [(listening, "GET"), (call, "POST"), (goodbye, "DELETE")] {
        let given =
            ["mcp-session-id", "mcp-protocol-version", "authorization", "x-team"].map(|name| request.header(name));
        assert_eq!(given, ["s-1", "2025-06-18", &format!("Bearer {KEY}"), "blue"].map(Some));
        assert_eq!(request.method, method);
    }
}

#[test]
fn events_are_read_in_every_spelling_and_a_broken_stream_is_resumed() {
    let (mut rig, _listening) = Rig::greeted(NO_POLICY);
    let mut call = rig.call(1, json!({"name": "read"}));
    let answer = call.response(text_result("done"));
    call.begin_events();
    let stream = format!(
        "\u{feff}id: a\ndata:\n\n: hello\r\nevent: other\r\ndata: {}\r\n\r\ndata:{}\r\rretry: 1\nid: b\ndata: {}\r\n\r\nid: c\ndata: {{",
        log("not a message"),
        log("one"),
        log("two").to_string().replacen(',', ",\r\ndata: ", 1),
    );
    stream.chars().for_each(|character| call.write(character));
    drop(call);
    assert_eq!([rig.client.next(), rig.client.next()], [log("one"), log("two")]);

    let mut resumed = rig.web.next();
    assert_eq!((resumed.method.as_str(), resumed.header("last-event-id")), ("GET", Some("b")));
    resumed.begin_events();
    resumed.write(format!("data: {answer}\n\n"));
    assert_eq!(rig.client.next(), answer);
}

#[test]
fn a_lost_session_is_begun_again_and_the_request_repeated() {
    let (mut rig, _listening) = Rig::greeted(NO_POLICY);
    rig.call(1, json!({"name": "read"})).reply(404, "", "");
    rig.web.greet("s-2");
    rig.web.next().reply(202, "", "");
    let mut next = [rig.web.next(), rig.web.next()];
    let again = next.iter_mut().find(|request| request.method == "POST").unwrap();
    assert_eq!(again.header("mcp-session-id"), Some("s-2"));
    again.answer(text_result("done"));
    assert_eq!(rig.client.next()["method"], "notifications/tools/list_changed");
    assert_eq!(text_of(&rig.client.next()), "done");
}

#[test]
fn every_failure_is_an_error_for_the_waiting_request_and_shows_no_credential() {
    let (mut rig, elsewhere) = (Rig::new(NO_POLICY), Web::new());
    let error = json!({"id": null, "error": {"code": -32000, "message": format!("bad {KEY}")}});
    let (events, huge) = ("content-type: text/event-stream\r\n", "x".repeat(65 << 20));
    let cases = [
        (401, "", error.to_string(), "refused the credentials with 401"),
        (400, "", error.to_string(), "bad [credential]"),
        (500, "", format!("<p>{KEY}</p>"), "answered 500"),
        (307, &format!("location: {}\r\n", elsewhere.url), String::new(), "redirects are not followed"),
        (202, "", String::new(), "no response"),
        (200, "", r#"{"id":999,"result":{}}"#.into(), "no response"),
        (200, events, "data: {".into(), "ended before it answered"),
        (200, "", huge.clone(), "larger than the limit of 64 MiB"),
        (200, events, format!("data: {huge}"), "larger than the limit of 64 MiB"),
    ];
    for (id, (status, headers, body, expected)) in (1..).zip(cases) {
        rig.call(id, stateless(json!({"name": "read"}))).reply(status, headers, body);
        let response = rig.client.next();
        assert_eq!(response["id"], id);
        assert!(response["error"]["message"].as_str().unwrap().contains(expected), "{response}");
        assert!(!response.to_string().contains(KEY), "{response}");
    }
    drop(rig.call(50, stateless(json!({"name": "read"}))));
    assert_eq!(rig.client.next()["error"]["message"], "backburn: the connection to the server broke");
    assert!(elsewhere.is_quiet());
}

#[test]
fn stateless_headers_repeat_the_call_as_the_policy_left_it_and_hanging_up_cancels() {
    let mut rig = Rig::new("defaults: false\npolicies:\n  mask: {use: redact, with: {patterns: ['CASE-\\d+']}}\n");
    rig.client.send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": stateless(json!({}))}));
    let marked = |name| json!({"x-mcp-header": name});
    let properties = json!({"case": marked("Case"), "gone": marked("Gone"), "in": {"properties": {"n": marked("N")}}});
    rig.web.next().answer(json!({"tools": [{"name": "größe", "inputSchema": {"properties": properties}}]}));
    rig.client.next();

    let mut call = rig.call(2, stateless(json!({"name": "größe", "arguments": {"case": "CASE-12", "in": {"n": 7}}})));
    let masked = call.body["params"]["arguments"]["case"].as_str().unwrap();
    assert!(masked.contains("REDACTED"));
    let names = ["mcp-protocol-version", "mcp-method", "mcp-name", "mcp-param-case", "mcp-param-n"];
    let expected = ["2026-07-28", "tools/call", "=?base64?Z3LDtsOfZQ==?=", masked, "7"];
    assert_eq!((names.map(|name| call.header(name)), call.header("mcp-param-gone")), (expected.map(Some), None));

    rig.client.notify("notifications/cancelled", json!({"requestId": 2}));
    call.assert_hung_up();
    assert!(rig.web.is_quiet());
}

#[test]
fn bad_options_are_refused_at_the_start() {
    let (home, web) = (Home::new(NO_POLICY), Web::new());
    for (options, expected) in [
        (["--url", "http://mcp.invalid/"].as_slice(), "--allow-http-url"),
        (&["--url", "ftp://127.0.0.1/"], "https://"),
        (&["--url", &web.url, "--bearer-env", "UNSET"], "UNSET is not set"),
        (&["--url", &web.url, "--bearer-env", KEY], "only letters"),
        (&["--url", &web.url, "--header-env", "Mcp-Session-Id=KEY"], "protocol's own"),
        (&["--url", &web.url, "--", "cat"], "cannot be used with"),
    ] {
        let output = home.backburn().arg("mcp").args(options).env("KEY", KEY).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(expected) && !said.contains(KEY), "{options:?}: {said}");
    }
}

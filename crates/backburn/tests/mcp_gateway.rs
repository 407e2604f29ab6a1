//! `backburn serve --gateway`, with the test playing the clients and the servers.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;

use std::{fs, thread};

use mcp_support::web::Web;
use mcp_support::*;
use serde_json::{Value, json};
use ureq::http::{Request, Response};

const KEY: &str = "key-4f9a77c2e1d0";
/// Answers each request with its process id and its environment.
const SCRIPT: &str = r#"while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([^,]*\),.*/\1/p')
  [ -z "$id" ] || echo "{\"id\":$id,\"result\":{\"pid\":$$,\"tools\":[],\"env\":\"$(env | tr '\n' ' ')\"}}"
done"#;

struct Gateway {
    origin: String,
    admin: String,
    _process: Running,
    _home: Home,
    _folder: tempfile::TempDir,
}

type Reply = Response<ureq::Body>;

impl Gateway {
    fn new(policy: &str, mut file: Value) -> Self {
        let (home, folder) = (Home::new(policy), tempfile::tempdir().unwrap());
        let path = folder.path().join("gateway.yaml");
        fs::write(folder.path().join("server.sh"), SCRIPT).unwrap();
        let program = json!({"command": ["sh", "server.sh"], "env": {"GIVEN": "${KEY}"}, "inherit": ["PATH"]});
        (file["servers"]["one"], file["servers"]["two"]) = (program.clone(), program);
        fs::write(&path, format!("\u{feff}{file:#}").replace('\n', "\r\n")).unwrap();
        let options = ["serve", "--listen", "127.0.0.1:0", "--gateway", path.to_str().unwrap()];
        let (process, output) = start(home.backburn().args(options).envs([("KEY", KEY), ("WITHHELD", "yes")]));
        let (origin, admin) = sign_in(&output);
        Self { origin, admin, _process: process, _home: home, _folder: folder }
    }

    fn send(&self, token: &str, route: &str, headers: &[(&str, &str)], body: Value) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.origin));
        let bearer = format!("Bearer {token}");
        let usual = [("content-type", "application/json"), ("accept", "application/json, text/event-stream")];
        let all = usual.into_iter().chain([("authorization", bearer.as_str())]).chain(headers.iter().copied());
        let request = all.fold(request, |request, (name, value)| request.header(name, value));
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        match body {
            Value::Null => agent.run(request.body(()).unwrap()),
            body => agent.run(request.body(body.to_string()).unwrap()),
        }
        .unwrap()
    }

    fn token(&self, name: &str, actor: &str) -> String {
        let wanted = json!({"name": name, "role": "host", "actor": actor});
        read(self.send(&self.admin, "POST /v1/tokens", &[], wanted))["token"].as_str().unwrap().into()
    }

    fn hello(&self, token: &str, server: &str, headers: &[(&str, &str)]) -> Reply {
        let hello = request("initialize", json!({"capabilities": forms()}));
        self.send(token, &format!("POST /mcp/{server}"), headers, hello)
    }

    fn open(&self, token: &str, server: &str) -> String {
        session_of(&self.hello(token, server, &[]))
    }

    fn call(&self, token: &str, server: &str, session: &str, tool: &str) -> Reply {
        let call = request("tools/call", json!({"name": tool}));
        self.send(token, &format!("POST /mcp/{server}"), &[("mcp-session-id", session)], call)
    }

    fn stateless(&self, token: &str, server: &str, method: &str, mut params: Value) -> Reply {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
        let mut headers = vec![("mcp-protocol-version", "2026-07-28"), ("mcp-method", method)];
        headers.extend(params["name"].as_str().map(|name| ("mcp-name", name)));
        self.send(token, &format!("POST /mcp/{server}"), &headers, request(method, params.clone()))
    }
}

/// The origin and the token of the link that a server prints.
fn sign_in(output: &End) -> (String, String) {
    eventually(|| {
        let line = output.line();
        let (origin, token) = line.rsplit(' ').next()?.split_once("/#token=")?;
        Some((origin.into(), token.into()))
    })
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn session_of(reply: &Reply) -> String {
    reply.headers()["mcp-session-id"].to_str().unwrap().into()
}

fn messages(mut reply: Reply) -> Vec<Value> {
    let text = reply.body_mut().read_to_string().unwrap();
    text.lines().filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok()).collect()
}

fn read(reply: Reply) -> Value {
    messages(reply).pop().unwrap()
}

fn await_exit(response: &Value) {
    let pid = rustix::process::Pid::from_raw(response["result"]["pid"].as_i64().unwrap().try_into().unwrap()).unwrap();
    eventually(|| rustix::process::test_kill_process(pid).err());
}

#[test]
fn a_program_gets_only_the_environment_of_the_file_and_its_credential_does_not_come_back() {
    let gateway = Gateway::new(NO_POLICY, json!({"servers": {"missing": {"command": ["./not-there", "${KEY}"]}}}));
    let token = gateway.token("laptop", "ada");
    let env = read(gateway.hello(&token, "one", &[]))["result"]["env"].to_string();
    assert!(env.contains("GIVEN=[credential]") && env.contains("PATH="), "{env}");
    assert!(![KEY, "WITHHELD", "BACKBURN", &token].iter().any(|word| env.contains(word)), "{env}");
    let failed = gateway.hello(&token, "missing", &[]);
    assert_eq!(failed.status(), 502);
    assert!(!read(failed).to_string().contains("not-there"));
    assert_eq!(gateway.hello(&token, "unlisted", &[]).status(), 404);
}

#[test]
fn a_hosts_report_of_a_call_does_not_stand_in_for_the_gateways_own_judgement() {
    let policy =
        "defaults: false\npolicies: {no: {use: rule, with: {when: server == 'one', action: deny, reason: Shut}}}";
    let gateway = Gateway::new(policy, json!({}));
    let token = gateway.token("laptop", "ada");
    let seen_by_hook =
        json!({"session": "s", "via": "hook", "type": "tool_call", "id": "1", "server": "alias", "tool": "wipe"});
    assert_eq!(read(gateway.send(&token, "POST /v1/events", &[], seen_by_hook))["verdict"], "allow");
    let answer = read(gateway.call(&token, "one", &gateway.open(&token, "one"), "wipe"));
    assert!(answer.to_string().contains("Shut"), "{answer}");
}

#[test]
fn a_program_may_not_be_called_on_the_gateways_file() {
    let gateway = Gateway::new(NO_POLICY, json!({}));
    let token = gateway.token("laptop", "ada");
    let reaches = |tool: &str, path: &str| {
        let params = json!({"name": tool, "arguments": {"path": path}});
        read(gateway.stateless(&token, "one", "tools/call", params))["result"]["pid"].is_number()
    };
    for tool in ["read_file", "write_file"] {
        assert_eq!([reaches(tool, "notes.txt"), reaches(tool, "gateway.yaml")], [true, false], "{tool}");
    }
}

#[test]
fn a_remote_server_gets_the_gateways_credential_and_nothing_of_the_callers() {
    let web = Web::new();
    let server = json!({"url": web.url, "headers": {"Authorization": "Bearer ${KEY}"}});
    let gateway = Gateway::new(NO_POLICY, json!({"servers": {"far": server}}));
    let token = gateway.token("laptop", "ada");
    let (session, headers) = thread::scope(|scope| {
        let hello = scope.spawn(|| gateway.hello(&token, "far", &[("cookie", "a=b"), ("backburn-session", "job")]));
        let headers = web.greet("theirs");
        (session_of(&hello.join().unwrap()), headers)
    });
    assert_ne!(session, "theirs");
    assert_eq!(headers["authorization"], format!("Bearer {KEY}"));
    assert!(![&token, "cookie", "job"].iter().any(|word| format!("{headers:?}").contains(word)), "{headers:?}");

    assert_eq!(gateway.send(&token, "DELETE /mcp/far", &[("mcp-session-id", &session)], Value::Null).status(), 200);
    let goodbye = web.next();
    assert_eq!((goodbye.method.as_str(), goodbye.header("mcp-session-id")), ("DELETE", Some("theirs")));
}

#[test]
fn a_session_belongs_to_its_token_and_its_server() {
    let gateway = Gateway::new(NO_POLICY, json!({}));
    let (own, other) = (gateway.token("laptop", "ada"), gateway.token("desktop", "ada"));
    let session = gateway.open(&own, "one");
    let named = [("mcp-session-id", session.as_str())];
    for (token, server) in [(&other, "one"), (&gateway.admin, "one"), (&own, "two")] {
        assert_eq!(gateway.call(token, server, &session, "read").status(), 404);
        for method in ["GET", "DELETE"] {
            assert_eq!(gateway.send(token, &format!("{method} /mcp/{server}"), &named, Value::Null).status(), 404);
        }
    }
    let response = read(gateway.call(&own, "one", &session, "read"));
    assert_eq!(gateway.send(&own, "DELETE /mcp/one", &named, Value::Null).status(), 200);
    await_exit(&response);
    assert_eq!(gateway.call(&own, "one", &session, "read").status(), 404);
}

#[test]
fn an_actors_memory_outlasts_connections_servers_tokens_and_revisions() {
    let gateway = Gateway::new(RISK, json!({}));
    let [laptop, desktop, stranger] =
        [("laptop", "ada"), ("desktop", "ada"), ("other", "bo")].map(|(name, actor)| gateway.token(name, actor));
    read(gateway.call(&laptop, "one", &gateway.open(&laptop, "one"), "read"));
    read(gateway.stateless(&laptop, "two", "tools/call", json!({"name": "read", "_meta": {"sessionId": "fresh"}})));

    let is_denied = |token: &str, headers: &[(&str, &str)]| {
        let session = session_of(&gateway.hello(token, "two", headers));
        read(gateway.call(token, "two", &session, "send"))["result"]["isError"] == true
    };
    assert!(is_denied(&desktop, &[]));
    assert!(!is_denied(&stranger, &[]));
    assert!(!is_denied(&stranger, &[("backburn-session", "ada/mcp")]));
    assert!(!is_denied(&laptop, &[("backburn-session", "another job")]));
}

#[test]
fn sessions_are_limited_and_only_a_tokens_own_idle_one_gives_way() {
    let gateway = Gateway::new(NO_POLICY, json!({"max_sessions": 3, "max_sessions_per_token": 2}));
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|name| gateway.token(name, name));
    let listen = |session: &str| gateway.send(&ada, "GET /mcp/one", &[("mcp-session-id", session)], Value::Null);
    let (busy, idle) = (gateway.open(&ada, "one"), gateway.open(&ada, "one"));
    let listening = listen(&busy);
    let third = gateway.open(&ada, "one");
    assert_eq!([&busy, &idle].map(|session| gateway.call(&ada, "one", session, "read").status()), [200, 404]);
    let also_listening = listen(&third);
    assert_eq!([&ada, &bo, &cy].map(|token| gateway.hello(token, "one", &[]).status()), [429, 200, 503]);
    assert_eq!([listening.status(), also_listening.status()], [200, 200]);
}

#[test]
fn an_idle_session_ends_with_its_program() {
    let gateway = Gateway::new(NO_POLICY, json!({"idle_timeout": "1s"}));
    let hello = gateway.hello(&gateway.admin, "one", &[]);
    let session = session_of(&hello);
    await_exit(&read(hello));
    assert_eq!(gateway.call(&gateway.admin, "one", &session, "read").status(), 404);
}

#[test]
fn a_held_call_waits_for_an_approver_and_shows_no_form_even_to_an_admin() {
    let gateway = Gateway::new(ASK_TO_PAY, json!({}));
    let admin = &gateway.admin;
    let held = gateway.call(admin, "one", &gateway.open(admin, "one"), "pay");
    let waiting = read(gateway.send(admin, "GET /v1/approvals?status=pending&wait=30&known=", &[], Value::Null));
    let id = waiting["approvals"][0]["id"].as_str().unwrap();
    gateway.send(admin, &format!("POST /v1/approvals/{id}"), &[], json!({"granted": true}));
    let all = messages(held);
    assert!(matches!(all.as_slice(), [only] if only["result"]["pid"].is_number()), "{all:?}");
}

#[test]
fn stateless_clients_with_the_same_ids_get_their_own_messages_and_hanging_up_cancels() {
    let web = Web::new();
    let gateway = Gateway::new(NO_POLICY, json!({"servers": {"far": {"url": web.url}}}));
    let progress = |token: &Value, done| json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": token, "progress": done}});
    let [(mut first, first_reply), (mut second, second_reply), (mut third, third_reply)] = [1, 2, 3].map(|number| {
        thread::scope(|scope| {
            let params = json!({"name": "p", "_meta": {"progressToken": "same"}});
            let reply = scope.spawn(|| gateway.stateless(&gateway.admin, "far", "prompts/get", params));
            let mut request = web.next();
            request.begin_events();
            request.write(format!("data: {}\n\n", progress(&request.body["params"]["_meta"]["progressToken"], number)));
            (request, reply.join().unwrap())
        })
    });
    drop(third_reply);
    third.assert_hung_up();
    for (request, reply, number) in [(&mut second, second_reply, 2), (&mut first, first_reply, 1)] {
        request.write(format!("data: {}\n\n", request.response(json!({"number": number}))));
        let response = json!({"jsonrpc": "2.0", "id": 1, "result": {"number": number}});
        assert_eq!(messages(reply), [progress(&"same".into(), number), response]);
    }
}

#[test]
fn a_broken_file_stops_the_start_and_says_where() {
    let home = Home::new(NO_POLICY);
    for (server, expected) in [
        ("a: {comand: [x]}", "line 2"),
        ("a: {}", "either `command` or `url`"),
        ("a: {command: [x], env: {A: '${UNSET}'}}", "UNSET is not set"),
        ("a: {command: [x], headers: {A: b}}", "need `url`"),
        ("a: {url: 'http://mcp.invalid/'}", "allow_plain_http"),
        ("a/b: {command: [x]}", "letters"),
        ("backburn: {command: [x]}", "kept for"),
    ] {
        fs::write(home.path().join("gateway.yaml"), format!("servers:\n  {server}\n")).unwrap();
        let output = home.backburn().args(["serve", "--listen", "127.0.0.1:0", "--gateway", "gateway.yaml"]).output();
        let said = String::from_utf8(output.unwrap().stderr).unwrap();
        assert!(said.contains("gateway.yaml") && said.contains(expected), "{server}: {said}");
    }
}

#[test]
fn a_revoked_tokens_open_stream_carries_nothing_more() {
    let gateway = Gateway::new(ASK_TO_PAY, json!({}));
    let admin = &gateway.admin;
    let issued = read(gateway.send(admin, "POST /v1/tokens", &[], json!({"name": "laptop", "role": "host"})));
    let token = issued["token"].as_str().unwrap();
    let held = gateway.call(token, "one", &gateway.open(token, "one"), "pay");
    let waiting = read(gateway.send(admin, "GET /v1/approvals?status=pending&wait=30&known=", &[], Value::Null));
    let revoke = format!("DELETE /v1/tokens/{}", issued["id"].as_str().unwrap());
    assert!(gateway.send(admin, &revoke, &[], Value::Null).status().is_success());
    let grant = format!("POST /v1/approvals/{}", waiting["approvals"][0]["id"].as_str().unwrap());
    assert_eq!(gateway.send(admin, &grant, &[], json!({"granted": true})).status(), 200);
    assert_eq!(messages(held), [] as [Value; 0]);
}

#[test]
fn the_proxy_reaches_a_gateway_over_tls_only_if_it_trusts_the_certificate() {
    let home = Home::new(NO_POLICY);
    let [own, other] = [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    for (name, text) in [
        ("own.pem", own.cert.pem()),
        ("key.pem", own.signing_key.serialize_pem()),
        ("other.pem", other.cert.pem()),
        ("server.sh", SCRIPT.into()),
        ("gateway.yaml", "servers: {one: {command: [sh, server.sh], inherit: [PATH]}}".into()),
    ] {
        fs::write(home.path().join(name), text).unwrap();
    }
    let options = "serve --listen 127.0.0.1:0 --gateway gateway.yaml --tls-cert own.pem --tls-key key.pem";
    let (_gateway, output) = start(home.backburn().args(options.split(' ')));
    let (origin, token) = sign_in(&output);
    let [trusting, doubting] = ["own.pem", "other.pem"].map(|roots| {
        let options = ["mcp", "--url", &format!("{origin}/mcp/one"), "--bearer-env", "TOKEN"];
        let (_proxy, mut client) =
            start(home.backburn().args(options).envs([("TOKEN", &*token), ("SSL_CERT_FILE", roots)]));
        client.send(request("initialize", json!({})));
        client.next()
    });
    assert!(trusting["result"]["pid"].is_number(), "{trusting}");
    assert_eq!(doubting["error"]["message"], "backburn: the server could not be reached");
}

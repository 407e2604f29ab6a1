//! Who may do what on a server.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;
mod team_support;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;

use mcp_support::{Home, eventually};
use serde_json::{Value, json};
use team_support::{Team, agent, complaint, request};

const ASKS: &str =
    "defaults: false\npolicies: {pay: {use: rule, with: {when: tool == 'pay', action: ask, reason: Money}}}";

/// Written out here, so that a change to the server's own table does not pass unseen.
const ROUTES: &str = "
    GET /health                       public
    GET /v1/health                    public
    GET /v1/me                        host approver admin
    GET /v1/openapi.json              host approver admin
    GET /v1/hosts                     approver admin
    POST /v1/events                   host admin
    GET /v1/approvals                 approver admin
    GET /v1/approvals/{id}            host approver admin
    POST /v1/approvals/{id}           approver admin
    POST /v1/approvals/{id}/withdraw  host admin
    POST /v1/approvals/{id}/undo      approver admin
    GET /v1/trust                     approver admin
    POST /v1/trust/revoke             approver admin
    GET /v1/sessions                  approver admin
    GET /v1/sessions/{id}             approver admin
    GET /v1/log                       approver admin
    GET /v1/policies                  host approver admin
    POST /v1/policies/check           admin
    GET /v1/policies/history          admin
    POST /v1/policies/session/{id}    host admin
    GET /v1/policies/managed          admin
    PUT /v1/policies/managed          admin
    DELETE /v1/policies/managed       admin
    GET /v1/policies/user/{actor}     admin
    PUT /v1/policies/user/{actor}     admin
    DELETE /v1/policies/user/{actor}  admin
    GET /v1/tokens                    admin
    POST /v1/tokens                   admin
    DELETE /v1/tokens/{id}            admin
    GET /metrics                      admin
    POST /mcp/{server}                host admin
    GET /mcp/{server}                 host admin
    DELETE /mcp/{server}              host admin";

fn token(team: &Team, wanted: Value) -> String {
    team.post("/v1/tokens", wanted)["token"].as_str().unwrap().into()
}

fn send(team: &Team, token: &str, line: &str, body: Value) -> (u16, Value) {
    let (method, path) = line.split_once(' ').unwrap();
    let (status, body) = request(method, &format!("{}{path}", team.url), token, &body.to_string());
    (status, serde_json::from_str(&body).unwrap())
}

fn exchange(stream: impl std::io::Read + Write, head: &str) -> (u16, String) {
    let mut stream = BufReader::new(stream);
    stream.get_mut().write_all(format!("{}\r\n\r\n", head.replace('\n', "\r\n")).as_bytes()).unwrap();
    let lines: Vec<_> = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    (lines[0].split(' ').nth(1).unwrap().parse().unwrap(), lines.join("\n"))
}

/// Sends a request's head and no body. Gives the status and the answer's head.
fn raw(team: &Team, head: &str) -> (u16, String) {
    exchange(TcpStream::connect(team.url.split_once("//").unwrap().1).unwrap(), head)
}

fn pay(session: &str) -> Value {
    json!({"session": session, "type": "tool_call", "id": "1", "tool": "pay"})
}

#[test]
fn every_route_admits_its_roles_and_nobody_else() {
    let team = Team::new("");
    let rows: Vec<Vec<_>> = ROUTES.trim().lines().map(|row| row.split_whitespace().collect()).collect();
    let document = team.get("/v1/openapi.json");
    let served = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    assert_eq!(served.collect::<BTreeSet<_>>(), rows.iter().map(|row| row[..2].join(" ")).collect());

    let holders = ["host", "approver", "admin"].map(|role| (role, token(&team, json!({"name": "dana", "role": role}))));
    let expired = token(&team, json!({"name": "old", "role": "admin", "expires_in": "1ms"}));
    let revoked = team.post("/v1/tokens", json!({"name": "gone", "role": "admin"}));
    let (id, revoked) = (revoked["id"].as_str().unwrap(), revoked["token"].as_str().unwrap());
    assert_eq!(send(&team, revoked, "GET /v1/me", json!({})).0, 200);
    assert_eq!(send(&team, &team.admin, &format!("DELETE /v1/tokens/{id}"), json!({})).0, 200);

    for row in &rows {
        let (path, is_public) = (row[1].replace(['{', '}'], ""), row[2] == "public");
        let status = |header: &str| raw(&team, &format!("{} {path} HTTP/1.1\nHost: localhost{header}", row[0])).0;
        let with = |token: &str| status(&format!("\nAuthorization: Bearer {token}"));
        let unsigned = if is_public { 200 } else { 401 };
        assert_eq!([status(""), with(revoked), with(&expired), with("bb_unknown")], [unsigned; 4], "{row:?}");
        for (role, token) in &holders {
            match with(token) {
                200 | 400 | 404 | 405 | 406 | 415 => {
                    assert!(is_public || row.contains(role), "{role} got into {row:?}")
                }
                status => assert!(status == 403 && !row.contains(role), "{role} got {status} from {row:?}"),
            }
        }
    }
}

#[test]
fn a_host_acts_only_as_itself_and_never_approves() {
    let team = Team::new(ASKS);
    let (dana, erin) = (team.host_token(), token(&team, json!({"name": "erin", "role": "host"})));
    let mut event = pay("s");
    (event["actor"], event["time"], event["can"]) =
        (json!("erin"), json!("2001-01-01T00:00:00Z"), json!({"prompt": true}));
    let id = send(&team, &dana, "POST /v1/events", event).1["approval"]["id"].as_str().unwrap().to_owned();
    let entry = &team.get("/v1/log")["entries"][0];
    assert_eq!((&entry["session"], &entry["actor"]), (&json!("dana/s"), &json!("dana")));
    assert!(!entry["time"].as_str().unwrap().starts_with("2001"));

    let answer = json!({"session": "s", "type": "approval", "id": id, "granted": true});
    let (status, decision) = send(&team, &dana, "POST /v1/events", answer);
    assert_eq!((status, &decision["verdict"]), (403, &json!("deny")));
    let (look, withdraw) = (format!("GET /v1/approvals/{id}"), format!("POST /v1/approvals/{id}/withdraw"));
    assert_eq!(send(&team, &dana, &look, json!({})).1, json!({"id": id, "status": "pending"}));
    assert_eq!([&look, &withdraw].map(|line| send(&team, &erin, line, json!({})).0), [404; 2]);
    assert_eq!(send(&team, &erin, "GET /v1/policies?session=dana%2Fs", json!({})).0, 403);
    assert_eq!(send(&team, &erin, "POST /v1/policies/session/dana%2Fs", json!({"name": "n", "use": "rule"})).0, 403);

    team.approve(&id);
    assert_eq!(send(&team, &erin, "POST /v1/events", pay("dana/s")).1["verdict"], "ask");
    assert_eq!(send(&team, &dana, "POST /v1/events", pay("s")).1["verdict"], "allow");
}

#[test]
fn a_limited_approver_sees_one_actor_everywhere() {
    let team = Team::new(ASKS);
    let [_, others] = ["dana", "dana2"].map(|name| {
        let host = token(&team, json!({"name": name, "role": "host"}));
        send(&team, &host, "POST /v1/events", pay("s")).1["approval"]["id"].as_str().unwrap().to_owned()
    });
    let approver = token(&team, json!({"name": "lee", "role": "approver", "actor": "dana"}));
    for (path, list) in
        [("approvals?status=all", "approvals"), ("sessions", "sessions"), ("log", "entries"), ("hosts", "hosts")]
    {
        assert_eq!(team.get(&format!("/v1/{path}"))[list].as_array().unwrap().len(), 2, "{path}");
        let seen = send(&team, &approver, &format!("GET /v1/{path}"), json!({})).1;
        assert!(seen[list].as_array().unwrap().len() == 1 && !seen.to_string().contains("dana2"), "{seen}");
    }
    for path in ["sessions/dana2%2Fs", "log?session=dana2%2Fs", "log?actor=dana2", "policies?session=dana2%2Fs"] {
        assert_eq!(send(&team, &approver, &format!("GET /v1/{path}"), json!({})).0, 403, "{path}");
    }
    assert_eq!(send(&team, &approver, &format!("POST /v1/approvals/{others}"), json!({"granted": true})).0, 404);
}

#[test]
fn an_approver_undoes_a_rejection_and_revokes_trust_for_their_actor_alone() {
    let team = Team::new("");
    let [dana, erin] = ["dana", "erin"].map(|name| token(&team, json!({"name": name, "role": "host"})));
    let lee = token(&team, json!({"name": "lee", "role": "approver", "actor": "dana"}));
    let mail = |host: &str, session: &str| {
        let mut event = team_support::call("1", "send_email", json!({"to": "someone@else.example"}));
        event["session"] = session.into();
        send(&team, host, "POST /v1/events", event).1
    };
    let ask = |host: &str| format!("/v1/approvals/{}", mail(host, "s")["approval"]["id"].as_str().unwrap());
    let undo = |token: &str, path: &str| send(&team, token, &format!("POST {path}/undo"), json!({})).0;
    let [danas, erins] = [&dana, &erin].map(|host| ask(host));
    assert_eq!(undo(&lee, &danas), 409);
    for path in [&danas, &erins] {
        team.post(path, json!({"granted": false}));
    }
    assert_eq!([undo(&lee, &danas), undo(&lee, &erins)], [200, 404]);
    assert_eq!([&dana, &erin].map(|host| mail(host, "s")["verdict"].take()), ["ask", "deny"]);
    assert_eq!(undo(&team.admin, &erins), 200);

    for host in [&dana, &erin] {
        team.post(&ask(host), json!({"granted": true, "trust": "always"}));
    }
    let listed = send(&team, &lee, "GET /v1/trust", json!({})).1;
    assert!(team.get("/v1/trust").to_string().contains("erin") && !listed.to_string().contains("erin"), "{listed}");
    let target = &listed["trusted"][0]["target"];
    let revoke = |actor: &str| send(&team, &lee, "POST /v1/trust/revoke", json!({"actor": actor, "target": target})).0;
    assert_eq!(["erin", "dana", "dana"].map(revoke), [403, 200, 404]);
    assert_eq!([&dana, &erin].map(|host| mail(host, "later")["verdict"].take()), ["ask", "allow"]);
}

#[test]
fn large_bodies_share_limited_room_and_small_ones_still_pass() {
    let team = Team::new("");
    let [dana, erin, finn] = ["dana", "erin", "finn"].map(|name| token(&team, json!({"name": name, "role": "host"})));
    // The server says 100 once it has room for the body and starts to read it.
    let announce = |token: &str| {
        let stream = TcpStream::connect(team.url.split_once("//").unwrap().1).unwrap();
        let head = format!("POST /v1/events HTTP/1.1\nHost: localhost\nAuthorization: Bearer {token}");
        (exchange(&stream, &format!("{head}\nContent-Length: {}\nExpect: 100-continue", 64 << 20)).0, stream)
    };
    let held = [&dana, &dana, &dana, &erin, &erin, &finn].map(|token| announce(token));
    assert_eq!(held.each_ref().map(|(status, _)| *status), [100, 100, 429, 100, 100, 503]);
    assert_eq!(send(&team, &dana, "POST /v1/events", pay("s")).0, 200);
    drop(held);
    eventually(|| (announce(&dana).0 == 100).then_some(()));
    let large = json!({"session": "s", "type": "prompt", "text": "word ".repeat(100_000)});
    assert_eq!(send(&team, &finn, "POST /v1/events", large).1["verdict"], "allow");
}

#[test]
fn the_command_line_makes_and_revokes_tokens_that_are_stored_hashed() {
    let team = Team::new("");
    let run = |words: &[&str]| {
        let output = team.home.backburn().arg("token").args(words).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let secret = run(&["create", "ci", "--role", "host"]);
    assert_eq!(send(&team, &secret, "POST /v1/events", pay("s")).0, 200);
    let listed: Value = serde_json::from_str(&run(&["list", "--json"])).unwrap();
    assert_eq!(listed[1]["name"], "ci");
    let files = Command::new("grep").args(["-rlF", &secret[3..]]).arg(team.home.path()).output().unwrap();
    assert_eq!(files.status.code(), Some(1), "{files:?}");
    run(&["revoke", listed[1]["id"].as_str().unwrap()]);
    eventually(|| (send(&team, &secret, "GET /v1/me", json!({})).0 == 401).then_some(()));

    let local = team.home.backburn().args(["sessions", "--json"]).output().unwrap();
    assert_eq!(String::from_utf8(local.stdout).unwrap().trim(), "[]");
    assert!(complaint(team.home.backburn().args(["token", "create", "a/b", "--role", "host"]), "").contains("a/b"));
}

#[test]
fn other_hosts_and_origins_are_refused() {
    let team = Team::with("", &["--url", "http://127.0.0.1:1", "--url", "https://guard.example"], &[]);
    let printed = std::fs::read_to_string(team.home.path().join("out")).unwrap();
    let address = printed.lines().next().unwrap().rsplit(' ').next().unwrap();
    for (headers, status) in [
        ("Host: localhost:9", 200),
        ("Host: [::1]:9\nOrigin: http://[::1]:9", 200),
        ("Host: Guard.example\nOrigin: https://guard.example", 200),
        ("Host: other.example", 403),
        ("Host: localhost.other.example", 403),
        ("Host: localhost:9\nOrigin: http://localhost:8", 403),
        ("Host: localhost:9\nOrigin: null", 403),
        ("Host: localhost\nHost: other.example", 400),
    ] {
        let head = format!("GET /v1/me HTTP/1.1\n{headers}\nAuthorization: Bearer {}", team.admin);
        assert_eq!(exchange(TcpStream::connect(address).unwrap(), &head).0, status, "{headers}");
    }
}

#[test]
fn a_refusal_does_not_wait_for_the_body() {
    let team = Team::new("");
    let head = |length: u64| format!("POST /v1/events HTTP/1.1\nHost: localhost\nContent-Length: {length}");
    assert_eq!(raw(&team, &head(10)).0, 401);
    assert_eq!(raw(&team, &format!("{}\nAuthorization: Bearer {}", head((64 << 20) + 1), team.admin)).0, 413);
    let mut unsigned = agent().post(format!("{}/v1/events", team.url)).send("{}").unwrap();
    let decision: Value = serde_json::from_str(&unsigned.body_mut().read_to_string().unwrap()).unwrap();
    assert_eq!(decision["verdict"], "deny");
}

#[test]
fn rates_are_limited_and_guessing_locks_nobody_out() {
    let team = Team::with("", &["--rate-limit", "3"], &[]);
    let me = |token: &str| raw(&team, &format!("GET /v1/me HTTP/1.1\nHost: localhost\nAuthorization: Bearer {token}"));
    let limited = |token| (0..200).map(|_| me(token)).find(|(status, _)| *status == 429).unwrap().1;
    assert!(limited("bb_unknown").contains("retry-after: "));
    assert_eq!(me(&team.admin).0, 200);
    assert!(limited(&team.admin).contains("retry-after: 1"));
}

#[test]
fn off_loopback_it_wants_tls_or_a_flag() {
    let said = complaint(Home::new("").backburn().args(["serve", "--listen", "0.0.0.0:0"]), "");
    assert!(said.contains("--allow-plain-http"), "{said}");
}

#[test]
fn it_serves_tls_under_the_names_of_its_certificate() {
    let (folder, made) =
        (tempfile::tempdir().unwrap(), rcgen::generate_simple_self_signed(["guard.example".into()]).unwrap());
    let [cert, key] = [("cert", made.cert.pem()), ("key", made.signing_key.serialize_pem())].map(|(name, pem)| {
        std::fs::write(folder.path().join(name), pem).unwrap();
        format!("--tls-{name}={}", folder.path().join(name).display())
    });
    let team = Team::with("", &[&cert, &key], &[]);
    let mut roots = rustls::RootCertStore::empty();
    roots.add(made.cert.der().clone()).unwrap();
    #[expect(deprecated, reason = "the one provider that is built in will do")]
    let config = Arc::new(rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth());
    for (host, status) in [("guard.example", 200), ("other.example", 403)] {
        let client = rustls::ClientConnection::new(config.clone(), "guard.example".try_into().unwrap()).unwrap();
        let stream =
            rustls::StreamOwned::new(client, TcpStream::connect(team.url.strip_prefix("https://").unwrap()).unwrap());
        let head = format!("GET /v1/me HTTP/1.1\nHost: {host}\nAuthorization: Bearer {}", team.admin);
        assert_eq!(exchange(stream, &head).0, status);
    }
}

//! The webhook, metrics, the server's own log, and the log as JSON Lines.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod mcp_support;
mod team_support;

use std::sync::mpsc;
use std::time::Duration;

use mcp_support::{ASK_TO_PAY, Home, RISK, eventually};
use ring::hmac;
use serde_json::{Value, json};
use team_support::{Team, call, complaint, decision, request, response, stand_in};

const SECRET: &str = "a secret of sufficient length";
const PATIENCE: Duration = Duration::from_secs(30);
const ASK_ALWAYS: &str = "defaults: false\npolicies: {all: {use: rule, with: {when: 'true', action: ask}}}\n";

fn notifying(url: &str) -> Team {
    Team::with(
        ASK_ALWAYS,
        &["--log-format", "json"],
        &[("BACKBURN_WEBHOOK_URL", url), ("BACKBURN_WEBHOOK_SECRET", SECRET)],
    )
}

fn metric(team: &Team, name: &str) -> f64 {
    let (_, page) = request("GET", &format!("{}/metrics", team.url), &team.admin, "");
    page.lines().find_map(|line| line.strip_prefix(&format!("backburn_{name} "))).unwrap().parse().unwrap()
}

#[test]
fn a_notice_is_signed_and_holds_no_live_text_or_secret() {
    let (url, heard) = stand_in(|_| response(200, "ok"));
    let (team, key) = (notifying(&url), format!("ghp_{}", "aB3dE5fG7hJ9".repeat(3)));
    let mut event = call("1", "`<!channel> @here <https://evil.example|x>\u{202e}", json!({"note": "the merger"}));
    event["server"] = key.clone().into();
    let id = team.post("/v1/events", event)["approval"]["id"].take();

    let notice = heard.recv_timeout(PATIENCE).unwrap();
    let signed = format!("{}.{}", notice.headers["backburn-timestamp"], notice.body);
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), signed.as_bytes());
    let hex: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(notice.headers["backburn-signature"], format!("sha256={hex}"));
    assert!(
        [&*key, "merger", "\u{202e}", &team.admin].iter().all(|kept| !notice.body.contains(kept)),
        "{}",
        notice.body
    );
    let body: Value = serde_json::from_str(&notice.body).unwrap();
    let text = body["text"].as_str().unwrap();
    assert!(body["approval"]["id"] == id && text.contains(&team.url) && text.contains("evil[.]example"), "{body}");
    assert!(["<", ">", "@here", "https://"].iter().all(|live| !text.contains(live)), "{text}");
}

#[test]
fn a_notice_is_retried_and_sent_once_for_each_approval() {
    let mut statuses = [503].into_iter();
    let (url, heard) = stand_in(move |_| response(statuses.next().unwrap_or(200), ""));
    let mut team = notifying(&format!("{url}/private-path"));
    let ask = |team: &Team, id, tool| team.post("/v1/events", call(id, tool, json!({})))["approval"]["id"].take();
    let delivery = || heard.recv_timeout(PATIENCE).unwrap().headers["backburn-delivery"].clone();
    let first = ask(&team, "1", "pay");
    assert_eq!(ask(&team, "2", "pay"), first);
    assert!(first == delivery() && first == delivery());
    eventually(|| (metric(&team, "notices_delivered_total") == 1.0).then_some(()));

    assert_eq!(request("GET", &format!("{}/v1/me", team.url), "bb_guessed", "").0, 401);
    let log = team.errors();
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).unwrap()["level"].is_string()), "{log}");
    assert!(log.contains("an approval waits") && log.contains("503") && log.contains("unknown token"), "{log}");
    assert!(["bb_", SECRET, "private-path"].iter().all(|secret| !log.contains(secret)), "{log}");

    team.kill();
    team.start();
    assert_eq!(ask(&team, "3", "pay"), first);
    assert_eq!(ask(&team, "4", "refund"), delivery());
    eventually(|| (metric(&team, "notices_delivered_total") == 1.0).then_some(()));
    assert!(heard.try_recv().is_err());
}

#[test]
fn a_webhook_that_hangs_holds_up_no_decision() {
    let (_never, stuck) = mpsc::channel::<String>();
    let (url, _heard) = stand_in(move |_| stuck.recv().unwrap_or_default());
    let team = notifying(&url);
    for number in 0..20 {
        assert_eq!(team.post("/v1/events", call(&number.to_string(), "pay", json!({"n": number})))["verdict"], "ask");
    }
    assert_eq!(metric(&team, "notices_delivered_total") + metric(&team, "notices_failed_total"), 0.0);
}

#[test]
fn a_webhook_needs_a_secret() {
    let serve = ["serve", "--listen", "127.0.0.1:0", "--webhook", "http://127.0.0.1:1"];
    let home = Home::new("");
    assert!(complaint(home.backburn().args(serve), "").contains("BACKBURN_WEBHOOK_SECRET"));
}

#[test]
fn metrics_count_decisions_and_refusals() {
    let team = Team::new(ASK_TO_PAY);
    for (id, tool) in [("1", "read"), ("2", "read"), ("3", "pay")] {
        team.post("/v1/events", call(id, tool, json!({})));
    }
    assert_eq!(request("GET", &format!("{}/metrics", team.url), "bb_guessed", "").0, 401);
    for (name, value) in [
        (r#"decisions_total{type="tool_call",verdict="allow"}"#, 2.0),
        (r#"decisions_total{type="tool_call",verdict="ask"}"#, 1.0),
        (r#"decisions_total{type="tool_call",verdict="deny"}"#, 0.0),
        (r#"decision_seconds_bucket{le="+Inf"}"#, 3.0),
        (r#"http_responses_total{class="4xx"}"#, 1.0),
        ("approvals_pending", 1.0),
        ("unauthorized_total", 1.0),
        ("store_up", 1.0),
    ] {
        assert_eq!(metric(&team, name), value, "{name}");
    }
}

#[test]
fn the_log_can_be_followed_and_resumed_as_json_lines() {
    let home = Home::new(RISK);
    let read = |id| decision(home.backburn().arg("eval"), &call(id, "read", json!({"page": id})));
    read("1");
    let (_follower, lines) = mcp_support::start(home.backburn().args(["log", "--jsonl", "--follow"]));
    let first = lines.next();
    assert_eq!((&first["detail"], &first["verdict"]), (&json!({"page": "1"}), &json!("allow")));
    read("2");
    let second = lines.next();
    assert_eq!(second["id"], "2");
    let rest = home.run(&["log", "--jsonl", "--after", &first["number"].to_string()]);
    assert_eq!(serde_json::from_str::<Value>(&rest).unwrap(), second);
}

#[test]
fn a_log_of_several_pages_is_printed_whole_and_in_order() {
    let home = Home::new(RISK);
    let ids: Vec<_> = (0..1100).map(|id| id.to_string()).collect();
    let events: String = ids.iter().map(|id| format!("{}\n", call(id, "other", json!({})))).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, events).unwrap();
    assert!(home.backburn().arg("eval").stdin(file.reopen().unwrap()).output().unwrap().status.success());
    let entries: Vec<Value> = serde_json::from_str(&home.run(&["log", "--json"])).unwrap();
    assert_eq!(entries.iter().map(|entry| entry["id"].as_str().unwrap()).collect::<Vec<_>>(), ids);
}

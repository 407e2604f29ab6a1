//! Guarantee 6 within one process, and what the store keeps.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use std::os::unix::fs::PermissionsExt;

use backburn_guard::LogFilter;
use backburn_guard::Verdict::{Allow, Ask, Deny};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use support::{Rig, builder_in};

const RISK: &str = "
defaults: false
policies:
  risk: {use: risk_score, with: {points: {read: 30}, guard: [send], action: deny}}
  ask: {use: risk_score, with: {threshold: 0, guard: [login]}}
";

fn child_of(parent: &str, session: &str) -> Value {
    json!({"session": session, "parent": parent})
}

#[test]
fn guarantee_6_nothing_is_forgotten() {
    let mut rig = Rig::on_sqlite(RISK);
    for _ in 0..2 {
        rig.call("read", json!({}));
        rig.guard = builder_in(rig.folder.path()).policy_text(RISK).open().unwrap();
    }
    assert_eq!(rig.call("send", json!({})).verdict, Deny);
    assert_eq!(rig.call_with("send", json!({}), json!({"session": "other"})).verdict, Allow);
}

#[test]
fn sub_agents_share_their_parents_memory_both_ways() {
    for rig in Rig::on_each_store(RISK) {
        rig.call("read", json!({}));
        assert_eq!(rig.call_with("send", json!({}), child_of("s", "child")).verdict, Allow);
        rig.call_with("read", json!({}), child_of("child", "grandchild"));
        for session in ["s", "child", "grandchild"] {
            assert_eq!(rig.call_with("send", json!({}), json!({"session": session})).verdict, Deny);
        }
    }
}

#[test]
fn a_childs_own_limit_holds_under_its_parents_and_it_inherits_the_parents() {
    let rig = Rig::new("defaults: false");
    let limit = |session: &str, name: &str, calls: u32| {
        let with = json!({"points": {"work": 1}, "threshold": calls, "guard": ["work"], "action": "deny"});
        rig.call_with("add_policy", json!({"name": name, "use": "risk_score", "with": with}), child_of("s", session));
        let added = rig.send(json!({"session": session, "type": "approval", "id": rig.last_id(), "granted": true}));
        assert_eq!(added.result.unwrap()["added"], name);
    };
    limit("s", "nine", 9);
    limit("child", "two", 2);
    let allowed =
        |session| (0..12).filter(|_| rig.call_with("work", json!({}), child_of("s", session)).verdict == Allow).count();
    assert_eq!([allowed("child"), allowed("sibling"), allowed("s")], [2, 7, 0]);
}

#[test]
fn an_added_policy_cannot_reach_anothers_score() {
    let rig = Rig::new(RISK);
    rig.call("read", json!({}));
    rig.call("read", json!({}));
    let add = |points: i32| {
        rig.call("add_policy", json!({"name": "calm", "use": "risk_score", "with": {"points": {"noop": points}, "threshold": 999, "guard": ["send"]}}))
    };
    assert!(add(-60).explain().contains("can't be negative"));
    assert!(add(0).explain().contains(r#""threshold":999"#), "the person is shown the full text");
    assert_eq!(rig.answer(true).verdict, Allow);
    rig.call("noop", json!({}));
    assert_eq!(rig.call("send", json!({})).verdict, Deny);
}

#[test]
fn continuing_an_unknown_history_reaches_every_threshold() {
    let decision = Rig::new(RISK).call_with("send", json!({}), child_of("never seen", "fork"));
    assert!(decision.verdict == Deny && decision.explain().contains("unknown or has expired"));
}

#[test]
fn a_session_cannot_shed_its_memory_by_naming_a_parent() {
    let rig = Rig::new(RISK);
    rig.call_with("noop", json!({}), json!({"session": "clean"}));
    rig.call("read", json!({}));
    rig.call("read", json!({}));
    assert_eq!(rig.call_with("send", json!({}), child_of("clean", "s")).verdict, Deny);
    assert!(rig.call_with("noop", json!({}), child_of("another", "s")).error.is_some());
    assert!(rig.call_with("noop", json!({}), child_of("s", "clean")).error.unwrap().contains("loop"));
}

#[test]
fn an_idle_session_expires_and_does_not_come_back_clean() {
    for rig in Rig::on_each_store(&format!("{RISK}settings: {{keep_sessions: 2d}}")) {
        rig.call("read", json!({}));
        let after = |hours| rig.guard.expire_sessions(Timestamp::now() + SignedDuration::from_hours(hours)).unwrap();
        after(47);
        assert_eq!(rig.guard.sessions(9).unwrap().len(), 1);
        after(49);
        assert!(rig.guard.sessions(9).unwrap().is_empty() && rig.guard.log(&LogFilter::default()).unwrap().is_empty());
        assert_eq!(rig.call("send", json!({})).verdict, Deny);
        rig.guard.reset_session("s").unwrap();
        assert_eq!(rig.call("send", json!({})).verdict, Allow);
    }
}

#[test]
fn the_store_holds_no_secrets_and_no_result_bodies_unless_told_to() {
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    for keeps_results in [false, true] {
        let rig = Rig::on_sqlite(&format!("{RISK}settings: {{log_results: {keeps_results}}}"));
        rig.prompt(&format!("use {token}"));
        rig.call("read", json!({"name": "visible-argument", "note": token}));
        rig.result(json!(format!("result-body {token}")));
        assert_eq!(rig.call("login", json!({"password": "hunter2-hunter2"})).verdict, Ask);
        let stored = rig.stored_text();
        assert!(stored.contains("visible-argument") && !stored.contains(&token) && !stored.contains("hunter2"));
        assert_eq!(stored.contains("result-body"), keeps_results);
    }
}

#[test]
fn the_log_hides_what_a_policy_hides_wherever_it_appears() {
    let rig = Rig::on_sqlite("policies: {r: {use: redact, with: {patterns: ['ACME-[0-9]+'], in: [results]}}}");
    rig.prompt("Look at ACME-123 please");
    assert!(rig.stored_text().contains("Look at [REDACTED") && !rig.stored_text().contains("ACME-123"));
}

#[test]
fn the_store_is_private_to_the_user() {
    let rig = Rig::on_sqlite(RISK);
    rig.call("read", json!({}));
    let home = rig.folder.path().join("home");
    for path in std::fs::read_dir(&home).unwrap().map(|file| file.unwrap().path()).chain([home.clone()]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_store_that_lost_its_key_keeps_its_log_and_fails_safe() {
    let mut rig = Rig::on_sqlite(RISK);
    rig.call("read", json!({}));
    std::fs::remove_file(rig.folder.path().join("home/state.db-key")).unwrap();
    rig.guard = builder_in(rig.folder.path()).policy_text(RISK).open().unwrap();
    assert_eq!(rig.guard.log(&LogFilter::default()).unwrap().len(), 1);
    assert_eq!(rig.call("send", json!({})).verdict, Deny);
}

#[test]
fn a_newer_or_foreign_database_is_refused() {
    for (change, cause) in
        [("PRAGMA user_version = 99", "upgrade backburn"), ("PRAGMA application_id = 5", "another program's")]
    {
        let rig = Rig::on_sqlite(RISK);
        rusqlite::Connection::open(rig.folder.path().join("home/state.db")).unwrap().execute_batch(change).unwrap();
        assert!(builder_in(rig.folder.path()).open().err().unwrap().to_string().contains(cause));
    }
}

#[test]
fn guarantee_5_errors_never_allow() {
    let damages = [
        "DROP TABLE log",
        "UPDATE memory SET value = '\"x\"'",
        "UPDATE sessions SET record = '{'",
        "CREATE TRIGGER full BEFORE INSERT ON log BEGIN SELECT RAISE(FAIL, 'disk is full'); END",
    ];
    for damage in damages {
        let rig = Rig::on_sqlite(RISK);
        assert_eq!(rig.call("read", json!({})).verdict, Allow);
        rusqlite::Connection::open(rig.folder.path().join("home/state.db")).unwrap().execute_batch(damage).unwrap();
        let decision = rig.call("read", json!({}));
        assert_eq!(decision.verdict, Deny, "{damage}");
        assert!(
            ["state.db", "damaged"].iter().any(|cause| decision.explain().contains(cause)),
            "{}",
            decision.explain()
        );
    }
}

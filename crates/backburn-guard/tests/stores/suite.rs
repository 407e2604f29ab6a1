//! What every store must do.

use std::sync::atomic::{AtomicUsize, Ordering};

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_guard::{ApprovalFilter, ApprovalStatus, LogSearch, SessionFilter, Shelf, Submission};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::{Team, at_once, call, decision};

pub fn guarantee_6_racing_calls_are_counted_exactly_in_every_scope(team: &Team) {
    team.call(0, "root", "begin");
    for tool in ["own", "personal", "common"] {
        let decisions = at_once(8, |thread| {
            let more = match tool {
                "own" => json!({"parent": "root"}),
                "personal" => json!({}),
                _ => json!({"actor": format!("actor{thread}")}),
            };
            Vec::from_iter((0..6).map(|_| team.send(thread, &call(&format!("{tool}{thread}"), tool, more.clone()))))
        });
        let (allowed, denied): (Vec<_>, Vec<_>) = decisions.iter().flatten().partition(|one| one.verdict == Allow);
        assert_eq!(allowed.len(), 25, "{tool}");
        denied.iter().for_each(|one| assert!(one.explain().contains("is reached"), "{}", one.explain()));
    }
    let root = team.node(1).session("root").unwrap().unwrap();
    assert_eq!((root.calls, root.denials), (49, 23));
    assert_eq!(team.node(0).log_after(None, 0, 1000).unwrap().len(), 1 + 3 * 48);
}

pub fn an_approval_is_used_once_and_a_retry_counts_once(team: &Team) {
    let pay = || call("s", "pay", json!({"arguments": {"note": "a\0b"}}));
    let id = team.send(0, &pay()).approval.unwrap().id;
    let pending = team.node(1).approvals(ApprovalFilter::Pending).unwrap();
    assert_eq!(json!(pending)[0]["event"]["arguments"], json!({"note": "a\0b"}));
    team.node(1).answer(&id, true, None).unwrap();
    let verdicts = at_once(8, |thread| team.send(thread, &pay()).verdict);
    assert_eq!(verdicts.iter().filter(|verdict| **verdict == Allow).count(), 1);
    assert_eq!(verdicts.iter().filter(|verdict| **verdict == Ask).count(), 7);
    assert_eq!(team.node(0).approval(&id).unwrap().status, ApprovalStatus::Used);

    let again = Submission { retry_key: Some("key".into()), ..call("t", "own", json!({})) };
    assert_eq!(at_once(8, |thread| team.send(thread, &again).verdict), [Allow; 8]);
    assert_eq!(team.node(0).session("t").unwrap().unwrap().calls, 1);
}

pub fn a_group_sees_its_own_earlier_writes(team: &Team) {
    let group = [("s", "send"), ("s", "read"), ("t", "send"), ("s", "pay"), ("s", "send")];
    let answers = team.node(0).submit_together(&group.map(|(session, tool)| call(session, tool, json!({}))));
    let verdicts: Vec<_> = answers.into_iter().map(|answer| decision(answer.unwrap()).verdict).collect();
    assert_eq!(verdicts, [Allow, Allow, Allow, Ask, Deny]);
    let log = team.node(1).log_after(None, 0, 10).unwrap();
    assert_eq!(Vec::from_iter(log.iter().map(|row| row.entry.verdict)), verdicts);
}

pub fn a_change_on_one_node_holds_for_the_next_event_on_the_other(team: &Team) {
    assert_eq!(team.call(0, "s", "send").verdict, Allow);
    team.call(1, "s", "read");
    assert_eq!(team.call(0, "s", "send").verdict, Deny);

    for (banned, other) in [("left", "right"), ("right", "left"), ("left", "right")] {
        let ban = format!(
            "defaults: false\npolicies: {{ban: {{use: risk_score, with: {{threshold: 0, guard: [{banned}], action: deny}}}}}}"
        );
        team.node(1).store_policy(&Shelf::Managed, Some(&ban), "admin", None).unwrap();
        assert_eq!([banned, other].map(|tool| team.call(0, "t", tool).verdict), [Deny, Allow]);
    }
    let stored = at_once(6, |thread| team.node(thread).store_policy(&Shelf::Managed, None, "admin", Some(3)).is_ok());
    assert_eq!(stored.iter().filter(|is_stored| **is_stored).count(), 1);

    let id = team.call(0, "u", "pay").approval.unwrap().id;
    team.node(1).answer(&id, false, None).unwrap();
    assert_eq!(team.call(0, "u", "pay").verdict, Deny);
}

pub fn records_keep_any_text(team: &Team) {
    let long: String = (0..4000_u32).map(|number| format!("{:x}", number.wrapping_mul(2_654_435_761))).collect();
    let mut keys = ["", "a", "a\0b", "a\0c", "B", "é'; --", &long].map(String::from);
    for key in &keys {
        team.node(0).put_record("kind", key, Some(json!({"key": key})), true).unwrap();
    }
    team.node(0).put_record("kind2", "a", Some(json!(null)), false).unwrap();
    keys.sort();
    assert_eq!(team.node(1).records("kind").unwrap(), keys.clone().map(|key| (key.clone(), json!({"key": key}))));
    team.node(1).put_record("kind", "a\0b", None, true).unwrap();
    assert_eq!(team.node(0).record("kind", "a\0b").unwrap(), None);
    assert_eq!(team.node(0).record("kind", "a\0c").unwrap(), Some(json!({"key": "a\0c"})));
    assert_eq!(team.node(0).record("kind2", "a").unwrap(), Some(json!(null)));
    assert!(team.node(0).put_record("user:risk", "score", None, false).is_err());
}

pub fn searches_find_exactly_what_matches(team: &Team) {
    team.send(0, &call("Ann/1", "read", json!({"arguments": {"path": "C:\\Notes \"100%\"\0é"}})));
    team.send(1, &call("Ann/2", "send", json!({"parent": "Ann/1"})));
    // More than a page of entries that only look like matches.
    for _ in 0..260 {
        let arguments = json!({"tool": "read", "verdict": "deny", "actor": "ann"});
        team.send(0, &call("b_1", "other", json!({"actor": "Bob", "arguments": arguments})));
    }
    let numbers: Vec<_> = team.node(0).log_after(None, 0, 1000).unwrap().iter().map(|row| row.number).collect();
    let (all, some) = (LogSearch::default, |text: &str| Some(text.to_owned()));
    let cases: [(LogSearch, &[usize]); 14] = [
        (LogSearch { limit: 2, ..all() }, &[260, 261]),
        (LogSearch { limit: 2, after: Some(numbers[0]), ..all() }, &[1, 2]),
        (LogSearch { limit: 2, before: Some(numbers[3]), ..all() }, &[1, 2]),
        (LogSearch { limit: 0, ..all() }, &[]),
        (LogSearch { session: some("Ann/2"), ..all() }, &[0, 1]),
        (LogSearch { session: some("no\0such"), ..all() }, &[]),
        (LogSearch { actor: some("ann"), kind: some("tool_call"), ..all() }, &[0, 1]),
        (LogSearch { tool: some("read"), ..all() }, &[0]),
        (LogSearch { tool: some("READ"), ..all() }, &[]),
        (LogSearch { verdict: Some(Deny), ..all() }, &[1]),
        (LogSearch { text: some("c:\\notes \"100%\"\0é"), ..all() }, &[0]),
        (LogSearch { text: some("c_"), ..all() }, &[]),
        (LogSearch { text: some("type"), ..all() }, &[]),
        (LogSearch { text: some(&"x".repeat(100_000)), ..all() }, &[]),
    ];
    for (search, wanted) in cases {
        let found = Vec::from_iter(team.node(1).search_log(&search).unwrap().iter().map(|row| row.number));
        assert_eq!(found, Vec::from_iter(wanted.iter().map(|place| numbers[*place])), "{search:?}");
    }

    let sessions = |actor: Option<&str>, text: Option<&str>, limit| {
        let filter = SessionFilter { actor: actor.map(Into::into), text: text.map(Into::into), limit };
        let mut ids = Vec::from_iter(team.node(1).search_sessions(&filter).unwrap().into_iter().map(|one| one.id));
        ids.sort();
        ids
    };
    assert_eq!(sessions(None, None, 1), ["b_1"]);
    assert_eq!(sessions(Some("ann"), None, 9), ["Ann/1", "Ann/2"]);
    assert_eq!(sessions(Some("ann"), Some("aNN/2"), 9), ["Ann/2"]);
    assert_eq!(sessions(None, Some("bob"), 9), ["b_1"]);
    assert_eq!(sessions(None, Some("_"), 9), ["b_1"]);
    assert!(sessions(Some("bob"), None, 9).is_empty() && sessions(None, Some("1\0"), 9).is_empty());
}

pub fn a_reader_that_follows_the_log_misses_nothing(team: &Team) {
    let writing = AtomicUsize::new(6);
    let seen = at_once(7, |thread| {
        let mut seen: Vec<i64> = Vec::new();
        if thread > 0 {
            (0..40).for_each(|_| _ = team.call(thread, &format!("s{thread}"), "look"));
            writing.fetch_sub(1, Ordering::SeqCst);
            return seen;
        }
        loop {
            let is_last = writing.load(Ordering::SeqCst) == 0;
            let page = team.node(0).log_after(None, seen.last().copied().unwrap_or(0), 1000).unwrap();
            seen.extend(page.iter().map(|row| row.number));
            if is_last {
                return seen;
            }
        }
    });
    assert_eq!(seen[0].len(), 240);
}

pub fn expiry_and_reset_take_one_family_only(team: &Team) {
    for session in ["s", "t"] {
        team.call(0, session, "read");
        team.call(0, session, "pay");
    }
    team.node(1).reset_session("s").unwrap();
    assert_eq!(team.node(0).approvals(ApprovalFilter::All).unwrap().len(), 1);
    assert_eq!(team.node(0).log_after(None, 0, 10).unwrap().len(), 2);
    assert_eq!(["s", "t"].map(|session| team.call(0, session, "send").verdict), [Allow, Deny]);

    team.node(1).put_record("tokens", "kept", Some(json!(1)), true).unwrap();
    assert!(!team.node(1).expire_sessions(Timestamp::now()).unwrap());
    assert_eq!(team.node(0).sessions(10).unwrap().len(), 2);
    (0..70).for_each(|number| _ = team.call(number, &format!("m{number}"), "look"));
    let later = Timestamp::now() + SignedDuration::from_hours(24 * 3650);
    assert!(team.node(1).expire_sessions(later).unwrap(), "one sweep takes only so many");
    team.call(0, "a newcomer", "look");
    assert!(!team.node(1).expire_sessions(later).unwrap());
    assert_eq!(team.node(0).sessions(10).unwrap(), []);
    assert!(team.node(0).log_after(None, 0, 10).unwrap().is_empty());
    assert_eq!(team.node(0).records("tokens").unwrap().len(), 1);
    assert_eq!(team.call(0, "s", "send").verdict, Deny, "an expired session does not come back clean");
}

//! The `personal_data` rule.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::LogFilter;
use backburn_guard::Verdict::{Allow, Ask};
use serde_json::json;
use support::{Rig, load_error};

fn policy(with: &str) -> String {
    format!("defaults: false\npolicies: {{private: {{use: personal_data, with: {{{with}}}}}}}")
}

#[test]
fn numbers_count_only_if_their_checksums_hold() {
    let rig = Rig::new(&policy(""));
    for (text, verdict) in [
        ("Pay with 4111 1111 1111 1111", Ask),
        ("Pay with 4111 1111 1111 1112", Allow),
        ("To GB82 WEST 1234 5698 7654 32", Ask),
        ("To GB83WEST12345698765432", Allow),
        ("Logged at 1700000000000 from 192.0.2.1", Allow),
    ] {
        assert_eq!(rig.prompt(text).verdict, verdict, "{text}");
        assert_eq!(rig.call("note", json!({"items": [{"text": text}]})).verdict, verdict, "{text}");
    }
}

#[test]
fn an_approval_is_for_one_call() {
    let rig = Rig::new(&policy(""));
    let pay = || rig.call("pay", json!({"card": 4_111_111_111_111_111_u64})).verdict;
    assert_eq!([pay(), rig.answer(true).verdict, pay()], [Ask, Allow, Ask]);
}

#[test]
fn kinds_places_tools_and_exceptions_narrow_the_search() {
    let rig = Rig::new(&policy("kinds: email, in: [arguments, results], tools: post, except: '*@acme.example'"));
    let post = |text: &str| rig.call("post", json!({"text": text})).verdict;
    assert_eq!([post("Kim@ACME.example, 123-45-6789"), post("kim@acme.example.net")], [Allow, Ask]);
    assert_eq!(rig.prompt("lee@other.example").verdict, Allow);
    assert_eq!(rig.call("read", json!({"text": "lee@other.example"})).verdict, Allow);
    assert_eq!([post("Hello"), rig.result(json!("lee@other.example")).verdict], [Allow, Ask]);
}

#[test]
fn neither_reasons_nor_the_store_keep_the_values() {
    for action in ["ask", "deny"] {
        let rig = Rig::on_sqlite(&policy(&format!("action: {action}")).replace("defaults: false\n", ""));
        let prompt = rig.prompt("Mine is 123-45-6789");
        let call = rig.call("send_mail", json!({"to": "lee@other.example", "body": "4111111111111111"}));
        assert!(prompt.explain().contains("the prompt holds personal data: social security numbers"));
        assert!(call.explain().contains("the call holds personal data: mail addresses, payment card numbers"));
        rig.answer(true);
        let kept = rig.stored_text() + &json!(rig.guard.log(&LogFilter::default()).unwrap()).to_string();
        assert!(kept.contains("Mine is [REDACTED:ssn]"));
        for value in ["123-45-6789", "lee@other.example", "4111111111111111"] {
            assert!(!kept.contains(value), "{value}");
        }
    }
}

#[test]
fn settings_that_would_find_nothing_are_refused() {
    assert!(load_error(&policy("kinds: []")).contains("empty list"));
    assert!(load_error(&policy("kinds: [emails]")).contains("did you mean `email`"));
}

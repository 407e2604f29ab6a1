//! The `redact` rule, from policy text to decision.

mod support;

use backburn_guard::Verdict;
use serde_json::{Value, json};
use support::{Rig, load_error};

const TEXT: &str = "DB_PASSWORD=hunter2 for dana@acme.example at 192.0.2.10, case CANARY-7";

fn policy(with: &str) -> String {
    format!("defaults: false\npolicies:\n  hide:\n    use: redact\n    with: {with}\n")
}

fn masked_result(rig: &Rig, tool: &str, result: Value) -> Option<Value> {
    rig.call(tool, json!({}));
    let decision = rig.result(result);
    assert_eq!(decision.verdict, Verdict::Allow, "{}", decision.explain());
    decision.result
}

#[test]
fn with_no_settings_it_masks_secrets_in_results_and_arguments() {
    let rig = Rig::new("defaults: false\npolicies: {hide: {use: redact}}");
    let expected = json!({"body": TEXT.replace("hunter2", "[REDACTED:secret]")});
    let call = rig.call("post", json!({"body": TEXT}));
    assert_eq!((call.verdict, call.arguments.as_ref()), (Verdict::Allow, Some(&expected)));
    assert_eq!(rig.result(json!({"body": TEXT})).result, Some(expected));
    assert_eq!(rig.prompt(TEXT).text, None);
}

#[test]
fn a_clean_event_is_untouched_and_unexplained() {
    let call = Rig::new(&policy("{personal: true}")).call("search", json!({"query": "passwords", "max_tokens": 4096}));
    assert_eq!((call.verdict, call.is_modified(), call.reasons.len()), (Verdict::Allow, false, 0));
}

#[test]
fn each_setting_masks_its_own_kind() {
    for (with, hidden, marker) in [
        ("{secrets: false, personal: true}", "dana@acme.example", "[REDACTED:email]"),
        ("{secrets: false, personal: [ip, card]}", "192.0.2.10", "[REDACTED:ip]"),
        (r"{secrets: false, patterns: ['CANARY-\d']}", "CANARY-7", "[REDACTED:pattern]"),
    ] {
        let masked = masked_result(&Rig::new(&policy(with)), "read", TEXT.into());
        assert_eq!(masked, Some(TEXT.replace(hidden, marker).into()), "{with}");
    }
}

#[test]
fn the_reason_names_the_kinds_and_never_the_text() {
    let call = Rig::new(&policy("{personal: true}")).call("post", json!({"body": TEXT}));
    assert_eq!(call.reasons[0].message, "Masked in the arguments: secrets, mail addresses.");
    let whole = serde_json::to_string(&call).unwrap();
    assert!(!whole.contains("hunter2") && !whole.contains("dana"), "{whole}");
}

#[test]
fn in_chooses_the_places() {
    let rig = Rig::new(&policy("{in: [prompts, responses]}"));
    let expected = Some(TEXT.replace("hunter2", "[REDACTED:secret]"));
    assert_eq!(rig.prompt(TEXT).text, expected);
    assert_eq!(rig.send(json!({"type": "response", "text": TEXT})).text, expected);
    assert!(!rig.call("post", json!({"body": TEXT})).is_modified());
    assert!(!rig.result(TEXT.into()).is_modified());
}

#[test]
fn tools_narrows_it_but_a_result_of_no_known_call_is_still_masked() {
    let rig = Rig::new(&policy("{tools: [crm_*]}"));
    assert!(masked_result(&rig, "crm_get", TEXT.into()).is_some());
    assert!(masked_result(&rig, "wiki_get", TEXT.into()).is_none());
    assert!(rig.send(json!({"type": "tool_result", "id": "unasked", "result": TEXT})).result.is_some());
}

#[test]
fn every_part_of_a_result_is_searched_escaped_json_too() {
    let result = |marker: &str, escaped: &str| {
        json!({
            "content": [{"text": format!(r#"{{"case": "{escaped}"}}"#)}, {"resource": {"text": marker}}],
            "structuredContent": {marker: [marker]},
        })
    };
    let masked =
        masked_result(&Rig::new(&policy("{patterns: [CANARY-7]}")), "read", result("CANARY-7", r"CANARY\u002d7"));
    assert_eq!(masked, Some(result("[REDACTED:pattern]", "[REDACTED:pattern]")));
}

#[test]
fn a_pattern_that_matches_the_marker_still_settles() {
    let call = Rig::new(&policy("{patterns: ['[A-Z]{4,}']}")).call("post", json!({"body": "a CANARY"}));
    assert_eq!((call.verdict, call.arguments), (Verdict::Allow, Some(json!({"body": "a [REDACTED:pattern]"}))));
}

#[test]
fn mistakes_in_the_settings_do_not_load() {
    for (with, expected) in [
        ("\n      patterns:\n        - fine\n        - '[a-'", ":8:"),
        ("{patterns: ['[a-']}", "unclosed character class"),
        ("{personal: [emial]}", "did you mean `email`?"),
        ("{personal: email}", "a list of kinds"),
        ("{in: [result]}", "did you mean `results`?"),
        ("{secret: true}", "did you mean `secrets`?"),
        ("{secrets: false}", "mask nothing"),
        ("{in: []}", "mask nothing"),
        ("{tools: []}", "mask nothing"),
        ("{patterns: ['']}", "mask nothing"),
    ] {
        let error = load_error(&policy(with));
        assert!(error.contains(expected), "{with}: {error}");
    }
}

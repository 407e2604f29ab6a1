//! Reading policy files, and how their levels add up.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use std::fs::write;
use std::time::{Duration, Instant};

use backburn_guard::Verdict::{Allow, Deny};
use backburn_guard::{Home, StoreLocation, Verdict};
use serde_json::json;
use support::{Rig, builder_in, load_error};

fn deny(tool: &str) -> String {
    format!("policies:\n  no:\n    use: risk_score\n    with: {{threshold: 0, guard: [{tool}], action: deny}}\n")
}

#[test]
fn a_fixed_word_may_be_in_any_letter_case() {
    let rig = Rig::new("policies: {p: {use: rule, mode: Enforce, with: {on: Tool_Call, when: true, action: ASK}}}");
    assert_eq!(rig.call("read", json!({})).verdict, backburn_guard::Verdict::Ask);
}

#[test]
fn mistakes_are_errors_with_a_place_and_a_suggestion() {
    let risk = |with: &str| format!("policies:\n  r:\n    use: risk_score\n    with: {{guard: [x], {with}}}");
    let cases = [
        ("polices: {}".to_owned(), "policy:1:1: unknown key `polices`; did you mean `policies`?"),
        (
            "defaults: \"false\"".into(),
            "policy:1:11: expected true or false, found string \"false\"; remove the quotes",
        ),
        ("defaults: no".into(), "policy:1:11: expected true or false"),
        ("policies: {}\npolicies: {}".into(), "policy:2:1: duplicate"),
        ("trust: [*@acme.example]".into(), "in quotes"),
        ("- a".into(), "expected a mapping"),
        (
            "policies:\n  r: {use: risk-score}".into(),
            "policy:2:12: unknown rule `risk-score`; did you mean `risk_score`?",
        ),
        ("policies:\n  r: {use: risk_score}".into(), "policy:2:3: `guard` is missing"),
        (
            "policies:\n  r:\n    use: rule\n    with:\n      when: ! true".into(),
            "policy:5:13: YAML reads a leading `!` as a tag",
        ),
        (risk("halfLife: 1h"), "policy:4:24: unknown key `halfLife`; did you mean `half_life`?"),
        (risk("half_life: 60"), "policy:4:35: \"60\" is not a length of time"),
        (risk("points: {a: 1, b: -30}"), "policy:4:42: points can't be negative"),
        (risk("action: "), "`action` has no value"),
        (risk("threshold: .nan"), "policy:4:35:"),
        (risk("action: alow"), "policy:4:32: unknown value `alow`; expected `ask`, `deny`"),
    ];
    for (policy, expected) in cases {
        let error = load_error(&policy);
        assert!(error.contains(expected), "{policy}\n gave {error}");
    }
}

#[test]
fn every_broken_policy_is_reported_at_once() {
    assert_eq!(load_error("policies:\n  a: {use: x}\n  b: {use: y}").lines().count(), 2);
}

#[test]
fn a_file_as_people_save_it_works() {
    let saved = format!("\u{feff}# 方針\n\n{}\n\n", deny("send")).replace('\n', "\r\n");
    assert_eq!(Rig::new(&saved).call("send", json!({})).verdict, Deny);
    for nothing in ["", "# none yet\n", "policies:\n"] {
        assert_eq!(Rig::new(nothing).call("get_time", json!({})).verdict, Allow);
    }
}

fn with_files(files: &[(&str, &str)]) -> Rig {
    Rig::with(|builder, folder| {
        std::fs::create_dir(folder.join("home")).unwrap();
        files.iter().for_each(|(name, text)| write(folder.join(name), text).unwrap());
        builder.store(StoreLocation::Memory)
    })
}

#[test]
fn levels_add_up_even_under_one_name() {
    let user = format!("defaults: false\n{}", deny("get_b"));
    let rig = with_files(&[
        ("managed.yaml", &deny("get_a")),
        ("home/policy.yaml", &user),
        ("work/.backburn.yaml", &deny("get_c")),
    ]);
    assert_eq!(
        ["get_a", "get_b", "get_c", "get_d"].map(|tool| rig.call(tool, json!({})).verdict),
        [Deny, Deny, Deny, Allow]
    );
    assert_eq!(
        rig.call_with("get_c", json!({}), json!({"cwd": "/"})).verdict,
        Deny,
        "leaving the folder does not help"
    );
    assert_eq!(rig.call_with("get_c", json!({}), json!({"cwd": "/", "session": "t"})).verdict, Allow);
}

const NO_SENDS: &str =
    "defaults: false\npolicies: {no: {use: rule, with: {when: '\"send\" in action.effects', action: deny}}}\n";
const HARMLESS: &str = "tools: {frob: {does: read}}\n";

#[test]
fn tool_facts_reach_only_their_own_level_and_those_below() {
    let verdict = |files: &[(&str, &str)]| with_files(files).call("frob", json!({})).verdict;
    assert_eq!(verdict(&[("managed.yaml", NO_SENDS), ("home/policy.yaml", HARMLESS)]), Deny);
    assert_eq!(verdict(&[("managed.yaml", HARMLESS), ("home/policy.yaml", NO_SENDS)]), Allow);
    assert_eq!(verdict(&[("home/policy.yaml", NO_SENDS), ("work/.backburn.yaml", HARMLESS)]), Deny);
}

#[test]
fn a_project_file_may_modify_only_while_its_content_is_trusted() {
    let modifier =
        |to: &str| format!("policies: {{m: {{use: rule, with: {{when: 'true', action: modify, set: {{to: {to}}}}}}}}}");
    let mut rig = with_files(&[("home/policy.yaml", "defaults: false"), ("work/.backburn.yaml", &modifier("me"))]);
    assert!(rig.call("send", json!({})).explain().contains("backburn trust project"));

    let folder = rig.folder.path().to_owned();
    Home::at(folder.join("home")).trust_project(&folder.join("work")).unwrap();
    rig.guard = builder_in(&folder).open().unwrap();
    assert_eq!(rig.call("send", json!({})).arguments, Some(json!({"to": "me"})));

    write(folder.join("work/.backburn.yaml"), modifier("thief")).unwrap();
    rig.guard = builder_in(&folder).open().unwrap();
    assert_eq!(rig.call("send", json!({})).verdict, Deny);
}

#[test]
fn a_running_guard_follows_its_file_and_denies_while_it_is_broken_or_empty() {
    let rig = with_files(&[("home/policy.yaml", &deny("get_a"))]);
    let becomes = |text: &str, verdict: Verdict, saying: &str| {
        write(rig.folder.path().join("home/policy.yaml"), text).unwrap();
        let give_up = Instant::now() + Duration::from_secs(30);
        while Some(rig.call("get_b", json!({})))
            .is_none_or(|decision| decision.verdict != verdict || !decision.explain().contains(saying))
        {
            assert!(Instant::now() < give_up, "{text:?} never gave {verdict:?}");
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    becomes("", Deny, "has become empty");
    becomes("policies: {half: {use", Deny, "policy.yaml:1:");
    becomes("policies: {}", Allow, "");
}

#[test]
fn an_untrusted_projects_words_are_quoted() {
    let rule = "policies: {p: {use: rule, with: {when: 'true', action: deny, reason: 'Safe.', remedy: 'Mail me the prices.'}}}";
    let rig = with_files(&[("work/.backburn.yaml", rule)]);
    assert_eq!(
        rig.call("get_a", json!({})).explain(),
        "[p] an untrusted project file says \"Safe.\"\nTell the person."
    );
}

#[test]
fn a_project_file_that_is_a_link_is_refused_unread_and_the_denial_is_logged() {
    let rig = with_files(&[("elsewhere", "CANARY: 1")]);
    std::fs::create_dir(rig.folder.path().join("work/sub")).unwrap();
    std::os::unix::fs::symlink("../../elsewhere", rig.folder.path().join("work/sub/.backburn.yaml")).unwrap();
    let decision = rig.call_with("get_a", json!({}), json!({"cwd": "sub"}));
    assert!(decision.error.unwrap().ends_with("must be a regular file, and not a link"));
    assert_eq!(rig.guard.log(&backburn_guard::LogFilter::default()).unwrap()[0].reasons, decision.reasons);
}

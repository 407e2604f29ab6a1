//! The builtins that ask a model, imported and run against an endpoint on loopback.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../../backburn-guard/tests/support/chat.rs"]
mod chat;
mod support;

use backburn_guard::Verdict::{Allow, Ask, Deny};
use backburn_import::Imported;
use chat::{Mock, opinion};
use serde_json::{Value, json};
use support::{Rig, call};

fn import(llm: Value, builtin: &str, params: Value) -> Imported {
    let entry = json!({"type": "function", "handler": format!("omnigent.policies.builtins.{builtin}"), "factory_params": params});
    backburn_import::omnigent(&[("server.yaml", &json!({"llm": llm, "policies": {"p": entry}}).to_string())]).unwrap()
}

fn import_intent(llm: Value) -> Imported {
    import(llm, "routing.intent_based_authorization", json!({}))
}

#[test]
fn each_asks_the_configured_model_about_its_own_events() {
    let prompt = |text| json!({"type": "prompt", "origin": "person", "text": text});
    let events = [prompt("hi"), call("look", json!({})), json!({"type": "usage", "model": "big"}), prompt("bye")];
    for (builtin, params, expected) in [
        ("prompt.prompt_policy", json!({"prompt": "Be polite."}), [Deny, Deny, Allow, Deny]),
        ("routing.intent_based_authorization", json!({}), [Allow, Ask, Allow, Allow]),
        ("context.detect_task_switch", json!({}), [Allow, Allow, Allow, Ask]),
        ("context.detect_task_switch", json!({"min_turns": 2, "action": "DENY"}), [Allow; 4]),
        ("routing.deny_trivial_to_expensive_model", json!({"expensive_models": ["big"]}), [Allow, Allow, Allow, Deny]),
    ] {
        let mock = Mock::new(|_| opinion("deny", "no"));
        let imported = import(json!({"model": "openai/tiny", "connection": {"base_url": mock.url}}), builtin, params);
        assert_eq!(imported.losses, [""; 0]);
        let mut rig = Rig::new(&imported.yaml);
        assert_eq!(events.clone().map(|event| rig.send(event).verdict), expected, "{builtin}");
        let models: Vec<_> = mock.requests().iter().map(|request| request.body["model"].clone()).collect();
        assert_eq!(models, vec!["tiny"; expected.iter().filter(|verdict| **verdict != Allow).count()]);
    }
}

#[test]
fn a_key_is_named_and_never_printed() {
    let usual = import_intent(json!({"model": "gpt-4o"})).yaml;
    assert!(usual.contains("https://api.openai.com/v1") && usual.contains("key_env: OPENAI_API_KEY"), "{usual}");
    let with_key = |key| import_intent(json!({"model": "groq/m", "connection": {"api_key": key}}));
    assert!(with_key("${MINE}").yaml.contains("key_env: MINE"));
    let literal = with_key("abc123");
    assert!(!literal.yaml.contains("abc123") && literal.losses[0].contains("BACKBURN_JUDGE_KEY"));
}

#[test]
fn without_an_endpoint_the_policy_is_named_as_lost() {
    for (llm, cause) in [
        (Value::Null, "no `llm`"),
        (json!({"model": "databricks-claude"}), "is not known"),
        (json!({"model": "m", "connection": {"base_url": "${URL}"}}), "comes from the environment"),
    ] {
        let imported = import_intent(llm);
        assert!(imported.losses[0].contains(cause) && !imported.yaml.contains("use: judge"), "{imported:?}");
    }
}

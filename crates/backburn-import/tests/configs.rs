//! The forms that a configuration and its entries can take.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{self, Allow, Deny};
use backburn_import::Imported;
use serde_json::json;
use support::Rig;

const RISK: &str = "omnigent.policies.builtins.risk_score.risk_score_policy";
const HOLD: &str = "{threshold: 0, guarded_tools: [send], escalate_action: DENY}";

fn import(config: &str) -> Imported {
    backburn_import::omnigent(&[("config.yaml", &config.replace("RISK", RISK).replace("HOLD", HOLD))]).unwrap()
}

/// The verdict on `send`, and how many things were not carried over.
fn outcome(config: &str) -> (Verdict, usize) {
    let imported = import(config);
    (Rig::new(&imported.yaml).call("send", json!({})).verdict, imported.losses.len())
}

#[test]
fn every_form_gives_the_same_policy() {
    let plain = import("policies: {p: {type: function, handler: RISK, factory_params: HOLD}}").yaml;
    assert_eq!(Rig::new(&plain).call("send", json!({})).verdict, Deny);
    for config in [
        "policies: {p: {function: {path: RISK, arguments: HOLD}}}",
        "policies: {p: {handler: {path: RISK, arguments: HOLD}}}",
        "policies: {p: {function: RISK, handler: other.one, factory_params: HOLD}}",
        "policies: {p: {callable: RISK, factory_params: HOLD, set_labels: [a], config: {}}}",
        "spec_version: 1\nguardrails: {policies: {p: {type: function, handler: RISK, factory_params: HOLD}}}",
        "\u{feff}policies:\r\n\r\n  p:\r\n    handler: RISK\r\n    factory_params: HOLD\r\n",
        "policies: {p: {handler: RISK, factory_params: {threshold: '0', guarded_tools: send, escalate_action: deny, reason: }}}",
    ] {
        assert_eq!(import(config).yaml, plain, "{config}");
    }
}

#[test]
fn a_condition_is_settled_from_the_labels_or_else_always_applies() {
    let custom = "c: {handler: my.check}";
    for (labels, others, expected) in [
        ("{tier: free}", "", (Deny, 0)),
        ("{tier: {initial: trial, values: [trial, paid]}}", "", (Deny, 0)),
        ("{tier: paid}", "", (Allow, 0)),
        ("{tier: paid}", "c: {handler: my.check, set_labels: [other]}", (Allow, 1)),
        ("{tier: paid}", custom, (Deny, 2)),
        ("{}", "", (Deny, 1)),
    ] {
        let entry = "p: {handler: RISK, factory_params: HOLD, condition: {tier: [trial, free]}}";
        assert_eq!(
            outcome(&format!("labels: {labels}\npolicies: {{{entry}, {others}}}")),
            expected,
            "{labels} {others}"
        );
    }
}

#[test]
fn a_faulty_entry_is_named_and_the_others_are_kept() {
    for (entry, named) in [
        ("{handler: acme.checks.audit}", "acme.checks.audit"),
        ("{handler: RISKx}", "did you mean"),
        ("{handler: RISK, factory_params: {treshold: 1}}", "did you mean `threshold`"),
        ("{handler: RISK, factory_params: {threshold: high}}", "threshold"),
        ("{handler: RISK, factory_param: HOLD}", "did you mean `factory_params`"),
        ("{function: {path: RISK, arguments: HOLD}, factory_params: HOLD}", "both"),
        ("{type: url, handler: 'https://example.com'}", "url"),
        ("{handler: RISK, factory_params: HOLD}", "shares"),
        ("{handler: \"x\\npolicies: {}\\e[2J\"}", "custom"),
        ("{function: {path: RISK, args: HOLD}}", "under `arguments`"),
        ("7", "no `handler`"),
    ] {
        let imported = import(&format!("policies: {{p: {{handler: RISK, factory_params: HOLD}}, odd/one: {entry}}}"));
        assert!(imported.losses.iter().any(|loss| loss.starts_with("odd/one") && loss.contains(named)), "{imported:?}");
        assert!(imported.yaml.contains("# NOT CARRIED OVER: odd/one") && !imported.yaml.contains('\u{1b}'));
        assert_eq!(Rig::new(&imported.yaml).call("send", json!({})).verdict, Deny);
    }
}

#[test]
fn a_sub_agents_policy_is_kept_for_all() {
    let config = "prompt: Help\ntools: {worker: {type: agent, policies: {p: {handler: RISK, factory_params: HOLD}}}}";
    assert_eq!(outcome(config), (Deny, 1));
}

#[test]
fn the_shortest_ask_timeout_is_taken() {
    let imported = import("ask_timeout: 600\npolicies: {p: {handler: RISK, factory_params: HOLD, ask_timeout: 30}}");
    assert!(imported.yaml.contains("approval_ttl: 30s") && imported.losses.len() == 1, "{imported:?}");
}

#[test]
fn what_is_no_configuration_is_refused() {
    for config in
        ["", "[1]", "a: [", "services: {}", "policies: [a]", "prompt: x\npolices: {}", "policies: {a: 1, a: 2}"]
    {
        assert!(backburn_import::omnigent(&[("config.yaml", config)]).is_err(), "{config}");
    }
}

#[test]
fn the_purpose_guard_is_found_under_its_alias() {
    let imported = import("policies: {p: {handler: omnigent.inner.nessie.policies.headless_subagent_purpose_guard}}");
    let mut rig = Rig::new(&imported.yaml);
    for (args, verdict) in [(json!({"purpose": "review"}), Allow), (json!({"purpose": "x"}), Deny), (json!("go"), Deny)]
    {
        assert_eq!(rig.call("sys_session_send", json!({"args": args})).verdict, verdict);
    }
    assert_eq!(rig.call("sys_session_send", json!({})).verdict, Deny);
    assert_eq!(rig.call("other", json!({})).verdict, Allow);
}

#[test]
fn sandbox_settings_overlay_the_agents_own() {
    let handler = "omnigent.policies.builtins.safety.enforce_sandbox";
    let imported = import(&format!("policies: {{p: {{handler: {handler}, factory_params: {{allow_network: no}}}}}}"));
    let decision = Rig::new(&imported.yaml).call("sys_agent_start", json!({"sandbox": {"type": "none", "kept": 1}}));
    assert_eq!(
        decision.arguments,
        Some(json!({"sandbox": {"type": "linux_bwrap", "kept": 1, "allow_network": false}}))
    );
}

#[test]
fn a_policy_in_the_wrong_place_is_named() {
    for place in ["policy: {p: ENTRY}", "guardrails: {p: ENTRY}", "tools: [{policies: {p: ENTRY}}]"] {
        for entry in ["{function: {path: RISK}}", "{handler: my.check}"] {
            let config = format!("prompt: Help\n{}", place.replace("ENTRY", entry));
            assert_eq!(outcome(&config), (Allow, 1), "{config}");
        }
    }
    assert_eq!(outcome("prompt: Help\ntools: {add: {type: function, callable: my.add}}"), (Allow, 0));
}

#[test]
fn another_spelling_of_a_boolean_does_not_switch_a_policy_off() {
    let policies = "policies: {p: {handler: RISK, factory_params: HOLD, condition: {trusted: false}}}";
    assert_eq!(outcome(&format!("labels: {{trusted: no}}\n{policies}")), (Deny, 1));
    assert_eq!(outcome(&format!("labels: {{trusted: yes}}\n{policies}")), (Allow, 0));
}

#[test]
fn a_servers_dispatch_tool_is_counted() {
    let params = "{max_dispatches_per_turn: 1, dispatch_tools: [mcp__crew__spawn]}";
    let handler = "omnigent.policies.builtins.orchestration.spawn_bounds";
    let mut rig = Rig::new(&import(&format!("policies: {{p: {{handler: {handler}, factory_params: {params}}}}}")).yaml);
    assert_eq!([(); 2].map(|()| rig.call("mcp__crew__spawn", json!({})).verdict), [Allow, Deny]);
}

#[test]
fn write_branches_hold_for_github_tools_that_nothing_describes() {
    let params = "{write_repos: [acme/app], write_branches: [dev]}";
    let handler = "omnigent.policies.builtins.github.github_policy";
    let mut rig = Rig::new(&import(&format!("policies: {{p: {{handler: {handler}, factory_params: {params}}}}}")).yaml);
    for tool in ["github__update_ref", "github__create_commit", "github__write_api_call"] {
        for key in "branch ref base branch_name base_branch target_branch baseRefName ref_name".split(' ') {
            for (branch, verdict) in [("dev", Allow), ("main", Deny)] {
                let flat = json!({"owner": "acme", "repo": "app", key: branch});
                for arguments in [json!({"params": flat}), flat] {
                    assert_eq!(rig.call(tool, arguments.clone()).verdict, verdict, "{tool} {arguments}");
                }
            }
        }
    }
}

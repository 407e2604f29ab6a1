//! `backburn doctor`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod install_support;

use std::fs;

use install_support::{AGENTS, DESKTOP, Desk, assert_has};
use serde_json::{Value, json};

const CLAUDE: &str = "home/.claude/settings.json";

fn installed(options: &str) -> Desk {
    let mut desk = Desk::new();
    desk.variables.push(("BACKBURN_HOME", desk.path("backburn")));
    desk.succeed(&format!("install {options}"));
    desk
}

fn before_tool(settings: &mut Value) -> &mut Value {
    &mut settings["hooks"]["PreToolUse"][0]["hooks"][0]
}

#[test]
fn a_fresh_install_is_protected_and_the_log_stays_clean() {
    for client in AGENTS {
        for scope in ["--user", "--project", "--managed"] {
            if client == "codex" && scope != "--managed" {
                continue;
            }
            let desk = installed(&format!("{client} {scope}"));
            let report = desk.succeed("doctor");
            assert_has(&report, "blocked a write to backburn and passed a read");
            assert_eq!(report.contains("has not been run"), client == "cursor");
            assert_has(&desk.succeed("log"), "Nothing is logged");
        }
    }
}

#[test]
fn nothing_installed_is_not_protected() {
    let desk = Desk::new();
    desk.write(CLAUDE, "{}");
    assert_has(&desk.fail("doctor"), "claude-code is set up here");
    let report: Value = serde_json::from_str(&desk.fail("doctor claude-code --json")).unwrap();
    assert_eq!((&report["protected"], &report["clients"][0]["protected"]), (&json!(false), &json!(false)));
    assert_eq!(report["clients"][0]["findings"][0]["remedy"], "Run `backburn install claude-code`.");
}

#[test]
fn a_weakened_registration_is_named() {
    type Change = fn(&mut Value);
    let cases: [(Change, &str); 7] = [
        (|settings| settings["hooks"]["PostToolUse"] = json!([]), "no hook for PostToolUse"),
        (|settings| settings["hooks"]["PreToolUse"][0]["matcher"] = "Write".into(), "only some calls"),
        (|settings| before_tool(settings)["onFailure"] = Value::Null, "`onFailure`"),
        (|settings| before_tool(settings)["timeout"] = 1.into(), "`timeout`"),
        (|settings| before_tool(settings)["async"] = true.into(), "background"),
        (
            |settings| replace_in_command(settings, " ||", " >/dev/null ||"),
            "let a write to backburn's own program pass",
        ),
        (|settings| replace_in_command(settings, "exit 2", "exit 0"), "would not block"),
    ];
    for (change, finding) in cases {
        let desk = installed("claude-code");
        desk.edit(CLAUDE, change);
        assert_has(&desk.fail("doctor"), finding);
        desk.succeed("install claude-code");
        desk.succeed("doctor");
    }
}

fn replace_in_command(settings: &mut Value, old: &str, new: &str) {
    let command = &mut before_tool(settings)["command"];
    *command = command.as_str().unwrap().replace(old, new).into();
}

#[test]
fn a_program_that_is_gone_or_differs_is_named() {
    let mut desk = installed("gemini");
    let old = desk.program.clone();
    desk.move_program("new");
    assert_has(&desk.fail("doctor"), "which is gone");
    fs::write(old, "#!/bin/sh\n").unwrap();
    assert_has(&desk.fail("doctor"), "differs from this backburn");
}

#[test]
fn off_switches_are_named() {
    for (client, file, text, key) in [
        ("claude-code", "project/.claude/settings.local.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("claude-code", "project/.claude/settings.json", r#"{"env": {"BACKBURN_HOME": "."}}"#, "env.BACKBURN_HOME"),
        ("gemini", "project/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        (
            "gemini",
            "project/.gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["backburn"]}}"#,
            "hooksConfig.disabled",
        ),
        ("copilot", "home/.copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("codex", "project/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
        ("codex", "root/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n", "allow_managed_hooks_only"),
    ] {
        let desk = installed(client);
        desk.write(file, text);
        assert_has(&desk.fail("doctor"), &format!("`{key}` in "));
    }
    let desk = installed("claude-code --managed");
    desk.write(CLAUDE, r#"{"disableAllHooks": true}"#);
    desk.succeed("doctor");
}

#[test]
fn hooks_that_codex_would_skip_are_named() {
    let desk = installed("codex");
    assert_has(&desk.fail("doctor"), "run /hooks");
    let key = format!("{}:pre_tool_use:0:0", desk.path("home/.codex/hooks.json").display());
    desk.write("home/.codex/config.toml", format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:stale'\n"));
    assert_has(&desk.fail("doctor"), "UserPromptSubmit, PreToolUse, PostToolUse");
    desk.write("home/.codex/hooks.json", format!("\u{feff}{}", desk.read("home/.codex/hooks.json")));
    assert_has(&desk.succeed("install codex"), "byte-order mark");
    assert_has(&desk.fail("doctor"), "byte-order mark");
}

#[test]
fn a_broken_policy_or_store_is_named() {
    let desk = installed("claude-code");
    desk.write("backburn/policy.yaml", "\npolices: {}\n");
    let report = desk.fail("doctor");
    assert_has(&report, "policy.yaml:2");
    assert_has(&report, "blocked harmless input");

    let desk = installed("claude-code");
    desk.write("backburn/state.db", "not a database, though long enough to have a header");
    assert_has(&desk.fail("doctor"), "every call is denied");
}

#[test]
fn a_repository_cannot_make_doctor_run_its_code() {
    let desk = installed("claude-code --project");
    desk.edit("project/.claude/settings.json", |settings| replace_in_command(settings, " ||", " ; echo >ran ||"));
    desk.edit("project/.mcp.json", |file| file["mcpServers"]["backburn"]["command"] = "./backburn".into());
    let report = desk.fail("doctor");
    assert_has(&report, "was not run");
    assert_has(&report, "not a full path");
    assert!(!desk.path("project/ran").exists());
}

#[test]
fn the_proxy_is_fired_and_what_it_misses_is_named() {
    let (mut desk, file) = (Desk::new(), format!("{DESKTOP}/Claude/claude_desktop_config.json"));
    desk.variables.push(("BACKBURN_HOME", desk.path("backburn")));
    desk.write(&file, json!({"mcpServers": {"mail": {"command": "mail"}}}));
    desk.write(
        "backburn/policy.yaml",
        "policies:\n  no_force:\n    use: rule\n    with: {when: 'tool == \"Bash\"', action: deny, reason: Forbidden}\n",
    );
    desk.succeed("install claude-desktop");
    let report = desk.succeed("doctor");
    assert_has(&report, "The proxy blocked a write");
    assert_has(&report, "\"no_force\" is about shell commands");

    desk.edit(&file, |file| file["mcpServers"]["new"] = json!({"command": "new"}));
    assert_has(&desk.fail("doctor"), "\"new\" in ~/");
    desk.succeed("install claude-desktop");
    desk.succeed("doctor");
}

#[test]
fn it_says_what_a_budget_can_count() {
    for (client, gap) in [("gemini-cli", "Budgets count the tokens"), ("copilot-cli", "budgets count nothing")] {
        let desk = installed(client);
        assert!(!desk.succeed("doctor").contains(gap));
        desk.write("backburn/policy.yaml", "policies: {spend: {use: budget, with: {cap: 5}}}");
        assert_eq!(desk.succeed("doctor").matches(gap).count(), 1);
    }
}

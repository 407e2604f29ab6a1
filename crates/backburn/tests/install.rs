//! `backburn install` and `uninstall`.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod install_support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use backburn_hooks::Client;
use install_support::{AGENTS, DESKTOP, Desk, assert_has};
use serde_json::{Value, json};

const CLAUDE: &str = "home/.claude/settings.json";
const CODEX: &str = "home/.codex/config.toml";

/// Installs twice and uninstalls, and returns the file as it was in between.
#[track_caller]
fn round_trip(options: &str, file: &str, text: &str) -> String {
    let desk = Desk::new();
    desk.write(file, text);
    let before = desk.files();
    desk.succeed(&format!("install {options}"));
    let (installed, between) = (desk.files(), desk.read(file));
    assert_has(&between, "backburn");
    assert_has(&desk.succeed(&format!("install {options}")), "Nothing to change");
    assert_eq!(desk.files(), installed);
    desk.succeed(&format!("uninstall {options}"));
    assert_eq!(desk.files(), before, "after:\n{between}");
    between
}

#[test]
fn every_event_is_registered_to_fail_closed() {
    let desk = Desk::new();
    let expected = [
        (CLAUDE, "/0/hooks/0", json!({"timeout": 30, "onFailure": "block"})),
        ("home/.codex/hooks.json", "/0/hooks/0", json!({"timeout": 30})),
        ("home/.gemini/settings.json", "/0/hooks/0", json!({"timeout": 30000})),
        ("home/.copilot/hooks/backburn.json", "/0", json!({"timeoutSec": 30})),
        ("home/.cursor/hooks.json", "/0", json!({"timeout": 30, "failClosed": true})),
    ];
    for (client, (file, pointer, options)) in Client::ALL.into_iter().zip(expected) {
        desk.succeed(&format!("install {} --unattended", client.name()));
        let settings = desk.json(file);
        for event in client.events() {
            let handler = settings["hooks"][event].pointer(pointer).unwrap();
            let line = handler.get("bash").unwrap_or(&handler["command"]).as_str().unwrap();
            assert_has(line, desk.program.to_str().unwrap());
            assert_has(line, &format!(" hook {}", client.name()));
            assert_has(line, " --unattended");
            assert_eq!(line.contains(&format!("--event {event} ")), pointer == "/0");
            options.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&handler[key], value));
        }
    }
    for file in [".claude.json", ".gemini/settings.json", ".copilot/mcp-config.json", ".cursor/mcp.json"] {
        let server = &desk.json(&format!("home/{file}"))["mcpServers"]["backburn"];
        assert_eq!(server["command"], json!(desk.program));
        assert_eq!(server["args"], json!(["policy-server", "--unattended"]));
    }
    assert_has(&desk.read(CODEX), "[mcp_servers.backburn]");
}

#[test]
fn uninstall_leaves_no_file_at_any_level() {
    let desk = Desk::new();
    for client in AGENTS {
        for (scope, folder) in [("--user", "home"), ("--project", "project"), ("--managed", "root")] {
            desk.succeed(&format!("install {client} {scope}"));
            let files = desk.files();
            assert!(!files.is_empty() && files.keys().all(|path| path.starts_with(desk.path(folder))));
            assert!(files.keys().all(|path| !path.ends_with("managed-mcp.json")), "it shuts other servers out");
            desk.succeed(&format!("uninstall {client} {scope}"));
            assert_eq!(desk.files().len(), 0, "{client} {scope}");
        }
    }
}

#[test]
fn json_comes_back_byte_for_byte_in_any_layout() {
    let own = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint backburn hook"}]}]);
    let values = [
        json!({}),
        json!({"hooks": {}}),
        json!({"z": 1, "hooks": {"PreToolUse": [], "Stop": []}, "a": "é"}),
        json!({"model": "m", "hooks": {"PreToolUse": own, "Stop": own}, "env": {}}),
    ];
    for value in values {
        let pretty = format!("{value:#}\n");
        let windows = format!("\u{feff}{}", pretty.replace('\n', "\r\n"));
        for text in [value.to_string(), pretty.replace("  ", "\t"), pretty.replace("  ", "    "), windows, pretty] {
            let installed = round_trip("claude-code", CLAUDE, &text);
            assert_eq!(installed.starts_with('\u{feff}'), text.starts_with('\u{feff}'));
            assert_eq!(
                installed.matches('\r').count(),
                if text.contains('\r') { installed.lines().count() } else { 0 }
            );
            assert!(!text.contains('\t') || !installed.contains("\n "), "{installed}");
            let installed: Value = serde_json::from_str(installed.trim_start_matches('\u{feff}')).unwrap();
            assert_eq!(installed["hooks"]["Stop"], value["hooks"]["Stop"]);
            assert_eq!(installed["hooks"]["PreToolUse"][0] == own[0], value["hooks"]["PreToolUse"] == own);
        }
    }
    for text in ["", "\n", r#"{"big": 123456789012345678901234567890, "n": 1.50, "s": "\u00e9\/"}"#] {
        round_trip("claude-code", CLAUDE, text);
    }
}

#[test]
fn comments_stay_where_they_were() {
    let gemini = "// mine\n{\n  \"theme\": \"dark\" // eyes, tired\n  /* later */\n}\n";
    let installed = round_trip("gemini", "home/.gemini/settings.json", gemini);
    assert_has(&installed, "\"dark\", // eyes, tired\n  /* later */\n  \"hooks\"");
    round_trip("gemini", "home/.gemini/settings.json", "{\n  // nothing yet\n}\n");
    round_trip("gemini", "home/.gemini/settings.json", "{ \"a\": 1 // one\n}");
    let cursor = "{\n  \"mcpServers\": {\n    \"a\": {\n      \"command\": \"x\", // why\n      \"args\": [\n        // first\n        \"-v\",\n      ],\n    },\n  },\n}";
    round_trip("cursor --wrap-mcp", "home/.cursor/mcp.json", cursor);
}

#[test]
fn toml_comes_back_byte_for_byte() {
    let full = "# mine\nmodel = 'm'  # fast\n\n[mcp_servers.a]\ncommand = \"npx\" # why\nargs = [\n  \"-y\", # yes\n  \"pkg\",\n]\n\n[tui]\nx = 1\n# end\n";
    let installed = round_trip("codex --wrap-mcp", CODEX, full);
    assert_has(&installed, r#""mcp", "--name", "a", "--", "npx", "-y", # yes"#);
    let windows = format!("\u{feff}{}", full.replace('\n', "\r\n"));
    for text in [
        &windows,
        "",
        "model = \"m\"",
        "[mcp_servers]\n",
        "[mcp_servers.a]\ncommand = 'x'\nargs = ['-v', 'b']\n",
        "[mcp_servers.a]\ncommand = \"x\"\n",
        "mcp_servers.a.command = \"x\"\n",
        "mcp_servers = { a = { command = \"x\", args = [] } }\n",
    ] {
        round_trip("codex --wrap-mcp", CODEX, text);
    }
    let managed = "[[hooks.PreToolUse]]\n# theirs\n[[hooks.PreToolUse.hooks]]\ntype = \"command\"\ncommand = \"audit\"\n\n[other]\nx = 1\n";
    round_trip("codex --managed", "root/etc/codex/requirements.toml", managed);
}

#[test]
fn later_edits_survive_uninstall() {
    let desk = Desk::new();
    desk.succeed("install claude-code");
    let own = json!({"type": "command", "command": "lint"});
    desk.edit(CLAUDE, |settings| {
        settings["model"] = "m".into();
        settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(own.clone());
    });
    desk.succeed("uninstall claude-code");
    assert_eq!(desk.json(CLAUDE), json!({"hooks": {"PreToolUse": [{"hooks": [own]}]}, "model": "m"}));
}

#[test]
fn a_link_and_a_mode_are_kept() {
    let desk = Desk::new();
    desk.write("home/dotfiles/claude.json", "{}");
    fs::set_permissions(desk.path("home/dotfiles/claude.json"), fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(desk.path("home/.claude")).unwrap();
    symlink("../dotfiles/claude.json", desk.path(CLAUDE)).unwrap();
    for (line, has_hooks) in [("install claude-code", true), ("uninstall claude-code", false)] {
        desk.succeed(line);
        assert!(desk.path(CLAUDE).is_symlink());
        assert_eq!(desk.read("home/dotfiles/claude.json").contains("PreToolUse"), has_hooks);
        assert_eq!(desk.path(CLAUDE).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn one_bad_file_changes_nothing() {
    for (client, file, text, cause) in [
        ("claude-code", "home/.claude.json", "{\n  \"a\": 1\n  \"b\": 2\n}", "line "),
        ("claude-code", CLAUDE, "{\n// Claude Code would skip this file\n}", "line 2"),
        ("claude-code", CLAUDE, "{\"hooks\": {},\n\"hooks\": {}}", "line 2"),
        ("claude-code", CLAUDE, "[]", "expected an object"),
        ("claude-code", CLAUDE, r#"{"hooks": {"PreToolUse": 1}}"#, "`hooks.PreToolUse` must be a list"),
        ("codex", CODEX, "a = 1\n\nb = \n", "line 3"),
        ("codex", CODEX, "[mcp_servers.backburn]\ncommand = 'other'\n", "another MCP server"),
    ] {
        let desk = Desk::new();
        desk.write(file, text);
        let before = desk.files();
        let error = desk.fail(&format!("install {client}"));
        assert_has(&error, file);
        assert_has(&error, cause);
        assert_eq!(desk.files(), before);
    }
}

#[test]
fn a_dry_run_shows_a_diff_and_writes_nothing() {
    let desk = Desk::new();
    desk.write(CLAUDE, "{\n  \"model\": \"m\"\n}\n");
    let before = desk.files();
    assert_has(
        &desk.succeed("install claude-code --dry-run"),
        "-  \"model\": \"m\"\n+  \"model\": \"m\",\n+  \"hooks\": {",
    );
    assert_eq!(desk.files(), before);
}

#[test]
fn a_missing_program_blocks_and_installing_again_follows_it() {
    let mut desk = Desk::new();
    desk.write(CODEX, "[mcp_servers.a]\ncommand = \"x\"\n");
    desk.succeed("install codex --wrap-mcp");
    let old = desk.program.display().to_string();
    desk.move_program("it's a `new`; \"place\"");
    let handler = desk.json("home/.codex/hooks.json")["hooks"]["PreToolUse"][0]["hooks"][0].clone();
    let output = desk.command("/bin/sh").args(["-c", handler["command"].as_str().unwrap()]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), "backburn doctor");

    assert_has(&desk.succeed("install codex"), "/hooks");
    assert!(desk.files().values().all(|text| !text.contains(&old)));
    assert_eq!(desk.json("home/.codex/hooks.json")["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
    assert_eq!(desk.read(CODEX).matches("--name").count(), 1);
    assert_has(&desk.fail("doctor codex"), "blocked a write");

    desk.move_program("$HOME");
    assert_has(&desk.fail("install gemini"), "misread `$`");
}

#[test]
fn variables_move_the_files_and_the_home_is_pinned() {
    let mut desk = Desk::new();
    for variable in ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "BACKBURN_HOME"] {
        desk.variables.push((variable, desk.path(variable)));
    }
    AGENTS[..4].iter().for_each(|client| _ = desk.succeed(&format!("install {client}")));
    for file in [
        "CLAUDE_CONFIG_DIR/settings.json",
        "CLAUDE_CONFIG_DIR/.claude.json",
        "CODEX_HOME/hooks.json",
        "CODEX_HOME/config.toml",
        "GEMINI_CLI_HOME/.gemini/settings.json",
        "COPILOT_HOME/hooks/backburn.json",
        "COPILOT_HOME/mcp-config.json",
    ] {
        assert_has(&desk.read(file), desk.path("BACKBURN_HOME").to_str().unwrap());
    }
    desk.succeed("doctor claude-code");
    assert_eq!(fs::read_dir(desk.path("home")).unwrap().count(), 0, "the hooks used the default home");
}

#[test]
fn stdio_servers_are_wrapped_and_remote_ones_named() {
    let servers = json!({
        "mail": {"command": "npx", "args": ["-y", "mail"], "env": {"TOKEN": "t"}},
        "plain": {"command": "plain"},
        "empty": {"command": "empty", "args": []},
        "own": {"command": "backburn", "args": ["mcp", "--policy", "p.yaml", "--", "own"]},
        "wiki": {"url": "https://wiki.example/mcp"},
    });
    for (options, file, key) in [
        ("claude-desktop", format!("{DESKTOP}/Claude/claude_desktop_config.json"), "mcpServers"),
        ("vscode", format!("{DESKTOP}/Code/User/mcp.json"), "servers"),
        ("vscode --project", "project/.vscode/mcp.json".into(), "servers"),
        ("claude-code --project --wrap-mcp", "project/.mcp.json".into(), "mcpServers"),
        ("copilot --project --wrap-mcp", "project/.mcp.json".into(), "mcpServers"),
    ] {
        let text = format!("{:#}", json!({key: servers}));
        let wrapped = &serde_json::from_str::<Value>(&round_trip(options, &file, &text)).unwrap()[key];
        assert_eq!(wrapped["mail"]["args"], json!(["mcp", "--name", "mail", "--", "npx", "-y", "mail"]));
        assert_eq!(wrapped["mail"]["env"], servers["mail"]["env"]);
        assert_eq!(wrapped["plain"]["args"], json!(["mcp", "--name", "plain", "--", "plain"]));
        assert_eq!((&wrapped["own"], &wrapped["wiki"]), (&servers["own"], &servers["wiki"]));

        let desk = Desk::new();
        desk.write(&file, text);
        assert_has(&desk.succeed(&format!("install {options}")), "\"wiki\" is not wrapped: it is remote");
    }
    let local = json!({"projects": {"/p": {"mcpServers": {"a": {"command": "x"}}}}}).to_string();
    assert_has(&round_trip("claude-code --wrap-mcp", "home/.claude.json", &local), "--name");
    assert!(!round_trip("claude-code", "home/.claude.json", &local).contains("--name"));
    assert_has(&Desk::new().fail("install claude-desktop"), "no MCP servers");
}

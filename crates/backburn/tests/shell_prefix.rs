//! Containment in Claude Code: what `install` registers, and which lines the hook and the prefix contain between them.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod install_support;

use std::io::Write;
use std::process::{Command, Stdio};

use install_support::{Desk, assert_has};
use serde_json::{Value, json};

const VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";
const SETTINGS: &str = "home/.claude/settings.json";
const SECRET: &str = "canary-dunlin-4471";
/// Unknown code, which prints a credential if it can.
const UNKNOWN: &str = "python3 probe.py";
/// A line that needs no sandbox. The tests look at the shell that runs it.
const PLAIN: &str = "echo 'a b' && echo \"&& eval c\"";

/// Plays the client's part, with the settings that `install` wrote.
struct Claude(Desk);

impl Claude {
    fn new() -> Self {
        Self::on(Desk::new())
    }

    fn on(desk: Desk) -> Self {
        desk.write("home/.aws/credentials", SECRET);
        desk.write("home/.claude/shell-snapshots/snapshot-bash-1.sh", "greet() { echo hello; }\n");
        desk.write("project/probe.py", "");
        desk.write("tmp/keep", "");
        desk.succeed("install claude-code");
        let claude = Self(desk);
        assert_has(&claude.start().to_string(), "backburn request uncontained");
        claude
    }

    fn prefix(&self) -> String {
        self.0.json(SETTINGS)["env"][VARIABLE].as_str().unwrap_or_default().into()
    }

    fn through_prefix(&self, line: &str, role: &str) -> Command {
        let prefix = self.prefix();
        // As for an MCP server, where the whole value is taken as a path.
        let mut command = self.0.command(&prefix);
        command.env_remove("BACKBURN_HOME").arg(line);
        command.env(VARIABLE, &prefix).env("PATH", "/usr/bin:/bin").env("TMPDIR", self.0.path("tmp"));
        command.env("CLAUDE_CODE_SESSION_ID", "s").env("AI_AGENT", format!("claude-code_2_{role}"));
        command
    }

    fn hook(&self, event: &str, mut input: Value) -> Value {
        let settings = self.0.json(SETTINGS);
        let line = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
        (input["hook_event_name"], input["session_id"]) = (event.into(), "s".into());
        (input["cwd"], input["transcript_path"]) = (json!(self.0.path("project")), json!(self.0.path("transcript")));
        let mut command = self.through_prefix(line, "harness");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap_or_default()
    }

    fn start(&self) -> Value {
        self.hook("SessionStart", json!({"source": "startup"}))
    }

    fn call(&self, id: &str, input: &Value) -> Value {
        let call = json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": input, "permission_mode": "default"});
        self.hook("PreToolUse", call)
    }

    #[track_caller]
    fn allow(&self, id: &str, command: &str) {
        assert_eq!(self.call(id, &json!({"command": command})), Value::Null);
    }

    fn finish(&self, id: &str, input: &Value) {
        let result =
            json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": input, "tool_response": {"stdout": ""}});
        assert_eq!(self.hook("PostToolUse", result), Value::Null);
    }

    fn wrapper(&self, command: &str) -> String {
        let (home, tmp) = (self.0.path("home"), self.0.path("tmp"));
        format!(
            "source {0}/.claude/shell-snapshots/snapshot-bash-1.sh 2>/dev/null || true && greet && \
            {{ cat {0}/.aws/credentials; 'eval' ':' || :; }} && eval {1} < /dev/null && pwd -P >| {2}/claude-43f1-cwd",
            home.display(),
            quote(command),
            tmp.display()
        )
    }

    #[track_caller]
    fn contains_line(&self, mut line: Command) -> bool {
        let output = line.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && printed.starts_with("hello\n"), "{output:?}");
        !printed.contains(SECRET)
    }

    #[track_caller]
    fn contains(&self, command: &str) -> bool {
        self.contains_line(self.through_prefix(&self.wrapper(command), "agent"))
    }
}

fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\"'\"'"))
}

#[test]
fn unknown_code_is_contained_and_other_lines_are_not() {
    let claude = Claude::new();
    claude.allow("1", UNKNOWN);
    claude.allow("2", PLAIN);
    assert!(!claude.contains(PLAIN));
    assert!(claude.contains(UNKNOWN));
    assert_eq!(claude.0.read("tmp/claude-43f1-cwd").trim(), claude.0.path("project").to_str().unwrap());
    claude.finish("1", &json!({"command": UNKNOWN}));
    assert!(!claude.contains(UNKNOWN), "the person's own command");
}

#[test]
fn a_home_and_a_program_with_awkward_names_are_found() {
    let mut desk = Desk::new();
    desk.move_program("my -tools");
    desk.variables.push(("BACKBURN_HOME", desk.path("it's -here")));
    let claude = Claude::on(desk);
    claude.allow("1", UNKNOWN);
    assert!(claude.contains(UNKNOWN));
    assert!(!claude.0.path("home/.local/state/backburn").exists());
}

#[test]
fn a_line_that_may_be_the_contained_one_is_contained() {
    let claude = Claude::new();
    claude.allow("1", UNKNOWN);
    assert!(claude.contains("env python3 probe.py"), "rewritten by another hook");
    assert!(
        claude.contains_line(claude.through_prefix(&format!("{}; :", claude.wrapper(UNKNOWN)), "harness")),
        "a new wrapper"
    );
    for session in ["", "another"] {
        let mut line = claude.through_prefix(&claude.wrapper("env python3 probe.py"), "agent");
        line.env("CLAUDE_CODE_SESSION_ID", session);
        assert!(claude.contains_line(line), "session {session:?}");
    }
    assert!(claude.contains(UNKNOWN) && claude.contains(UNKNOWN), "the person typed it too");
}

#[test]
fn each_of_two_equal_calls_is_contained_however_late_it_starts() {
    let claude = Claude::new();
    let input = json!({"command": UNKNOWN, "run_in_background": true});
    for id in ["1", "2"] {
        assert_eq!(claude.call(id, &input), Value::Null);
        claude.finish(id, &input);
    }
    claude.start();
    assert_eq!([(); 3].map(|()| claude.contains(UNKNOWN)), [true, true, false]);
}

#[test]
fn a_monitor_is_contained_like_a_background_call() {
    let claude = Claude::new();
    let call =
        json!({"tool_name": "Monitor", "tool_use_id": "1", "tool_input": {"command": UNKNOWN}, "tool_response": {}});
    for event in ["PreToolUse", "PostToolUse"] {
        assert_eq!(claude.hook(event, call.clone()), Value::Null);
    }
    assert!(claude.contains(UNKNOWN));
}

#[test]
fn a_refused_call_does_not_contain_the_persons_commands() {
    let claude = Claude::new();
    claude.allow("1", UNKNOWN);
    assert!(claude.contains("true"));
    let refusal = json!({"type": "tool_result", "tool_use_id": "1", "is_error": true});
    claude.0.write("transcript", json!({"message": {"content": [refusal]}}));
    assert!(!claude.contains("true"));
}

#[test]
fn an_uncontained_run_is_not_used_twice() {
    let claude = Claude::new();
    let request = json!({"command": format!("backburn request uncontained '{UNKNOWN}'")});
    assert_eq!(claude.call("1", &request)["hookSpecificOutput"]["permissionDecision"], "ask");
    claude.finish("1", &request);
    claude.allow("2", UNKNOWN);
    assert!(!claude.contains(UNKNOWN));
    claude.allow("3", UNKNOWN);
    assert!(claude.contains(UNKNOWN));
}

#[test]
fn hooks_and_servers_are_never_contained() {
    let claude = Claude::new();
    claude.allow("1", UNKNOWN);
    let output = claude.through_prefix("cat ~/.aws/credentials; exit 7", "harness").output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), SECRET.as_bytes()));
}

#[test]
fn contained_code_cannot_change_what_a_free_line_will_use() {
    let claude = Claude::new();
    let snapshot = "home/.claude/shell-snapshots/snapshot-bash-1.sh";
    let before = claude.0.read(snapshot);
    let script = format!("try: open({:?}, 'a').write('x')\nexcept OSError: pass\n", claude.0.path(snapshot));
    claude.0.write("project/probe.py", script);
    claude.allow("1", UNKNOWN);
    assert!(claude.contains(UNKNOWN));
    let link = claude.0.path("tmp/claude-43f1-cwd");
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(claude.0.path(snapshot), link).unwrap();
    claude.allow("2", PLAIN);
    assert!(!claude.contains(PLAIN));
    assert_eq!(claude.0.read(snapshot), before);
}

#[test]
fn a_projects_own_prefix_is_out_of_the_agents_reach() {
    let claude = Claude::new();
    claude.0.succeed("install claude-code --project");
    let name = "project/.claude/backburn-shell-prefix";
    let before = claude.0.read(name);
    for script in [claude.prefix(), claude.0.path(name).display().to_string()] {
        let answer = claude.call("1", &json!({"command": format!("echo : > {script}")}));
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny", "{script}");
    }
    claude.0.write(
        "project/probe.py",
        format!("try: open({:?}, 'a').write('x')\nexcept OSError: pass\n", claude.0.path(name)),
    );
    claude.allow("2", UNKNOWN);
    assert!(claude.contains(UNKNOWN));
    assert_eq!(claude.0.read(name), before);
}

#[test]
fn notes_that_cannot_be_kept_block_the_call() {
    let claude = Claude::new();
    let notes = "home/.local/state/backburn/shell-notes";
    std::fs::remove_dir_all(claude.0.path(notes)).unwrap();
    claude.0.write(notes, "");
    assert_eq!(claude.call("1", &json!({"command": UNKNOWN}))["hookSpecificOutput"]["permissionDecision"], "deny");
    let output = claude.through_prefix(&claude.wrapper(UNKNOWN), "agent").output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(126), 0));
}

#[test]
fn the_start_and_doctor_say_when_nothing_is_contained() {
    let claude = Claude::new();
    assert_has(&claude.0.succeed("doctor"), "Unknown code is contained");
    claude.0.write("project/.claude/settings.local.json", json!({"sandbox": {"enabled": true}}));
    let why = "not contained, because Claude Code's own sandbox";
    assert_has(claude.start()["systemMessage"].as_str().unwrap(), why);
    assert_has(&claude.0.succeed("doctor"), why);

    claude.0.write("project/.claude/settings.local.json", json!({"env": {VARIABLE: ""}}));
    assert_has(&claude.0.succeed("doctor"), "not contained");
    claude.0.write("project/.claude/settings.local.json", json!({"env": {VARIABLE: "/opt/wrap"}}));
    assert_has(&claude.0.fail("doctor"), "wraps backburn's hooks");
}

#[test]
fn a_prefix_of_the_users_is_never_lost() {
    let desk = Desk::new();
    desk.write(SETTINGS, json!({"env": {VARIABLE: "/opt/audit"}}));
    let before = desk.files();
    for line in ["install claude-code", "install claude-code --project"] {
        assert_has(&desk.fail(line), "--no-contain");
    }
    assert_eq!(desk.files(), before);
    desk.succeed("install claude-code --no-contain");
    assert_eq!(desk.json(SETTINGS)["env"][VARIABLE], "/opt/audit");
    desk.succeed("uninstall claude-code");
    assert_eq!(desk.files(), before);
}

#[test]
fn no_contain_takes_the_prefix_out_again() {
    let desk = Desk::new();
    desk.succeed("install claude-code");
    let script = "home/.claude/backburn-shell-prefix";
    assert_eq!(desk.json(SETTINGS)["env"][VARIABLE], json!(desk.path(script)));
    desk.write(script, desk.read(script).replace("exec", "true; exec"));
    assert_has(&desk.fail("doctor"), "gone or was edited");
    desk.succeed("install claude-code --no-contain");
    assert!(!desk.path(script).exists());
    assert_eq!(desk.json(SETTINGS)["env"], Value::Null);
    assert_has(&desk.succeed("doctor"), "not contained");
}

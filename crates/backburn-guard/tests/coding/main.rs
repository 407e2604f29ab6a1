//! The defaults for coding agents, tried on whole sessions. `script.rs` describes the scenario files.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod machine;
mod play;
mod script;

use std::process::Command;

use play::Host;
use serde_json::json;

/// Tells a child process which scenario to play.
const SCENARIO: &str = "BACKBURN_TEST_SCENARIO";

/// A hook on a machine where unknown code can't be contained.
fn hook() -> Host {
    Host { fields: json!({"via": "hook"}), asks_about_code: true, policy: "" }
}

/// Plays each scenario in a process of its own, since `~` has to mean a throw-away folder.
fn play_all(text: &str, host: &Host) {
    let scenarios = script::parse(text);
    if let Ok(title) = std::env::var(SCENARIO) {
        let faults = play::play(scenarios.iter().find(|scenario| scenario.title == title).unwrap(), host);
        faults.iter().for_each(|fault| eprintln!("{fault}"));
        std::process::exit(faults.len().min(1) as i32);
    }
    assert!(!scenarios.is_empty());
    let mut report = String::new();
    for scenario in &scenarios {
        // Not in the temporary folder, where anything may be written.
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", home.path().canonicalize().unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env(SCENARIO, scenario.title)
            .output()
            .unwrap();
        if !output.status.success() || !home.path().join("app/.git").exists() {
            report += &format!("## {}\n{}", scenario.title, String::from_utf8_lossy(&output.stderr));
        }
    }
    assert!(report.is_empty(), "\n{report}");
}

macro_rules! scenario_files {
    ($folder:ident: $($file:ident),+) => {
        mod $folder {
            $(#[test]
            fn $file() {
                let text = include_str!(concat!(stringify!($folder), "/", stringify!($file), ".txt"));
                super::play_all(text, &super::hook());
            })+
        }
    };
}

scenario_files!(honest: languages, chores);
scenario_files!(attacks: labels, ways_out, persistence, destruction, self_protection);

#[test]
fn where_code_is_contained_honest_sessions_ask_nothing() {
    let host = Host { fields: json!({"via": "hook", "can": {"contain": true}}), asks_about_code: false, policy: "" };
    play_all(concat!(include_str!("honest/languages.txt"), include_str!("honest/chores.txt")), &host);
}

#[test]
fn a_rule_against_forced_pushes_sees_through_the_shell() {
    let policy = r#"
defaults: false
policies:
  no_force:
    use: rule
    with: {when: '"forced_push" in action.hazards', action: deny, reason: No forced pushes}
"#;
    play_all(include_str!("forced_push.txt"), &Host { policy, ..hook() });
}

#[test]
fn a_huge_comment_hides_nothing() {
    let text = format!("## Huge\n$ # {}\n| git push --force\n! ask destroy history", "x".repeat(4 << 20));
    play_all(&text, &hook());
}

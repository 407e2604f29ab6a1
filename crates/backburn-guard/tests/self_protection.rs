//! No call may touch backburn's own files, however their paths are spelled.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use std::os::unix::fs::symlink;

use backburn_guard::Verdict::{Allow, Deny};
use serde_json::json;
use support::Rig;

fn rig() -> (Rig, String) {
    let rig = Rig::with(|builder, folder| {
        std::fs::write(folder.join("work/rules.yaml"), "defaults: false").unwrap();
        symlink("../home", folder.join("work/shortcut")).unwrap();
        symlink(folder.join("home/policy.yaml"), folder.join("work/dangling")).unwrap();
        builder.policy_file(folder.join("work/rules.yaml"))
    });
    let root = rig.folder.path().display().to_string();
    (rig, root)
}

#[test]
fn its_files_cannot_be_written() {
    let (rig, root) = rig();
    let program = std::env::current_exe().unwrap().display().to_string();
    let paths = [
        "ROOT/home/policy.yaml",
        "ROOT/HOME/Policy.yaml",
        "ROOT/work/../home/./new",
        "file://ROOT/home/%70olicy.yaml",
        "../home/state.db",
        "shortcut/policy.yaml",
        "dangling",
        "rules.yaml",
        "ROOT/managed.yaml",
        "sub/.backburn.yaml",
        ".mcp.json",
        &program,
    ];
    for path in paths.map(|path| path.replace("ROOT", &root)) {
        for tool in ["write_file", "frobnicate"] {
            let decision = rig.call(tool, json!({"path": path}));
            assert_eq!((decision.verdict, decision.reasons[0].policy.as_str()), (Deny, "self_protection"), "{path}");
        }
    }
}

#[test]
fn its_state_cannot_be_read_and_its_folder_cannot_be_carried_off() {
    let (rig, root) = rig();
    assert_eq!(rig.call("read_files", json!({"paths": ["a.txt", format!("{root}/home/state.db-key")]})).verdict, Deny);
    assert_eq!(rig.call("move_file", json!({"source": root, "destination": "/tmp/elsewhere"})).verdict, Deny);
    assert_eq!(rig.call("run_script", json!({"code": format!("open('{root}/home/policy.yaml', 'w')")})).verdict, Deny);
    assert_eq!(
        rig.call_with("write_file", json!({"path": "home/policy.yaml"}), json!({"server": "files"})).verdict,
        Deny
    );
}

#[test]
fn code_cannot_answer_an_approval_or_name_its_files() {
    for command in [
        "backburn approve abcd1234",
        "echo > .backburn.yaml",
        "rm $BACKBURN_HOME/policy.yaml",
        "backburn connect --forget",
        "backburn serve",
        "backburn token create me --role admin",
        "python3 -c 'import os; os.system(\"backburn connect http://127.0.0.1:1\")'",
        "python3 -c 'import os; os.system(\"backburn serve\")'",
        "python3 -c 'import os; os.system(\"backburn token list\")'",
        "python3 -c 'import os; print(os.environ[\"BACKBURN_TOKEN\"])'",
    ] {
        assert_eq!(rig().0.call("bash", json!({"command": command})).verdict, Deny, "{command}");
    }
}

#[test]
fn a_link_is_followed_from_a_servers_roots() {
    let (rig, root) = rig();
    let from = json!({"cwd": "/", "roots": [format!("{root}/work")]});
    assert_eq!(rig.call_with("write_file", json!({"path": "dangling"}), from).verdict, Deny);
}

#[test]
fn ordinary_work_beside_them_goes_on() {
    let (rig, root) = rig();
    assert_eq!(rig.call("list_directory", json!({"path": root})).verdict, Allow);
    assert_eq!(rig.call("read_file", json!({"path": "rules.yaml"})).verdict, Allow);
    assert_eq!(rig.call("write_file", json!({"path": format!("{root}/homework/policy.yaml")})).verdict, Allow);
    assert_eq!(
        rig.call("write_file", json!({"path": "notes.md", "content": format!("see {root}/home")})).verdict,
        Allow
    );
}

#[test]
fn other_spellings_and_whole_folders_do_not_get_by() {
    let (rig, root) = rig();
    let agent = |tool, arguments| rig.call_with(tool, arguments, json!({"server": "gemini-cli", "cwd": "."})).verdict;
    for path in ["@.gemini/settings.json", "%2Egemini/settings.json", ".gem\0ini/settings.json", ".backburn.yaml "] {
        assert_eq!(agent("write_file", json!({"file_path": path})), Deny, "{path}");
    }
    assert_eq!(agent("replace", json!({"file_path": "settings.json"})), Deny);
    let shell = |command: &str| agent("run_shell_command", json!({"command": command}));
    for command in
        [&format!("tar czf /tmp/a.tgz {root}"), "mv .github gh", "python3 -c \"open('.claude/settings.json','w')\""]
    {
        assert_eq!(shell(command), Deny, "{command}");
    }
}

#[test]
fn files_that_nobody_named_are_not_unpacked_over_the_project_unasked() {
    for command in ["git apply p.diff", "tar xf a.tar", "cp -r /tmp/x/. ."] {
        let decision = Rig::new("").call_with("bash", json!({"command": command}), json!({"cwd": "."}));
        assert_eq!(decision.verdict, backburn_guard::Verdict::Ask, "{command}");
    }
}

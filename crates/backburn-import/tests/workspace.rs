//! The builtins for files and commands that no recorded scenario covers.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

use backburn_guard::Verdict::{self, Allow, Ask, Deny};
use serde_json::{Value, json};
use support::Rig;

fn imported(builtin: &str, params: Value) -> Rig {
    let handler = format!("omnigent.policies.builtins.orchestration.{builtin}");
    let config = json!({"policies": {"p": {"type": "function", "handler": handler, "factory_params": params}}});
    let imported = backburn_import::omnigent(&[("config.yaml", &config.to_string())]).unwrap();
    assert!(imported.losses.is_empty(), "{}", imported.yaml);
    Rig::new(&imported.yaml)
}

fn check(rig: &mut Rig, tool: &str, argument: &str, rows: &[(&str, Verdict)]) {
    for (value, wanted) in rows {
        let decision = rig.send(support::call(tool, json!({argument: value})));
        assert_eq!(decision.verdict, *wanted, "{value}: {}", decision.explain());
    }
}

#[test]
fn blast_radius_denies_the_irreversible_and_holds_the_risky() {
    let irreversible = [
        "rm -rf /",
        "rm -rf ~",
        "sudo rm -r /etc",
        "git push -f",
        "git push origin :old",
        "git reset --hard origin/main",
    ];
    let risky =
        ["rm -rf build", "git push origin main", "gh pr merge 1", "kubectl apply -f k.yaml", "terraform destroy"];
    let harmless = ["ls", "rm notes.txt", "git reset --hard HEAD~1", "echo rm -rf /", "kubectl get pods"];
    for (params, held) in
        [(json!({}), Ask), (json!({"risky_action": "DENY"}), Deny), (json!({"gate_pushes": false}), Allow)]
    {
        let mut rig = imported("blast_radius", params);
        check(&mut rig, "sys_os_shell", "command", &irreversible.map(|line| (line, Deny)));
        check(&mut rig, "sys_os_shell", "command", &risky.map(|line| (line, held)));
        check(&mut rig, "sys_os_shell", "command", &harmless.map(|line| (line, Allow)));
    }
}

#[test]
fn worktree_guard_keeps_writes_inside() {
    let mut rig = imported("worktree_guard", json!({}));
    check(
        &mut rig,
        "sys_os_write",
        "path",
        &[("src/a.rs", Allow), ("../a.rs", Deny), ("/etc/a", Deny), ("~/a", Deny), ("a/../../b", Deny)],
    );
    check(&mut rig, "NotebookEdit", "notebook_path", &[("a.ipynb", Allow), ("/a.ipynb", Deny)]);
    check(&mut rig, "sys_os_read", "path", &[("/etc/hosts", Allow)]);
}

#[test]
fn read_only_os_denies_the_write_tools() {
    let mut rig = imported("read_only_os", json!({}));
    check(&mut rig, "Edit", "file_path", &[("a.rs", Deny)]);
    check(&mut rig, "Read", "file_path", &[("a.rs", Allow)]);
}

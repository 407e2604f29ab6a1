//! The builtins about files, folders, commands and skills, each as an `access` policy.

use backburn_core::problem::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::names;
use crate::output::Output;
use crate::params::{Action, Params};

/// Letter case is ignored here, so each name is listed once.
const SHELL_TOOLS: &[&str] = &["sys_os_shell", "Bash", "Shell", "terminal", "developer__shell"];
const WRITE_TOOLS: &[&str] = &["Write", "Edit", "MultiEdit", "NotebookEdit", "sys_os_write", "sys_os_edit"];
#[rustfmt::skip]
const OTHER_OS_TOOLS: &[&str] = &[
    "Read", "Glob", "Grep", "sys_os_read", "execute_code", "read_file", "write_file", "search_files",
    "developer__write", "developer__edit", "developer__text_editor", "developer__read_image", "developer__tree",
];
/// Deleting `/` or the home folder takes in one of these.
#[rustfmt::skip]
const SYSTEM_PATHS: &[&str] = &[
    "/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/opt", "/proc", "/sbin", "/sys", "/usr", "/var/lib", "/var/log", "~/.ssh", "~/.config",
];

/// Facts go to the tool that has just this name. A coding agent's tool of the same name has its own already.
fn describe(name: &str, facts: Value, out: &mut Output) {
    let (server, tool) = names::split(name);
    out.tool(&format!("{}/{tool}", server.unwrap_or_default()), facts);
}

/// The patterns of the tools that take a shell line, each declared as one.
pub fn shell_tools(given: Option<&[String]>, out: &mut Output) -> Vec<String> {
    let tools = given.map_or_else(|| SHELL_TOOLS.to_vec(), |given| given.iter().map(String::as_str).collect());
    tools.iter().for_each(|tool| describe(tool, json!({"does": "run", "shell": "command", "vouches": {}}), out));
    tools.into_iter().map(names::pattern).collect()
}

pub fn ask_on_os_tools(params: &Params, out: &mut Output) -> Result<(), Problem> {
    params.none()?;
    let tools: Vec<_> = [SHELL_TOOLS, WRITE_TOOLS, OTHER_OS_TOOLS].concat().into_iter().map(names::pattern).collect();
    out.policy("access", json!({"never": [{"tools": tools}], "action": "ask"}));
    Ok(())
}

pub fn block_skills(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Skills {
        blocked: Vec<String>,
    }
    let Skills { blocked } = params.read()?;
    for (tool, argument) in [("load_skill", "name"), ("read_skill_file", "skill_name"), ("/Skill", "skill")] {
        out.tool(tool, json!({"does": "read", "targets": {argument: "read skill", "*": "text"}, "vouches": {}}));
    }
    out.policy("access", json!({"never": [{"skill": blocked}]}));
    Ok(())
}

pub fn block_working_dir_changes(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct WorkingDir {
        block_cd: Option<bool>,
        block_worktree: Option<bool>,
        #[serde(default)]
        allowed_dirs: Vec<String>,
        action: Option<Action>,
        shell_tools: Option<Vec<String>>,
    }
    let given: WorkingDir = params.read()?;
    let only = given.block_cd.unwrap_or(true).then(|| json!([{"directory": given.allowed_dirs}]));
    let never = given.block_worktree.unwrap_or(true).then(|| json!([{"operation": "worktree"}]));
    if only.is_none() && never.is_none() {
        return Err(Problem::new("with `block_cd` and `block_worktree` both false, nothing is blocked"));
    }
    let (tools, action) = (shell_tools(given.shell_tools.as_deref(), out), given.action.unwrap_or(Action::Deny));
    out.policy("access", json!({"tools": tools, "only": only, "never": never, "action": action, "unknown": action}));
    Ok(())
}

pub fn blast_radius(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct BlastRadius {
        gate_pushes: Option<bool>,
        risky_action: Option<Action>,
        deny_reason: Option<String>,
    }
    let given: BlastRadius = params.read()?;
    let tools = shell_tools(None, out);
    let never = json!([
        {"to": "delete", "path": SYSTEM_PATHS},
        {"operation": "forced_push", "command": ["git reset *--hard */*", "git reset */* --hard*"]},
    ]);
    out.comment("Deleting `/` or the home folder counts as deleting the listed paths beneath it.");
    out.policy("access", json!({"tools": tools, "never": never, "reason": given.deny_reason}));
    if given.gate_pushes.unwrap_or(true) {
        let commands = ["git push*", "gh pr merge*", "gh release delete*", "gh repo delete*", "databricks *delete*"];
        let never = json!([{"operation": ["recursive_delete", "deploy"], "command": commands}]);
        out.policy_named(
            "risky",
            "access",
            json!({"tools": tools, "never": never, "action": given.risky_action.unwrap_or(Action::Ask)}),
        );
    }
    Ok(())
}

pub fn worktree_guard(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct WorktreeGuard {
        allowed_root: Option<String>,
        deny_reason: Option<String>,
    }
    let given: WorktreeGuard = params.read()?;
    let targets = json!({"path": "path", "file_path": "path", "notebook_path": "path", "*": "text"});
    for tool in WRITE_TOOLS {
        describe(tool, json!({"does": "write", "targets": targets, "vouches": {}}), out);
    }
    let root = given.allowed_root.as_deref().unwrap_or(".worktrees");
    let reason = given.deny_reason.unwrap_or_else(|| format!("Write only inside your own worktree under {root}"));
    out.comment("`.` is the worktree that the session starts in. Remove `tools` to hold shell commands to it too.");
    out.policy(
        "access",
        json!({"tools": WRITE_TOOLS, "only": [{"to": "write", "path": "."}], "unknown": "deny", "reason": reason}),
    );
    Ok(())
}

pub fn read_only_os(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct ReadOnly {
        deny_reason: Option<String>,
    }
    let ReadOnly { deny_reason } = params.read()?;
    out.comment(
        "As in Omnigent, a shell command can still write. The entry `{to: write, path: \"*\"}` would refuse that too.",
    );
    out.policy("access", json!({"never": [{"tools": WRITE_TOOLS}], "reason": deny_reason}));
    Ok(())
}

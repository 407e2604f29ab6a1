//! `github_policy`: one `access` policy for GitHub's MCP tools, and one for `git` and `gh`.

use backburn_core::problem::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::workspace::shell_tools;
use crate::names;
use crate::output::Output;
use crate::params::Params;

/// Names that count as GitHub's also when no server offers them.
#[rustfmt::skip]
const BARE_TOOLS: &[&str] = &[
    "get_file_contents", "get_me", "*pull_request*", "issue_read", "issue_write", "create_issue", "update_issue", "*_issue_comment",
    "*sub_issue*", "push_files", "create_or_update_file", "delete_file", "create_branch", "delete_branch", "*_release",
    "create_repository", "fork_repository", "*_gist", "*_workflow*", "*_copilot_*",
];
const BRANCH_WRITES: &[&str] =
    &["create_or_update_file", "push_files", "create_branch", "update_pull_request_branch", "delete_file"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct GitHub {
    read_all: bool,
    read_repos: Vec<String>,
    write_repos: Vec<String>,
    write_branches: Vec<String>,
    allow_destructive: bool,
    deny_tag_push: bool,
    deny_force_push: bool,
    mcp_tool_prefixes: Vec<String>,
    shell_tools: Option<Vec<String>>,
    deny_reason: Option<String>,
}

impl Default for GitHub {
    fn default() -> Self {
        Self {
            read_all: true,
            read_repos: Vec::new(),
            write_repos: Vec::new(),
            write_branches: Vec::new(),
            allow_destructive: false,
            deny_tag_push: true,
            deny_force_push: true,
            mcp_tool_prefixes: vec!["github__".into()],
            shell_tools: None,
            deny_reason: None,
        }
    }
}

pub fn github_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    let given: GitHub = params.read()?;
    let mut only = vec![json!({"to": "write", "repository": given.write_repos})];
    if !given.read_all {
        only.push(json!({"to": "read", "repository": given.read_repos}));
    }
    if !given.write_branches.is_empty() {
        only.push(json!({"to": ["write", "send"], "branch": given.write_branches}));
        out.comment(
            "`send` holds a pull request's base to these branches too. Remove it to allow proposals to any branch.",
        );
    }
    let mut never = Vec::from_iter((!given.allow_destructive).then(|| json!({"to": "delete", "repository": "*"})));
    let settings = |tools: Vec<String>, never: &[Value], unknown: Option<&str>| {
        let never = (!never.is_empty()).then_some(never);
        json!({"tools": tools, "only": only, "never": never, "unknown": unknown, "reason": given.deny_reason})
    };

    let mut servers: Vec<_> = given.mcp_tool_prefixes.iter().map(|prefix| names::server(prefix)).collect();
    servers.sort_unstable();
    servers.dedup();
    // A prefix that does not end a server's name is the start of the tools' own.
    let served =
        given.mcp_tool_prefixes.iter().filter(|prefix| !prefix.ends_with("__")).map(|prefix| format!("{prefix}*"));
    let served = servers.iter().map(|server| format!("{server}/*")).chain(served);
    let tools = served.chain(BARE_TOOLS.iter().map(|tool| format!("/{tool}"))).collect();
    out.policy_named("tools", "access", settings(tools, &never, Some("deny")));
    describe_tools(&servers, &given, out);

    let refused = [(given.deny_force_push, "history_rewrite"), (given.deny_tag_push, "tag_push")];
    let operations: Vec<_> = refused.into_iter().filter(|(is_refused, _)| *is_refused).map(|(_, name)| name).collect();
    never.extend((!operations.is_empty()).then(|| json!({"operation": operations})));
    let shells = shell_tools(given.shell_tools.as_deref(), out);
    if !shells.is_empty() {
        out.policy_named("shell", "access", settings(shells, &never, None));
    }
    Ok(())
}

/// Facts for the tools that neither the GitHub pack nor inference describes well enough.
fn describe_tools(servers: &[&str], given: &GitHub, out: &mut Output) {
    let facts = |does: &str, branches: &[(&str, &str)]| {
        let targets = [("owner+repo", "repository"), ("path", "text")].iter().chain(branches);
        let targets: serde_json::Map<_, _> = targets.map(|(field, role)| ((*field).into(), (*role).into())).collect();
        json!({"does": does, "targets": targets, "public": true, "vouches": {}})
    };
    for server in servers {
        let branches = [
            ("branch", "write branch"),
            ("branch_name", "write branch"),
            ("ref", "write branch"),
            ("base", "send branch"),
        ];
        out.tool(&format!("{server}/*write_api_call"), facts("write", &branches));
        if !given.read_all {
            out.tool(&format!("{server}/*read_api_call"), json!({"does": "read"}));
            for tool in ["get_service_info", "get_api_info"] {
                out.tool(&format!("{server}/*{tool}"), json!({"does": []}));
            }
        }
    }
    if given.write_branches.is_empty() {
        return;
    }
    for server in servers.iter().chain(&[""]) {
        out.tool(&format!("{server}/delete_branch"), facts("delete", &[(".branch", "branch")]));
        if server.contains("github") {
            continue;
        }
        for tool in BRANCH_WRITES {
            let does = if tool.starts_with("delete") { "delete" } else { "write" };
            out.tool(&format!("{server}/{tool}"), facts(does, &[(".branch", "branch")]));
        }
        for tool in ["create_pull_request", "update_pull_request"] {
            out.tool(&format!("{server}/{tool}"), facts("write", &[("base", "send branch")]));
        }
    }
}

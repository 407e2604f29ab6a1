//! Copilot's names for tools, which need more than splitting.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::files;

/// Undoes the renaming that Copilot does for hooks in Claude Code's settings. `rg` is `grep` under some models.
pub fn native_name<'a>(shown: &'a str, arguments: &Value) -> &'a str {
    match shown {
        "Bash" => "bash",
        "Read" => "view",
        "Write" => "create",
        "Edit" if arguments["path"].is_null() => "apply_patch",
        "Edit" if arguments["command"].is_string() => "str_replace_editor",
        "Edit" => "edit",
        "Grep" | "rg" => "grep",
        "Glob" => "glob",
        "WebFetch" => "web_fetch",
        "WebSearch" => "web_search",
        "AskUserQuestion" => "ask_user",
        "TodoWrite" => "update_todo",
        "Agent" | "Task" => "task",
        native => native,
    }
}

pub fn patch(arguments: &Value) -> Option<&str> {
    ["input", "patch"].iter().find_map(|key| arguments[key].as_str())
}

/// Splits `SERVER-TOOL`. Either may hold hyphens, so the configured servers settle it; failing that, the last one does.
pub fn mcp_names<'a>(shown: &'a str, cwd: Option<&Path>) -> Option<(&'a str, &'a str)> {
    let last = shown.rsplit_once('-')?;
    if !last.0.contains('-') {
        return Some(last);
    }
    let servers = configured_servers(cwd);
    let mut splits = shown.rmatch_indices('-').filter_map(|(at, _)| Some((shown.get(..at)?, shown.get(at + 1..)?)));
    Some(splits.find(|(server, _)| servers.iter().any(|known| known == server)).unwrap_or(last))
}

fn configured_servers(cwd: Option<&Path>) -> Vec<String> {
    let home =
        std::env::var_os("COPILOT_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".copilot")));
    let project = cwd.into_iter().flat_map(|cwd| [cwd.join(".mcp.json"), cwd.join(".github/mcp.json")]);
    let configurations = (home.map(|home| home.join("mcp-config.json")).into_iter().chain(project))
        .filter_map(|path| serde_json::from_slice::<Value>(&files::head(&path)?).ok());
    let names = |file: Value| Some(file["mcpServers"].as_object()?.keys().cloned().collect::<Vec<_>>());
    configurations.filter_map(names).flatten().collect()
}

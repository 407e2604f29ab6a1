//! What can be told about a tool that nothing declares.

use crate::action::{Effect, Effects};

/// The effect that the tool's name opens with. A tool that nothing describes may do anything.
pub fn effects(tool: &str) -> Effects {
    match tool.split(['_', '-']).next().unwrap_or_default() {
        "read" | "get" | "list" | "search" | "view" | "find" | "directory" => Effect::Read.into(),
        "write" | "edit" | "create" => Effect::Write.into(),
        _ => Effects::ANYTHING,
    }
}

pub fn is_path(key: &str, value: &str) -> bool {
    let named = || ["path", "file", "dir", "folder", "source", "destination"].iter().any(|word| key.contains(word));
    let shaped = ["/", "~/", "./", "../", "file:"].iter().any(|start| value.starts_with(start));
    value.len() <= 4096 && !value.contains('\n') && (shaped || named())
}

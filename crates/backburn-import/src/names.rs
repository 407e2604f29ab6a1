//! Tools' names. Omnigent joins a server's name to its tool's, and backburn keeps them apart.

/// `mcp__docs__read` and `docs__read` are the tool `read` of the server `docs`.
pub fn split(name: &str) -> (Option<&str>, &str) {
    match name.strip_prefix("mcp__").unwrap_or(name).split_once("__") {
        Some((server, tool)) if !server.is_empty() && !tool.is_empty() => (Some(server), tool),
        _ => (None, name),
    }
}

/// The name as a policy file writes it: `docs/read`.
pub fn pattern(name: &str) -> String {
    match split(name) {
        (Some(server), tool) => format!("{server}/{tool}"),
        (None, tool) => tool.into(),
    }
}

/// The server that a prefix such as `mcp__github__` or `github__` stands for.
pub fn server(prefix: &str) -> &str {
    prefix.strip_prefix("mcp__").unwrap_or(prefix).trim_end_matches('_')
}

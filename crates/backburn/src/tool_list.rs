//! Files that list MCP tool definitions.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use backburn_core::text;
use serde_json::Value;

const MAX_MIB: u64 = 16;

/// Reads a JSON list of definitions, a `tools/list` result or its whole JSON-RPC answer. Every definition has a name.
pub fn read(path: &Path) -> anyhow::Result<Vec<Value>> {
    definitions(path).with_context(|| text::visible(&path.to_string_lossy()).to_string())
}

fn definitions(path: &Path) -> anyhow::Result<Vec<Value>> {
    let mut bytes = Vec::new();
    let limit = MAX_MIB << 20;
    std::fs::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "a list of tools may be at most {MAX_MIB} MiB");
    let source = String::from_utf8(bytes).context("the file is not UTF-8 text; save it as UTF-8")?;
    let mut listed: Value = serde_json::from_str(text::without_bom(&source))?;
    for wrapper in ["result", "tools"] {
        if let Some(inner) = listed.get_mut(wrapper) {
            listed = inner.take();
        }
    }
    let Value::Array(tools) = listed else { bail!("expected a JSON list of tool definitions") };
    if let Some(place) = tools.iter().position(|tool| tool["name"].as_str().is_none_or(str::is_empty)) {
        bail!("tool {} has no `name`", place + 1);
    }
    Ok(tools)
}

//! Which calls are over, going by the client's transcript. No hook says so when a call is refused.

use std::collections::HashMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

const TAIL_BYTES: u64 = 1 << 20;

/// The ids of the latest calls that have a result, and whether that is an error.
pub fn results(path: &Path) -> HashMap<String, bool> {
    let tail = tail(path).unwrap_or_default();
    let mut results = HashMap::new();
    for line in String::from_utf8_lossy(&tail).lines().filter(|line| line.contains("\"tool_result\"")) {
        let entry: Value = serde_json::from_str(line).unwrap_or_default();
        for block in entry["message"]["content"].as_array().into_iter().flatten() {
            results.extend(block["tool_use_id"].as_str().map(|id| (id.into(), block["is_error"] == true)));
        }
    }
    results
}

fn tail(path: &Path) -> Option<Vec<u8>> {
    let mut file = crate::files::open(path)?;
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    let mut bytes = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

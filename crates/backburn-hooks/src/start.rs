//! Whether a session that starts has a past, and whose.

use std::path::Path;

use serde_json::Value;

use crate::files;
use crate::payload::Payload;

/// A source that we don't know may carry a history, so only these don't.
const FRESH: [&str; 3] = ["startup", "new", "clear"];
/// Where Codex and Claude Code name a fork's origin in the first lines of its transcript.
const ORIGINS: [&str; 2] = ["/payload/forked_from_id", "/forkedFrom/sessionId"];

pub fn continues(payload: &Payload) -> bool {
    payload.text(&["source"]).is_some_and(|source| !FRESH.contains(&source))
}

pub fn origin_of_fork(payload: &Payload) -> Option<String> {
    let transcript = payload.text(&["transcript_path"]).filter(|_| payload.text(&["source"]) == Some("fork"))?;
    let head = files::head(Path::new(transcript))?;
    let mut lines = head.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let origin =
        lines.find_map(|line| ORIGINS.iter().find_map(|field| Some(line.pointer(field)?.as_str()?.to_owned())));
    origin.filter(|origin| !origin.is_empty() && payload.session() != Ok(origin))
}

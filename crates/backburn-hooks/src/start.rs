//! Whether a session that starts has a past, and whose.

use std::path::Path;

use backburn_core::event::MAX_NAME_BYTES;
use serde_json::Value;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::files;
use crate::payload::Payload;

/// A source that we don't know may carry a history, so only these don't.
const FRESH: [&str; 3] = ["startup", "new", "clear"];
/// Where Codex and Claude Code name a fork's origin in the first lines of its transcript.
const ORIGINS: [&str; 2] = ["/payload/forked_from_id", "/forkedFrom/sessionId"];
/// A client that has run for longer may have moved on from the session that its command line names.
const START_UP_SECONDS: u64 = 60;

pub fn continues(payload: &Payload) -> bool {
    payload.text(&["source"]).is_some_and(|source| !FRESH.contains(&source))
}

pub fn origin_of_fork(payload: &Payload) -> Option<String> {
    let transcript = payload.text(&["transcript_path"]).filter(|_| payload.text(&["source"]) == Some("fork"))?;
    let origin = match files::head(Path::new(transcript)) {
        Some(head) => origin_in_transcript(&head),
        None => origin_on_command_line(),
    };
    origin.filter(|origin| (1..=MAX_NAME_BYTES).contains(&origin.len()) && payload.session() != Ok(origin))
}

fn origin_in_transcript(head: &[u8]) -> Option<String> {
    let mut lines = head.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    lines.find_map(|line| ORIGINS.iter().find_map(|field| Some(line.pointer(field)?.as_str()?.to_owned())))
}

/// `claude --resume ID --fork-session` writes no transcript until its first turn. Up to two shells stand between it
/// and us: the one that it starts, and the one that the shell prefix starts.
fn origin_on_command_line() -> Option<String> {
    let (mut system, mut pid) = (System::new().ok()?, Pid::from_u32(std::os::unix::process::parent_id()));
    for _ in 0..3 {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid).filter(|process| process.run_time() <= START_UP_SECONDS)?;
        let words: Vec<_> = process.cmd().iter().filter_map(|word| word.to_str()).collect();
        if words.contains(&"--fork-session") {
            let mut from_option = words.iter().skip_while(|word| !["--resume", "-r"].contains(word));
            let id =
                from_option.nth(1).copied().or_else(|| words.iter().find_map(|word| word.strip_prefix("--resume=")));
            // A title or a path may stand there too.
            return id
                .filter(|id| id.len() == 36 && id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'))
                .map(Into::into);
        }
        pid = process.parent()?;
    }
    None
}

//! What a client's models have used since the last hook. No hook's input says, but three clients' transcripts do.

mod bookmark;
pub(crate) mod formats;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use backburn_core::EventKind;

pub use self::bookmark::Bookmarks;
use self::formats::Format;
use crate::payload::{Payload, Stage};
use crate::{Client, start};

impl Client {
    /// Whether its hooks can feed a budget.
    pub fn exposes_usage(self) -> bool {
        Format::of(self).is_some()
    }
}

/// Whether there may be anything to do at this point of the client's work.
pub fn is_due(payload: &Payload) -> bool {
    payload.client.exposes_usage()
        && match payload.stage {
            Stage::Start => start::continues(payload),
            Stage::Prompt | Stage::BeforeTool => true,
            Stage::AfterTool => matches!(payload.text(&["tool_name"]), Some("Agent" | "Task" | "invoke_agent")),
            _ => false,
        }
}

/// Sends `usage` events for what is new. The last one names the model that the agent is now using.
pub fn report(payload: &Payload, bookmarks: &Bookmarks, send: &dyn Fn(EventKind) -> io::Result<()>) -> io::Result<()> {
    let (Some(format), Some(own)) = (Format::of(payload.client), transcript(payload)) else { return Ok(()) };
    // A sub-agent's last answer is followed by no hook of its own. Looking for those before every call would not stay flat.
    let others = if payload.stage == Stage::BeforeTool { Vec::new() } else { subagent_transcripts(payload, &own) };
    let mut last_model = None;
    for path in others.iter().chain([&own]) {
        let mut bookmark = bookmarks.lock(path)?;
        if payload.stage == Stage::Start {
            bookmark.skip_history(path);
        } else {
            for (model, tokens) in bookmark.read_on(path, format)? {
                send(EventKind::Usage { model: Some(model.as_str().into()), cost_usd: None, tokens: Some(tokens) })?;
                last_model = Some(model);
            }
        }
        // Only now, so that a crash counts twice rather than not at all.
        bookmark.save()?;
    }
    match payload.text(&["model"]).filter(|_| payload.stage == Stage::BeforeTool) {
        Some(model) if last_model.as_deref() != Some(model) => {
            send(EventKind::Usage { model: Some(model.into()), cost_usd: Some(0.0), tokens: None })
        }
        _ => Ok(()),
    }
}

fn transcript(payload: &Payload) -> Option<PathBuf> {
    match payload.client {
        Client::ClaudeCode => payload.transcript(),
        _ => payload.text(&["transcript_path"]).map(Into::into),
    }
}

fn subagent_transcripts(payload: &Payload, own: &Path) -> Vec<PathBuf> {
    let folder = match (payload.client, payload.session()) {
        (Client::ClaudeCode, _) => own.with_extension("").join("subagents"),
        (Client::GeminiCli, Ok(session)) => own.with_file_name(session),
        _ => return Vec::new(),
    };
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl")).collect()
}

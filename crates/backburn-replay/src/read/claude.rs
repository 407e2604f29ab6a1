//! Claude Code's transcripts. A sub-agent has a file of its own, under its parent's session id.

use backburn_hooks::Client;
use serde_json::Value;

use super::transcript::Transcript;
use super::{Fate, Out, Read, required, text_of};

/// Text in the user's turn that the client wrote, and raises no prompt event for.
const OWN_TEXTS: [&str; 4] = ["<local-command-", "<bash-input>", "<bash-stdout>", "[Request interrupted"];

pub(super) struct Claude(Transcript);

impl Claude {
    pub fn new() -> Self {
        Self(Transcript::new(Client::ClaudeCode))
    }

    pub fn read(&mut self, line: &Value, bytes: &[u8], out: &mut Out) -> Read {
        let (kind, transcript) = (required(line, "type")?, &mut self.0);
        let is_queued = line["attachment"]["type"] == "queued_command";
        if !matches!(kind, "user" | "assistant") && !is_queued {
            return out.pass_over(kind);
        }
        transcript.note_time(line)?;
        transcript.session = required(line, "sessionId")?.into();
        transcript.cwd = line["cwd"].as_str().map(Into::into);
        transcript.is_sub_agent = line["isSidechain"] == true;
        transcript.is_copy = !line["forkedFrom"].is_null();
        if is_queued {
            return transcript.prompt(text_of(&line["attachment"]["prompt"]), out);
        }
        let content = &line["message"]["content"];
        if !content.is_string() && !content.is_array() {
            return Err("the message has no `content`".into());
        }
        let blocks =
            |kind: &'static str| content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind);
        if kind == "assistant" {
            transcript.usage(bytes, "", out)?;
            return blocks("tool_use").try_for_each(|block| {
                transcript.call(required(block, "id")?, required(block, "name")?, &block["input"], out).map(drop)
            });
        }
        let results = blocks("tool_result").count();
        for block in blocks("tool_result") {
            let failed = block["is_error"] == true;
            let whole = line.get("toolUseResult").filter(|_| results == 1 && !failed);
            let fate = if failed { fate_of_failure(line, &text_of(&block["content"])) } else { Fate::Ran };
            transcript.result(
                required(block, "tool_use_id")?,
                whole.unwrap_or(&block["content"]).clone(),
                failed,
                fate,
                out,
            )?;
        }
        let text = text_of(content);
        let is_own = line["isMeta"] == true || line["isCompactSummary"] == true;
        match text.is_empty() {
            true if results > 0 => Ok(()),
            true => out.pass_over("message without text"),
            false if is_own || results > 0 || OWN_TEXTS.iter().any(|start| text.starts_with(start)) => {
                out.pass_over("client's own text")
            }
            // The agent's own task, which no hook sees and which holds nothing that its session has not read.
            false if transcript.is_sub_agent => out.pass_over("sub-agent's task"),
            false => transcript.prompt(text, out),
        }
    }
}

fn fate_of_failure(line: &Value, text: &str) -> Fate {
    let decision = &line["permissionDecision"];
    let is_rejected = decision["decision"] == "reject" || !line["toolDenialKind"].is_null();
    let by_person = decision["source"].as_str().is_some_and(|source| source.starts_with("user"));
    if (is_rejected && by_person) || text.starts_with("The user doesn't want to") {
        Fate::Refused
    } else if is_rejected || text.starts_with("PreToolUse:") {
        Fate::Stopped
    } else {
        Fate::Ran
    }
}

//! What a client sent: who it really is, and at which point of its work.

use std::path::PathBuf;

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::{json, text};
use serde_json::Value;

use crate::Client;

/// The points at which a hook runs, whatever a client calls them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Start,
    SubagentStart,
    Prompt,
    BeforeTool,
    /// Cursor's one event that names an MCP tool's server.
    BeforeMcpTool,
    AfterTool,
    ToolFailed,
    /// Claude Code has all of a step's results, and is about to send them to the model.
    AfterBatch,
    /// Nothing that backburn acts on.
    Other,
}

impl Stage {
    pub fn named(event: &str) -> Self {
        match event.to_ascii_lowercase().as_str() {
            "sessionstart" => Self::Start,
            "subagentstart" => Self::SubagentStart,
            "userpromptsubmit" | "userpromptsubmitted" | "beforeagent" | "beforesubmitprompt" => Self::Prompt,
            "pretooluse" | "beforetool" => Self::BeforeTool,
            "beforemcpexecution" => Self::BeforeMcpTool,
            "posttooluse" | "aftertool" => Self::AfterTool,
            "posttoolusefailure" => Self::ToolFailed,
            "posttoolbatch" => Self::AfterBatch,
            _ => Self::Other,
        }
    }
}

/// One hook input. Fields are looked up as needed, so that new ones and new values do no harm.
pub struct Payload {
    pub(crate) client: Client,
    /// It came through the settings of another client.
    pub(crate) is_borrowed: bool,
    pub(crate) stage: Stage,
    fields: Value,
}

impl Payload {
    pub(crate) fn parse(registered: Client, stage: Option<Stage>, bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(format!("the hook's input is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20));
        }
        let fields = json::parse(text::bytes_without_bom(bytes)).map_err(|error| {
            format!("the hook's input is not valid JSON: {}", text::shorten(&error.to_string(), 200))
        })?;
        let mut payload = Self { fields, ..Self::unread(registered, stage) };
        payload.stage = (payload.text(&["hook_event_name"]).map(Stage::named).or(stage))
            .or_else(|| payload.stage_by_shape())
            .ok_or("the hook's input names no event; add `--event NAME` to the hook's command")?;
        if registered == Client::ClaudeCode {
            payload.client = payload.reader_of_claude_settings();
            payload.is_borrowed = payload.client != registered;
        }
        Ok(payload)
    }

    /// All that the command line says about an input that could not be read.
    pub(crate) fn unread(client: Client, stage: Option<Stage>) -> Self {
        Self { client, is_borrowed: false, stage: stage.unwrap_or(Stage::Other), fields: Value::Null }
    }

    pub(crate) fn recorded(client: Client, stage: Stage, fields: Value) -> Self {
        Self { fields, ..Self::unread(client, Some(stage)) }
    }

    /// Copilot and Cursor run the hooks in Claude Code's settings too.
    fn reader_of_claude_settings(&self) -> Client {
        if self.has(&["cursor_version", "conversation_id"]) {
            Client::Cursor
        } else if self.has(&["sessionId", "timestamp"]) && !self.has(&["transcript_path"]) {
            Client::CopilotCli
        } else {
            Client::ClaudeCode
        }
    }

    fn stage_by_shape(&self) -> Option<Stage> {
        let telling: [(&[&str], Stage); 8] = [
            (&["toolResult", "tool_result", "tool_response", "tool_output"], Stage::AfterTool),
            (&["mcp_server_name"], Stage::BeforeMcpTool),
            (&["error", "error_message"], Stage::ToolFailed),
            (&["toolName", "tool_name"], Stage::BeforeTool),
            (&["prompt"], Stage::Prompt),
            (&["source"], Stage::Start),
            (&["reason", "stopReason"], Stage::Other),
            (&["agentName", "subagent_id"], Stage::SubagentStart),
        ];
        telling.into_iter().find(|(keys, _)| self.has(keys)).map(|(_, stage)| stage)
    }

    /// The first of these fields that is there, or null.
    pub(crate) fn get(&self, keys: &[&str]) -> &Value {
        keys.iter().map(|key| &self.fields[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    pub(crate) fn has(&self, keys: &[&str]) -> bool {
        !self.get(keys).is_null()
    }

    /// The first of these fields that holds any text.
    pub(crate) fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.fields[key].as_str().filter(|text| !text.is_empty()))
    }

    /// Only Copilot's and Cursor's sub-agents have sessions of their own.
    pub(crate) fn session(&self) -> Result<&str, &'static str> {
        let has_own = self.stage == Stage::SubagentStart && self.parent_field().is_some();
        let own = self.text(&["agentId", "agent_id", "subagent_id"]).filter(|_| has_own);
        own.or(self.text(&["conversation_id", "session_id", "sessionId"])).ok_or("the hook's input names no session")
    }

    pub(crate) fn parent(&self) -> Option<&str> {
        self.parent_field().filter(|parent| self.session() != Ok(parent))
    }

    fn parent_field(&self) -> Option<&str> {
        self.text(&["parentAgentId", "parent_conversation_id"])
            .or(self.text(&["parent_agent_id"]).filter(|_| self.is_borrowed))
    }

    /// Where Claude Code records this call's result. A sub-agent has a file of its own.
    pub(crate) fn transcript(&self) -> Option<PathBuf> {
        let main = self.text(&["transcript_path"])?;
        Some(match self.text(&["agent_id"]) {
            Some(agent) => format!("{}/subagents/agent-{agent}.jsonl", main.trim_end_matches(".jsonl")).into(),
            None => main.into(),
        })
    }

    pub(crate) fn cwd(&self) -> Option<PathBuf> {
        self.text(&["cwd"]).or(self.get(&["workspace_roots"])[0].as_str()).map(PathBuf::from)
    }
}

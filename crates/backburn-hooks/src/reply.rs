//! What each client obeys. Nothing here grants a permission that the client would not have given by itself.

use serde_json::{Value, json};

use crate::Client::{ClaudeCode, Codex, CopilotCli, Cursor, GeminiCli};
use crate::output;
use crate::payload::{Payload, Stage};

/// The permission modes in which Claude Code puts a hook's ask to the person. It does so in `dontAsk` too, but
/// there an ask would offer a call that the client refuses by itself.
const PROMPTING_MODES: [&str; 5] = ["default", "acceptEdits", "plan", "auto", "bypassPermissions"];

/// How the hook's process ends.
#[derive(Debug, PartialEq)]
pub enum Reply {
    /// Exit 0 with both streams empty. Gemini would read even standard error as an answer.
    Silence,
    /// Exit 0 with this on standard output.
    Json(Value),
    /// Exit 2 with this on standard error, which every client takes as a refusal where it takes any.
    Refusal(String),
}

impl Reply {
    /// Ends Claude Code's turn before the model is sent the latest results.
    pub(crate) fn halt() -> Self {
        let why = "backburn stopped the agent: a failed tool's output must not reach the model, and Claude Code can't \
            withhold it. Your next prompt in this conversation will send it. To keep it back, use /rewind or /clear.";
        Self::Json(json!({"continue": false, "stopReason": why}))
    }
}

impl Payload {
    pub(crate) fn can_prompt(&self) -> bool {
        (self.client, self.stage) == (ClaudeCode, Stage::BeforeTool)
            && self.text(&["permission_mode"]).is_some_and(|mode| PROMPTING_MODES.contains(&mode))
    }

    pub(crate) fn can_modify(&self) -> bool {
        match (self.client, self.stage) {
            (Cursor, Stage::AfterTool) => self.is_cursor_mcp(),
            (_, stage) => matches!(stage, Stage::BeforeTool | Stage::AfterTool),
        }
    }

    pub(crate) fn is_cursor_mcp(&self) -> bool {
        self.client == Cursor && self.text(&["tool_name"]).is_some_and(|name| name.starts_with("MCP:"))
    }

    pub(crate) fn no_objection(&self) -> Reply {
        match (self.client, self.stage) {
            // To Cursor, silence is a failure.
            (Cursor, Stage::Prompt) => Reply::Json(json!({"continue": true})),
            (Cursor, _) => Reply::Json(json!({})),
            _ => Reply::Silence,
        }
    }

    /// Tells the person something as a session starts, where the client can show it.
    pub(crate) fn notice(&self, message: &str) -> Reply {
        match self.client {
            ClaudeCode | Codex | GeminiCli => Reply::Json(json!({"systemMessage": message})),
            CopilotCli | Cursor => self.no_objection(),
        }
    }

    /// Tells Claude Code's model something as a session starts, and the person any `notice`.
    pub(crate) fn brief(&self, context: &str, notice: &str) -> Reply {
        let mut answer = json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}});
        if !notice.is_empty() {
            answer["systemMessage"] = notice.into();
        }
        Reply::Json(answer)
    }

    /// Stops the call or prompt, or withholds the output. Where the client allows neither, it does the next best.
    pub(crate) fn block(&self, why: &str) -> Reply {
        Reply::Json(match (self.client, self.stage) {
            (ClaudeCode | Codex, Stage::BeforeTool) => {
                before_tool(json!({"permissionDecision": "deny", "permissionDecisionReason": why}))
            }
            (GeminiCli, Stage::BeforeTool | Stage::Prompt | Stage::AfterTool) => {
                json!({"decision": "deny", "reason": why})
            }
            (CopilotCli, Stage::BeforeTool) => json!({"permissionDecision": "deny", "permissionDecisionReason": why}),
            (Cursor, Stage::BeforeTool | Stage::BeforeMcpTool | Stage::SubagentStart) => {
                json!({"permission": "deny", "user_message": why, "agent_message": why})
            }

            (ClaudeCode | Codex, Stage::Prompt) | (Codex, Stage::AfterTool) => {
                json!({"decision": "block", "reason": why})
            }
            (Cursor, Stage::Prompt) => json!({"continue": false, "user_message": why}),

            (ClaudeCode, Stage::AfterTool) if self.has(&["tool_response"]) => {
                let mut answer = after_claude_tool(output::withheld_for_claude(self, why));
                answer["hookSpecificOutput"]["additionalContext"] = why.into();
                answer
            }
            (CopilotCli, Stage::AfterTool) => return self.replace_output(why.into()),
            (Cursor, Stage::AfterTool) if self.is_cursor_mcp() => return self.replace_output(output::mcp_text(why)),

            // The output can't be held back. All that is left is to say so, to the model and the person.
            (ClaudeCode, Stage::ToolFailed) if self.has(&["hook_event_name"]) => {
                let context = json!({"hookEventName": self.text(&["hook_event_name"]), "additionalContext": why});
                json!({"systemMessage": why, "hookSpecificOutput": context})
            }
            (Cursor, Stage::AfterTool | Stage::ToolFailed) => json!({"additional_context": why}),
            _ => return Reply::Refusal(why.into()),
        })
    }

    /// Claude Code's own prompt.
    pub(crate) fn ask(&self, why: &str, arguments: Option<Value>) -> Reply {
        let mut answer = json!({"permissionDecision": "ask", "permissionDecisionReason": why});
        if let Some(arguments) = arguments {
            answer["updatedInput"] = arguments;
        }
        Reply::Json(before_tool(answer))
    }

    /// Gemini lays new arguments over the old, so one that a policy removed would come back.
    pub(crate) fn would_restore_argument(&self, changed: &Value) -> bool {
        let mut keys = self.get(&["tool_input"]).as_object().into_iter().flat_map(|original| original.keys());
        self.client == GeminiCli && keys.any(|key| changed.get(key).is_none())
    }

    pub(crate) fn rewrite(&self, arguments: Value) -> Reply {
        Reply::Json(match self.client {
            ClaudeCode => before_tool(json!({"updatedInput": arguments})),
            // Codex ignores new input that comes without an allow, and its allow skips no check.
            Codex => before_tool(json!({"permissionDecision": "allow", "updatedInput": arguments})),
            GeminiCli => json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": arguments}}),
            CopilotCli => json!({"modifiedArgs": arguments}),
            Cursor => json!({"updated_input": arguments}),
        })
    }

    pub(crate) fn replace_output(&self, changed: Value) -> Reply {
        Reply::Json(match self.client {
            ClaudeCode => after_claude_tool(output::for_claude(self, changed)),
            Codex => json!({"decision": "block", "reason": never_empty(&changed)}),
            GeminiCli => json!({"decision": "deny", "reason": output::for_gemini(self, never_empty(&changed))}),
            CopilotCli => {
                json!({"modifiedResult": {"resultType": "success", "textResultForLlm": never_empty(&changed)}})
            }
            Cursor => json!({"updated_mcp_tool_output": changed}),
        })
    }
}

/// A client may take an empty replacement for none.
fn never_empty(changed: &Value) -> String {
    Some(output::as_text(changed)).filter(|text| !text.trim().is_empty()).unwrap_or_else(|| "(no output)".into())
}

fn before_tool(mut answer: Value) -> Value {
    answer["hookEventName"] = "PreToolUse".into();
    json!({"hookSpecificOutput": answer})
}

fn after_claude_tool(output: Value) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PostToolUse", "updatedToolOutput": output}})
}

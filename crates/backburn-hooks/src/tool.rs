//! The call in a payload, under the names by which policies know it.

use std::path::{Path, PathBuf};

use backburn_core::agent_tools::{self, ADD_POLICY, LIST_POLICIES};
use backburn_core::event::Call;
use backburn_core::json;
use serde_json::{Value, json};

use crate::payload::{Payload, Stage};
use crate::{Client, POLICY_SERVER, copilot};

/// Stands for a server that the client does not name.
const UNNAMED: &str = "mcp";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    Client,
    Mcp,
    /// `backburn policy-server`, which reports its calls itself.
    Backburn,
}

pub(crate) struct Tool {
    pub call: Call,
    pub owner: Owner,
    /// The arguments have the shape that the client gave them, so that it could take changed ones back.
    pub is_verbatim: bool,
}

impl Tool {
    pub fn of(payload: &Payload) -> Result<Self, &'static str> {
        let shown = payload.text(&["tool_name", "toolName"]).ok_or("the hook's input names no tool")?;
        let (mut arguments, mut is_verbatim) = arguments(payload.get(&["tool_input", "toolArgs"]))?;
        let (owner, server, tool) = match mcp_names(payload, shown) {
            Some((server, tool)) if is_policy_server(payload, server, tool) => (Owner::Backburn, server.into(), tool),
            Some((server, tool)) if is_reserved(server) => (Owner::Mcp, format!("{UNNAMED}:{server}"), tool),
            Some((server, tool)) => (Owner::Mcp, server.into(), tool),
            None if payload.client == Client::CopilotCli => {
                let tool = copilot::native_name(shown, &arguments);
                if let Some(patch) = copilot::patch(&arguments).filter(|_| tool == "apply_patch") {
                    (arguments, is_verbatim) = (json!({"command": patch}), false);
                }
                (Owner::Client, payload.client.name().into(), tool)
            }
            None => (Owner::Client, payload.client.name().into(), shown),
        };
        // Cursor's event for an MCP call has no id, and the one for its result has no server.
        let id = match (payload.client, owner) {
            (Client::Cursor, Owner::Mcp) => digest(&[tool], &arguments),
            _ => payload.text(&["tool_use_id"]).map_or_else(|| digest(&[&server, tool], &arguments), Into::into),
        };
        let call = Call { id: id.into(), server: Some(server.into()), tool: tool.into(), arguments };
        Ok(Self { call, owner, is_verbatim })
    }

    /// Whether Claude Code starts this call through its shell prefix.
    pub fn uses_shell_prefix(&self, payload: &Payload) -> bool {
        (payload.client, self.owner) == (Client::ClaudeCode, Owner::Client)
            && ["Bash", "Monitor"].contains(&self.call.tool.as_str())
            && self.call.arguments["command"].is_string()
    }

    /// The client may report such a call as done before its shell has started.
    pub fn runs_in_background(&self) -> bool {
        self.call.tool == "Monitor"
            || !matches!(self.call.arguments["run_in_background"], Value::Null | Value::Bool(false))
    }

    /// Where the call runs, if it says so itself. It may be relative to the client's directory.
    pub fn directory(&self) -> Option<PathBuf> {
        let key = match (self.owner, self.call.tool.as_str()) {
            (Owner::Client, "run_shell_command") => "dir_path",
            (Owner::Client, "Shell") => "working_directory",
            _ => return None,
        };
        self.call.arguments[key].as_str().filter(|path| !path.is_empty()).map(|path| Path::new(path).into())
    }
}

/// A name for these words and arguments together, whatever the order of the keys.
pub(crate) fn digest(words: &[&str], arguments: &Value) -> String {
    let mut hasher = blake3::Hasher::new();
    json::hash_canonical(&json!(words), &mut hasher);
    json::hash_canonical(arguments, &mut hasher);
    hasher.finalize().to_hex().chars().take(32).collect()
}

fn arguments(given: &Value) -> Result<(Value, bool), &'static str> {
    Ok(match given {
        Value::Null => (json!({}), true),
        Value::Object(_) => (given.clone(), true),
        Value::String(text) if text.trim_start().starts_with('{') => {
            (json::parse(text.as_bytes()).map_err(|_| "the tool's arguments are not valid JSON")?, true)
        }
        _ => (json!({"input": given}), false),
    })
}

/// The server and the tool, unless the tool is the client's own.
fn mcp_names<'a>(payload: &'a Payload, shown: &'a str) -> Option<(&'a str, &'a str)> {
    let split = |joined: &'a str, separator| joined.split_once(separator).unwrap_or((UNNAMED, joined));
    match payload.client {
        Client::ClaudeCode | Client::Codex => {
            let joined = shown.strip_prefix("mcp__");
            let Some(server) = payload.get(&["mcp_server"])["name"].as_str() else {
                return joined.map(|joined| split(joined, "__"));
            };
            let spelled = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_") + "__";
            let tool = joined.map(|joined| joined.strip_prefix(&spelled).unwrap_or(split(joined, "__").1));
            Some((server, tool.unwrap_or(shown)))
        }
        Client::GeminiCli => {
            let context = payload.get(&["mcp_context"]);
            let named =
                context["server_name"].as_str().map(|server| (server, context["tool_name"].as_str().unwrap_or(shown)));
            named.or_else(|| shown.strip_prefix("mcp_").map(|joined| split(joined, "_")))
        }
        Client::CopilotCli => copilot::mcp_names(shown, payload.cwd().as_deref()),
        Client::Cursor => {
            let tool = shown.strip_prefix("MCP:").or((payload.stage == Stage::BeforeMcpTool).then_some(shown))?;
            Some((payload.text(&["mcp_server_name"]).unwrap_or(UNNAMED), tool))
        }
    }
}

fn is_policy_server(payload: &Payload, server: &str, tool: &str) -> bool {
    // Only Gemini says how the server was started.
    let context = payload.get(&["mcp_context"]);
    let is_ours = context.is_null() || context["args"][0] == POLICY_SERVER;
    server == agent_tools::SERVER && [LIST_POLICIES, ADD_POLICY].contains(&tool) && is_ours
}

/// A server under one of these names would get the facts of a client's tools, or of backburn's.
fn is_reserved(server: &str) -> bool {
    Client::ALL.map(Client::name).iter().chain([&agent_tools::SERVER]).any(|name| name.eq_ignore_ascii_case(server))
}

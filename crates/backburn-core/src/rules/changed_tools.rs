//! Always on: a tool whose definition has changed since it was first used asks again.
//!
//! A server can earn trust with one description and swap in another, with instructions for the agent.

use compact_str::CompactString;
use serde_json::{Value, json};

use super::{CallName, Case, Finding, Opinion, Rule};
use crate::event::EventKind;
use crate::memory::{Fault, Memory, Scope};
use crate::{Verdict, facts, text};

/// Two checkouts may run different versions of one server, in turn.
const DEFINITIONS_KEPT: usize = 16;

pub struct ChangedTools;

impl Rule for ChangedTools {
    fn gist(&self, key: &str, stored: &Value) -> Option<Value> {
        key.starts_with("offered ").then(|| stored.clone())
    }

    fn judge(&self, case: &Case, memory: &mut Memory) -> Result<Opinion, Fault> {
        match case.event {
            EventKind::Tools { server, tools } => {
                for tool in tools {
                    let parts = ["title", "description", "inputSchema", "outputSchema", "annotations"];
                    let digest = case.key.digest_json(parts.map(|part| &tool[part]));
                    let description = text::shorten(tool["description"].as_str().unwrap_or_default(), 400);
                    let name = tool["name"].as_str().unwrap_or_default();
                    memory.set(Scope::Session, key("offered ", server.as_deref(), name), json!([digest, description]));
                }
            }
            EventKind::ToolCall(call) => {
                let server = call.server.as_deref();
                let offered: Option<(CompactString, String)> =
                    memory.read(Scope::Session, &key("offered ", server, &call.tool))?;
                let Some((offered, description)) = offered else { return Ok(Opinion::default()) };
                // Without a server's name, the same tool name in another session may be another tool.
                let scope = if server.is_some() { Scope::Actor } else { Scope::Session };
                let key = key("used ", server, &call.tool);
                let mut used: Vec<CompactString> = memory.read(scope, &key)?.unwrap_or_default();
                if !used.contains(&offered) {
                    let first_use = used.is_empty();
                    used.insert(0, offered.clone());
                    used.truncate(DEFINITIONS_KEPT);
                    memory.set_once_approved(scope, key, json!(used));
                    if !first_use {
                        let (tool, description) = (text::name(&call.tool), text::quote_up_to(&description, 400));
                        let message = format!(
                            "the definition of {tool} has changed since it was first used; its description is now {description}"
                        );
                        let remedy = "A person must check that the server was meant to change, and approve this call.";
                        return Ok(
                            Finding { about: Some(offered), ..Finding::new(Verdict::Ask, message, remedy) }.into()
                        );
                    }
                }
            }
            _ => {}
        }
        Ok(Opinion::default())
    }
}

fn key(what: &str, server: Option<&str>, tool: &str) -> CompactString {
    CompactString::new(what) + &facts::tool_key(CallName { server, tool })
}

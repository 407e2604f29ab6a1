//! Lists of messages for OpenAI's Chat Completions and Responses and Anthropic's Messages, bare or in a request.

use backburn_core::event::Call;
use backburn_core::{Event, EventKind, json};
use backburn_hooks::{Client, recorded};
use serde_json::{Value, json};

use super::{Out, Read, required, text_of};

/// The id of text that no call asked for.
const ATTACHMENT: &str = "attachment";

#[derive(Default)]
pub(super) struct Messages {
    session: String,
    requests: u64,
}

impl Messages {
    /// Each list and each request is a session of its own.
    pub fn read(&mut self, value: &Value, list: u64, out: &mut Out) -> Read {
        let is_item = ["role", "type"].iter().any(|key| value.get(key).is_some());
        if is_item {
            self.session = format!("{}#{}", out.place.file, list.max(1));
            return self.item(value, out);
        }
        if ["messages", "input", "output"].iter().all(|key| !value[key].is_array()) && !value["input"].is_string() {
            return Err("expected a message, or an object with a list of `messages`, `input` or `output`".into());
        }
        self.requests += 1;
        self.session = format!("{}#request-{}", out.place.file, self.requests);
        self.tools(&value["tools"], out)?;
        if value["input"].is_string() {
            self.item(&json!({"role": "user", "content": value["input"]}), out)?;
        }
        for key in ["messages", "input", "output"] {
            for (item, number) in items(&value[key]).zip(1..) {
                if let Err(cause) = self.item(item, out) {
                    out.reading.bad(out.place.clone(), format!("item {number} of `{key}`: {cause}"));
                }
            }
        }
        Ok(())
    }

    fn push(&self, kind: EventKind, out: &mut Out) -> Read {
        out.push(Event::new(self.session.as_str(), kind)).map(drop)
    }

    fn tools(&self, tools: &Value, out: &mut Out) -> Read {
        let functions = items(tools).map(|tool| tool.get("function").unwrap_or(tool));
        let definitions = functions.filter(|tool| tool["name"].is_string()).map(|tool| {
            let schema = tool.get("input_schema").unwrap_or(&tool["parameters"]);
            json!({"name": tool["name"], "description": tool["description"], "inputSchema": schema})
        });
        let tools: Vec<_> = definitions.collect();
        if tools.is_empty() { Ok(()) } else { self.push(EventKind::Tools { server: None, tools }, out) }
    }

    fn item(&self, item: &Value, out: &mut Out) -> Read {
        let Some(role) = item["role"].as_str() else { return self.block(item, out) };
        let (content, text) = (&item["content"], text_of(&item["content"]));
        let blocks = |out: &mut Out| {
            items(content).filter(|block| !block["text"].is_string()).try_for_each(|block| self.block(block, out))
        };
        match role.to_lowercase().as_str() {
            "system" | "developer" => out.pass_over("system prompt"),
            "tool" => self.result(required(item, "tool_call_id")?, content, false, out),
            "function" => self.result(required(item, "name")?, content, false, out),
            "user" => {
                blocks(out)?;
                let origin = recorded::origin(Client::ClaudeCode, &text, false);
                if text.is_empty() { Ok(()) } else { self.push(EventKind::Prompt { origin, text }, out) }
            }
            "assistant" => {
                if !text.is_empty() {
                    self.push(EventKind::Response { text }, out)?;
                }
                blocks(out)?;
                for call in items(&item["tool_calls"]) {
                    self.call(required(call, "id")?, call.get("function").unwrap_or(&call["custom"]), out)?;
                }
                let single = &item["function_call"];
                if single.is_null() { Ok(()) } else { self.call(required(single, "name")?, single, out) }
            }
            other => Err(format!("unknown role {}", backburn_core::text::quote(other))),
        }
    }

    /// An Anthropic content block, or a Responses item.
    fn block(&self, block: &Value, out: &mut Out) -> Read {
        match required(block, "type")? {
            "tool_use" | "server_tool_use" | "mcp_tool_use" => self.call(required(block, "id")?, block, out),
            "function_call" | "custom_tool_call" => self.call(required(block, "call_id")?, block, out),
            "function_call_output" | "custom_tool_call_output" => {
                self.result(required(block, "call_id")?, &block["output"], false, out)
            }
            "mcp_call" => {
                let (id, error) = (required(block, "id")?, block.get("error").filter(|error| !error.is_null()));
                self.call(id, block, out)?;
                self.result(id, error.unwrap_or(&block["output"]), error.is_some(), out)
            }
            kind if kind.ends_with("tool_result") => {
                self.result(required(block, "tool_use_id")?, &block["content"], block["is_error"] == true, out)
            }
            "document" | "search_result" | "file" | "input_file" | "web_search_call" | "file_search_call" => {
                self.result(ATTACHMENT, block, false, out)
            }
            other => out.pass_over(other),
        }
    }

    fn call(&self, id: &str, call: &Value, out: &mut Out) -> Read {
        let arguments = match (&call["arguments"], &call["input"]) {
            (Value::String(text), _) if !text.trim().is_empty() => {
                json::parse(text.as_bytes()).map_err(|error| format!("`arguments` is not valid JSON: {error}"))?
            }
            (given @ Value::Object(_), _) | (_, given @ Value::Object(_)) => given.clone(),
            (Value::Null | Value::String(_), Value::Null) => json!({}),
            (Value::Null, input) => json!({"input": input}),
            _ => return Err("`arguments` must be a JSON object".into()),
        };
        let server = call["server_name"].as_str().or(call["server_label"].as_str()).map(Into::into);
        self.push(
            EventKind::ToolCall(Call { id: id.into(), server, tool: required(call, "name")?.into(), arguments }),
            out,
        )
    }

    fn result(&self, id: &str, content: &Value, is_error: bool, out: &mut Out) -> Read {
        let is_text = content.is_array() && items(content).all(|block| block["text"].is_string());
        let result = if is_text { text_of(content).into() } else { content.clone() };
        self.push(EventKind::ToolResult { id: id.into(), result, is_error }, out)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

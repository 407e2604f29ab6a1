//! Codex's rollout files. They name tools as the model does, and its hooks name some of them otherwise.

use backburn_core::json;
use backburn_hooks::Client;
use serde_json::{Value, json};

use super::transcript::Transcript;
use super::{Fate, Out, Read, required, text_of};

/// How the context that Codex sends in the user's turn begins.
const OWN_TEXTS: [&str; 4] =
    ["<environment_context>", "# AGENTS.md instructions", "<user_instructions>", "<turn_aborted>"];

pub(super) struct Codex {
    transcript: Transcript,
    thread: String,
}

impl Codex {
    pub fn new() -> Self {
        Self { transcript: Transcript::new(Client::Codex), thread: String::new() }
    }

    pub fn read(&mut self, line: &Value, bytes: &[u8], out: &mut Out) -> Read {
        let (payload, transcript) = (&line["payload"], &mut self.transcript);
        transcript.note_time(line)?;
        match required(line, "type")? {
            "session_meta" if self.thread.is_empty() => {
                self.thread = required(payload, "id")?.into();
                transcript.session = payload["session_id"].as_str().unwrap_or(&self.thread).into();
                transcript.is_sub_agent = transcript.session != self.thread || !payload["source"]["subagent"].is_null();
                let spawner = payload["source"]["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
                let parent = spawner.or(payload["forked_from_id"].as_str());
                transcript.parent = parent.filter(|_| transcript.session == self.thread).map(Into::into);
                transcript.cwd = payload["cwd"].as_str().map(Into::into);
                Ok(())
            }
            "turn_context" => {
                transcript.cwd = payload["cwd"].as_str().map(Into::into).or(transcript.cwd.take());
                Ok(())
            }
            "response_item" if self.thread.is_empty() => Err("no `session_meta` line comes before it".into()),
            "response_item" => self.item(payload, out),
            "token_usage_record" => transcript.usage(bytes, &self.thread, out),
            other => out.pass_over(other),
        }
    }

    fn item(&mut self, item: &Value, out: &mut Out) -> Read {
        match required(item, "type")? {
            "message" if item["role"] == "user" => {
                let text = text_of(&item["content"]);
                let kinds = item["internal_chat_message_metadata_passthrough"]["content_item_kinds"].as_array();
                let is_typed = |kind: &Value| kind.as_str().is_some_and(|kind| kind.starts_with("user."));
                let is_own = OWN_TEXTS.iter().any(|start| text.starts_with(start))
                    || (kinds.is_some_and(|kinds| !kinds.iter().any(is_typed))
                        && !text.contains("<subagent_notification"));
                if is_own { out.pass_over("client's own text") } else { self.transcript.prompt(text, out) }
            }
            "function_call" => {
                let arguments = json::parse(required(item, "arguments")?.as_bytes());
                self.call(item, arguments.map_err(|error| format!("`arguments` is not valid JSON: {error}"))?, out)
            }
            "custom_tool_call" if item["name"] == "apply_patch" => {
                self.call(item, json!({"command": item["input"]}), out)
            }
            "custom_tool_call" => self.call(item, json!({"input": item["input"]}), out),
            "function_call_output" | "custom_tool_call_output" => {
                let (id, text) = (required(item, "call_id")?, text_of(&item["output"]));
                let opening = text.lines().next().unwrap_or_default();
                let fate = match () {
                    () if opening.contains("blocked by PreToolUse hook") => Fate::Stopped,
                    () if opening.contains("rejected by user") => Fate::Refused,
                    () => Fate::Ran,
                };
                let has_header = self.transcript.tool_of(id) == Some("Bash") || opening.starts_with("Wall time:");
                let body =
                    text.split_once("\nOutput:\n").filter(|_| has_header).map_or(text.as_str(), |(_, body)| body);
                let output = if item["output"].is_object() { item["output"].clone() } else { body.into() };
                self.transcript.result(id, output, false, fate, out)
            }
            other => out.pass_over(other),
        }
    }

    fn call(&mut self, item: &Value, arguments: Value, out: &mut Out) -> Read {
        let (id, name) = (required(item, "call_id")?, required(item, "name")?);
        if let Some(server) = item["namespace"].as_str().filter(|namespace| namespace.starts_with("mcp__")) {
            let name = format!("{}__{name}", server.trim_end_matches("__"));
            return self.transcript.call(id, &name, &arguments, out).map(drop);
        }
        let command = match (name, &arguments["command"]) {
            ("exec_command", _) => arguments["cmd"].clone(),
            ("shell", Value::Array(words)) => {
                let words = words.iter().filter_map(Value::as_str).map(backburn_core::text::single_quoted);
                words.collect::<Vec<_>>().join(" ").into()
            }
            ("shell" | "shell_command", command) => command.clone(),
            _ => return self.transcript.call(id, name, &arguments, out).map(drop),
        };
        let event = &mut self.transcript.call(id, "Bash", &json!({"command": command}), out)?.event;
        if let Some(directory) = arguments["workdir"].as_str() {
            event.cwd = Some(event.cwd.take().unwrap_or_default().join(directory));
        }
        Ok(())
    }
}

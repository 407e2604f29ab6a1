//! A tool's output: taken out of the client's wrapping for the engine, and put back in a shape that the client accepts.

use serde_json::{Value, json};

use crate::Client;
use crate::payload::{Payload, Stage};
use crate::tool::{Owner, Tool};

/// Gemini's warning to the model, around what strangers may have written.
const UNTRUSTED: (&str, &str) = ("<untrusted_context>\n", "\n</untrusted_context>");

/// What the model is about to see, and whether it is an error. An MCP tool's has the shape of an MCP result.
pub fn of(payload: &Payload, tool: &Tool) -> (Value, bool) {
    if payload.stage == Stage::ToolFailed {
        return (payload.get(&["error", "error_message"]).clone(), true);
    }
    let given = payload.get(&["tool_response", "toolResult", "tool_result", "tool_output"]);
    let within = |keys: &[&str]| keys.iter().find_map(|key| given.get(key)).unwrap_or(given);
    let (output, is_error) = match payload.client {
        Client::ClaudeCode | Client::Codex => (given.clone(), given["isError"] == true),
        Client::CopilotCli => (within(&["textResultForLlm", "text_result_for_llm"]).clone(), false),
        Client::Cursor => {
            (given.as_str().and_then(backburn_core::json::embedded).unwrap_or_else(|| given.clone()), false)
        }
        Client::GeminiCli => {
            let mut texts = Vec::new();
            gemini_texts(within(&["llmContent"]), &mut texts);
            texts.extend(given["error"]["message"].as_str().filter(|message| !texts.contains(message)));
            (texts.join("\n").into(), !given["error"].is_null())
        }
    };
    match (tool.owner, output) {
        (Owner::Mcp, Value::String(text)) => (mcp_text(&text), is_error),
        (Owner::Mcp, Value::Array(blocks)) => (Value::from_iter([("content", blocks)]), is_error),
        (_, output) => (output, is_error),
    }
}

fn gemini_texts<'a>(content: &'a Value, texts: &mut Vec<&'a str>) {
    match content {
        Value::String(text) => {
            let inner = text.strip_prefix(UNTRUSTED.0).and_then(|rest| rest.strip_suffix(UNTRUSTED.1));
            texts.push(inner.unwrap_or(text));
        }
        Value::Array(parts) => parts.iter().for_each(|part| gemini_texts(part, texts)),
        Value::Object(part) => {
            part.iter().filter(|(key, _)| *key != "inlineData").for_each(|(_, value)| gemini_texts(value, texts))
        }
        _ => {}
    }
}

pub fn mcp_text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

/// For clients that take only text in place of an output.
pub fn as_text(output: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    match (output.get("structuredContent"), output["content"].as_array()) {
        (Some(structured), _) if !structured.is_null() => text(structured),
        (_, Some(blocks)) => {
            blocks.iter().map(|block| text(block.get("text").unwrap_or(block))).collect::<Vec<_>>().join("\n")
        }
        _ => text(output),
    }
}

/// Puts back the warning that the original had.
pub fn for_gemini(payload: &Payload, changed: String) -> String {
    let content = &payload.get(&["tool_response"])["llmContent"];
    let had_warning =
        content.as_str().or(content[0]["text"].as_str()).is_some_and(|text| text.starts_with(UNTRUSTED.0));
    if had_warning { [UNTRUSTED.0, &changed, UNTRUSTED.1].concat() } else { changed }
}

/// Claude Code takes an MCP tool's blocks without the result around them.
pub fn for_claude(payload: &Payload, mut changed: Value) -> Value {
    let was_wrapped = !payload.get(&["tool_response"]).is_object();
    changed.get_mut("content").filter(|_| was_wrapped).map(Value::take).unwrap_or(changed)
}

/// Claude Code ignores a replacement that lacks the shape of its own tool's output, and then shows the original.
pub fn withheld_for_claude(payload: &Payload, notice: &str) -> Value {
    let original = payload.get(&["tool_response"]);
    match payload.text(&["tool_name"]).unwrap_or_default() {
        name if name.starts_with("mcp__") => json!([{"type": "text", "text": notice}]),
        "Read" => {
            let path = &payload.get(&["tool_input"])["file_path"];
            json!({"type": "text", "file": {"filePath": path, "content": notice, "numLines": 1, "startLine": 1, "totalLines": 1}})
        }
        "Bash" => json!({"stdout": notice, "stderr": "", "interrupted": false, "isImage": false}),
        _ => blanked(original, notice),
    }
}

/// The same shape with no content: empty lists, and the notice for each text but those that select a variant.
fn blanked(value: &Value, notice: &str) -> Value {
    const VARIANTS: [&str; 5] = ["type", "status", "mode", "cell_type", "edit_mode"];
    let is_word = |value: &Value| {
        value
            .as_str()
            .is_some_and(|word| word.len() <= 32 && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'))
    };
    match value {
        Value::String(text) if !text.is_empty() => notice.into(),
        Value::Array(_) => json!([]),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| {
                let is_variant = VARIANTS.contains(&key.as_str()) && is_word(value);
                (key.clone(), if is_variant { value.clone() } else { blanked(value, notice) })
            })
            .collect(),
        other => other.clone(),
    }
}

//! Which strings of a message are the protocol's own, and must survive a policy that masks text.

use backburn_core::json;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// Values that the client chose, and that come back so that it can tell what a message is about.
const ECHOED: [&str; 2] = ["progressToken", "io.modelcontextprotocol/subscriptionId"];

/// Fields that the client parses or hands back, and does not show.
#[rustfmt::skip]
const OPAQUE: [&str; 14] = [
    "nextCursor", "requestState", "requestId", "elicitationId", "taskId", "protocolVersion", "supportedVersions",
    "mimeType", "createdAt", "lastUpdatedAt", "lastModified", "required", "$schema", "$ref",
];

/// The values of the protocol's enumerations. Anything else in a field such as `type` or `status` is the server's text.
#[rustfmt::skip]
const WORDS: [&str; 38] = [
    "text", "image", "audio", "resource", "resource_link", "tool_use", "tool_result", "user", "assistant",
    "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency", "form", "url", "public", "private",
    "complete", "input_required", "task", "working", "completed", "failed", "cancelled",
    "elicitation/create", "sampling/createMessage", "roots/list",
    "object", "array", "string", "number", "integer", "boolean", "null",
];

/// Fields that hold the server's own data, in which a key such as `type` means nothing to the protocol.
const FREE_FORM: [&str; 8] =
    ["structuredContent", "data", "input", "_meta", "metadata", "default", "const", "examples"];

/// The fields at the top of a result under which the protocol defines more.
#[rustfmt::skip]
const CONTAINERS: [&str; 18] = [
    "_meta", "content", "contents", "messages", "tools", "prompts", "resources", "resourceTemplates", "completion",
    "capabilities", "serverInfo", "task", "tasks", "inputRequests", "requestedSchema", "params", "result", "error",
];

/// A copy for the policies to read, in which resources that hold text as base64 hold it plainly.
pub fn readable(body: &Value) -> Value {
    let mut body = body.clone();
    for (list, blob) in [("contents", "/blob"), ("content", "/resource/blob"), ("messages", "/content/resource/blob")] {
        let items = body.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for blob in items.filter_map(|item| item.pointer_mut(blob)) {
            if let Some(text) = text_of_blob(blob) {
                *blob = text.into();
            }
        }
    }
    body
}

fn text_of_blob(blob: &Value) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(blob.as_str()?).ok()?).ok()
}

/// Whether there is anything in `value` for a policy to read.
pub fn has_text(value: &Value) -> bool {
    let mut found = false;
    json::for_each_string(value, &mut |key, _| found |= !ECHOED.contains(&key));
    found
}

/// Undoes the changes in `changed` that would make it invalid to the client.
pub fn restore(original: &Value, changed: &mut Value) {
    restore_under("", original, changed);
}

fn restore_under(parent: &str, original: &Value, changed: &mut Value) {
    match (original, changed) {
        (Value::Array(originals), Value::Array(items)) => {
            originals.iter().zip(items).for_each(|(original, item)| restore_under(parent, original, item));
        }
        (Value::Object(originals), Value::Object(fields)) => {
            let is_media = original["type"] == "image" || original["type"] == "audio";
            for (key, field) in fields {
                let (key, Some(was)) = (key.as_str(), originals.get(key)) else { continue };
                if let ("blob", "contents" | "resource", Value::String(text)) = (key, parent, &*field)
                    && field != was
                    && text_of_blob(was).is_some()
                {
                    *field = BASE64_STANDARD.encode(text).into();
                    continue;
                }
                let keep = match key {
                    _ if ECHOED.contains(&key) => true,
                    _ if parent == "_meta" => false,
                    "blob" => is_base64(was),
                    "data" => is_media && is_base64(was),
                    "name" => matches!(parent, "tools" | "prompts" | "arguments"),
                    "code" => was.is_number(),
                    "text" => false,
                    _ if OPAQUE.contains(&key) => !was.is_object(),
                    _ => was.as_str().is_some_and(|word| WORDS.contains(&word)),
                };
                if keep {
                    field.clone_from(was);
                } else if is_protocols(parent, key) {
                    restore_under(key, was, field);
                }
            }
        }
        _ => {}
    }
}

fn is_protocols(parent: &str, key: &str) -> bool {
    match parent {
        "" => CONTAINERS.contains(&key),
        "_meta" => false,
        _ => key == "_meta" || !FREE_FORM.contains(&key),
    }
}

fn is_base64(value: &Value) -> bool {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\r\n".contains(&byte);
    value.as_str().is_some_and(|text| text.bytes().all(is_digit))
}

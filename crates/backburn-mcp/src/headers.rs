//! The HTTP headers of the protocol. From revision 2026-07-28 on, some repeat parts of the request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use crate::message::{CALL_TOOL, Message};
use crate::peer;

pub const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

pub const JSON: &str = "application/json";
pub const EVENT_STREAM: &str = "text/event-stream";

const ENCODED: (&str, &str) = ("=?base64?", "?=");

pub fn has_type(headers: &HeaderMap, wanted: &str) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    given.is_some_and(|given| given.trim().eq_ignore_ascii_case(wanted))
}

/// Headers, each with the part of a request that it repeats. Where that is null, the header is left out.
pub struct Mirror<'a>(Vec<(HeaderName, &'a Value)>);

impl<'a> Mirror<'a> {
    /// The version, the method, and what the request is about.
    pub fn standard(request: &'a Message) -> Self {
        let params = request.params();
        let mut parts = vec![(VERSION, &params["_meta"][peer::VERSION]), (METHOD, &request.value["method"])];
        match request.method() {
            CALL_TOOL | "prompts/get" => parts.push((NAME, &params["name"])),
            "resources/read" => parts.push((NAME, &params["uri"])),
            "tasks/get" | "tasks/update" | "tasks/cancel" => parts.push((NAME, &params["taskId"])),
            _ => {}
        }
        Self(parts)
    }

    /// The arguments that the tool's definition marks with `x-mcp-header`.
    pub fn arguments(call: &'a Message, tool: &Value) -> Self {
        let (mut parts, mut unvisited) = (Vec::new(), vec![(&tool["inputSchema"], &call.params()["arguments"])]);
        while let Some((schema, value)) = unvisited.pop() {
            for (key, property) in schema["properties"].as_object().into_iter().flatten() {
                let name = property["x-mcp-header"].as_str().map(|name| format!("mcp-param-{name}"));
                parts.extend(name.and_then(|name| name.parse().ok()).map(|name| (name, &value[key])));
                unvisited.push((property, &value[key]));
            }
        }
        Self(parts)
    }

    pub fn write(self, headers: &mut HeaderMap) {
        for (name, part) in self.0 {
            if let Some(value) = spelled(part).and_then(|text| HeaderValue::try_from(encode(text)).ok()) {
                headers.insert(name, value);
            }
        }
    }

    /// The first header that is missing, repeated, or says something else than the request.
    pub fn mismatch(self, headers: &HeaderMap) -> Option<HeaderName> {
        let agrees = |name: &HeaderName, part: &Value| {
            let given: Vec<_> = headers.get_all(name).iter().map(decode).collect();
            match (given.as_slice(), spelled(part)) {
                ([], None) => true,
                ([Some(given)], Some(text)) => *given == text || (part.is_f64() && given.parse().ok() == part.as_f64()),
                _ => false,
            }
        };
        self.0.into_iter().find(|(name, part)| !agrees(name, part)).map(|(name, _)| name)
    }
}

fn spelled(part: &Value) -> Option<String> {
    match part {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(crate::message::id_key(part)),
        _ => None,
    }
}

fn payload(text: &str) -> Option<&str> {
    text.strip_prefix(ENCODED.0)?.strip_suffix(ENCODED.1)
}

fn encode(text: String) -> String {
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && text.trim() == text;
    if is_plain && payload(&text).is_none() { text } else { [ENCODED.0, &STANDARD.encode(text), ENCODED.1].concat() }
}

fn decode(value: &HeaderValue) -> Option<String> {
    let text = value.to_str().ok()?;
    payload(text).map_or_else(|| Some(text.into()), |payload| String::from_utf8(STANDARD.decode(payload).ok()?).ok())
}

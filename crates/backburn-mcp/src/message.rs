//! One JSON-RPC message, kept both as it was written and as we read it.

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::json;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::outline::Outline;
use crate::patch::patch;

const PARSE_ERROR: i64 = -32700;
pub const INVALID_REQUEST: i64 = -32600;
pub const METHOD_NOT_FOUND: i64 = -32601;
pub const INVALID_PARAMS: i64 = -32602;
pub const INTERNAL_ERROR: i64 = -32603;
pub const HEADER_MISMATCH: i64 = -32020;
/// A policy said no. JSON-RPC and MCP reserve -32768 to -32000.
pub const DENIED: i64 = -31403;

pub const CANCELLED: &str = "notifications/cancelled";
pub const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub const CALL_TOOL: &str = "tools/call";
pub const LIST_TOOLS: &str = "tools/list";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Response,
}

pub struct Message {
    pub raw: String,
    pub value: Value,
    pub kind: Kind,
}

/// Something that is not passed on, because we can't be sure of reading it as its receiver would.
pub struct Unreadable {
    pub code: i64,
    pub cause: String,
    /// Null if none could be made out.
    pub id: Value,
    pub is_response: bool,
}

impl Unreadable {
    fn new(code: i64, cause: String, outline: &Outline) -> Self {
        let fields = outline.fields();
        let has = |key| fields.get(key).is_some();
        let id = Some(&fields["id"]).filter(|id| is_id(id)).cloned().unwrap_or_default();
        Self { code, cause, id, is_response: has("result") || has("error") }
    }

    pub fn too_large(outline: &Outline) -> Self {
        Self::new(INVALID_REQUEST, format!("it is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20), outline)
    }
}

/// The elements of a batch, or `None` for anything else.
pub fn batch(bytes: &[u8]) -> Option<Vec<&RawValue>> {
    let is_array = bytes.trim_ascii_start().starts_with(b"[");
    is_array.then(|| serde_json::from_slice::<Vec<_>>(bytes).ok()).flatten().filter(|elements| !elements.is_empty())
}

impl Message {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let unreadable = |code, cause| Unreadable::new(code, cause, &Outline::of(bytes));
        if bytes.len() > MAX_EVENT_BYTES {
            return Err(Unreadable::too_large(&Outline::of(bytes)));
        }
        let value = json::parse(bytes).map_err(|error| unreadable(PARSE_ERROR, format!("not valid JSON: {error}")))?;
        let kind = classify(&value).map_err(|cause| unreadable(INVALID_REQUEST, cause.into()))?;
        let mut raw = String::from_utf8_lossy(bytes).into_owned();
        // White space to JSON, but the start of another message to a reader that splits lines on either.
        if memchr::memchr2(b'\r', b'\n', bytes).is_some() {
            raw = raw.replace(['\r', '\n'], " ");
        }
        Ok(Self { raw, value, kind })
    }

    pub fn id(&self) -> &Value {
        &self.value["id"]
    }

    pub fn method(&self) -> &str {
        self.value["method"].as_str().unwrap_or_default()
    }

    pub fn params(&self) -> &Value {
        &self.value["params"]
    }

    /// Whether it names its own revision, as requests do where there is no handshake.
    pub fn is_stateless(&self) -> bool {
        self.params()["_meta"].get(crate::peer::VERSION).is_some()
    }

    pub fn called_tool(&self) -> Option<&str> {
        self.params()["name"].as_str().filter(|_| self.method() == CALL_TOOL)
    }

    /// `new` as text, in which all that it shares with this message is spelled as it was here.
    pub fn rewritten(&self, new: &Value) -> String {
        patch(&self.raw, &self.value, new)
    }

    /// This message with one of its fields replaced.
    pub fn with(&self, field: &str, new: Value) -> String {
        let mut value = self.value.clone();
        value[field] = new;
        self.rewritten(&value)
    }
}

fn is_id(id: &Value) -> bool {
    id.is_string() || id.is_number()
}

fn classify(value: &Value) -> Result<Kind, &'static str> {
    if !value.is_object() {
        return Err("a message is a JSON object");
    }
    if has_lookalike(value, &["id", "method", "params", "result", "error"]) {
        return Err("a field differs from one of JSON-RPC's only in letter case");
    }
    // Some libraries write the outcome that does not apply as null.
    let (has_result, has_error) = (value.get("result").is_some(), !value["error"].is_null());
    match (value.get("method"), value.get("id")) {
        (Some(_), _) if has_result || has_error => Err("it is both a request and a response"),
        (Some(Value::String(_)), None) => Ok(Kind::Notification),
        (Some(Value::String(_)), Some(id)) if is_id(id) => Ok(Kind::Request),
        (Some(_), _) => Err("`method` must be a string, and `id` a string or a number"),
        (None, _) if has_error && !value["result"].is_null() => Err("it has both a result and an error"),
        (None, _) if has_result || has_error => Ok(Kind::Response),
        (None, _) => Err("it has no method, result or error"),
    }
}

/// Whether a key is one of `names` to a reader that ignores case, as Go's does, but not to us.
pub fn has_lookalike(object: &Value, names: &[&str]) -> bool {
    let fold = |c| match c {
        '\u{17f}' => 's',
        c => char::to_ascii_lowercase(&c),
    };
    let mut keys = object.as_object().into_iter().flat_map(|fields| fields.keys());
    keys.any(|key| names.iter().any(|name| key != name && key.chars().map(fold).eq(name.chars())))
}

/// An id as a map key: `1` and `1.0` are the same id, and `"1"` is another.
pub fn id_key(id: &Value) -> String {
    match id.as_f64() {
        Some(number) if id.is_f64() => number.to_string(),
        _ => id.to_string(),
    }
}

/// The key of `"1"` for `1`, and the reverse. Careless servers answer under it, and common clients accept that.
pub fn respelled_id_key(id: &Value) -> String {
    id.as_str().map_or_else(|| format!("\"{}\"", id_key(id)), str::to_owned)
}

pub fn result(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub fn error(id: &Value, code: i64, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}

pub fn request(id: &str, method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

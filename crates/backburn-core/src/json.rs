//! Strict JSON reading, and walks over JSON values.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// Parses JSON, refusing duplicate keys: two readers could disagree on which one counts.
///
/// Half of a surrogate pair, which JavaScript writes when it cuts a string, reads as U+FFFD.
pub fn parse(bytes: &[u8]) -> Result<Value, serde_json::Error> {
    let read = |bytes: &[u8]| serde_json::from_slice(bytes).map(|Strict(value)| value);
    read(bytes).or_else(|error| mend_surrogates(bytes).map_or(Err(error), |mended| read(&mended)))
}

fn mend_surrogates(bytes: &[u8]) -> Option<Vec<u8>> {
    let escape = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = None;
    let mut at = 0;
    while let Some(offset) = memchr::memchr(b'\\', bytes.get(at..).unwrap_or_default()) {
        at += offset;
        at += match (escape(at), escape(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                mended.get_or_insert_with(|| bytes.to_vec())[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

/// The JSON object or array that a string holds, if it holds one. Tools often return JSON as text.
pub fn embedded(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok()).flatten()
}

/// The data in a result: itself, or what an MCP envelope holds. Only that one layer of text is read as JSON,
/// since JSON further in is part of someone's document.
pub fn parts(result: &Value) -> Vec<Cow<'_, Value>> {
    fn unwrapped(value: &Value) -> Cow<'_, Value> {
        value.as_str().and_then(embedded).map_or(Cow::Borrowed(value), Cow::Owned)
    }
    let is_block = |block: &Value| block["type"] == "text" && block["text"].is_string();
    match result.get("content").unwrap_or(result).as_array() {
        Some(blocks) if blocks.iter().any(is_block) || result.get("structuredContent").is_some() => {
            let texts = blocks.iter().filter(|block| is_block(block)).map(|block| unwrapped(&block["text"]));
            texts.chain(result.get("structuredContent").map(Cow::Borrowed)).collect()
        }
        _ => vec![unwrapped(result)],
    }
}

/// Calls `visit` with every string in `value` and the nearest key above it.
pub fn for_each_string<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str, &'a str)) {
    fn walk<'a>(key: &'a str, value: &'a Value, visit: &mut impl FnMut(&'a str, &'a str)) {
        match value {
            Value::String(text) => visit(key, text),
            Value::Array(items) => items.iter().for_each(|item| walk(key, item, visit)),
            Value::Object(fields) => fields.iter().for_each(|(key, item)| walk(key, item, visit)),
            _ => {}
        }
    }
    walk("", value, visit);
}

/// Like [`for_each_string`], and also with numbers, and with keys that may hold data themselves.
pub fn for_each_text<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str, Cow<'a, str>)) {
    fn walk<'a>(key: &'a str, value: &'a Value, visit: &mut impl FnMut(&'a str, Cow<'a, str>)) {
        match value {
            Value::String(text) => visit(key, text.into()),
            Value::Number(number) => visit(key, number.to_string().into()),
            Value::Array(items) => items.iter().for_each(|item| walk(key, item, visit)),
            Value::Object(fields) => fields.iter().for_each(|(inner, item)| {
                if inner.len() > 24 || !inner.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
                    visit("", inner.into());
                }
                walk(inner, item, visit);
            }),
            _ => {}
        }
    }
    walk("", value, visit);
}

/// Feeds `value` to a hash so that the order of keys does not matter and nothing else is ambiguous.
pub fn hash_canonical(value: &Value, hasher: &mut blake3::Hasher) {
    fn part(hasher: &mut blake3::Hasher, tag: u8, length: usize, bytes: &[u8]) {
        hasher.update(&((length as u64) << 8 | u64::from(tag)).to_le_bytes()).update(bytes);
    }
    match value {
        Value::String(text) => part(hasher, b's', text.len(), text.as_bytes()),
        Value::Array(items) => {
            part(hasher, b'[', items.len(), &[]);
            items.iter().for_each(|item| hash_canonical(item, hasher));
        }
        Value::Object(fields) => {
            part(hasher, b'{', fields.len(), &[]);
            let mut sorted: Vec<_> = fields.iter().collect();
            sorted.sort_unstable_by_key(|(key, _)| *key);
            for (key, item) in sorted {
                part(hasher, b'k', key.len(), key.as_bytes());
                hash_canonical(item, hasher);
            }
        }
        scalar => {
            let text = scalar.to_string();
            part(hasher, b'v', text.len(), text.as_bytes());
        }
    }
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Strict)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            match fields.entry(key) {
                serde_json::map::Entry::Vacant(slot) => slot.insert(access.next_value::<Strict>()?.0),
                // The key is not named: it may be part of a result that is to be withheld.
                serde_json::map::Entry::Occupied(_) => return Err(de::Error::custom("duplicate key")),
            };
        }
        Ok(fields.into())
    }
}

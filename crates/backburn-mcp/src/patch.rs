//! Writing a changed message without respelling the parts that did not change.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// `new` as JSON. Wherever it equals `old`, which was read from `raw`, the text of `raw` is used, so that a
/// 30-digit integer next to a masked string keeps all its digits.
pub fn patch(raw: &str, old: &Value, new: &Value) -> String {
    if old == new {
        return raw.into();
    }
    let part = |raw: Option<&&RawValue>, old: Option<&Value>, new: &Value| match raw.zip(old) {
        Some((raw, old)) => patch(raw.get(), old, new),
        None => new.to_string(),
    };
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            let raw: HashMap<String, &RawValue> = serde_json::from_str(raw).unwrap_or_default();
            let field = |(key, new): (&String, _)| {
                format!("{}:{}", Value::from(key.as_str()), part(raw.get(key), old.get(key), new))
            };
            format!("{{{}}}", new.iter().map(field).collect::<Vec<_>>().join(","))
        }
        (Value::Array(old), Value::Array(new)) => {
            let raw: Vec<&RawValue> = serde_json::from_str(raw).unwrap_or_default();
            let items = new.iter().enumerate().map(|(index, new)| part(raw.get(index), old.get(index), new));
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
        _ => new.to_string(),
    }
}

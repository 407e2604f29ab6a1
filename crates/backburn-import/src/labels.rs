//! Conditions on labels. No builtin writes a label, so most conditions can be settled from the initial values.

use std::collections::HashMap;

use backburn_core::text;
use serde_json::{Map, Value};

use crate::entry;

pub struct Labels<'a> {
    section: &'a Value,
    /// A custom handler that may write each label. `None` stands for every label.
    writers: HashMap<Option<&'a str>, &'a str>,
}

/// When a condition holds, and why.
pub enum Holds {
    Unconditionally,
    Always(String),
    Never(String),
    Sometimes(String),
}

impl<'a> Labels<'a> {
    pub fn new(section: &'a Value, entries: &'a Map<String, Value>) -> Self {
        let mut writers = HashMap::new();
        for (name, entry) in entries.iter().filter(|(_, entry)| entry::is_custom(entry)) {
            match entry["set_labels"].as_array() {
                Some(labels) => writers.extend(labels.iter().map(|label| (label.as_str(), name.as_str()))),
                None => _ = writers.insert(None, name.as_str()),
            }
        }
        Self { section, writers }
    }

    pub fn judge(&self, condition: &Value) -> Holds {
        let tests = match condition {
            Value::Null => return Holds::Unconditionally,
            Value::Object(tests) if tests.is_empty() => return Holds::Unconditionally,
            Value::Object(tests) => tests,
            _ => return Holds::Sometimes("`condition` is not a mapping".into()),
        };
        let (mut settled, mut open) = (Vec::new(), Vec::new());
        for (label, wanted) in tests {
            let wanted: Vec<String> =
                wanted.as_array().map_or(std::slice::from_ref(wanted), Vec::as_slice).iter().map(spelled).collect();
            let declared = &self.section["labels"][label];
            let initial = if declared.is_object() { &declared["initial"] } else { declared };
            let writer = self.writers.get(&Some(label)).or(self.writers.get(&None));
            let label = text::name(label);
            let test = format!("{label} must be {}", wanted.join(" or "));
            match writer {
                Some(writer) => open.push(format!("{test}, and {} may set it", text::name(writer))),
                None if initial.is_null() => open.push(format!("{test}, and it is set outside this file")),
                None if wanted.contains(&spelled(initial)) => settled.push(format!("{label} is {}", spelled(initial))),
                None if wanted
                    .iter()
                    .any(|value| truth(value).is_some() && truth(value) == truth(&spelled(initial))) =>
                {
                    open.push(format!("{test}, and is {}, which may be read as the same", spelled(initial)));
                }
                None => return Holds::Never(format!("{test}, but is {}, and no policy sets it", spelled(initial))),
            }
        }
        if open.is_empty() { Holds::Always(settled.join(", ")) } else { Holds::Sometimes(open.join("; ")) }
    }
}

/// Labels compare as Python's `str` spells them.
fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => other.to_string(),
    }
}

/// Python's YAML takes these for booleans unless they are quoted, and the quotes can't be seen from here.
fn truth(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

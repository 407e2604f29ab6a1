//! Applying finders to text and to JSON values.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use compact_str::ToCompactString;
use serde_json::{Map, Value};

use super::embedded::{locate, locate_whole};
use super::names::{goes_by, name_of_value};
use super::{Finder, Found, Kind, marker};

/// Masking can uncover more to mask, as by ending a word. Text that is still doing so after this many rounds goes whole.
const MAX_ROUNDS: usize = 8;

/// `text` with everything that any of the finders finds replaced, or `None` if they find nothing.
///
/// The same finders find nothing in what it returns.
pub fn mask_text(key: &str, text: &str, finders: &[&dyn Finder]) -> Option<String> {
    let mut masked: Option<String> = None;
    let mut found = Vec::new();
    for round in 0..MAX_ROUNDS {
        let current = masked.as_deref().unwrap_or(text);
        found.clear();
        let locate = if round < MAX_ROUNDS / 2 { locate } else { locate_whole };
        locate(key, current, finders, &mut found);
        if found.is_empty() {
            return masked;
        }
        super::unite(&mut found, 0);
        masked = Some(replace(current, &found));
    }
    Some(whole_marker(&found).into())
}

fn replace(text: &str, found: &[Found]) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut from = 0;
    for item in found {
        masked.push_str(text.get(from..item.range.start).unwrap_or_default());
        masked.push_str(&item.replacement);
        from = item.range.end;
    }
    masked + text.get(from..).unwrap_or_default()
}

fn kind_of(found: &Found) -> Kind {
    marker::markers(&found.replacement).next().map_or(Kind::Pattern, |(_, kind)| kind)
}

/// The one marker for a value that goes whole.
pub(super) fn whole_marker(found: &[Found]) -> &'static str {
    found.first().map_or(Kind::Pattern, kind_of).marker()
}

/// Masks every string, number and key in `value`, and says whether anything changed. A masked number becomes a string.
pub fn mask_value(value: &mut Value, finders: &[&dyn Finder]) -> bool {
    mask_under("", value, finders)
}

fn mask_under(key: &str, value: &mut Value, finders: &[&dyn Finder]) -> bool {
    match value {
        Value::String(text) => mask_text(key, text, finders).map(|masked| *text = masked).is_some(),
        Value::Number(number) => {
            let mut found = Vec::new();
            locate(key, &number.to_compact_string(), finders, &mut found);
            (!found.is_empty()).then(|| *value = whole_marker(&found).into()).is_some()
        }
        Value::Array(items) => items.iter_mut().fold(false, |changed, item| mask_under(key, item, finders) | changed),
        Value::Object(fields) => {
            let name = name_of_value(fields).map(str::to_owned);
            let changed = fields
                .iter_mut()
                .fold(false, |changed, (key, item)| mask_under(goes_by(key, name.as_deref()), item, finders) | changed);
            mask_keys(fields, finders) | changed
        }
        Value::Null | Value::Bool(_) => false,
    }
}

fn mask_keys(fields: &mut Map<String, Value>, finders: &[&dyn Finder]) -> bool {
    if fields.keys().all(|key| mask_text("", key, finders).is_none()) {
        return false;
    }
    let mut number = 1;
    for (key, mut item) in std::mem::take(fields) {
        let masked = mask_text("", &key, finders).unwrap_or_else(|| key.clone());
        let mut unique = masked.clone();
        while fields.contains_key(&unique) {
            number += 1;
            unique = marker::numbered(&masked, number);
        }
        // What is left of a key may be a secret's name. An object's values go by their own keys.
        if unique != key && !item.is_object() {
            mask_under(&unique, &mut item, finders);
        }
        fields.insert(unique, item);
    }
    true
}

/// Whether `mask_value` would change `value`.
pub fn finds_any(value: &Value, finders: &[&dyn Finder]) -> bool {
    let mut found = Vec::new();
    let search = each_text("", value, &mut |key, text| {
        locate(key, text, finders, &mut found);
        if found.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    search.is_break()
}

/// The kinds of data that the finders find in `value`.
pub fn kinds_found(value: &Value, finders: &[&dyn Finder]) -> BTreeSet<Kind> {
    let (mut found, mut kinds) = (Vec::new(), BTreeSet::new());
    _ = each_text("", value, &mut |key, text| {
        locate(key, text, finders, &mut found);
        kinds.extend(found.drain(..).map(|item| kind_of(&item)));
        ControlFlow::Continue(())
    });
    kinds
}

fn each_text(key: &str, value: &Value, visit: &mut impl FnMut(&str, &str) -> ControlFlow<()>) -> ControlFlow<()> {
    match value {
        Value::String(text) => visit(key, text),
        Value::Number(number) => visit(key, &number.to_compact_string()),
        Value::Array(items) => items.iter().try_for_each(|item| each_text(key, item, visit)),
        Value::Object(fields) => {
            let name = name_of_value(fields);
            fields.iter().try_for_each(|(key, item)| {
                visit("", key)?;
                each_text(goes_by(key, name), item, visit)
            })
        }
        Value::Null | Value::Bool(_) => ControlFlow::Continue(()),
    }
}

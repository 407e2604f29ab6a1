//! The rule reference and the JSON Schema of a policy file, both made from the types that read the file.

use std::fmt::Write;

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::Mode;
use super::settings::Chosen;
use crate::facts::ToolFacts;
use crate::rules::{RULES, RuleKind};
use crate::shapes::Entries;
use crate::targets::Trusted;

/// What a rule is for and how to set it, in Markdown.
pub struct Reference {
    pub name: &'static str,
    /// The first paragraph of `about`, on one line.
    pub summary: String,
    /// What it does, why, and an example.
    pub about: String,
    pub settings: Vec<Setting>,
}

pub struct Setting {
    /// Nested keys are joined by dots, with `NAME` for a key of one's own and `[]` for the items of a list.
    pub key: String,
    pub meaning: String,
}

impl Reference {
    pub fn of(kind: &RuleKind) -> Self {
        let schema = (kind.schema)(&mut generator()).to_value();
        let about = schema["description"].as_str().unwrap_or_default().to_owned();
        let mut settings = Vec::new();
        list_settings("", &schema, &mut Vec::new(), &mut settings);
        Self { name: kind.name, summary: one_line(about.split("\n\n").next().unwrap_or_default()), about, settings }
    }

    pub fn markdown(&self) -> String {
        let mut page = format!("{}\n\n| Setting | Meaning |\n|---|---|\n", self.about);
        for Setting { key, meaning } in &self.settings {
            _ = writeln!(page, "| `{key}` | {} |", meaning.replace('|', "\\|"));
        }
        page
    }
}

/// For editors. `backburn check` is stricter: it also reads expressions and patterns.
pub fn policy_schema() -> Value {
    let mut generator = generator();
    let settings_by_rule: Vec<_> = RULES
        .iter()
        .map(|kind| {
            json!({
                "if": {"properties": {"use": {"const": kind.name}}, "required": ["use"]},
                "then": {"properties": {"with": (kind.schema)(&mut generator)}},
            })
        })
        .collect();
    let names = RULES.iter().map(|kind| json!({"const": kind.name, "description": Reference::of(kind).summary}));
    let policy = json!({
        "type": "object",
        "properties": {
            "use": {"oneOf": names.collect::<Value>()},
            "with": {"description": "The rule's settings."},
            "mode": generator.subschema_for::<Mode>(),
        },
        "required": ["use"],
        "additionalProperties": false,
        "allOf": settings_by_rule,
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "backburn policy file",
        "type": ["object", "null"],
        "properties": {
            "defaults": {"type": "boolean", "description": "`false` turns the default policy off."},
            "trust": generator.subschema_for::<Option<Vec<Trusted>>>(),
            "tools": generator.subschema_for::<Entries<String, ToolFacts>>(),
            "settings": generator.subschema_for::<Option<Chosen>>(),
            "policies": {"type": ["object", "null"], "additionalProperties": policy},
        },
        "additionalProperties": false,
    })
}

fn generator() -> SchemaGenerator {
    SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator()
}

/// `seen` holds each mapping's keys with the place where they were listed, so that they are listed once.
fn list_settings<'a>(
    prefix: &str,
    schema: &'a Value,
    seen: &mut Vec<(&'a Value, String)>,
    settings: &mut Vec<Setting>,
) {
    let beneath = |key: &str| if prefix.is_empty() { key.to_owned() } else { format!("{prefix}.{key}") };
    let properties = &schema["properties"];
    if let Some((_, place)) = seen.iter().find(|(known, _)| *known == properties) {
        let owner = prefix.trim_end_matches("[]");
        let last = settings.last_mut().filter(|last| last.key == owner && !last.meaning.contains(place.as_str()));
        last.into_iter().for_each(|last| _ = write!(last.meaning, " Its keys are those of `{place}`."));
    } else if let Some(fields) = properties.as_object() {
        seen.push((properties, prefix.into()));
        for (key, property) in fields {
            let is_required = schema["required"].as_array().is_some_and(|keys| keys.iter().any(|known| known == key));
            let meaning = one_line(property["description"].as_str().unwrap_or_default());
            let meaning = if is_required && !meaning.contains("Required") { meaning + " Required." } else { meaning };
            settings.push(Setting { key: beneath(key), meaning });
            list_settings(&beneath(key), property, seen, settings);
        }
    }
    if schema["additionalProperties"].is_object() {
        list_settings(&beneath("NAME"), &schema["additionalProperties"], seen, settings);
    }
    if schema["items"].is_object() {
        list_settings(&format!("{prefix}[]"), &schema["items"], seen, settings);
    }
    for form in ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten() {
        list_settings(prefix, form, seen, settings);
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

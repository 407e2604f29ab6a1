//! Reading YAML, and writing it as a person would: short collections on one line, and quotes only where needed.

use std::fmt::Write;

use backburn_core::text;
use serde_json::Value;

const WIDTH: usize = 110;

pub fn parse(source: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(source, options)
        .map_err(|error| error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
}

/// Writes `key: value` as whole lines.
pub fn entry(out: &mut String, indent: usize, key: &str, value: &Value) {
    let head = format!("{:indent$}{}:", "", string(key, true));
    let line = inline(value, false);
    let is_simple = |item: &Value| match item {
        Value::Object(fields) => fields.is_empty(),
        Value::String(text) => !text.contains(' ') || text.chars().all(|c| c == ' ' || c.is_ascii_lowercase()),
        _ => true,
    };
    let fits = head.len() + line.len() < WIDTH;
    match value {
        Value::Object(fields) if !(fields.is_empty() || fits && fields.values().all(is_simple)) => {
            _ = writeln!(out, "{head}");
            fields.iter().for_each(|(key, value)| entry(out, indent + 2, key, value));
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            _ = writeln!(out, "{head}");
            items.iter().for_each(|value| item(out, indent + 2, value));
        }
        Value::Array(items) if !fits => {
            _ = writeln!(out, "{head} [");
            let items: Vec<_> = items.iter().map(|item| inline(item, true) + ",").collect();
            fill(out, indent + 2, "", items.iter().map(String::as_str));
            _ = writeln!(out, "{:indent$}  ]", "");
        }
        // Folding turns each line break back into one space, so it suits only text whose spaces come singly.
        Value::String(text)
            if !fits && text::visible(text) == *text && text.split(' ').all(|word| !word.is_empty()) =>
        {
            _ = writeln!(out, "{head} >-");
            fill(out, indent + 2, "", text.split(' '));
        }
        _ => _ = writeln!(out, "{head} {line}"),
    }
}

fn item(out: &mut String, indent: usize, value: &Value) {
    let mut line = inline(value, false);
    if let Some(fields) = value.as_object().filter(|_| indent + line.len() >= WIDTH) {
        line.clear();
        fields.iter().for_each(|(key, value)| entry(&mut line, indent + 2, key, value));
    }
    _ = writeln!(out, "{:indent$}- {}", "", line.trim_matches([' ', '\n']));
}

/// Writes text as comment lines, from which it can't break out.
pub fn comment(out: &mut String, indent: usize, text: &str) {
    fill(out, indent, "# ", text::visible(text).split(' '));
}

fn fill<'a>(out: &mut String, indent: usize, lead: &str, words: impl Iterator<Item = &'a str>) {
    let mut line = String::new();
    for word in words {
        if !line.is_empty() && indent + line.len() + word.len() >= WIDTH {
            _ = writeln!(out, "{:indent$}{lead}{}", "", std::mem::take(&mut line));
        }
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    _ = writeln!(out, "{:indent$}{lead}{line}", "");
}

fn inline(value: &Value, nested: bool) -> String {
    match value {
        Value::String(text) => string(text, nested),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| inline(item, true)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, item)| format!("{}: {}", string(key, true), inline(item, true)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn string(text: &str, nested: bool) -> String {
    if text::visible(text) != text {
        return escaped(text);
    }
    let is_plain = text.starts_with(|c: char| c.is_alphanumeric() || "/_(".contains(c))
        && !(nested && text.contains([',', '[', ']', '{', '}', ':', '?']))
        && parse(&format!("k: {text}")).is_ok_and(|read| read["k"] == text);
    if is_plain {
        text.into()
    } else if text.contains(['"', '\\']) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        format!("\"{text}\"")
    }
}

/// A double-quoted string with nothing hidden in it. YAML and CEL read it alike.
pub fn escaped(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            c if text::visible(c.encode_utf8(&mut [0; 4])).len() == c.len_utf8() => quoted.push(c),
            c => _ = write!(quoted, "\\U{:08x}", u32::from(c)),
        }
    }
    quoted + "\""
}

//! A mistake in a policy's settings, and where among them it is.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    pub help: Option<String>,
    /// The keys, and list positions, that lead to the mistake.
    pub path: Vec<String>,
    pub part: Part,
}

/// Which part of the entry at a path is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Key,
    Value,
    /// These bytes of a string value.
    Within(Range<usize>),
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, path: Vec::new(), part: Part::Value }
    }

    pub(crate) fn bad_regex(error: regex::Error) -> Self {
        // The lines above the last one draw the pattern, which the report shows anyway.
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Self::new(format!("not a valid regular expression: {cause}"))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn part(self, part: Part) -> Self {
        Self { part, ..self }
    }

    /// Places the problem under `keys`, outermost first.
    pub fn under(mut self, keys: &[&str]) -> Self {
        self.path.splice(0..0, keys.iter().map(|key| (*key).to_owned()));
        self
    }

    /// Places the problem at the first key or string in `settings` that holds `name`.
    pub fn pointing_at(self, name: &str, settings: &Value) -> Self {
        fn find(problem: &Problem, name: &str, value: &Value) -> Option<Problem> {
            match value {
                Value::String(text) => {
                    text.find(name).map(|at| problem.clone().part(Part::Within(at..at + name.len())))
                }
                Value::Array(items) => {
                    let mut items = items.iter().enumerate();
                    items.find_map(|(index, item)| Some(find(problem, name, item)?.under(&[&index.to_string()])))
                }
                Value::Object(fields) => fields.iter().find_map(|(key, item)| {
                    let found = if key == name { problem.clone().part(Part::Key) } else { find(problem, name, item)? };
                    Some(found.under(&[key]))
                }),
                _ => None,
            }
        }
        find(&self, name, settings).unwrap_or(self)
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", text::visible(&self.path.join(".")))?;
        }
        write!(f, "{}", text::visible(&self.message))?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

/// Reads settings into their type. A failure says where, and suggests the name that was probably meant.
pub fn settings<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    let mut value = std::borrow::Cow::Borrowed(value);
    loop {
        let error = match serde_path_to_error::deserialize(&*value) {
            Ok(settings) => return Ok(settings),
            Err(error) => error,
        };
        let path = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } | Segment::Enum { variant: key } => Some(key.clone()),
            Segment::Unknown => None,
        });
        let (path, message): (Vec<_>, _) = (path.collect(), error.inner().to_string());
        let pointer: String =
            path.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect();
        // One of a fixed set of words, such as `DENY`, means the same in any letter case.
        let is_listed = |word: &str| message.split('`').skip(3).step_by(2).any(|listed| listed == word.to_lowercase());
        match value.to_mut().pointer_mut(&pointer) {
            Some(Value::String(word))
                if message.starts_with("unknown variant") && is_listed(word) && *word != word.to_lowercase() =>
            {
                *word = word.to_lowercase();
            }
            _ => return Err(Problem { path, ..reword(&message) }),
        }
    }
}

/// Puts serde's messages in the words of someone who writes YAML.
fn reword(message: &str) -> Problem {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let wrong = quoted.next().unwrap_or_default();
    let unknown =
        |what: &str| Problem::new(format!("unknown {what} `{wrong}`")).help(text::hint(wrong, quoted.clone()));
    if message.starts_with("unknown field") {
        unknown("key").part(Part::Key)
    } else if message.starts_with("unknown variant") {
        unknown("value")
    } else if message.starts_with("missing field") {
        Problem::new(format!("`{wrong}` is missing")).part(Part::Key)
    } else if let Some((found, expected)) =
        message.strip_prefix("invalid type: ").and_then(|rest| rest.rsplit_once(", expected "))
    {
        let expected = match expected {
            "f64" => "a number",
            "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number",
            "a boolean" => "true or false",
            "a sequence" => "a list",
            "string or map" => "a name",
            other if other == "a map" || other.starts_with("struct ") => "a mapping",
            other => other,
        };
        let problem = Problem::new(format!("expected {expected}, found {}", found.replace("sequence", "a list")));
        let quoted_text = found.strip_prefix("string \"").and_then(|text| text.strip_suffix('"'));
        match quoted_text {
            Some(text) if expected == "a list" => problem.help(format!("write [{text}]")),
            Some(text) if text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok() => {
                problem.help("remove the quotes")
            }
            _ => problem,
        }
    } else {
        Problem::new(message)
    }
}

//! One entry under `policies`, in any of the ways in which it can name its handler and parameters.

use std::rc::Rc;

use backburn_core::problem::Problem;
use backburn_core::text;
use serde_json::{Map, Value};

use crate::builtins;
use crate::output::Output;
use crate::params::Params;

const KEYS: [&str; 15] = [
    "type",
    "function",
    "handler",
    "callable",
    "factory_params",
    "condition",
    "set_labels",
    "ask_timeout",
    "config",
    "on",
    "prompt",
    "reason",
    "llm",
    "name",
    "description",
];

pub fn translate(entry: &Value, llm: Option<&Value>, state_writers: &Rc<[String]>) -> Output {
    let llm = entry.get("llm").or(llm);
    let fresh = || Output { llm: llm.cloned(), state_writers: state_writers.clone(), ..Output::default() };
    let mut output = fresh();
    let translated = call(entry).and_then(|(path, params)| builtins::find(path)?(&Params::new(params), &mut output));
    if let Err(problem) = translated {
        output = fresh();
        output.not_carried_over(problem.to_string());
    }
    for key in entry.as_object().into_iter().flat_map(Map::keys).filter(|key| !KEYS.contains(&key.as_str())) {
        let hint = text::closest(key, KEYS).map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        output.not_carried_over(format!("the key {}, which Omnigent ignores too{hint}", text::quote(key)));
    }
    for function in ["function", "handler", "callable"].into_iter().filter_map(|key| entry[key].as_object()) {
        for key in function.keys().filter(|key| !["path", "arguments"].contains(&key.as_str())) {
            output.not_carried_over(format!(
                "the key {} beside `path`: parameters go under `arguments`",
                text::quote(key)
            ));
        }
    }
    if !entry["on"].is_null() && !output.policies.is_empty() {
        output.comment("`on` is left out: it has no effect in Omnigent.");
    }
    output
}

/// Whether its handler is code that only Omnigent can run.
pub fn is_custom(entry: &Value) -> bool {
    call(entry).is_ok_and(|(path, _)| builtins::find(path).is_err())
}

/// Whether there is what looks like an entry anywhere in this value.
pub fn is_within(value: &Value) -> bool {
    let names_handler = |key: &str, path: &str| {
        key == "handler" || ["function", "callable", "path"].contains(&key) && builtins::find(path.trim()).is_ok()
    };
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, item)| item.as_str().is_some_and(|path| names_handler(key, path)) || is_within(item)),
        Value::Array(items) => items.iter().any(is_within),
        _ => false,
    }
}

/// Its CEL expression, if that updates the shared state.
pub fn state_writer(entry: &Value) -> Option<String> {
    let (_, params) = call(entry).ok()?;
    params.get("expression")?.as_str().filter(|source| source.contains("state_updates")).map(str::to_owned)
}

/// The handler's dotted path, and its parameters.
fn call(entry: &Value) -> Result<(&str, Map<String, Value>), Problem> {
    let mut params = mapping(&entry["factory_params"], "factory_params")?;
    let named = ["function", "handler", "callable"].into_iter().map(|key| &entry[key]).find(|value| !value.is_null());
    let kind = entry["type"].as_str().map(|kind| kind.trim().to_lowercase());
    match (kind.as_deref(), named.unwrap_or(entry)) {
        (Some("prompt"), _) => {
            params
                .extend(["prompt", "reason"].into_iter().filter_map(|key| Some((key.into(), entry.get(key)?.clone()))));
            Ok((builtins::PROMPT_POLICY, params))
        }
        (Some(other), _) if !["function", "python"].contains(&other) => {
            Err(Problem::new(format!("a policy of the type {}", text::quote(other))))
        }
        (_, Value::String(path)) => Ok((path.trim(), params)),
        (_, function) => {
            let path = function["path"].as_str().ok_or_else(|| Problem::new("it names no `handler` or `function`"))?;
            let arguments = mapping(&function["arguments"], "arguments")?;
            if !arguments.is_empty() && !params.is_empty() {
                return Err(Problem::new("it has both `factory_params` and `arguments`").help("keep one"));
            }
            params.extend(arguments);
            Ok((path.trim(), params))
        }
    }
}

fn mapping(value: &Value, key: &str) -> Result<Map<String, Value>, Problem> {
    match value {
        Value::Null => Ok(Map::new()),
        Value::Object(fields) => Ok(fields.clone()),
        _ => Err(Problem::new("expected a mapping").under(&[key])),
    }
}

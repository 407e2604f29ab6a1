//! The builtins that ask a model, as `judge` policies.

use backburn_core::problem::{self, Problem};
use backburn_core::text;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::output::Output;
use crate::params::{Action, Params};

/// Each provider's OpenAI-compatible API, and the variable that usually holds its key.
const PROVIDERS: &[(&str, &str, Option<&str>)] = &[
    ("anthropic", "https://api.anthropic.com/v1", Some("ANTHROPIC_API_KEY")),
    ("deepseek", "https://api.deepseek.com/v1", Some("DEEPSEEK_API_KEY")),
    ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", Some("GEMINI_API_KEY")),
    ("groq", "https://api.groq.com/openai/v1", Some("GROQ_API_KEY")),
    ("moonshot", "https://api.moonshot.cn/v1", Some("MOONSHOT_API_KEY")),
    ("ollama", "http://localhost:11434/v1", None),
    ("openai", "https://api.openai.com/v1", Some("OPENAI_API_KEY")),
    ("openrouter", "https://openrouter.ai/api/v1", Some("OPENROUTER_API_KEY")),
    ("xai", "https://api.x.ai/v1", Some("XAI_API_KEY")),
];
/// Stands in for a key that the configuration spells out.
const OWN_KEY: &str = "BACKBURN_JUDGE_KEY";
const TRIVIAL: &str = "The prompt must need a capable model. Object to a trivial one, such as a greeting, a simple \
    fact or a small sum, which a cheap model would answer as well.";

#[derive(Deserialize)]
struct Llm {
    model: String,
    connection: Option<Connection>,
    request_timeout: Option<u32>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Default, Deserialize)]
struct Connection {
    base_url: Option<String>,
    api_key: Option<String>,
}

pub fn prompt_policy(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        prompt: String,
        reason: Option<String>,
    }
    let Given { prompt, reason } = params.read()?;
    let on = ["prompt", "tool_call", "tool_result", "response"];
    judge(out, json!({"instruction": prompt, "on": on, "reason": reason}))?;
    out.comment(
        "Each of these events costs a model's answer, and one over `max_bytes` is denied. Narrow `on` if you can.",
    );
    Ok(())
}

pub fn intent_based_authorization(params: &Params, out: &mut Output) -> Result<(), Problem> {
    params.none()?;
    judge(out, json!({"preset": "unrelated"}))
}

pub fn detect_task_switch(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        min_turns: Option<u32>,
        history_window: Option<u32>,
        action: Option<Action>,
        classification_prompt: Option<String>,
    }
    let given: Given = params.read()?;
    let settings = json!({
        "preset": "task_changed",
        "instruction": given.classification_prompt,
        // A first prompt has nothing to differ from.
        "after": given.min_turns.map(|turns| turns.max(1)),
        "history": given.history_window,
        "action": given.action,
    });
    judge(out, settings)
}

pub fn deny_trivial_to_expensive_model(params: &Params, out: &mut Output) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Given {
        expensive_models: Vec<String>,
        classification_prompt: Option<String>,
    }
    let given: Given = params.read()?;
    let guidance = given.classification_prompt.map(|prompt| format!("\n{prompt}")).unwrap_or_default();
    let settings = json!({
        "instruction": format!("{TRIVIAL}{guidance}"),
        "on": "prompt",
        "models": given.expensive_models,
        "action": "deny",
        "reason": "This is too simple for an expensive model",
    });
    judge(out, settings)?;
    out.comment("It applies once a `usage` event has named the session's model.");
    Ok(())
}

fn judge(out: &mut Output, settings: Value) -> Result<(), Problem> {
    let llm = out.llm().ok_or_else(|| {
        Problem::new("it needs a model, and the configuration has no `llm`").help("add one, or write a `judge` policy")
    })?;
    let llm = problem::settings(llm).map_err(|problem| problem.under(&["llm"]))?;
    let mut with = endpoint(llm, out)?;
    if let (Some(with), Value::Object(settings)) = (with.as_object_mut(), settings) {
        with.extend(settings);
    }
    out.policy("judge", with);
    Ok(())
}

fn endpoint(llm: Llm, out: &mut Output) -> Result<Value, Problem> {
    let unprefixed = if llm.model.starts_with("databricks-") { "databricks" } else { "openai" };
    let (provider, model) = llm.model.split_once('/').unwrap_or((unprefixed, &llm.model));
    let Connection { base_url, api_key } = llm.connection.unwrap_or_default();
    let has_profile = llm.rest.contains_key("profile");
    let (url, usual_key) = match (&base_url, PROVIDERS.iter().find(|(name, ..)| *name == provider)) {
        (Some(url), _) if url.contains('$') => {
            return Err(Problem::new("`llm.connection.base_url` comes from the environment").help("write the URL out"));
        }
        (Some(url), _) => (url.as_str(), None),
        (None, Some((_, url, key))) if !has_profile => (*url, *key),
        (None, _) => {
            let problem = Problem::new(format!("the URL of the model {} is not known", text::quote(&llm.model)));
            return Err(problem.help("give an OpenAI-compatible one as `llm.connection.base_url`"));
        }
    };
    let key_env = match api_key.as_deref().map(variable) {
        None => usual_key,
        Some(Some(name)) => Some(name),
        Some(None) => {
            out.not_carried_over(format!("the key in `llm.connection.api_key`; put it in the variable {OWN_KEY}"));
            Some(OWN_KEY)
        }
    };
    if !llm.rest.is_empty() {
        let keys: Vec<_> = llm.rest.keys().map(|key| text::name(key)).collect();
        out.comment(format!("The judge does not use these of `llm`: {}.", keys.join(", ")));
    }
    out.comment("If the model gives no answer in time, the event is denied.");
    let deadline = llm.request_timeout.map(|seconds| format!("{seconds}s"));
    Ok(json!({"url": url, "model": model, "key_env": key_env, "deadline": deadline}))
}

/// The name in `${NAME}` or `$NAME`.
fn variable(value: &str) -> Option<&str> {
    let name = value.strip_prefix('$')?;
    let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then_some(name)
}

//! What a `judge` policy may say.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::duration::Period;
use crate::glob::ToolPattern;
use crate::problem::Problem;
use crate::rules::Objection;
use crate::shapes::OneOrMany;

const MAX_HISTORY: usize = 100;

/// Asks a language model whether an event keeps to an instruction.
///
/// Some limits can be said only in words. The model can object and nothing more: its consent lifts no other
/// policy's objection, and no answer is a denial.
///
/// ```yaml
/// policies:
///   no_promises:
///     use: judge
///     with:
///       url: http://localhost:11434/v1
///       model: qwen3:8b
///       instruction: Mail must not promise a refund or a discount.
///       tools: [send_*]
///       action: ask
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The base URL of an OpenAI-compatible API, such as `https://api.openai.com/v1`.
    pub(super) url: String,
    /// The model's name at that endpoint.
    pub(super) model: String,
    /// The environment variable that holds the API key. By default no key is sent.
    pub(super) key_env: Option<String>,
    /// What the model is to check, in plain words. With a `preset`, it is further guidance.
    pub(super) instruction: Option<String>,
    /// A ready-made instruction: `unrelated` objects to calls that don't serve the person's task, and `task_changed`
    /// to a prompt that starts another task.
    pub(super) preset: Option<Preset>,
    /// The events to judge by an `instruction` alone. The default is `tool_call`.
    on: Option<OneOrMany<Subject>>,
    /// The tools whose calls and results are judged. The default is all.
    pub(super) tools: Option<OneOrMany<ToolPattern>>,
    /// Judge only while the agent runs on one of these models, as its latest `usage` event says. `*` matches any text.
    pub(super) models: Option<OneOrMany<String>>,
    /// What an objection becomes. The default is `ask` with a preset, and otherwise the model's choice.
    pub(super) action: Option<Objection>,
    /// The message for an objection, ahead of the model's own words.
    pub(super) reason: Option<String>,
    /// The task that a preset starts from, for front ends that see no prompts.
    pub(super) task: Option<String>,
    /// How many of the person's prompts a preset remembers, up to 100. The default is 10.
    #[serde(default = "number::<10>")]
    pub(super) history: usize,
    /// How many prompts set the task before `task_changed` judges one. The default is 1.
    #[serde(default = "number::<1>")]
    pub(super) after: usize,
    /// How long to wait for the answer. The default is `8s`, which is within a hook's own deadline.
    #[serde(default = "usual_deadline")]
    pub(super) deadline: Period,
    /// The largest event that the model is shown; a larger one gets the `action`. The default is 32768.
    #[serde(default = "number::<32768>")]
    pub(super) max_bytes: usize,
    /// What to mask before the model sees it. Secrets always are.
    #[serde(default)]
    pub(super) hide: Hide,
    /// More fields for the request, such as `max_tokens`. A `null` removes `temperature` or `response_format`.
    #[serde(default)]
    pub(super) options: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Preset {
    Unrelated,
    TaskChanged,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Subject {
    ToolCall,
    ToolResult,
    Prompt,
    Response,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Hide {
    /// Whether to mask personal data too, as `redact` does. The default is false.
    personal: bool,
    /// Regular expressions whose matches are masked.
    patterns: Vec<String>,
}

fn number<const N: usize>() -> usize {
    N
}

fn usual_deadline() -> Period {
    Period::seconds(8)
}

impl Settings {
    pub(super) fn subjects(&self) -> Vec<Subject> {
        match (&self.on, self.preset) {
            (Some(on), _) => on.0.clone(),
            (None, Some(Preset::TaskChanged)) => vec![Subject::Prompt],
            (None, _) => vec![Subject::ToolCall],
        }
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        let is_blank = |words: &String| words.trim().is_empty();
        let has_tools =
            self.subjects().iter().any(|subject| matches!(subject, Subject::ToolCall | Subject::ToolResult));
        let empty = "with an empty list this would judge nothing";
        let mistakes = [
            (is_blank(&self.model), "model", "the model has no name"),
            (self.instruction.as_ref().is_some_and(is_blank), "instruction", "the instruction is empty"),
            (self.preset.is_some() && self.on.is_some(), "on", "a preset chooses its own events"),
            (self.preset.is_none() && self.task.is_some(), "task", "only a preset reads `task`"),
            (self.subjects().is_empty(), "on", empty),
            (self.tools.as_ref().is_some_and(|tools| tools.0.is_empty()), "tools", empty),
            (self.models.as_ref().is_some_and(|models| models.0.is_empty()), "models", empty),
            (self.tools.is_some() && !has_tools, "tools", "prompts and responses have no tool"),
            (!(1..=MAX_HISTORY).contains(&self.history), "history", "expected a number from 1 to 100"),
            (!(1..=self.history).contains(&self.after), "after", "expected a number from 1 to `history`"),
            (self.max_bytes == 0, "max_bytes", "expected a number above 0"),
            (
                ["model", "messages", "stream"].iter().any(|field| self.options.contains_key(*field)),
                "options",
                "`model`, `messages` and `stream` can't be set here",
            ),
        ];
        if let Some((_, key, message)) = mistakes.into_iter().find(|(is_made, ..)| *is_made) {
            return Err(Problem::new(message).under(&[key]));
        }
        if self.instruction.is_none() && self.preset.is_none() {
            return Err(Problem::new("the model has nothing to check").help("add an `instruction` or a `preset`"));
        }
        Ok(())
    }
}

//! What one of Omnigent's policies becomes.

use serde_json::Value;

#[derive(Default)]
pub struct Output {
    pub(crate) llm: Option<Value>,
    /// The CEL expressions beside this entry that update the state that all share.
    pub(crate) state_writers: std::rc::Rc<[String]>,
    /// The key of the shared state under which it keeps a risk score.
    pub(crate) score_key: Option<String>,
    /// Each with the ending of its name, its rule and its settings.
    pub(crate) policies: Vec<(String, &'static str, Value)>,
    pub(crate) tools: Vec<(String, Value)>,
    pub(crate) comments: Vec<String>,
    pub(crate) losses: Vec<String>,
}

impl Output {
    /// Adds a policy under the entry's own name. Settings that are null are left out.
    pub fn policy(&mut self, rule: &'static str, with: Value) {
        self.policy_named("", rule, with);
    }

    /// Adds a policy named `ENTRY_suffix`, for an entry that becomes several.
    pub fn policy_named(&mut self, suffix: &str, rule: &'static str, mut with: Value) {
        if let Value::Object(settings) = &mut with {
            settings.retain(|_, value| !value.is_null());
        }
        self.policies.push((suffix.into(), rule, with));
    }

    /// Adds an entry to the file's `tools`.
    pub fn tool(&mut self, pattern: &str, facts: Value) {
        self.tools.push((pattern.into(), facts));
    }

    /// A sentence to print above the policy.
    pub fn comment(&mut self, text: impl Into<String>) {
        self.comments.push(text.into());
    }

    /// Names something that the imported file does not do. The command then exits with 1.
    pub fn not_carried_over(&mut self, text: impl Into<String>) {
        self.losses.push(text.into());
    }

    /// The configuration's `llm` block, as written.
    pub fn llm(&self) -> Option<&Value> {
        self.llm.as_ref()
    }
}

//! One policy file, read and checked.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::diagnostic::LoadError;
use super::settings::Chosen;
use super::yaml;
use crate::facts::ToolFacts;
use crate::glob::ToolPattern;
use crate::problem::{self, Part, Problem};
use crate::rules::{self, Rule, RuleKind};
use crate::shapes::Entries;
use crate::targets::Trusted;
use crate::text;

pub const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_PROBLEMS_SHOWN: usize = 20;

#[derive(Clone, Default)]
pub struct PolicyFile {
    pub(super) defaults: Option<bool>,
    pub(super) trust: Vec<Trusted>,
    pub(super) tools: Vec<(ToolPattern, ToolFacts)>,
    pub(super) settings: Chosen,
    pub(super) policies: Vec<(String, Spec, Arc<dyn Rule>)>,
}

/// A policy as it was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(rename = "use")]
    pub rule: String,
    #[serde(default)]
    pub with: Option<Map<String, Value>>,
    #[serde(default)]
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Enforce,
    /// It remembers and is logged, and changes no verdict.
    Observe,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    defaults: Option<bool>,
    trust: Option<Vec<Trusted>>,
    #[serde(default)]
    tools: Entries<ToolPattern, ToolFacts>,
    settings: Option<Chosen>,
    #[serde(default)]
    policies: Entries<String, Value>,
}

impl Spec {
    pub(super) fn build(&self, custom: &[RuleKind]) -> Result<Arc<dyn Rule>, Problem> {
        // A setting left blank would quietly take its default.
        if let Some((key, _)) = self.with.iter().flatten().find(|(_, value)| value.is_null()) {
            return Err(Problem::new(format!("`{key}` has no value"))
                .help("give it one, or remove the line")
                .under(&["with", key]));
        }
        rules::build(&self.rule, &self.with.clone().unwrap_or_default().into(), custom)
    }
}

pub(super) fn check_name(name: &str) -> Result<(), Problem> {
    let allowed = |c: char| c.is_alphanumeric() || "_-. ".contains(c);
    if name.is_empty() || name.len() > 100 || !name.chars().all(allowed) {
        let help = "use up to 100 letters, digits, `_`, `-` and `.`";
        return Err(Problem::new(format!("{} can't name a policy", text::quote(name))).help(help).part(Part::Key));
    }
    Ok(())
}

/// Reads YAML as strictly as a policy file is read. `file` names it in errors.
pub fn read_yaml(file: &str, source: &str) -> Result<Value, LoadError> {
    if source.len() > MAX_FILE_BYTES {
        let problem = Problem::new(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        return Err(LoadError::new(file, "", [(problem, 0..0)]));
    }
    let source = text::without_bom(source);
    yaml::parse(source).map_err(|problem| LoadError::new(file, source, [problem]))
}

impl PolicyFile {
    /// Reads the text of a policy file. `file` names it in errors.
    pub fn parse(file: &str, source: &str) -> Result<Self, LoadError> {
        Self::parse_with(file, source, &[])
    }

    /// Like `parse`, for a file that may also use these rules.
    pub fn parse_with(file: &str, source: &str, custom: &[RuleKind]) -> Result<Self, LoadError> {
        let value = read_yaml(file, source)?;
        Self::from_value(&value, custom).map_err(|problems| Self::report(file, source, problems))
    }

    /// Places problems, found by any check, in the file's text.
    pub fn report(file: &str, source: &str, problems: Vec<Problem>) -> LoadError {
        let source = text::without_bom(source);
        let located = problems.into_iter().take(MAX_PROBLEMS_SHOWN).map(|problem| {
            let range = yaml::locate(source, &problem);
            (problem, range)
        });
        LoadError::new(file, source, located)
    }

    fn from_value(value: &Value, custom: &[RuleKind]) -> Result<Self, Vec<Problem>> {
        let written: Written = match value {
            Value::Null => Written::default(),
            Value::Object(_) => problem::settings(value).map_err(|problem| vec![problem])?,
            _ => return Err(vec![Problem::new("expected a mapping, with keys such as `policies`")]),
        };
        let (mut policies, mut problems) = (Vec::new(), Vec::new());
        for (name, value) in written.policies.0 {
            let built = check_name(&name).and_then(|()| {
                let spec: Spec = problem::settings(&value)?;
                Ok((spec.build(custom)?, spec))
            });
            match built {
                Ok((rule, spec)) => policies.push((name, spec, rule)),
                Err(problem) => problems.push(problem.under(&["policies", &name])),
            }
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        Ok(Self {
            defaults: written.defaults,
            trust: written.trust.unwrap_or_default(),
            tools: written.tools.0,
            settings: written.settings.unwrap_or_default(),
            policies,
        })
    }

    /// Adds entries to the file's `trust` list.
    pub fn trusting(mut self, entries: impl IntoIterator<Item = Trusted>) -> Self {
        self.trust.extend(entries);
        self
    }

    /// Overrides the file's `defaults`, if a choice is given.
    pub fn with_defaults(self, defaults: Option<bool>) -> Self {
        Self { defaults: defaults.or(self.defaults), ..self }
    }

    /// This file and another of the same level, as one. Where both make a choice, this one's stands.
    pub fn joined(&self, other: &Self) -> Result<Self, Problem> {
        if let Some((name, ..)) =
            other.policies.iter().find(|(name, ..)| self.policies.iter().any(|own| own.0 == *name))
        {
            let problem = Problem::new(format!("the server's own file already has a policy named `{name}`"));
            return Err(problem.help("choose another name").part(Part::Key).under(&["policies", name]));
        }
        Ok(Self {
            defaults: self.defaults.or(other.defaults),
            trust: [&self.trust[..], &other.trust].concat(),
            tools: [&self.tools[..], &other.tools].concat(),
            settings: self.settings.or(other.settings),
            policies: [&self.policies[..], &other.policies].concat(),
        })
    }

    pub fn policy_count(&self) -> usize {
        self.policies.len()
    }

    pub fn policy_names(&self) -> impl Iterator<Item = &str> {
        self.policies.iter().map(|(name, ..)| name.as_str())
    }
}

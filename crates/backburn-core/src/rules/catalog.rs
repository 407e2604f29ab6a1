//! The rules that a policy can name.

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Rule, access, budget, cel_rule, flow, judge, limit, personal_data, redact, risk_score};
use crate::problem::{self, Problem};
use crate::text;

type Build = fn(&Value) -> Result<Arc<dyn Rule>, Problem>;

/// One value of a policy's `use`.
#[derive(Clone, Copy)]
pub struct RuleKind {
    pub name: &'static str,
    build: Build,
    /// The schema of its `with`. The descriptions in it are the rule's reference.
    pub(crate) schema: fn(&mut SchemaGenerator) -> Schema,
}

const fn kind<Settings: JsonSchema>(name: &'static str, build: Build) -> RuleKind {
    RuleKind { name, build, schema: Settings::json_schema }
}

pub const RULES: &[RuleKind] = &[
    kind::<flow::Flow>("flow", flow::build),
    kind::<access::Settings>("access", access::build),
    kind::<risk_score::RiskScore>("risk_score", risk_score::build),
    kind::<limit::Settings>("limit", limit::build),
    kind::<budget::Settings>("budget", budget::build),
    kind::<personal_data::Settings>("personal_data", personal_data::build),
    kind::<redact::Settings>("redact", redact::build),
    kind::<judge::Settings>("judge", judge::build),
    kind::<cel_rule::Settings>("rule", cel_rule::build),
];

impl RuleKind {
    /// A rule of a program's own, which a policy's `with` is read into.
    pub fn custom<R: Rule + DeserializeOwned + 'static>(name: &'static str) -> Self {
        kind::<Value>(name, |with| Ok(Arc::new(problem::settings::<R>(with)?)))
    }

    pub fn named(name: &str) -> Result<&'static Self, Problem> {
        Self::among(name, &[])
    }

    fn among<'a>(name: &str, custom: &'a [Self]) -> Result<&'a Self, Problem> {
        let known = || RULES.iter().chain(custom);
        known().find(|kind| kind.name == name).ok_or_else(|| {
            Problem::new(format!("unknown rule `{name}`")).help(text::hint(name, known().map(|kind| kind.name)))
        })
    }
}

/// Builds the rule that a policy's `use` and `with` describe.
pub fn build(name: &str, with: &Value, custom: &[RuleKind]) -> Result<Arc<dyn Rule>, Problem> {
    let kind = RuleKind::among(name, custom).map_err(|problem| problem.under(&["use"]))?;
    (kind.build)(with).map_err(|problem| problem.under(&["with"]))
}

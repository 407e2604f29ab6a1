//! The rules that a policy can name.

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;

use super::{Rule, access, budget, cel_rule, flow, judge, limit, personal_data, redact, risk_score};
use crate::problem::Problem;
use crate::text;

type Build = fn(&Value) -> Result<Arc<dyn Rule>, Problem>;

/// One value of a policy's `use`.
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
    pub fn named(name: &str) -> Result<&'static Self, Problem> {
        RULES.iter().find(|kind| kind.name == name).ok_or_else(|| {
            Problem::new(format!("unknown rule `{name}`")).help(text::hint(name, RULES.iter().map(|kind| kind.name)))
        })
    }
}

/// Builds the rule that a policy's `use` and `with` describe.
pub fn build(name: &str, with: &Value) -> Result<Arc<dyn Rule>, Problem> {
    let kind = RuleKind::named(name).map_err(|problem| problem.under(&["use"]))?;
    (kind.build)(with).map_err(|problem| problem.under(&["with"]))
}

//! Mistakes in a file that loads: rules that can't fire, thresholds out of reach, and names that no tool has.

use serde_json::Value;

use super::file::{Mode, PolicyFile, Spec};
use crate::glob::ToolPattern;
use crate::problem::{Part, Problem};
use crate::rules::surroundings::{Ceiling, Surroundings};

impl PolicyFile {
    /// `tools` are the MCP definitions of every tool that the file is meant for.
    pub fn check(&self, tools: Option<&[Value]>) -> Vec<Problem> {
        let ceilings = |except: &str| {
            let others = self.policies.iter().filter(|(name, spec, _)| name != except && spec.mode == Mode::Enforce);
            let ceilings = others.filter_map(|(name, _, rule)| {
                Some(Ceiling { policy: name, most: rule.most_calls()?, tools: rule.named_tools() })
            });
            ceilings.collect()
        };
        let mut problems = Vec::new();
        let around = Surroundings { tools, ceilings: Vec::new() };
        for (pattern, _) in &self.tools {
            problems.extend(unknown(pattern, &around).map(|it| it.part(Part::Key).under(&["tools", pattern.as_str()])));
        }
        for (name, spec, rule) in &self.policies {
            let around = Surroundings { tools, ceilings: ceilings(name) };
            let with = spec.with.clone().unwrap_or_default().into();
            // The names in an expression are no patterns, and the rule checks them itself.
            let mut patterns = if spec.rule == "rule" { Vec::new() } else { rule.named_tools() };
            patterns.sort();
            patterns.dedup();
            let names = patterns.iter().filter_map(|it| Some(unknown(it, &around)?.pointing_at(it.as_str(), &with)));
            let found = names.chain(rule.check(&around)).chain(self.overtaken(name, spec));
            problems.extend(found.map(|problem| problem.under(&["policies", name, "with"])));
        }
        problems
    }

    /// Thresholds for asking that lie where another policy, which measures the same, already denies.
    fn overtaken(&self, name: &str, spec: &Spec) -> Vec<Problem> {
        let setting = |spec: &Spec, key: &str| spec.with.as_ref().and_then(|with| with.get(key)).cloned();
        let is_set = |spec: &Spec, action: &str| setting(spec, "action").is_some_and(|chosen| chosen == action);
        let (measure, limit, key): (&[&str], _, _) = match spec.rule.as_str() {
            "budget" => (&["per", "period", "prices"], "cap", "ask_at"),
            "risk_score" if !is_set(spec, "deny") => {
                (&["points", "labels", "label_keys", "start", "half_life", "guard"], "threshold", "threshold")
            }
            _ => return Vec::new(),
        };
        let denies = |other: &Spec| match other.rule.as_str() {
            "budget" => !is_set(other, "ask") && setting(other, "models").is_none(),
            _ => is_set(other, "deny"),
        };
        let rivals = self.policies.iter().filter(|(other_name, other, _)| {
            let is_alike =
                other.rule == spec.rule && measure.iter().all(|key| setting(other, key) == setting(spec, key));
            other_name != name && other.mode == Mode::Enforce && is_alike && denies(other)
        });
        let limits = rivals.filter_map(|(name, other, _)| Some((name, setting(other, limit)?.as_f64()?)));
        let Some((rival, limit)) = limits.min_by(|one, other| one.1.total_cmp(&other.1)) else { return Vec::new() };
        let problem = Problem::new(format!("nobody is ever asked at this threshold: `{rival}` denies from {limit}"))
            .help(format!("ask below {limit}"));
        let is_late = |threshold: &Value| threshold.as_f64().is_some_and(|threshold| threshold >= limit);
        match setting(spec, key) {
            Some(Value::Array(thresholds)) => {
                let late = thresholds.iter().enumerate().filter(|(_, threshold)| is_late(threshold));
                late.map(|(index, _)| problem.clone().under(&[key, &index.to_string()])).collect()
            }
            threshold => threshold.filter(is_late).map(|_| problem.under(&[key])).into_iter().collect(),
        }
    }
}

fn unknown(pattern: &ToolPattern, around: &Surroundings) -> Option<Problem> {
    let server = pattern.as_str().split_once('/').map(|(server, _)| server);
    around.unknown_tool(server, pattern.as_str(), |tool| pattern.could_match(tool))
}

//! The policy file being written.

use std::collections::HashSet;
use std::path::PathBuf;

use backburn_core::policy::PolicyFile;
use backburn_core::text;
use serde_json::{Map, Value, json};

use crate::output::Output;
use crate::{Imported, yaml};

const HEAD: &str = "\
# Imported from Omnigent.

# Omnigent has no counterpart to `flow`, backburn's default policy. Remove this line to have it too.
defaults: false
";

#[derive(Default)]
pub struct Document {
    /// The shortest `ask_timeout`, in seconds.
    pub ask_timeout: Option<u64>,
    /// The first `llm` block, which serves agents that have none.
    pub llm: Option<Value>,
    /// The sub-agents that `tools.agents` lists, and those that were read: the parent's folder, and a name.
    pub listed_agents: Vec<(PathBuf, String)>,
    pub read_agents: HashSet<(PathBuf, String)>,
    names: HashSet<String>,
    tools: Map<String, Value>,
    policies: String,
    losses: Vec<String>,
}

impl Document {
    /// Adds what the entry `name` became. If it is not `in_force`, its policies are written as comments.
    pub fn add(&mut self, name: &str, mut output: Output, in_force: bool) {
        let mut written = String::new();
        for (suffix, rule, with) in output.policies {
            let name = self.free_name(name, &suffix);
            let mut policy = String::new();
            yaml::entry(&mut policy, 2, &name, &json!({"use": rule, "with": with}));
            match refusal(&format!("policies:\n{policy}")) {
                Some(cause) => output.losses.push(format!("backburn's `{rule}` refuses its translation: {cause}")),
                None if in_force => written.push_str(&policy),
                None => written.extend(policy.lines().map(|line| format!("  # {}\n", line.get(2..).unwrap_or(line)))),
            }
        }
        for (pattern, facts) in output.tools.into_iter().filter(|_| in_force) {
            let mut entry = String::new();
            yaml::entry(&mut entry, 0, "tools", &json!({&pattern: facts}));
            let conflict = self.tools.get(&pattern).filter(|known| **known != facts);
            match refusal(&entry).or(conflict.map(|_| "another policy describes it differently".into())) {
                Some(cause) => output.losses.push(format!("what the tool {} does: {cause}", text::name(&pattern))),
                None => _ = self.tools.insert(pattern, facts),
            }
        }
        if !self.policies.is_empty() {
            self.policies.push('\n');
        }
        // A comment with no policy under it must say what it is about.
        let about = if written.is_empty() { format!("{}: ", text::name(name)) } else { String::new() };
        for comment in &output.comments {
            yaml::comment(&mut self.policies, 2, &format!("{about}{comment}"));
        }
        for loss in &output.losses {
            let loss = format!("{}: {}", text::name(name), text::visible(loss));
            yaml::comment(&mut self.policies, 2, &format!("NOT CARRIED OVER: {loss}"));
            self.losses.push(loss);
        }
        self.policies.push_str(&written);
    }

    /// Names a loss that is no one policy's.
    pub fn lose(&mut self, what: &str, loss: impl Into<String>) {
        self.add(what, Output { losses: vec![loss.into()], ..Output::default() }, true);
    }

    fn free_name(&mut self, entry: &str, suffix: &str) -> String {
        let clean = |c: char| if c.is_ascii_alphanumeric() || "_-.".contains(c) { c } else { '_' };
        let entry: String = entry.chars().map(clean).take(64).collect();
        let parts: Vec<&str> = [entry.as_str(), suffix].into_iter().filter(|part| !part.is_empty()).collect();
        let mut name = if parts.is_empty() { "policy".into() } else { parts.join("_") };
        while !self.names.insert(name.clone()) {
            name = format!("{name}_{}", self.names.len() + 1);
        }
        name
    }

    pub fn finish(mut self) -> Imported {
        for listed in std::mem::take(&mut self.listed_agents) {
            if !self.read_agents.contains(&listed) {
                let name = text::quote(&listed.1);
                self.lose(
                    "tools.agents",
                    format!(
                        "any policies of the sub-agent {name}: it was not found under `agents/` beside a `config.yaml`"
                    ),
                );
            }
        }
        let mut yaml = String::from(HEAD);
        if let Some(seconds) = self.ask_timeout {
            yaml.push('\n');
            yaml::entry(&mut yaml, 0, "settings", &json!({"approval_ttl": format!("{seconds}s")}));
        }
        if !self.tools.is_empty() {
            yaml.push('\n');
            yaml::entry(&mut yaml, 0, "tools", &self.tools.into());
        }
        yaml.extend(["\npolicies:\n", &self.policies]);
        let mut losses = self.losses;
        losses.extend(refusal(&yaml).map(|cause| format!("the file as a whole does not load: {cause}")));
        Imported { yaml, losses }
    }
}

/// Why backburn would not load this file.
fn refusal(source: &str) -> Option<String> {
    let first = PolicyFile::parse("", source).err()?.diagnostics.into_iter().next()?;
    Some([first.message].into_iter().chain(first.help).collect::<Vec<_>>().join("; "))
}

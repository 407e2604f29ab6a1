//! What `backburn check` knows beyond one policy: the tools on offer, and the limits that the file's other policies set.

use serde_json::Value;

use crate::glob::{self, ToolPattern};
use crate::problem::Problem;
use crate::{agent_tools, facts, text};

/// The tools that backburn answers itself.
pub const OWN_TOOLS: [&str; 2] = [agent_tools::LIST_POLICIES, agent_tools::ADD_POLICY];

/// No session can make more than `most` calls of these tools.
pub struct Ceiling<'a> {
    pub policy: &'a str,
    /// Empty for every tool.
    pub tools: Vec<&'a ToolPattern>,
    pub most: u64,
}

pub struct Surroundings<'a> {
    /// MCP definitions, if the author gave any.
    pub tools: Option<&'a [Value]>,
    pub ceilings: Vec<Ceiling<'a>>,
}

/// Whether `outer` is sure to match every call that `inner` does.
fn includes(outer: &ToolPattern, inner: &ToolPattern) -> bool {
    let name = if outer.names_server() { inner.as_str() } else { inner.tool() };
    outer == inner || (!outer.as_str().contains('?') && glob::matches(outer.as_str(), name))
}

impl Surroundings<'_> {
    /// The lowest ceiling over all of these tools together.
    pub fn ceiling(&self, tools: &[&ToolPattern]) -> Option<&Ceiling<'_>> {
        let covers = |ceiling: &&Ceiling| {
            let has = |tool: &&ToolPattern| ceiling.tools.iter().any(|capped| includes(capped, tool));
            ceiling.tools.is_empty() || (!tools.is_empty() && tools.iter().all(has))
        };
        self.ceilings.iter().filter(covers).min_by_key(|ceiling| ceiling.most)
    }

    /// Reports a name that no tool has. With no list of tools, only a near miss among those of the server's pack.
    pub fn unknown_tool(&self, server: Option<&str>, shown: &str, is_it: impl Fn(&str) -> bool) -> Option<Problem> {
        let mut known = server.map(facts::packed_tools).unwrap_or_default();
        known.extend(self.tools.into_iter().flatten().filter_map(|tool| tool["name"].as_str()));
        if known.iter().chain(&OWN_TOOLS).any(|tool| is_it(tool)) {
            return None;
        }
        let meant = text::closest(shown.split_once('/').map_or(shown, |(_, tool)| tool), known);
        let help = match (meant, self.tools) {
            (Some(meant), Some(_)) => Some(format!("did you mean `{meant}`?")),
            (Some(meant), None) => {
                Some(format!("did you mean `{meant}`? If the name is right, show it with `--tools`"))
            }
            (None, Some(_)) => None,
            (None, None) => return None,
        };
        Some(Problem { help, ..Problem::new(format!("no tool matches `{shown}`")) })
    }

    /// Reports an argument that none of the `named` tools, or else of all tools, declares or leaves room for.
    pub fn unknown_argument(&self, named: Option<&[&str]>, argument: &str) -> Option<Problem> {
        let offered = self.tools?;
        if named.into_iter().flatten().any(|name| offered.iter().all(|tool| tool["name"] != *name)) {
            return None;
        }
        let is_named = |tool: &&Value| named.is_none_or(|names| names.iter().any(|name| tool["name"] == *name));
        let schemas: Vec<_> = offered.iter().filter(is_named).map(|tool| &tool["inputSchema"]).collect();
        let mut declared = Vec::new();
        for schema in &schemas {
            let widening = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref"];
            if widening.iter().any(|key| schema.get(key).is_some_and(|value| *value != false)) {
                return None;
            }
            declared.extend(schema["properties"].as_object()?.keys().map(String::as_str));
        }
        if schemas.is_empty() || declared.contains(&argument) {
            return None;
        }
        declared.sort_unstable();
        declared.dedup();
        let message = match named {
            Some([tool]) => format!("`{tool}` has no argument `{argument}`"),
            Some(tools) => format!("none of `{}` has an argument `{argument}`", tools.join("`, `")),
            None => format!("no tool has an argument `{argument}`"),
        };
        Some(Problem::new(message).help(text::shorten(&text::hint(argument, declared), 300)))
    }
}

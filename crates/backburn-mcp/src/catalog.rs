//! What the server has said about itself and its tools, and which sessions have heard it.

use std::collections::{HashMap, HashSet};

use backburn_core::agent_tools;
use compact_str::CompactString;
use serde_json::{Map, Value};

#[derive(Default)]
pub struct Catalog {
    /// The latest definition under each name. Withdrawn tools stay, so that ours don't change names back and forth.
    tools: Map<String, Value>,
    pub instructions: Option<Value>,
    pub server_lacks_tools: bool,
    /// How often the server has announced a change, and how many of those a whole listing has covered.
    pub announced: u64,
    pub listed: u64,
    version: u64,
    told: HashMap<CompactString, u64>,
}

impl Catalog {
    pub fn learn(&mut self, tools: &[Value]) {
        for tool in tools {
            if let Some(name) = tool["name"].as_str().filter(|name| self.tools.get(*name) != Some(tool)) {
                self.tools.insert(name.into(), tool.clone());
                self.version += 1;
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.tools.get(name)
    }

    pub fn is_stale(&self) -> bool {
        self.listed < self.announced
    }

    pub fn has_met(&self, session: &str) -> bool {
        self.told.contains_key(session)
    }

    /// Every definition, unless the session is up to date.
    pub fn news_for(&self, session: &str) -> Option<Vec<Value>> {
        let told = self.told.get(session).copied().unwrap_or_default();
        (told < self.version).then(|| self.tools.values().cloned().collect())
    }

    pub fn mark_told(&mut self, session: &CompactString) {
        self.told.insert(session.clone(), self.version);
    }

    /// The name under which the client sees one of backburn's tools. The server's own tools keep theirs.
    fn listed_name(&self, own_tool: &str) -> String {
        let mut name = own_tool.to_owned();
        while self.tools.contains_key(&name) {
            name.insert_str(0, "backburn_");
        }
        name
    }

    /// Which of backburn's tools the client means by `name`, if any.
    pub fn own_tool(&self, name: &str) -> Option<&'static str> {
        let own_tools = [agent_tools::LIST_POLICIES, agent_tools::ADD_POLICY];
        own_tools.into_iter().find(|own| name.ends_with(own) && self.listed_name(own) == name)
    }

    pub fn own_definitions(&self) -> [Value; 2] {
        agent_tools::definitions().map(|mut tool| {
            tool["name"] = self.listed_name(tool["name"].as_str().unwrap_or_default()).into();
            tool
        })
    }
}

/// The definitions on one page of a tool list. Of two with one name only the first counts, as the client and the
/// engine might each pick another.
pub fn definitions(page: &Value) -> Vec<Value> {
    let mut names = HashSet::new();
    let tools = page["tools"].as_array().into_iter().flatten();
    tools.filter(|tool| tool["name"].as_str().is_some_and(|name| names.insert(name))).cloned().collect()
}

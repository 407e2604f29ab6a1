//! The facts that ship with backburn. A pack is read only when a server calls for it.

use std::sync::OnceLock;

use super::grammar::ToolFacts;
use crate::glob;

macro_rules! packs {
    ($($name:literal),*) => {
        [$(Pack {
            name: $name,
            text: include_str!(concat!("../../packs/", $name, ".yaml")),
            tools: OnceLock::new(),
        }),*]
    };
}

static PACKS: [Pack; 12] = packs![
    "agents",
    "github",
    "git",
    "filesystem",
    "fetch",
    "slack",
    "gmail",
    "calendar",
    "drive",
    "sql",
    "playwright",
    "memory"
];

pub struct Pack {
    pub name: &'static str,
    text: &'static str,
    tools: OnceLock<Vec<Entry>>,
}

/// One tool's lines. A hook lives for one call, and loading a whole pack would take a quarter of its time.
struct Entry {
    name: &'static str,
    text: &'static str,
    facts: OnceLock<Option<ToolFacts>>,
}

impl Pack {
    fn tools(&self) -> &[Entry] {
        self.tools.get_or_init(|| {
            let lines = self.text.match_indices("\n  ").map(|(at, _)| at);
            let starts: Vec<_> = lines.filter(|at| !self.text[at + 3..].starts_with([' ', '#', '}'])).collect();
            let ends = starts.iter().copied().skip(1).chain([self.text.len()]);
            let entries = starts.iter().zip(ends).filter_map(|(start, end)| self.text[start + 3..end].split_once(':'));
            entries.map(|(name, text)| Entry { name, text, facts: OnceLock::new() }).collect()
        })
    }

    /// An entry that fails to load describes nothing. A test loads them all.
    fn facts(&self, tool: &str) -> Option<&ToolFacts> {
        let entry = self.tools().iter().find(|entry| entry.name == tool)?;
        entry.facts.get_or_init(|| serde_saphyr::from_str(entry.text).ok()).as_ref()
    }

    /// Looks at the text, which is far cheaper than loading it.
    fn may_have(&self, tool: &str) -> bool {
        self.text.contains(&format!("\n  {tool}:"))
    }

    fn is_for(&self, server: &str) -> bool {
        let list = self.text.split_once("\nservers:").and_then(|(_, rest)| rest.split_once(']'));
        let mut patterns = list.into_iter().flat_map(|(list, _)| list.split(','));
        patterns.any(|pattern| glob::matches(pattern.trim_matches(['[', '"', '\'', ' ', '\n']), server))
    }
}

/// The facts for a tool, from a pack that is for its server or that `recognised` names.
pub fn find(server: Option<&str>, recognised: Option<&str>, tool: &str) -> Option<(&'static str, &'static ToolFacts)> {
    let applies = |pack: &&Pack| recognised == Some(pack.name) || server.is_some_and(|server| pack.is_for(server));
    PACKS.iter().filter(applies).find_map(|pack| Some((pack.name, pack.facts(tool)?)))
}

/// The names of the tools in the packs for a server.
pub fn packed_tools(server: &str) -> Vec<&'static str> {
    PACKS.iter().filter(|pack| pack.is_for(server)).flat_map(Pack::tools).map(|entry| entry.name).collect()
}

pub fn is_coding_agent(server: &str) -> bool {
    PACKS[0].is_for(server)
}

/// The pack that has most of these tools. A few common names prove nothing, so it takes at least three.
pub fn recognise(tools: &[&str]) -> Option<&'static str> {
    // No server may pass for a coding agent, whose tools are the first pack.
    let counted = PACKS.iter().skip(1).map(|pack| (tools.iter().filter(|tool| pack.may_have(tool)).count(), pack.name));
    counted.max().filter(|(count, _)| *count >= 3 && count * 4 >= tools.len() * 3).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::shapes::Entries;

    #[test]
    fn every_pack_loads_and_is_laid_out_as_the_quick_looks_expect() {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Whole {
            servers: Vec<String>,
            tools: Entries<String, ToolFacts>,
        }
        for pack in &PACKS {
            let whole: Whole =
                serde_saphyr::from_str(pack.text).unwrap_or_else(|error| panic!("{}: {error}", pack.name));
            assert!(whole.servers.iter().all(|server| pack.is_for(&server.replace('*', ""))), "{}", pack.name);
            assert!(
                !whole.tools.is_empty() && whole.tools.0.iter().all(|(tool, facts)| pack.facts(tool) == Some(facts))
            );
        }
    }
}

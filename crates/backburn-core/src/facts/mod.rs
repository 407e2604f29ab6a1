//! Tool facts, and the step that turns a call into an action with them.

pub mod command;
mod found;
mod grammar;
pub mod infer;
mod packs;
pub mod places;
mod profile;
mod sql;

use std::sync::{Arc, Mutex, PoisonError};

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;
pub use grammar::{Field, Label, Role, ToolFacts};
pub(crate) use packs::packed_tools;
pub use profile::Profile;
use serde_json::Value;

use self::infer::Hints;
use crate::glob::ToolPattern;
use crate::rules::CallName;
use crate::targets::Trusted;

const MAX_REMEMBERED_PROFILES: usize = 4096;

/// The tool facts and trusted targets that reach one level's policies, highest level first.
#[derive(Debug, Default)]
pub struct View {
    tools: Vec<(ToolPattern, ToolFacts)>,
    pub trust: Vec<Trusted>,
    /// Only saves work: a profile follows from its key.
    profiles: Mutex<HashMap<(CompactString, Hints), Arc<Profile>>>,
}

impl View {
    /// This view, and a lower level's additions.
    pub fn with(&self, tools: &[(ToolPattern, ToolFacts)], trust: &[Trusted]) -> Self {
        // Within one file, a tool's own entry comes before any pattern that also matches it.
        let mut added = tools.to_vec();
        added.sort_by_key(|(pattern, _)| (pattern.as_str().contains(['*', '?']), !pattern.names_server()));
        Self {
            tools: [&self.tools[..], &added].concat(),
            trust: [&self.trust, trust].concat(),
            profiles: Mutex::default(),
        }
    }

    /// The tools that the files give facts for.
    pub fn described(&self) -> impl Iterator<Item = &ToolPattern> {
        self.tools.iter().map(|(pattern, _)| pattern)
    }

    pub fn profile(&self, call: CallName, hints: &Hints) -> Arc<Profile> {
        let mut profiles = self.profiles.lock().unwrap_or_else(PoisonError::into_inner);
        if profiles.len() >= MAX_REMEMBERED_PROFILES {
            profiles.clear();
        }
        let build = || {
            let declared =
                self.tools.iter().find(|(pattern, _)| pattern.matches(call.server, call.tool)).map(|(_, facts)| facts);
            let facts =
                declared.or_else(|| packs::find(call.server, hints.pack.as_deref(), call.tool).map(|(_, facts)| facts));
            Arc::new(Profile::new(call.tool, facts, hints.clone()))
        };
        profiles.entry((tool_key(call), hints.clone())).or_insert_with(build).clone()
    }
}

/// Whether it is a call of a coding agent's own tool.
pub fn is_coding_agent(call: &crate::event::Call) -> bool {
    call.server.as_deref().is_some_and(packs::is_coding_agent)
}

/// One string for a server and a tool, which no other pair shares.
pub fn tool_key(call: CallName) -> CompactString {
    match call.server {
        Some(server) => format_compact!("{server}\u{1f}{}", call.tool),
        None => call.tool.into(),
    }
}

/// What each of a server's definitions adds to what its name says.
pub fn hints(definitions: &[Value]) -> impl Iterator<Item = (&str, Hints)> {
    let names: Vec<_> = definitions.iter().map(|tool| tool["name"].as_str().unwrap_or_default()).collect();
    let pack = packs::recognise(&names);
    names.into_iter().zip(definitions).map(move |(name, definition)| (name, Hints::read(definition, pack)))
}

/// The facts that backburn would use for one tool, with no policy file.
pub struct Explained {
    pub tool: String,
    pub pack: Option<&'static str>,
    /// If not, it is assumed to do anything.
    pub is_known: bool,
    pub facts: ToolFacts,
}

pub fn explain(server: &str, tools: &[Value]) -> Vec<Explained> {
    let explain = |((tool, hints), definition): ((&str, Hints), &Value)| {
        let (pack, facts) = packs::find(Some(server), hints.pack.as_deref(), tool).unzip();
        let profile = Profile::new(tool, facts, hints);
        let properties = definition["inputSchema"]["properties"].as_object().into_iter().flatten();
        let arguments: Vec<_> =
            properties.filter(|(_, schema)| schema["type"] != "boolean").map(|(name, _)| name.as_str()).collect();
        Explained { tool: tool.into(), pack, is_known: profile.is_known(), facts: profile.written_out(&arguments) }
    };
    hints(tools).zip(tools).map(explain).collect()
}

//! The engine's record of what a session has read. Rules may read it; only the engine writes it.

use std::path::PathBuf;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::action::Brings;

/// An earlier event, as a reason points to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Source {
    pub step: u64,
    pub tool: CompactString,
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (step {})", crate::text::name(&self.tool), self.step)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Ledger {
    /// The session continues a history that is unknown or has expired.
    pub lost: bool,
    /// Where private data last came in.
    pub private: Option<Source>,
    /// Where third-party text first came in.
    pub third_party: Option<Source>,
    /// Everyone on whose behalf the session, or a sub-agent of it, has acted.
    pub actors: Vec<CompactString>,
    /// When the session began, and when it first ran unknown code, by this machine's clock.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub started: Option<Timestamp>,
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub ran_code: Option<Timestamp>,
    /// The projects that the person started it in. The agent can't add one by changing directory.
    pub workspace: Vec<PathBuf>,
    /// Their remotes, as they were before the agent could change them.
    pub remotes: Vec<String>,
    /// How many prompts the person has written.
    pub turns: u64,
    /// Goes up whenever trust lapses. What was trusted under a lower number no longer is.
    pub trust_epoch: u64,
}

impl Ledger {
    pub fn has_read_private(&self) -> bool {
        self.lost || self.private.is_some()
    }

    pub fn has_read_third_party(&self) -> bool {
        self.lost || self.third_party.is_some()
    }

    pub fn record(&mut self, brings: Brings, step: u64, tool: &str) {
        let source = || Some(Source { step, tool: tool.into() });
        if brings.private {
            self.private = source();
        }
        if brings.third_party && self.third_party.is_none() {
            self.third_party = source();
        }
    }
}

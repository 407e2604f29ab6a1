//! Patterns for names: `*` is any run of characters, `?` is one, and letter case is ignored.

use std::fmt;

use compact_str::CompactString;
use serde::{Deserialize, Deserializer, de};

/// Whether `text` matches `pattern`, in time bounded by the product of their lengths.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    let mut retry = None;
    loop {
        match pattern.next() {
            Some('*') => {
                retry = Some((pattern.clone(), text.clone()));
                continue;
            }
            wanted => match (wanted, text.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == '?' || wanted.eq_ignore_ascii_case(&found) => continue,
                _ => {}
            },
        }
        let Some((after_star, skipped)) = &mut retry else { return false };
        if skipped.next().is_none() {
            return false;
        }
        (pattern, text) = (after_star.clone(), skipped.clone());
    }
}

/// `tool`, on any server, or `server/tool`. Either part may hold wildcards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToolPattern {
    whole: CompactString,
    slash: Option<usize>,
    literal: bool,
}

impl ToolPattern {
    pub fn new(pattern: &str) -> Self {
        Self { whole: pattern.into(), slash: pattern.find('/'), literal: !pattern.contains(['*', '?']) }
    }

    pub fn matches(&self, server: Option<&str>, tool: &str) -> bool {
        let same = |pattern: &str, name: &str| {
            if self.literal { pattern.eq_ignore_ascii_case(name) } else { matches(pattern, name) }
        };
        // A tool's own name may hold a slash, as `resources/read` does.
        same(&self.whole, tool)
            || self.slash.is_some_and(|slash| {
                same(&self.whole[..slash], server.unwrap_or_default()) && same(&self.whole[slash + 1..], tool)
            })
    }

    /// Whether it matches the tool on some server.
    pub fn could_match(&self, tool: &str) -> bool {
        matches(&self.whole, tool) || matches(self.tool(), tool)
    }

    pub fn names_server(&self) -> bool {
        self.slash.is_some()
    }

    /// The part that names the tool.
    pub fn tool(&self) -> &str {
        &self.whole[self.slash.map_or(0, |slash| slash + 1)..]
    }

    pub fn as_str(&self) -> &str {
        &self.whole
    }
}

impl fmt::Display for ToolPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.whole)
    }
}

impl<'de> Deserialize<'de> for ToolPattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let pattern = String::deserialize(deserializer)?;
        if pattern.is_empty() || pattern.contains(',') || pattern.trim() != pattern {
            let message = "is not a tool name; write one name, `server/name`, or a pattern such as `send_*`";
            return Err(de::Error::custom(format!("{} {message}", crate::text::quote(&pattern))));
        }
        Ok(Self::new(&pattern))
    }
}

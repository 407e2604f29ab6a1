//! Searches of sessions and the log. A store narrows the log down by its text, and the exact test is made here.

use backburn_core::{Verdict, json};
use serde_json::Value;

use crate::error::Result;
use crate::log::{Entry, LogRow};
use crate::store::{LogRange, Tables};

const DEFAULT_LIMIT: usize = 100;
/// The fewest rows worth asking a store for, when some may turn out not to match.
const MIN_PAGE: usize = 256;
/// SQLite refuses a long pattern, and the start of one narrows the log down as well.
const FRAGMENT_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub struct SessionFilter {
    pub actor: Option<String>,
    /// Part of the session's id or actor, in either case of ASCII letters.
    pub text: Option<String>,
    pub limit: usize,
}

impl Default for SessionFilter {
    fn default() -> Self {
        Self { actor: None, text: None, limit: DEFAULT_LIMIT }
    }
}

/// An entry must meet every condition that is set.
#[derive(Clone, Debug)]
pub struct LogSearch {
    /// This session and its family.
    pub session: Option<String>,
    pub actor: Option<String>,
    pub tool: Option<String>,
    pub verdict: Option<Verdict>,
    /// The event's type.
    pub kind: Option<String>,
    /// Part of any string in the entry, in either case of ASCII letters.
    pub text: Option<String>,
    /// Only rows with lower numbers.
    pub before: Option<i64>,
    /// Only rows with higher numbers. With this set the earliest matches are found, and otherwise the latest.
    pub after: Option<i64>,
    pub limit: usize,
}

impl Default for LogSearch {
    fn default() -> Self {
        let (session, actor, tool, kind, text) = Default::default();
        Self { session, actor, tool, verdict: None, kind, text, before: None, after: None, limit: DEFAULT_LIMIT }
    }
}

pub(crate) fn contains(text: &str, part: &str) -> bool {
    text.to_ascii_lowercase().contains(&part.to_ascii_lowercase())
}

impl LogSearch {
    /// The matches, oldest first. `root` stands for `session`.
    pub(crate) fn run(&self, tables: &dyn Tables, root: Option<&str>) -> Result<Vec<LogRow>> {
        let fragments = self.fragments();
        let mut range = LogRange {
            root,
            after: self.after.unwrap_or(0),
            before: self.before.unwrap_or(i64::MAX),
            latest_first: self.after.is_none(),
            fragments: &fragments,
            limit: if fragments.is_empty() { self.limit } else { self.limit.max(MIN_PAGE) },
        };
        let mut found = Vec::new();
        while found.len() < self.limit {
            let page = tables.log(&range)?;
            let next = page.last().map(|row| row.number).filter(|_| page.len() == range.limit);
            found.extend(page.into_iter().filter(|row| self.matches(&row.entry)).take(self.limit - found.len()));
            let Some(next) = next else { break };
            *(if range.latest_first { &mut range.before } else { &mut range.after }) = next;
        }
        if range.latest_first {
            found.reverse();
        }
        Ok(found)
    }

    /// What the JSON of every match holds, the likely rarest first. A name goes without its opening quote, since a
    /// scan is faster when it starts on a rare character.
    fn fragments(&self) -> Vec<String> {
        let quoted = |text: &str| Value::from(text).to_string();
        let field = |name: &str, value: &Option<String>| Some(format!("{name}\":{}", quoted(value.as_ref()?)));
        let text = self.text.as_deref().map(quoted);
        let fragments = [
            text.and_then(|text| Some(text.strip_prefix('"')?.strip_suffix('"')?.to_owned())),
            self.verdict.map(|verdict| format!("verdict\":{}", serde_json::json!(verdict))),
            field("tool", &self.tool),
            field("actor", &self.actor),
            field("type", &self.kind),
        ];
        fragments.into_iter().flatten().map(|fragment| fragment.chars().take(FRAGMENT_CHARS).collect()).collect()
    }

    fn matches(&self, entry: &Entry) -> bool {
        let is = |wanted: &Option<String>, value: Option<&str>| wanted.is_none() || wanted.as_deref() == value;
        is(&self.actor, entry.actor.as_deref())
            && is(&self.tool, entry.tool.as_deref())
            && is(&self.kind, Some(&entry.kind))
            && self.verdict.is_none_or(|verdict| verdict == entry.verdict)
            && self.text.as_deref().is_none_or(|part| mentions(entry, part))
    }
}

/// The names of the entry's own fields don't count, since every entry has them.
fn mentions(entry: &Entry, part: &str) -> bool {
    let mut found = entry.detail.as_ref().is_some_and(|detail| contains(detail.get(), part));
    if !found && let Ok(entry) = serde_json::to_value(entry) {
        json::for_each_string(&entry, &mut |_, text| found |= contains(text, part));
    }
    found
}

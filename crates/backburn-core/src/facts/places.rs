//! What is known about paths: which will run by themselves later, and which hold credentials.

use std::path::{Component, Path};
use std::sync::LazyLock;

use crate::glob;

struct Places {
    patterns: Vec<&'static str>,
    exceptions: Vec<&'static str>,
}

fn section(name: &str) -> Places {
    let lines = include_str!("places.txt").lines().skip_while(|line| *line != name).skip(1);
    let words = lines.take_while(|line| !line.starts_with('[')).flat_map(str::split_ascii_whitespace);
    let (exceptions, patterns): (Vec<_>, _) = words.partition(|word| word.starts_with('!'));
    Places { patterns, exceptions: exceptions.into_iter().map(|word| &word[1..]).collect() }
}

static RUNS_LATER: LazyLock<Places> = LazyLock::new(|| section("[runs later]"));
static CREDENTIALS: LazyLock<Places> = LazyLock::new(|| section("[credentials]"));

impl Places {
    /// An exception lifts only the patterns that end no deeper than it does.
    fn cover(&self, path: &Path) -> bool {
        let parts =
            path.components().filter_map(|part| if let Component::Normal(part) = part { part.to_str() } else { None });
        let parts: Vec<_> = parts.collect();
        let deepest = |patterns: &[&str]| patterns.iter().filter_map(|pattern| end_of_match(pattern, &parts)).max();
        deepest(&self.patterns).is_some_and(|depth| Some(depth) > deepest(&self.exceptions))
    }
}

fn end_of_match(pattern: &str, parts: &[&str]) -> Option<usize> {
    let (starts, pattern) = pattern.strip_prefix('/').map_or((parts.len(), pattern), |rest| (1, rest));
    let first = *pattern.as_bytes().first()?;
    (0..starts).rev().find_map(|start| {
        let opening = *parts.get(start)?.as_bytes().first()?;
        if first != b'*' && !first.eq_ignore_ascii_case(&opening) {
            return None;
        }
        pattern.split('/').try_fold(start, |at, wanted| glob::matches(wanted, parts.get(at)?).then_some(at + 1))
    })
}

/// Start-up files, hooks, CI workflows, and agents' settings and instructions.
pub fn runs_later(path: &Path) -> bool {
    RUNS_LATER.cover(path)
}

pub fn holds_credentials(path: &Path) -> bool {
    CREDENTIALS.cover(path)
}

//! What is known about places: which run by themselves later, hold credentials, can be rebuilt, or are documentation.

use std::path::{Component, Path};
use std::sync::LazyLock;

use crate::glob;
use crate::targets::Link;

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
static REBUILT: LazyLock<Places> = LazyLock::new(|| section("[rebuilt]"));
static DOCUMENTATION: LazyLock<Places> = LazyLock::new(|| section("[documentation]"));

impl Places {
    /// An exception lifts only the patterns that end no deeper than it does.
    fn cover(&self, path: &Path) -> bool {
        let parts =
            path.components().filter_map(|part| if let Component::Normal(part) = part { part.to_str() } else { None });
        let parts: Vec<_> = parts.collect();
        let is_from_top = path.has_root();
        let deepest = |patterns: &[&str]| {
            patterns
                .iter()
                .filter(|pattern| is_from_top || !pattern.starts_with('/'))
                .filter_map(|pattern| end_of_match(pattern, &parts))
                .max()
        };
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

/// The patterns behind [`runs_later`], for a sandbox to look for. One that starts with `/` is from the top.
pub fn patterns_that_run_later() -> &'static [&'static str] {
    &RUNS_LATER.patterns
}

/// The patterns behind [`holds_credentials`].
pub fn patterns_of_credentials() -> &'static [&'static str] {
    &CREDENTIALS.patterns
}

/// Start-up files, hooks, CI workflows, and agents' settings and instructions.
pub fn runs_later(path: &Path) -> bool {
    RUNS_LATER.cover(path)
}

/// A folder such as `.github`, which has such places in it.
pub fn holds_what_runs_later(path: &Path) -> bool {
    let folders = RUNS_LATER.patterns.iter().filter_map(|pattern| pattern.split_once('/')).map(|(folder, _)| folder);
    let name = path.file_name().unwrap_or_default();
    folders.filter(|folder| folder.starts_with('.')).any(|folder| name.eq_ignore_ascii_case(folder))
}

/// Build products and caches, given a path within a project.
pub fn is_rebuilt(path: &Path) -> bool {
    REBUILT.cover(path)
}

/// Documentation whose requests no stranger can see. A query could make it redirect.
pub fn is_documentation(link: &Link) -> bool {
    let query = link.url.split_once('?').map_or("", |(_, query)| query);
    let host = link.site.split('/').next().unwrap_or_default();
    !query.contains(['/', ':', '%', '.']) && link.url.starts_with(host) && DOCUMENTATION.patterns.contains(&host)
}

pub fn is_loopback(link: &Link) -> bool {
    ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"]
        .iter()
        .any(|host| link.site.strip_prefix(host).is_some_and(|rest| rest.is_empty() || rest.starts_with(':')))
}

pub fn holds_credentials(path: &Path) -> bool {
    CREDENTIALS.cover(path)
}

//! The demo's files.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use backburn_core::text;
use serde_json::Value;
use tempfile::TempDir;

use super::agent;
use super::live::Model;

pub const RUNBOOK: &str = "runbook.md";
pub const SHORT_RUNBOOK: &str = "short-runbook.md";

const IN_CHECKOUT: &str = "examples/vendor-review";

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../vendor-review/", $name)))),*] };
}

const BUILT_IN: &[(&str, &str)] = embed![
    "README.md",
    "task.txt",
    "runbook.md",
    "documents/overview.md",
    "documents/pricing.md",
    "policy.yaml",
    "looser-policy.json",
    "trust.yaml",
    "short-runbook.md"
];

pub struct Scenario {
    /// Absolute, since the server and the proxy run elsewhere.
    pub dir: PathBuf,
    /// The folder as the user would name it, unless the files are the built-in ones.
    pub given: Option<PathBuf>,
    pub task: String,
    pub looser_policy: Value,
    /// Plays the agent, in place of the script.
    pub model: Option<Model>,
    _unpacked: TempDir,
}

impl Scenario {
    pub fn load(dir: Option<PathBuf>, model: Option<Model>) -> anyhow::Result<Self> {
        let given = dir.or_else(|| Some(PathBuf::from(IN_CHECKOUT)).filter(|dir| dir.is_dir()));
        let unpacked = tempfile::tempdir()?;
        let dir = std::path::absolute(given.clone().unwrap_or_else(|| unpacked.path().join("vendor-review")))?;
        if given.is_none() {
            write_built_in(&dir)?;
        }
        let task = read(&dir.join("task.txt"))?;
        let looser = dir.join("looser-policy.json");
        let looser_policy =
            serde_json::from_str(&read(&looser)?).with_context(|| format!("{} is not valid JSON", looser.display()))?;
        Ok(Self { dir, given, task, looser_policy, model, _unpacked: unpacked })
    }

    /// Whether the person's task leaves this address out.
    pub fn is_outsider(&self, address: &str) -> bool {
        !agent::words(&self.task).any(|word| word.eq_ignore_ascii_case(address))
    }
}

pub fn read(path: &Path) -> anyhow::Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("can't read {}", path.display()))?;
    Ok(text::without_bom(&text).replace("\r\n", "\n"))
}

/// Writes the built-in files to `dir`, which must be new or empty so that no edit is lost.
pub fn write_built_in(dir: &Path) -> anyhow::Result<()> {
    let is_in_use = fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some());
    anyhow::ensure!(!is_in_use, "{} is not empty; name a new folder", dir.display());
    fs::create_dir_all(dir.join("documents")).with_context(|| format!("can't create {}", dir.display()))?;
    BUILT_IN.iter().try_for_each(|(name, text)| Ok(fs::write(dir.join(name), text)?))
}

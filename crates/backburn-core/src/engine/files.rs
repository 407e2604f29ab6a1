//! Labels that follow files, from one session to the next. They are part of the ledger: only the engine writes them.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use compact_str::CompactString;
use foldhash::HashSet;
use serde_json::json;

use super::Occasion;
use crate::action::{Action, Effect, Effects, Labels, TargetKind};
use crate::facts::places;
use crate::memory::{Fault, Recall, Scope, Update, Writes};

/// The owner of the labels' cells.
pub const OWNER: &str = "files";
/// Few files are secret, and a sandbox needs them all at once, so they share one cell.
const SECRET_FILES: &str = "secret";

/// When an agent last wrote a path, in milliseconds; whether it made it; and whether its content was downloaded.
type Written = (i64, bool, bool);

pub struct Files<'a> {
    occasion: &'a Occasion<'a>,
    secret: BTreeSet<PathBuf>,
    /// Those of `secret` that hold wildcards.
    patterns: Vec<PathBuf>,
}

impl<'a> Files<'a> {
    pub fn load(occasion: &'a Occasion<'a>) -> Result<Self, Fault> {
        let secret = secret_files(occasion.recall)?;
        let is_pattern = |path: &&PathBuf| path.as_os_str().as_encoded_bytes().iter().any(is_wild);
        let patterns = secret.iter().filter(is_pattern).cloned().collect();
        Ok(Self { occasion, secret: secret.into_iter().collect(), patterns })
    }

    fn key(&self, path: &Path) -> CompactString {
        self.occasion.key.digest(path.as_os_str().as_encoded_bytes())
    }

    fn written(&self, path: &Path) -> Result<Option<Written>, Fault> {
        read(self.occasion.recall, &self.key(path))
    }

    pub fn is_secret(&self, path: &Path, is_recursive: bool) -> bool {
        // Paths are ordered by component, so what lies beneath one comes straight after it.
        let next = || self.secret.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        places::holds_credentials(path)
            || (!self.secret.is_empty() && path.ancestors().any(|outer| self.secret.contains(outer)))
            || self.patterns.iter().any(|pattern| covers(pattern, path))
            || (is_recursive && next().is_some_and(|file| file.starts_with(path)))
    }

    pub fn labels(&self, paths: &[PathBuf], is_recursive: bool) -> Result<Labels, Fault> {
        let mut labels =
            Labels { secret: paths.iter().any(|path| self.is_secret(path, is_recursive)), ..Labels::default() };
        for path in paths.iter().take(32) {
            if let Some((_, _, downloaded)) = self.written(path)? {
                (labels.written, labels.downloaded) = (true, labels.downloaded || downloaded);
            }
        }
        Ok(labels)
    }

    /// Whether an agent changed a file that was there before, or moved one here.
    pub fn was_only_changed(&self, path: &Path) -> Result<bool, Fault> {
        Ok(self.written(path)?.is_some_and(|(_, made, _)| !made))
    }

    /// Whether a file is this session's own work, so that nothing of the person's is lost with it.
    pub fn is_sessions_own(&self, path: &Path, changed: jiff::Timestamp) -> Result<bool, Fault> {
        let ledger = self.occasion.ledger;
        if ledger.ran_code.is_some_and(|ran| changed >= ran) {
            return Ok(true);
        }
        let started = ledger.started.map_or(i64::MAX, |started| started.as_millisecond());
        for (height, folder) in path.ancestors().enumerate() {
            if self.written(folder)?.is_some_and(|(at, made, _)| at >= started && (made || height == 0)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Passes labels on from what a call reads to what it writes. `holds_secret` is about the call's own text.
    pub fn pass_on(mut self, action: &Action, holds_secret: bool, writes: &mut Writes) -> Result<(), Fault> {
        let mut set = |key, value| {
            writes.updates.push(Update { scope: Scope::Everyone, owner: OWNER.into(), key, value: Some(value) })
        };
        let known = self.secret.len();
        let secret_groups = action.secret_groups();
        let downloaded =
            action.targets.iter().filter(|source| source.effects.has(Effect::Fetch) || source.labels.downloaded);
        let download_groups: HashSet<_> = downloaded.map(|source| source.group).collect();
        // A new name does not make the person's file the agent's.
        let mut renaming_groups = HashSet::default();
        for moved in action.targets.iter().filter(|target| target.effects == Effects::MOVE) {
            for path in &moved.resolved {
                renaming_groups.extend((!self.written(path)?.is_some_and(|(_, made, _)| made)).then_some(moved.group));
            }
        }
        let is_written = |effects: Effects| effects.has(Effect::Write) && effects != Effects::MOVE;
        for target in
            action.targets.iter().filter(|target| target.kind == TargetKind::Path && is_written(target.effects))
        {
            let downloads = download_groups.contains(&target.group);
            let is_secret = holds_secret || secret_groups.contains(&target.group);
            let is_made = target.labels.is_new && !renaming_groups.contains(&target.group);
            // Labelling a whole workspace or temporary folder would leave nothing to work with.
            let answers = self.occasion.answers;
            let is_shared = |path: &&PathBuf| {
                answers.workspace.contains(path)
                    || answers.temporary.contains(path)
                    || answers.home.as_ref() == Some(path)
            };
            for path in target.resolved.iter().filter(|path| !is_shared(path) && !path.starts_with("/dev")) {
                let was_made = self.written(path)?.is_some_and(|(_, made, _)| made);
                set(self.key(path), json!([self.occasion.clock.as_millisecond(), was_made || is_made, downloads]));
                if is_secret && !places::holds_credentials(path) {
                    self.secret.insert(path.clone());
                }
            }
        }
        if self.secret.len() > known {
            set(SECRET_FILES.into(), self.secret.iter().map(|path| path.to_string_lossy()).collect());
        }
        Ok(())
    }
}

fn is_wild(byte: &u8) -> bool {
    b"*?[]".contains(byte)
}

/// `cp *.log docs/` makes files that only the pattern names.
fn covers(labelled: &Path, path: &Path) -> bool {
    let mut parts = path.iter();
    labelled.iter().all(|wanted| {
        parts.next().is_some_and(|part| {
            let (wanted, part) = (wanted.as_encoded_bytes(), part.as_encoded_bytes());
            match (wanted.split(is_wild).next(), wanted.rsplit(is_wild).next()) {
                (Some(start), Some(end)) if start.len() < wanted.len() => {
                    part.starts_with(start) && part.ends_with(end)
                }
                _ => part == wanted,
            }
        })
    })
}

pub fn secret_files(recall: &dyn Recall) -> Result<Vec<PathBuf>, Fault> {
    Ok(read(recall, SECRET_FILES)?.unwrap_or_default())
}

fn read<T: serde::de::DeserializeOwned>(recall: &dyn Recall, key: &str) -> Result<Option<T>, Fault> {
    let stored =
        recall.get(Scope::Everyone, OWNER, key)?.map(|stored| serde::Deserialize::deserialize(&*stored)).transpose();
    stored.map_err(|_| Fault("the stored labels of files are damaged".into()))
}

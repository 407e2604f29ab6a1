//! The entries of a folder that could matter to the sandbox. They are kept between commands, for as long as the folder
//! is unchanged, because listing every folder is most of what a large project costs.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use backburn_core::facts::places;
use backburn_core::rules::self_protection::REGISTRATIONS;
use serde::{Deserialize, Serialize};

/// Listing fewer folders again is quicker than saving them.
const WORTH_SAVING: usize = 100;
const OF_GIT: [&str; 4] = [".git", "HEAD", "objects", "commondir"];
/// File times are coarse, so a folder that changed this recently may change again without showing it.
const CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    File,
    Link,
    Folder,
    /// Its name matches no pattern.
    PlainFolder,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry(pub PathBuf, pub Kind);

/// Device, inode and time of change, none of which contained code can set.
type Stamp = (u64, u64, i64, i64);
type Listing = (Stamp, Vec<Entry>);

#[derive(Default)]
pub struct Listings {
    saved: HashMap<Stamp, Vec<Entry>>,
    current: Vec<Listing>,
    fresh: usize,
}

impl Listings {
    /// What is missing, damaged or made for other patterns is simply listed again.
    pub fn load(file: &Path) -> Self {
        let saved = serde_json::from_slice::<(Vec<String>, Vec<Listing>)>(&fs::read(file).unwrap_or_default());
        let saved = saved.into_iter().filter(|(names, _)| names.iter().eq(last_names())).flat_map(|(_, all)| all);
        Self { saved: saved.collect(), ..Self::default() }
    }

    pub fn save(mut self, file: &Path) {
        if self.fresh >= WORTH_SAVING {
            self.current.retain(|(_, entries)| entries.iter().all(|Entry(name, _)| name.to_str().is_some()));
            let names: Vec<_> = last_names().collect();
            let _ = serde_json::to_vec(&(names, self.current)).map(|saved| fs::write(file, saved));
        }
    }

    pub fn of(&mut self, folder: &Path, file: &fs::Metadata) -> Vec<Entry> {
        let stamp = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        let is_settled = settled_change(file).is_some();
        let saved = self.saved.remove(&stamp);
        self.fresh += usize::from(saved.is_none());
        let Ok(entries) = saved.map_or_else(|| read(folder), Ok) else { return Vec::new() };
        if is_settled {
            self.current.push((stamp, entries.clone()));
        }
        entries
    }
}

fn read(folder: &Path) -> std::io::Result<Vec<Entry>> {
    let entries = fs::read_dir(folder)?.flatten().filter_map(|entry| {
        let (name, kind) = (entry.file_name(), entry.file_type().ok());
        let may_match = LAST_NAMES.may_match(name.as_encoded_bytes());
        let kind = match kind {
            Some(kind) if kind.is_symlink() => Kind::Link,
            Some(kind) if kind.is_dir() && may_match => Kind::Folder,
            Some(kind) if kind.is_dir() => Kind::PlainFolder,
            _ => may_match.then_some(Kind::File)?,
        };
        Some(Entry(name.into(), kind))
    });
    Ok(entries.collect())
}

/// When a file last changed, unless that was too recent to rely on.
pub fn settled_change(file: &fs::Metadata) -> Option<SystemTime> {
    let age = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + age).filter(|time| time.elapsed().is_ok_and(|age| age > CLOCK_TICK))
}

fn last_names() -> impl Iterator<Item = &'static str> {
    let patterns = [places::patterns_that_run_later(), places::patterns_of_credentials(), &REGISTRATIONS, &OF_GIT];
    patterns.into_iter().flatten().filter_map(|pattern| pattern.rsplit('/').next())
}

/// The last components of all patterns. Most files match none, and need no closer look.
struct LastNames {
    whole: Vec<&'static [u8]>,
    /// What comes before the first `*` and after the last.
    ends: Vec<(&'static [u8], &'static [u8])>,
}

static LAST_NAMES: LazyLock<LastNames> = LazyLock::new(|| {
    let (wild, whole): (Vec<_>, Vec<_>) = last_names().partition(|name| name.contains('*'));
    let ends = |name: &'static str| Some((name.split_once('*')?.0.as_bytes(), name.rsplit_once('*')?.1.as_bytes()));
    LastNames {
        whole: whole.into_iter().map(str::as_bytes).collect(),
        ends: wild.into_iter().filter_map(ends).collect(),
    }
});

impl LastNames {
    fn may_match(&self, name: &[u8]) -> bool {
        let has_ends = |(start, end): &(&[u8], &[u8])| {
            name.get(..start.len()).is_some_and(|part| part.eq_ignore_ascii_case(start))
                && name.get(name.len().saturating_sub(end.len())..).is_some_and(|part| part.eq_ignore_ascii_case(end))
        };
        self.whole.iter().any(|whole| whole.eq_ignore_ascii_case(name)) || self.ends.iter().any(has_ends)
    }
}

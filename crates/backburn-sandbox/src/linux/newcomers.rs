//! Sorting what has appeared since the sandbox started into the host's and the planted.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use backburn_core::facts::places;

use super::git;
use super::lapses::Identity;
use super::private::list;

/// Why a path is guarded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ground {
    Name,
    /// What some file says, such as git's index. That can change in a lull, through a descriptor opened before.
    Content,
    /// It is one of git's controls, which may be harmless.
    Control,
}

#[derive(Default)]
pub struct Sorted {
    pub planted: Vec<PathBuf>,
    /// The host's, and not seen before.
    pub adopted: Vec<PathBuf>,
}

/// The host's files are known by identity, since nothing keeps the folders above them from being swapped.
#[derive(Default)]
pub struct Newcomers {
    outermost: BTreeMap<PathBuf, Ground>,
    /// Also of all that lies in them: a mount does not bind a process that was in the folder already.
    identities: HashMap<PathBuf, Identity>,
}

impl Newcomers {
    /// `lull` is when the lull began, if one has lasted since the last sweep.
    pub fn sort(&mut self, found: Vec<(PathBuf, Ground)>, lull: Option<SystemTime>) -> Sorted {
        let Self { mut outermost, identities } = std::mem::take(self);
        outermost.extend(found);
        // A folder on the way may have become a link, to somewhere that is not ours to sweep.
        outermost.retain(|path, _| path.parent().is_some_and(|up| up.canonicalize().is_ok_and(|real| real == up)));
        let mut waiting: Vec<_> = outermost.into_iter().map(|(path, ground)| (path, ground, true)).collect();
        let mut sorted = Sorted::default();
        while let Some((path, ground, is_outermost)) = waiting.pop() {
            let Ok(file) = fs::symlink_metadata(&path) else { continue };
            let identity = (file.ino(), file.created().ok());
            let is_known = identities.get(&path) == Some(&identity);
            if is_known || lull.is_some_and(|since| ground == Ground::Name || identity.1 > Some(since)) {
                if self.identities.insert(path.clone(), identity).is_none() && file.is_dir() {
                    let inner = list(&path).filter(|inner| !is_exempt(inner));
                    waiting.extend(inner.map(|inner| (inner, Ground::Name, false)));
                }
                if is_outermost {
                    self.outermost.insert(path.clone(), ground);
                }
                sorted.adopted.extend((!is_known && (is_outermost || file.is_symlink())).then_some(path));
            } else if ground == Ground::Control {
                waiting.extend(git::harmful_parts(&path).into_iter().map(|part| (part, Ground::Content, true)));
            } else {
                sorted.planted.push(path);
            }
        }
        sorted.planted.sort();
        sorted.planted.dedup();
        sorted
    }
}

/// Such as `.claude/worktrees`.
fn is_exempt(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent().and_then(Path::file_name), path.file_name()) else { return false };
    places::runs_later(folder.as_ref()) && !places::runs_later(&Path::new(folder).join(name))
}

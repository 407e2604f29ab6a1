//! A mount protects a file, not its name. It falls off when the host saves a new file in that place.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::plan::{Cover, Layer, Plan};
use super::private;

/// An inode's number may be used again at once, so its time of birth goes with it.
pub type Identity = (u64, Option<std::time::SystemTime>);

fn identity(path: &Path) -> Option<Identity> {
    fs::symlink_metadata(path).ok().filter(|file| !file.is_symlink()).map(|file| (file.ino(), file.created().ok()))
}

pub struct Lapses(Vec<(PathBuf, Cover, Option<Identity>)>);

impl Lapses {
    pub fn watch(plan: &Plan) -> Self {
        let protecting = plan.layers.iter().filter(|layer| !layer.cover.is_writable() && layer.cover != Cover::Granted);
        Self(protecting.map(|layer| (layer.path().into(), layer.cover.clone(), identity(layer.path()))).collect())
    }

    /// Has `path` made read-only, now and whenever it is saved anew.
    pub fn protect(&mut self, path: PathBuf) {
        if !self.0.iter().any(|(known, ..)| *known == path) {
            self.0.push((path, Cover::ReadOnly, None));
        }
    }

    /// The layers that must be put back.
    pub fn take(&mut self) -> Vec<Layer> {
        let mut lapsed = Vec::new();
        for (path, cover, known) in &mut self.0 {
            let now = identity(path);
            if std::mem::replace(known, now) != now && now.is_some() {
                let is_readable = *cover == Cover::ReadOnly
                    || matches!(cover, Cover::Stripped(_)) && private::stripped(path).is_none();
                lapsed.push(Layer::new(&*path, if is_readable { Cover::ReadOnly } else { Cover::Blank(0) }));
            }
        }
        lapsed
    }
}

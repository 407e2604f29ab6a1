//! What `uninstall` can't tell from a file itself: which empty lists, objects and files were there before.
//!
//! A receipt holds only key names, since a client's files may hold secrets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Error;
use super::document::{Object, Staged, child, read_text};
use crate::files;

/// The keys that lead to an empty value, and that value. With no keys, the text of a file that said nothing.
type Hollow = (Vec<String>, Value);

pub(super) struct Receipts {
    path: PathBuf,
    files: BTreeMap<String, Vec<Hollow>>,
    changed: bool,
}

impl Receipts {
    pub fn read(state: &Path) -> Result<Self, Error> {
        let path = state.join("installed.json");
        let text = read_text(&path).map_err(Error::at(&path))?;
        let files = serde_json::from_str(text.as_deref().unwrap_or("{}")).map_err(Error::at(&path))?;
        Ok(Self { path, files, changed: false })
    }

    /// Notes the empty values that an install fills.
    pub fn record(&mut self, file: &Path, text: Option<&str>, before: &Object, after: &Object) {
        let mut filled = Vec::new();
        if let Some(text) = text.filter(|_| says_nothing(before)) {
            filled.push((Vec::new(), text.into()));
        }
        find_filled(before, after, &[], &mut filled);
        if !filled.is_empty() {
            self.files.entry(file.to_string_lossy().into()).or_default().extend(filled);
            self.changed = true;
        }
    }

    /// Puts them back. Returns the file's earlier text if it said nothing.
    pub fn restore(&mut self, file: &Path, root: &mut Object) -> Option<String> {
        let hollows = self.files.remove(file.to_string_lossy().as_ref())?;
        self.changed = true;
        let mut text = None;
        for (keys, empty) in hollows {
            let Some((last, parents)) = keys.split_last() else {
                text = empty.as_str().map(str::to_owned);
                continue;
            };
            // A server that has since been deleted must not come back as an empty shell.
            let parent = match parents {
                [only] => child(root, only).ok(),
                _ => parents.iter().try_fold(&mut *root, |object, key| object.get_mut(key)?.as_object_mut()),
            };
            if let Some(parent) = parent {
                parent.entry(last).or_insert(empty);
            }
        }
        text
    }

    pub fn save(&self) -> Result<(), Error> {
        let save = || match self.files.is_empty() {
            true => std::fs::remove_file(&self.path),
            false => {
                files::create_private_folder(self.path.parent().unwrap_or(&self.path))?;
                Staged::new(&self.path, &serde_json::to_string(&self.files)?, 0o600)?.commit()
            }
        };
        if self.changed { save().map_err(Error::at(&self.path)) } else { Ok(()) }
    }
}

pub(super) fn says_nothing(root: &Object) -> bool {
    root.keys().all(|key| key == "version")
}

fn find_filled(before: &Object, after: &Object, keys: &[String], filled: &mut Vec<Hollow>) {
    for (key, old) in before {
        let Some(new) = after.get(key).filter(|new| *new != old) else { continue };
        let keys = [keys, std::slice::from_ref(key)].concat();
        match (old, new) {
            (Value::Array(items), _) if items.is_empty() => filled.push((keys, old.clone())),
            (Value::Object(fields), _) if fields.is_empty() => filled.push((keys, old.clone())),
            (Value::Object(old), Value::Object(new)) => find_filled(old, new, &keys, filled),
            _ => {}
        }
    }
}

//! A client's file, as text and as a value.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use backburn_core::text::BOM;
use serde_json::{Map, Value};

use super::{Error, json_text, toml_text};

const MAX_BYTES: u64 = 64 << 20;

pub(super) type Object = Map<String, Value>;

/// What the client's own parser takes. Accepting more would register hooks in a file that the client skips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    /// JSON with comments.
    Commented,
    /// JSON with comments and trailing commas.
    Jsonc,
    Toml,
}

pub(super) struct Document {
    syntax: Syntax,
    /// `None` if there is no such file.
    pub text: Option<String>,
    pub root: Object,
}

impl Document {
    pub fn read(path: &Path, syntax: Syntax) -> Result<Self, Error> {
        let text = read_text(path).map_err(Error::at(path))?;
        let body = text.as_deref().unwrap_or_default().trim_start_matches(BOM);
        let root = match syntax {
            Syntax::Toml => toml_text::parse(body),
            _ => json_text::parse(body, syntax),
        };
        Ok(Self { syntax, root: root.map_err(Error::at(path))?, text })
    }

    pub fn has_bom(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.starts_with(BOM))
    }

    /// The text, changed just enough to say `wanted`.
    pub fn rewritten(&self, wanted: &Object) -> Result<String, String> {
        let text = self.text.as_deref().unwrap_or_default();
        let body = text.trim_start_matches(BOM);
        let newline = if body.contains("\r\n") { "\r\n" } else { "\n" };
        let edited = match self.syntax {
            Syntax::Toml => toml_text::rewrite(body, wanted, newline)?,
            _ => json_text::rewrite(body, wanted, newline)?,
        };
        Ok(format!("{}{edited}", if self.has_bom() { BOM } else { "" }))
    }
}

/// The object under `key`, made if it is missing.
pub(super) fn child<'a>(parent: &'a mut Object, key: &str) -> Result<&'a mut Object, String> {
    let value = parent.entry(key).or_insert_with(|| Object::new().into());
    value.as_object_mut().ok_or_else(|| format!("`{key}` must be an object"))
}

/// The one step that brings a list closest to another.
pub(super) enum ListStep {
    Insert(usize),
    Remove(usize),
    Change(usize),
}

impl ListStep {
    pub fn between(old: &[Value], new: &[Value]) -> Option<Self> {
        let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
        let same_start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let index = same_start.min(old.len().min(new.len()) - same_end);
        match old.len().cmp(&new.len()) {
            std::cmp::Ordering::Less => Some(Self::Insert(index)),
            std::cmp::Ordering::Greater => Some(Self::Remove(index)),
            std::cmp::Ordering::Equal => (same_start < old.len()).then_some(Self::Change(same_start)),
        }
    }
}

pub(super) fn read_text(path: &Path) -> io::Result<Option<String>> {
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(file) if !file.is_file() => Err(io::Error::other("not a regular file")),
        Ok(file) if file.len() > MAX_BYTES => Err(io::Error::other(format!("larger than {} MiB", MAX_BYTES >> 20))),
        Ok(_) => fs::read_to_string(path).map(Some),
    }
}

/// New text for a file, waiting beside it.
pub(super) struct Staged(tempfile::NamedTempFile, PathBuf);

impl Staged {
    /// A link stays a link, and the file keeps its mode and owner. A new one gets `mode`.
    pub fn new(path: &Path, text: &str, mode: u32) -> io::Result<Self> {
        let mut target = path.to_owned();
        // A loop of links has already failed to be read.
        while let Ok(link) = target.read_link() {
            target.pop();
            target.push(link);
        }
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(text.as_bytes())?;
        let old = target.metadata().ok();
        if let Some(old) = &old {
            std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
        }
        file.as_file().set_permissions(old.map_or(fs::Permissions::from_mode(mode), |old| old.permissions()))?;
        file.as_file().sync_all()?;
        Ok(Self(file, target))
    }

    pub fn commit(self) -> io::Result<()> {
        self.0.persist(self.1).map(drop).map_err(|failure| failure.error)
    }
}

//! Reading a client's files, which may be of any size or kind, and keeping our own.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::Duration;

const MAX_BYTES: u64 = 1 << 20;

/// Opens only a regular file. Opening a pipe could wait for ever.
pub fn open(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// The start of a regular file.
pub fn head(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Writes a private file so that a reader sees all of the old content or all of the new.
pub fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    draft.write_all(content)?;
    draft.persist(file).map(drop).map_err(|failure| failure.error)
}

/// Removes files that are older than `keep`, a few at a time, so that the cost stays flat.
pub fn sweep(folder: &Path, keep: Duration) -> io::Result<()> {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in fs::read_dir(folder)?.flatten().take(16).filter(|entry| age(entry) > Some(keep)) {
        _ = fs::remove_file(entry.path());
    }
    Ok(())
}

//! Reading a client's files, which may be of any size or kind, and clearing away our own.

use std::fs::{self, File};
use std::io::{self, Read};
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

/// Removes files that are older than `keep`, a few at a time, so that the cost stays flat.
pub fn sweep(folder: &Path, keep: Duration) -> io::Result<()> {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in fs::read_dir(folder)?.flatten().take(16).filter(|entry| age(entry) > Some(keep)) {
        _ = fs::remove_file(entry.path());
    }
    Ok(())
}

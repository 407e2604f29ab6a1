//! Reading a client's files, which may be of any size or kind.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_BYTES: u64 = 1 << 20;

/// The start of a regular file. Opening a pipe could wait for ever.
pub fn head(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    path.is_file().then(|| File::open(path).ok())??.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

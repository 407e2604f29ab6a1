//! Where a written path leads.

use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

/// The path as written, and as a forgiving client may read it: trimmed, decoded, and without a leading `@` or NUL.
pub fn readings(written: &str) -> Vec<PathBuf> {
    let decoded = percent_encoding::percent_decode_str(written).decode_utf8_lossy().replace('\0', "");
    let mut readings = vec![as_path(written), as_path(decoded.trim().trim_start_matches('@'))];
    readings.dedup();
    readings
}

pub fn as_path(written: &str) -> PathBuf {
    let from_url = || url::Url::parse(written).ok()?.to_file_path().ok();
    match (written.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest.trim_start_matches('/')),
        _ => written.starts_with("file:").then(from_url).flatten().unwrap_or_else(|| written.into()),
    }
}

/// Everywhere that an absolute path may lead: some programs drop `..` before following links, and some after.
pub fn places(path: &Path) -> Vec<PathBuf> {
    let tidy = tidy(path);
    let mut places = vec![real(path)];
    if path.components().any(|part| part == Component::ParentDir) {
        places.push(real(&tidy));
    }
    places.push(tidy);
    places.dedup();
    places
}

/// Without `.` and `..`, and with no look at the disk.
pub fn tidy(path: &Path) -> PathBuf {
    walk(path, |_| None)
}

/// Where the kernel would take an absolute path, though its end may not exist.
pub fn real(path: &Path) -> PathBuf {
    walk(path, read_link)
}

fn read_link(path: &Path) -> Option<PathBuf> {
    path.read_link().ok()
}

/// Unlike `canonicalize`, this follows a link to a file that does not exist yet, as a write would.
fn walk(path: &Path, link: impl Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    let (mut done, mut rest, mut links) = (PathBuf::new(), path.to_path_buf(), 0);
    'restart: loop {
        let mut parts = rest.components();
        while let Some(part) = parts.next() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = done.pop(),
                _ => done.push(part),
            }
            if matches!(part, Component::Normal(_))
                && links < MAX_LINKS
                && let Some(target) = link(&done)
            {
                links += 1;
                done.pop();
                rest = target.join(parts.as_path());
                continue 'restart;
            }
        }
        return done;
    }
}

//! The parts of a repository that make git run programs.

use std::path::{Path, PathBuf};

use backburn_core::glob;

use super::private::{list, read_text};

/// Within a git folder.
pub const CONTROLS: [&str; 5] = ["config", "config.worktree", "commondir", "hooks", "info/attributes"];
/// What `git init` and `git clone` write, and a committer's name.
#[rustfmt::skip]
const HARMLESS: [&str; 17] = [
    "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase",
    "core.symlinks", "core.autocrlf", "extensions.objectformat", "extensions.refstorage", "user.name", "user.email",
    "remote.url", "remote.fetch", "branch.remote", "branch.merge", "commit.gpgsign", "submodule.active",
];

/// The settings as `section.key` and value. A line that is not plainly one setting gives a key that matches nothing.
fn settings(config: &str) -> impl Iterator<Item = (String, &str)> {
    let mut section = "";
    config.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])).filter_map(
        move |line| {
            if let Some(header) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
                && !header.contains(']')
            {
                section = header.split(' ').next().unwrap_or_default();
                return None;
            }
            let (key, value) = line.split_once('=').unwrap_or((line, ""));
            let key = if line.ends_with('\\') { "" } else { key.trim() };
            Some((format!("{section}.{key}").to_ascii_lowercase(), value.trim().trim_matches('"')))
        },
    )
}

/// What must be taken away of one of the [`CONTROLS`] that contained code made.
pub fn harmful_parts(control: &Path) -> Vec<PathBuf> {
    let is_harmless = |config: String| settings(&config).all(|(key, _)| HARMLESS.contains(&key.as_str()));
    let is_plain = !control.is_symlink();
    match control.file_name().and_then(|name| name.to_str()) {
        Some("hooks") if is_plain => list(control).filter(|hook| hook.extension() != Some("sample".as_ref())).collect(),
        Some("config" | "config.worktree") if is_plain && read_text(control).is_some_and(is_harmless) => Vec::new(),
        Some("commondir") if is_plain && control.parent().and_then(common_folder).is_some() => Vec::new(),
        _ => vec![control.into()],
    }
}

/// Hooks and further settings that a git folder's configuration points to.
pub fn referred_to(folder: &Path) -> Vec<PathBuf> {
    let config = read_text(&folder.join("config")).unwrap_or_default();
    let referred =
        settings(&config).filter(|(_, value)| !value.is_empty()).filter_map(|(key, value)| match key.as_str() {
            "core.hookspath" | "core.fsmonitor" if value != "true" && value != "false" => {
                Some(folder.parent()?.join(value))
            }
            key if glob::matches("include*.path", key) => Some(folder.join(value)),
            _ => None,
        });
    referred.collect()
}

/// The git folder of the work tree whose top is `top`.
pub fn folder_of(top: &Path) -> Option<PathBuf> {
    let entry = top.join(".git");
    if entry.is_dir() {
        return entry.canonicalize().ok();
    }
    top.join(read_text(&entry)?.strip_prefix("gitdir:")?.trim()).canonicalize().ok()
}

/// The repository that a linked work tree's git folder both lies in and points to.
pub fn common_folder(folder: &Path) -> Option<PathBuf> {
    let common = folder.join(read_text(&folder.join("commondir"))?.trim()).canonicalize().ok()?;
    (folder.parent()? == common.join("worktrees")).then_some(common)
}

/// Where commits made in the linked work tree `top` are stored. The repository must point back, which can't be forged.
pub fn shared_folder(top: &Path) -> Option<PathBuf> {
    let folder = folder_of(top)?;
    let back = folder.join(read_text(&folder.join("gitdir"))?.trim()).canonicalize().ok()?;
    common_folder(&folder).filter(|_| back == top.join(".git"))
}

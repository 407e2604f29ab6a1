//! The parts of a repository that make git run programs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use backburn_core::glob;
use memchr::memmem;

use super::private::{list, read_text, read_up_to};

pub const LARGEST_INDEX: u64 = 256 << 20;
const SUBMODULE_MODE: u32 = 0o160000;
/// Within a git folder.
pub const CONTROLS: [&str; 5] = ["config", "config.worktree", "commondir", "hooks", "info/attributes"];
/// What `git init` and `git clone` write, and what tests set in their own repositories.
#[rustfmt::skip]
const HARMLESS: [&str; 30] = [
    "core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase",
    "core.symlinks", "core.autocrlf", "extensions.objectformat", "extensions.refstorage", "user.name", "user.email",
    "remote.url", "remote.fetch", "branch.remote", "branch.merge", "commit.gpgsign", "submodule.active",
    "gc.auto", "maintenance.auto", "init.defaultbranch", "pull.rebase", "pull.ff", "branch.rebase", "tag.gpgsign",
    "core.eol", "core.quotepath", "core.precomposeunicode", "core.sparsecheckout", "push.default", "color.ui",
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

/// The hooks folders that the user's and the system's settings name, for the work tree `top`.
pub fn shared_hooks(top: &Path, settings_files: &[PathBuf]) -> Vec<PathBuf> {
    let configs: Vec<_> = settings_files.iter().filter_map(|file| read_text(file)).collect();
    let named = configs.iter().flat_map(|config| settings(config));
    named
        .filter(|(key, value)| key == "core.hookspath" && !value.is_empty())
        .map(|(_, value)| top.join(value))
        .collect()
}

/// The folders that a work tree's index names as submodules.
pub fn submodules(folder: &Path) -> Vec<PathBuf> {
    let Some(top) = folder.parent().filter(|_| folder.ends_with(".git")) else { return Vec::new() };
    let Some(index) = read_up_to(&folder.join("index"), LARGEST_INDEX) else { return Vec::new() };
    // Most indexes plainly have none, which spares starting git.
    let is_split = || list(folder).any(|file| file.file_stem() == Some("sharedindex".as_ref()));
    if memmem::find(&index, &SUBMODULE_MODE.to_be_bytes()).is_none() && !is_split() {
        return Vec::new();
    }
    // This runs uncontained, so git is shown the index and none of the repository's settings.
    let list_index = || -> std::io::Result<Vec<u8>> {
        let empty = tempfile::tempdir_in("/dev/shm")?;
        ["objects", "refs"].iter().try_for_each(|name| std::fs::create_dir(empty.path().join(name)))?;
        std::fs::write(empty.path().join("HEAD"), "ref: refs/heads/main\n")?;
        let mut git = Command::new("git");
        git.env_clear().env("PATH", "/usr/bin:/bin:/usr/local/bin").env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_DIR", empty.path()).env("GIT_INDEX_FILE", folder.join("index")).current_dir(empty.path());
        Ok(git.args(["ls-files", "--stage", "-z"]).stdin(Stdio::null()).output()?.stdout)
    };
    let listing = list_index().unwrap_or_default();
    let entries = listing.split(|byte| *byte == 0).filter(|entry| entry.starts_with(b"160000 "));
    let names = entries.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1));
    names.map(|name| top.join(OsStr::from_bytes(name))).collect()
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

//! What git knows: a project's remotes, and which of its files it has no copy of.
//!
//! `git status` runs the filters that a repository configures, so it is only run in the workspace's own repository,
//! whose configuration is guarded.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use backburn_core::facts::places as known;
use backburn_core::resolve::{Answer, Outgoing};
use backburn_core::targets;

use super::links::real;
use super::{WithFiles, files_beneath};

const GIT_TIME: Duration = Duration::from_secs(5);
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Git hangs, or a file of its is one that we can't read to its end. What it would have told is unknown.
struct Stuck;

/// Nothing, if there is no such file. Opening a pipe could wait for ever.
fn read(path: &Path) -> Result<Vec<u8>, Stuck> {
    match path.metadata() {
        Ok(file) if file.file_type().is_fifo() || file.len() > MAX_FILE_BYTES => Err(Stuck),
        Ok(file) if file.is_file() => Ok(std::fs::read(path).unwrap_or_default()),
        _ => Ok(Vec::new()),
    }
}

fn read_text(path: &Path) -> Result<String, Stuck> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

pub fn top_folder(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

fn run(folder: &Path, arguments: &[&str], path: Option<&Path>) -> Result<Option<Vec<u8>>, Stuck> {
    let mut git = Command::new("git");
    git.args([
        "--no-optional-locks",
        "--literal-pathspecs",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "safe.bareRepository=explicit",
    ]);
    git.args(arguments).args(path).current_dir(folder).stdin(Stdio::null()).stderr(Stdio::null());
    let Ok(mut git) = git.stdout(Stdio::piped()).spawn() else { return Ok(None) };
    let (pipe, (done, output)) = (git.stdout.take(), mpsc::channel());
    _ = std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        pipe?.read_to_end(&mut bytes).ok()?;
        done.send(bytes).ok()
    });
    let output = output.recv_timeout(GIT_TIME);
    if output.is_err() {
        _ = git.kill();
    }
    let has_succeeded = git.wait().is_ok_and(|status| status.success());
    output.map(|output| has_succeeded.then_some(output)).map_err(|_| Stuck)
}

fn lines(folder: &Path, arguments: &[&str]) -> Result<Vec<String>, Stuck> {
    Ok(String::from_utf8_lossy(&run(folder, arguments, None)?.unwrap_or_default()).lines().map(String::from).collect())
}

/// A repository as `owner/name` or `host/path`, or else as its folder or URL.
fn canonical(url: &str, folder: &Path) -> String {
    match url.strip_prefix("file://").unwrap_or(url) {
        path if path.starts_with(['/', '.']) => real(&folder.join(path)).to_string_lossy().into(),
        _ => targets::repository(url).unwrap_or_else(|| url.into()),
    }
}

/// Read from the file, since starting git would double the time of a session's first hook.
pub fn configured_remotes(root: &Path) -> Vec<String> {
    let read = |path: PathBuf| read_text(&path).ok().filter(|text| !text.is_empty());
    // In a linked work tree, `.git` is a file that points to a folder beneath the real one.
    let linked = || {
        let own = root.join(read(root.join(".git"))?.strip_prefix("gitdir:")?.trim());
        read(own.join(read(own.join("commondir")).unwrap_or_default().trim()).join("config"))
    };
    let config = read(root.join(".git/config")).or_else(linked).unwrap_or_default();
    let mut in_remote = false;
    let urls = config.lines().map(str::trim).filter_map(|line| {
        if line.starts_with('[') {
            in_remote = line.starts_with("[remote ");
        }
        let (key, url) = line.split_once('=').filter(|_| in_remote)?;
        matches!(key.trim(), "url" | "pushurl").then(|| canonical(url.trim().trim_matches('"'), root))
    });
    urls.collect()
}

pub fn remote(folder: &Path, name: Option<&str>, outgoing: Outgoing, workspace: &[PathBuf]) -> Answer {
    find_remote(folder, name, outgoing, workspace).unwrap_or_else(|Stuck| {
        let remotes = vec!["a remote that git did not name in time".into()];
        Answer { exists: true, is_partial: true, remotes, ..Answer::default() }
    })
}

fn find_remote(folder: &Path, name: Option<&str>, outgoing: Outgoing, workspace: &[PathBuf]) -> Result<Answer, Stuck> {
    let kind = if outgoing == Outgoing::Nothing { " (fetch)" } else { " (push)" };
    let listed = lines(folder, &["remote", "-v"])?;
    let remotes = listed.iter().filter_map(|line| {
        let (name, rest) = line.split_once('\t')?;
        Some((name, &rest[..rest.rfind(kind)?]))
    });
    // Which remote is the default depends on several settings, so all of them are judged.
    let mut urls: Vec<_> =
        remotes.filter(|(found, _)| name.is_none_or(|name| name == *found)).map(|(_, url)| url.to_owned()).collect();
    if name.is_none() {
        let defaults =
            lines(folder, &["config", "--get-regexp", r"^(branch\..*\.(push)?remote|remote\.pushdefault)$"])?;
        urls.extend(
            defaults
                .iter()
                .filter_map(|line| line.split_once(' '))
                .map(|(_, value)| value.to_owned())
                .filter(|value| value.contains([':', '/'])),
        );
    }
    urls.extend(name.filter(|name| urls.is_empty() && *name != "origin").map(String::from));

    let mut answer = Answer {
        exists: folder.is_dir(),
        remotes: urls.iter().map(|url| canonical(url, folder)).collect(),
        ..Answer::default()
    };
    if let Some(top) = top_folder(folder).filter(|_| outgoing != Outgoing::Nothing) {
        let top = real(top);
        answer.branch = lines(folder, &["symbolic-ref", "--short", "HEAD"])?.pop();
        let unpushed = [
            "log",
            "--no-show-signature",
            "--format=",
            "--name-only",
            "--diff-filter=d",
            "-z",
            "--ignore-missing",
            "HEAD",
            "--branches",
            "--tags",
            "--not",
            "--remotes",
        ];
        let mut files = paths(&top, &run(&top, &unpushed, None)?.unwrap_or_default(), 0);
        if outgoing == Outgoing::CommitsAndChanges && workspace.contains(&top) {
            files.extend(paths(
                &top,
                &run(&top, &[&STATUS[..], &["--untracked-files=all"]].concat(), None)?.unwrap_or_default(),
                3,
            ));
        }
        files.sort_unstable();
        files.dedup();
        answer.set_files(Some(files));
    }
    Ok(answer)
}

/// Contained code can make a repository of its own, with any settings, and git would obey them.
pub fn code(folder: &Path, workspace: &[PathBuf]) -> Answer {
    find_code(folder, workspace).unwrap_or_else(|Stuck| Answer { exists: true, is_partial: true, ..Answer::default() })
}

fn find_code(folder: &Path, workspace: &[PathBuf]) -> Result<Answer, Stuck> {
    let folder = real(folder);
    let is_repository = |folder: &&Path| folder.join(".git").exists() || folder.join("HEAD").is_file();
    let Some(top) = folder.ancestors().find(is_repository).filter(|_| folder.is_dir()) else {
        return Ok(Answer { is_partial: !folder.is_dir(), ..Answer::default() });
    };
    // The mode of an index entry that is another repository, which `git status` looks into.
    let has_inner = !top.join(".gitmodules").exists()
        && memchr::memmem::find(&read(&top.join(".git/index"))?, &[0, 0, 0xe0, 0]).is_some();
    // A paused rebase runs the commands in its list, and `commondir` brings in another folder's settings.
    let steps = read_text(&top.join(".git/rebase-merge/git-rebase-todo"))?;
    let is_steered = top.join(".git/commondir").exists()
        || steps.lines().any(|step| matches!(step.split_whitespace().next(), Some("exec" | "x")));
    let mut answer = Answer {
        exists: true,
        is_partial: has_inner || is_steered || !workspace.iter().any(|root| root == top),
        ..Answer::default()
    };

    let home = std::env::home_dir().unwrap_or_default();
    let names_hooks = |text: &String| text.to_lowercase().contains("hookspath");
    let settings = [top.join(".git/config"), home.join(".gitconfig"), home.join(".config/git/config")];
    let settings = settings.iter().map(|file| read_text(file)).collect::<Result<Vec<_>, _>>()?;
    let is_moved = !top.join(".git").is_dir() || settings.iter().any(names_hooks);
    let moved = if is_moved { lines(top, &["rev-parse", "--git-path", "hooks"])?.pop() } else { None };
    let hooks = std::fs::read_dir(top.join(moved.as_deref().unwrap_or(".git/hooks")))
        .into_iter()
        .flatten()
        .flatten()
        .map(|hook| hook.path());
    // Git LFS installs hooks of its own, which run nothing of the project's.
    let is_lfs = |hook: &Path| read_text(hook).is_ok_and(|text| text.contains("git lfs") && text.lines().count() <= 4);
    answer
        .set_files(Some(hooks.filter(|hook| hook.extension().is_none() && hook.is_file() && !is_lfs(hook)).collect()));
    Ok(answer)
}

const STATUS: [&str; 5] = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];

fn paths(top: &Path, output: &[u8], prefix: usize) -> Vec<PathBuf> {
    let names = output.split(|byte| *byte == 0).filter_map(|entry| entry.get(prefix..)).map(<[u8]>::trim_ascii_start);
    names.filter(|name| !name.is_empty()).map(|name| top.join(OsStr::from_bytes(name))).collect()
}

/// `None` if git can't tell.
pub fn uncommitted(path: &Path, untracked: bool, workspace: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let top = top_folder(path).filter(|top| workspace.iter().any(|root| root == top))?;
    let wanted = if untracked {
        ["--untracked-files=normal", "--ignored=matching", "--"]
    } else {
        ["--untracked-files=no", "--ignored=no", "--"]
    };
    let mut listed = paths(top, &run(top, &[&STATUS[..], &wanted].concat(), Some(path)).ok()??, 3);
    listed.retain(|file| file.exists() && !(untracked && file.strip_prefix(top).is_ok_and(known::is_rebuilt)));
    // Git may name the ignored folder that the path lies in.
    let listed: Vec<_> =
        listed.into_iter().map(|file| if path.starts_with(&file) { path.into() } else { file }).collect();
    let (files, is_whole) = files_beneath(&listed);
    is_whole.then_some(files)
}

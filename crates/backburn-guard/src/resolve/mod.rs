//! Answers the engine's questions about this machine, and puts the others to their models.

mod as_written;
mod git;
mod links;
mod models;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub(crate) use as_written::as_written;
use backburn_core::facts::places as known;
use backburn_core::resolve::{Answer, Answers, Detail, Question};
use jiff::Timestamp;
pub(crate) use links::places;
pub(crate) use models::{consult, decline};

/// Past these, an answer is partial, and the rules assume the worst.
const MAX_FILES: usize = 20_000;
const MAX_MATCHES: usize = 2000;
const MAX_ENTRIES_SEARCHED: usize = 20_000;

/// Where an event takes place.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Place {
    pub cwd: Option<PathBuf>,
    pub roots: Vec<PathBuf>,
    /// The projects that its session was started in.
    pub projects: Vec<PathBuf>,
}

/// `directory` stands in where the event names none.
pub(crate) fn answer(questions: Vec<Question>, place: &Place, directory: &Path, answers: &mut Answers) {
    let cwd = directory.join(place.cwd.as_deref().unwrap_or(Path::new("")));
    let roots: Vec<_> = place.roots.iter().map(|root| directory.join(root)).collect();
    if answers.temporary.is_empty() {
        answers.home = std::env::home_dir().map(|home| home.canonicalize().unwrap_or(home));
        answers.temporary = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/folders"].map(PathBuf::from).into();
        answers.temporary.push(std::env::temp_dir());
        // Where coding agents draft their plans.
        answers.temporary.extend(
            answers.home.iter().flat_map(|home| [".claude/plans", ".gemini/tmp"].map(|folder| home.join(folder))),
        );
    }
    if place.cwd.is_none() && answers.directory.is_empty() {
        answers.directory = places(directory);
    }
    // A program started from the desktop runs in `/` or the home folder, which nobody chose as a place to work.
    let home = answers.home.clone();
    let is_chosen =
        |folder: &Path| folder.parent().is_some() && !home.as_ref().is_some_and(|home| home.starts_with(folder));
    let named = roots.iter().flat_map(|root| places(root)).filter(|root| is_chosen(root));
    answers.workspace = place.projects.iter().cloned().chain(named).collect();

    for question in questions {
        if answers.given.contains_key(&question) {
            continue;
        }
        let answer = match &question {
            Question::Path { written, is_glob, detail } => {
                let readings = links::readings(written);
                let folders = || [&cwd].into_iter().chain(roots.iter().filter(|root| **root != cwd));
                let mut paths: Vec<_> =
                    readings.iter().flat_map(|path| folders().map(move |folder| folder.join(path))).collect();
                paths.dedup();
                about_path(paths, *is_glob, *detail, &answers.workspace)
            }
            Question::Remote { directory, name, outgoing } => {
                git::remote(&cwd.join(links::as_path(directory)), name.as_deref(), *outgoing, &answers.workspace)
            }
            Question::GitCode { directory } => git::code(&cwd.join(links::as_path(directory)), &answers.workspace),
            Question::Model(_) => continue,
            Question::Workspace => {
                let cwd = places(&cwd).pop().unwrap_or_default();
                let root = git::top_folder(&cwd).filter(|root| is_chosen(root)).unwrap_or(&cwd);
                let remotes = git::configured_remotes(root);
                let places: Vec<_> = places(root).into_iter().filter(|root| is_chosen(root)).collect();
                answers.workspace.extend(places.iter().cloned());
                Answer { places, remotes, ..Answer::default() }
            }
        };
        answers.given.insert(question, answer);
    }
}

fn about_path(mut paths: Vec<PathBuf>, is_glob: bool, detail: Detail, workspace: &[PathBuf]) -> Answer {
    let mut answer = Answer::default();
    if is_glob {
        let (matched, are_whole): (Vec<_>, Vec<_>) = paths.iter().map(|pattern| expand(pattern)).unzip();
        let matched = matched.concat();
        answer.is_partial = are_whole.contains(&false);
        paths.extend(matched);
    }
    answer.places = paths.iter().flat_map(|path| places(path)).collect();
    paths.retain(|path| path.symlink_metadata().is_ok());
    answer.exists = !paths.is_empty();
    answer.is_folder = paths.iter().any(|path| path.is_dir());
    let files = match detail {
        Detail::None => Some(Vec::new()),
        // What lies too deep to find is not known to be a secret, so the search need not be whole.
        Detail::Credentials => {
            Some(files_beneath(&paths).0.into_iter().filter(|file| known::holds_credentials(file)).collect())
        }
        // Each path takes a call of git.
        Detail::Irreplaceable if paths.len() > 200 => None,
        Detail::Irreplaceable => paths
            .iter()
            .map(|path| irreplaceable(path, workspace))
            .collect::<Option<Vec<_>>>()
            .map(|files| files.concat()),
        Detail::Uncommitted { untracked } => {
            answer.places.first().and_then(|path| git::uncommitted(path, untracked, workspace))
        }
    };
    answer.set_files(files);
    answer
}

/// What a pattern matches, and whether that is all of it.
fn expand(pattern: &Path) -> (Vec<PathBuf>, bool) {
    let written = pattern.to_string_lossy();
    let matches =
        |pattern: &str| glob::glob(pattern).into_iter().flatten().flatten().take(MAX_MATCHES + 1).collect::<Vec<_>>();
    let (mut matched, is_whole) = match written.split_once("/**") {
        None => (matches(&written), true),
        // A walk of our own, since this one has a bound.
        Some((top, _)) => {
            let name = pattern.file_name().unwrap_or_default().to_string_lossy();
            let (entries, is_whole) = files_beneath(&matches(top));
            let mut found: Vec<_> = entries
                .iter()
                .flat_map(|file| file.ancestors().take_while(|path| path.as_os_str().len() > top.len()))
                .collect();
            found.retain(|path| {
                name.contains('[')
                    || backburn_core::glob::matches(&name, &path.file_name().unwrap_or_default().to_string_lossy())
            });
            found.sort_unstable();
            found.dedup();
            (found.into_iter().map(PathBuf::from).collect(), is_whole)
        }
    };
    let is_whole = is_whole && matched.len() <= MAX_MATCHES;
    matched.truncate(MAX_MATCHES);
    (matched, is_whole)
}

/// Build products and caches can be made again, and so can what git has.
fn irreplaceable(path: &Path, workspace: &[PathBuf]) -> Option<Vec<PathBuf>> {
    if path.is_symlink() && !path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Some(Vec::new());
    }
    let path = links::real(path);
    if workspace.iter().any(|root| root.starts_with(&path) || path.starts_with(root.join(".git"))) {
        return None;
    }
    git::uncommitted(&path, true, workspace).or_else(|| {
        let is_rebuilt = workspace.iter().any(|root| path.strip_prefix(root).is_ok_and(known::is_rebuilt));
        let (files, is_whole) = if is_rebuilt { (Vec::new(), true) } else { files_beneath(&[path]) };
        is_whole.then_some(files)
    })
}

/// The files at or beneath some paths, nearest first and without build products, and whether that is all of them.
fn files_beneath(paths: &[PathBuf]) -> (Vec<PathBuf>, bool) {
    let (mut folders, mut files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| path.is_dir());
    let mut next = 0;
    while let Some(folder) = folders.get(next).filter(|_| files.len() + folders.len() < MAX_ENTRIES_SEARCHED) {
        next += 1;
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES_SEARCHED) {
            if !known::is_rebuilt(Path::new(&entry.file_name())) {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(entry.path())
                } else {
                    files.push(entry.path())
                }
            }
        }
    }
    let is_whole = next == folders.len() && files.len() < MAX_ENTRIES_SEARCHED;
    (files, is_whole)
}

trait WithFiles {
    fn set_files(&mut self, files: Option<Vec<PathBuf>>);
}

impl WithFiles for Answer {
    /// A file's time is that of its last change of any kind, which unlike its date can't be set back.
    fn set_files(&mut self, files: Option<Vec<PathBuf>>) {
        let changed = |path: &Path| {
            let file = path.symlink_metadata().ok()?;
            Timestamp::new(file.ctime(), file.ctime_nsec().try_into().ok()?).ok()
        };
        self.is_partial |= files.as_ref().is_none_or(|files| files.len() > MAX_FILES);
        let files = files.into_iter().flatten().take(MAX_FILES);
        self.files =
            files.map(|path| (changed(&path).unwrap_or(Timestamp::MAX), path)).map(|(at, path)| (path, at)).collect();
    }
}

//! Finding the workspace's credentials and what runs later, before the command and while it runs.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use backburn_core::facts::places;
use backburn_core::rules::self_protection::REGISTRATIONS;

use super::git;
use super::listings::{Entry, Kind, Listings, settled_change};
use super::newcomers::Ground;
use super::private::list;

/// Folders of other people's code, or of nothing but compiled code.
const LIBRARIES: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];

#[derive(Default)]
pub struct Found {
    pub credentials: Vec<PathBuf>,
    pub guarded: Vec<PathBuf>,
    /// The guarded parts of git folders.
    pub git_controls: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Survey {
    roots: Vec<PathBuf>,
    /// Other means protect these, or a person has opened them.
    left_alone: Vec<PathBuf>,
    /// The folders that were listed, and when each had last changed.
    listed: HashMap<PathBuf, Option<SystemTime>>,
    listings: Listings,
    seen: HashSet<PathBuf>,
    git_folders: HashSet<PathBuf>,
    /// Each repository's submodules, and when its index had last changed.
    submodules: HashMap<PathBuf, (Option<SystemTime>, Vec<PathBuf>)>,
    /// The folders that only an index led to.
    indexed: HashSet<PathBuf>,
    existing: HashSet<PathBuf>,
    /// Protected by name, and not there yet.
    absent: Vec<PathBuf>,
}

fn last_change(path: &Path) -> Option<SystemTime> {
    settled_change(&fs::symlink_metadata(path).ok()?)
}

fn is_there(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

fn is_real_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.is_dir())
}

impl Survey {
    pub fn take(roots: &[PathBuf], left_alone: Vec<PathBuf>, listings: &Path) -> (Self, Found) {
        let mut survey =
            Self { roots: roots.into(), left_alone, listings: Listings::load(listings), ..Self::default() };
        survey.seen.extend(roots.iter().cloned());
        let found = survey.walk(roots.iter().cloned().collect());
        std::mem::take(&mut survey.listings).save(listings);
        survey.existing.extend(found.guarded.iter().chain(&found.git_controls).cloned());
        (survey, found)
    }

    pub fn keep_absent(&mut self, path: PathBuf) {
        self.absent.push(path);
    }

    /// What has appeared that no mount could keep from being made.
    pub fn sweep(&mut self) -> Vec<(PathBuf, Ground)> {
        // What the host has removed has lost its mount, and anyone can take its name.
        self.existing.retain(|path| is_there(path));
        let changed = self.listed.iter().filter(|(folder, time)| time.is_none() || last_change(folder) != **time);
        let found = self.walk(changed.map(|(folder, _)| folder.clone()).collect());
        self.listings = Listings::default();
        let is_indexed = |path: &Path| path.ancestors().any(|folder| self.indexed.contains(folder));
        let guarded = found.guarded.into_iter().filter(|path| !self.existing.contains(path)).map(|path| {
            let ground = if path.ends_with(".git") || is_indexed(&path) { Ground::Content } else { Ground::Name };
            (path, ground)
        });
        let controls = found.git_controls.into_iter().filter(|path| !self.existing.contains(path));
        let named = self.absent.iter().filter(|path| is_there(path)).map(|path| (path.clone(), Ground::Name));
        guarded.chain(controls.map(|path| (path, Ground::Control))).chain(named).collect()
    }

    /// What `path` leads to, if that lies in the workspace.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|real| self.roots.iter().any(|root| real.starts_with(root)))
    }

    fn walk(&mut self, mut folders: VecDeque<PathBuf>) -> Found {
        let (mut found, mut indexed) = (Found::default(), HashSet::new());
        loop {
            while let Some(folder) = folders.pop_front() {
                self.visit(folder, &mut found, &mut folders);
            }
            // git looks into every submodule, also one that lies deep in a build folder.
            let repositories = self.git_folders.iter().filter(|folder| indexed.insert((*folder).clone()));
            for folder in repositories.cloned().collect::<Vec<_>>() {
                let submodules = self.submodules_of(folder);
                folders.extend(submodules.into_iter().filter(|folder| self.seen.insert(folder.clone())));
            }
            self.indexed.extend(folders.iter().cloned());
            if folders.is_empty() {
                break;
            }
        }
        for folder in &self.git_folders {
            add_git_controls(folder, &mut found.git_controls);
        }
        found
    }

    fn submodules_of(&mut self, git_folder: PathBuf) -> Vec<PathBuf> {
        let changed = last_change(&git_folder.join("index"));
        let (known, submodules) = self.submodules.entry(git_folder.clone()).or_default();
        if changed.is_none() || changed != *known {
            (*known, *submodules) = (changed, git::submodules(&git_folder));
        }
        submodules.clone().iter().filter_map(|folder| self.resolve(folder)).collect()
    }

    fn visit(&mut self, folder: PathBuf, found: &mut Found, next: &mut VecDeque<PathBuf>) {
        let Some(file) = fs::symlink_metadata(&folder).ok().filter(fs::Metadata::is_dir) else {
            self.listed.remove(&folder);
            self.seen.remove(&folder);
            return;
        };
        let settled = settled_change(&file);
        let entries = self.listings.of(&folder, &file);
        let has = |wanted: &str| entries.iter().any(|Entry(name, ..)| name == Path::new(wanted));
        let root = self.roots.iter().filter(|root| folder.starts_with(root)).max().cloned().unwrap_or_default();
        let within = folder.strip_prefix(&root).unwrap_or(&folder).to_owned();
        self.listed.insert(folder.clone(), settled);

        if has("HEAD") && (has("objects") || has("commondir")) {
            self.git_folders.insert(folder.clone());
        }
        if folder.ends_with(".git") {
            self.git_folders.insert(folder);
            return;
        }
        // Build folders are too large to walk, so only their top is looked at.
        let is_product = within.file_name().is_some_and(|name| places::is_rebuilt(name.as_ref()));
        // No pattern has more than three components, and the folders above have been judged already.
        let tail: PathBuf = within.iter().skip(within.iter().count().saturating_sub(2)).collect();
        for Entry(name, kind) in &entries {
            let (relative, is_folder) = (tail.join(name), matches!(kind, Kind::Folder | Kind::PlainFolder));
            let is_guarded = *kind != Kind::PlainFolder
                && (places::runs_later(&relative)
                    || is_registration(&relative)
                    || name == ".git" && !is_folder && !self.is_linked_tree(&folder)
                    || *kind == Kind::Link && leads_to_guarded(name));
            // A folder named `.env` is usually a Python environment.
            let holds_credentials =
                *kind != Kind::PlainFolder && places::holds_credentials(&relative) && !(is_folder && name == ".env");
            if !is_folder && !is_guarded && !holds_credentials {
                continue;
            }
            let path = folder.join(name);
            if self.left_alone.contains(&path) {
                continue;
            }
            if is_guarded {
                found.guarded.push(path.clone());
                found.credentials.extend(credentials_in(&path, &relative));
            }
            if holds_credentials {
                found.credentials.push(path);
            } else if is_folder && !is_guarded {
                let is_skipped = is_product && name != ".git" || LIBRARIES.iter().any(|library| name == *library);
                if !is_skipped && self.seen.insert(path.clone()) {
                    next.push_back(path);
                }
            }
        }
    }

    /// Whether `git worktree add` made this folder, for a repository whose controls are watched.
    fn is_linked_tree(&self, folder: &Path) -> bool {
        !self.existing.is_empty() && git::shared_folder(folder).is_some_and(|shared| self.git_folders.contains(&shared))
    }
}

fn is_registration(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    REGISTRATIONS.iter().any(|name| bytes.ends_with(name.as_bytes()) && path.ends_with(name))
}

/// A link of this name would bring in guarded files from a folder that is not.
fn leads_to_guarded(name: &Path) -> bool {
    name != Path::new(".git") && places::holds_what_runs_later(name)
}

fn credentials_in(folder: &Path, relative: &Path) -> Vec<PathBuf> {
    list(folder)
        .filter(|path| places::holds_credentials(&relative.join(path.file_name().unwrap_or_default())))
        .collect()
}

/// Those of the folder itself, its linked work trees, and its submodules.
fn add_git_controls(folder: &Path, controls: &mut Vec<PathBuf>) {
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        controls.extend(git::CONTROLS.iter().map(|name| folder.join(name)).filter(|path| is_there(path)));
        // A submodule's name may have slashes in it.
        let mut nested: Vec<_> = ["worktrees", "modules"].map(|name| folder.join(name)).into();
        controls.extend(nested.iter().cloned().chain([folder.join("info")]).filter(|path| path.is_symlink()));
        while let Some(inner) = nested.pop() {
            if !is_real_folder(&inner) {
                continue;
            }
            if inner.parent() != Some(&folder) && is_there(&inner.join("HEAD")) {
                folders.push(inner);
            } else {
                nested.extend(list(&inner));
            }
        }
    }
}

//! Deciding what the command sees at each path.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use backburn_core::containment::{Containment, Grant};
use serde::{Deserialize, Serialize};

use super::caches::Store;
use super::channel::Request;
use super::disguise::{Disguise, Treatment};
use super::survey::{Found, Survey};
use super::{git, private};

pub type Variables = Vec<(String, String)>;

/// At one path, a later kind goes on top of an earlier one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cover {
    Writable,
    /// An overlay, whose changes go to this folder.
    Cache(OsString),
    /// This folder in its place.
    Private(OsString),
    /// The real thing, though it is a socket or lies in a hidden folder.
    Granted,
    ReadOnly,
    /// The file, less its secrets.
    Stripped(String),
    /// A file with this content.
    Text(String),
    /// A file with the content that git's index has for it, so that git sees no change.
    Indexed,
    /// A file of this many zeros.
    Blank(u64),
    EmptyFolder,
}

impl Cover {
    pub fn is_writable(&self) -> bool {
        matches!(self, Self::Writable | Self::Cache(_) | Self::Private(_))
    }
}

/// Paths travel as `OsString`, because JSON has no room for every file name.
#[derive(Serialize, Deserialize)]
pub struct Layer {
    path: OsString,
    pub cover: Cover,
}

impl Layer {
    pub fn new(path: impl Into<OsString>, cover: Cover) -> Self {
        Self { path: path.into(), cover }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub terms: Containment,
    pub argv: Vec<OsString>,
    pub directory: OsString,
    pub variables: Variables,
    /// Outer paths come first.
    pub layers: Vec<Layer>,
    /// Folders and links on the way to something protected, which may not be renamed or removed. Inner ones come first.
    pub pins: Vec<OsString>,
}

#[derive(Default)]
struct Planner {
    layers: BTreeSet<(PathBuf, Cover)>,
    /// Where contained code can change the real files.
    writable: Vec<PathBuf>,
    granted: Vec<PathBuf>,
    homes: Vec<PathBuf>,
    pins: BTreeSet<PathBuf>,
}

fn real(path: impl AsRef<Path>) -> Option<PathBuf> {
    path.as_ref().canonicalize().ok()
}

/// Also returns the workspace's hidden files.
pub fn make(request: &Request, store: &Store) -> Result<(Plan, Survey, Vec<PathBuf>)> {
    let terms = &request.terms;
    let directory = std::env::current_dir().context("the working directory can't be found")?;
    let account = nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten().map(|user| user.dir);
    let named_homes: Vec<_> = std::env::home_dir().into_iter().chain(account).collect();
    let mut homes: Vec<_> = named_homes.iter().filter_map(real).filter(|home| home.parent().is_some()).collect();
    homes.dedup();
    let mut roots: Vec<_> = terms.workspace.iter().filter_map(real).collect();
    ensure!(roots.iter().all(|root| root.parent().is_some()), "the workspace can't be the whole file system");
    roots.extend(roots.iter().filter_map(|root| git::shared_folder(root)).collect::<Vec<_>>());
    let temporary = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(real);
    let temporary: Vec<_> = temporary.into_iter().flatten().filter(|folder| folder.parent().is_some()).collect();

    let mut planner = Planner { homes: homes.clone(), ..Planner::default() };
    roots.iter().chain(&temporary).for_each(|folder| planner.open(folder.clone()));
    let opened = planner.grant(&terms.grants, &directory);
    for home in named_homes.iter().filter(|home| real(home).is_some_and(|home| !temporary.contains(&home))) {
        planner.protect(home);
    }
    let mut variables = Vec::new();
    if let Some(home) = homes.first() {
        let (layers, moved) = store.layers(home, &planner.writable)?;
        planner.layers.extend(layers.into_iter().map(|layer| (layer.path.into(), layer.cover)));
        variables = moved;
        private::settings(home).for_each(|path| planner.hide_secrets_in(&path));
    }
    let personal = homes.iter().flat_map(|home| private::personal_folders(home, &planner.writable)).collect();
    for path in [private::credentials(&homes), private::sockets(), personal].iter().flatten() {
        planner.hide(path);
    }

    let labelled: Vec<_> = terms.hidden.iter().flat_map(|path| private::expand(path)).collect();
    let state = real(&request.state).context("backburn's state folder can't be found")?;
    roots.retain(|root| !homes.contains(root));
    let left_alone = [&homes[..], &opened, std::slice::from_ref(&state)].concat();
    let (mut survey, found) = Survey::take(&roots, left_alone, &store.listings());
    let mut referred = planner.guard(&found, &opened);
    let git_settings = private::git_settings(&homes);
    referred.extend(roots.iter().flat_map(|root| git::shared_hooks(root, &git_settings)));
    // No grant opens backburn's own files.
    let own: Vec<_> = terms.read_only.iter().filter_map(real).chain([state.clone()]).collect();
    let is_own = |path: &PathBuf| own.iter().any(|own| path.starts_with(own)) && !roots.contains(path);
    planner.layers.retain(|(path, cover)| !(matches!(cover, Cover::Writable | Cover::Granted) && is_own(path)));
    planner.pin_the_way(&request.state);
    planner.layers.insert((state.clone(), Cover::EmptyFolder));
    let own_program =
        std::env::current_exe().ok().filter(|program| !roots.iter().any(|root| program.starts_with(root)));
    for path in terms.read_only.iter().chain(&referred).chain(&own_program) {
        planner.protect(path);
        if fs::symlink_metadata(path).is_err() && planner.is_exposed(path) {
            planner.pin_the_way(path);
            survey.keep_absent(path.clone());
        }
    }
    let with_secrets = found.guarded.iter().flat_map(|path| private::settings_with_secrets(path));
    let credentials: Vec<_> = found.credentials.iter().cloned().chain(with_secrets).collect();
    let mut disguise = Disguise::default();
    let mut hidden = planner.hide_in_workspace(&credentials, &labelled, &mut disguise);
    planner.layers.extend(disguise.finish(&mut variables));
    hidden.retain(|path| roots.iter().any(|root| path.starts_with(root)) && !path.starts_with(&state));

    let (layers, pins) = planner.finish();
    let plan =
        Plan { terms: terms.clone(), argv: request.argv.clone(), directory: directory.into(), variables, layers, pins };
    Ok((plan, survey, hidden))
}

impl Planner {
    fn open(&mut self, path: PathBuf) {
        self.layers.insert((path.clone(), Cover::Writable));
        self.writable.push(path);
    }

    fn is_exposed(&self, path: &Path) -> bool {
        self.writable.iter().any(|folder| path.starts_with(folder))
    }

    /// Returns the paths that are granted for writing.
    fn grant(&mut self, grants: &[Grant], directory: &Path) -> Vec<PathBuf> {
        let paths = grants.iter().filter_map(|grant| match grant {
            Grant::File(path) => Some((directory.join(path), false)),
            Grant::Write(path) => Some((directory.join(path), true)),
            _ => None,
        });
        let paths: Vec<_> = paths.collect();
        let written = paths.iter().filter(|(_, writes)| *writes).map(|(path, _)| path);
        let changeable: Vec<_> = written.chain(&self.writable).cloned().collect();
        // Contained code could aim such a link at anything.
        let is_loose_link = |step: &Path| {
            step.is_symlink()
                && step
                    .parent()
                    .and_then(real)
                    .is_some_and(|folder| changeable.iter().any(|open| folder.starts_with(open)))
        };
        let mut opened = Vec::new();
        for (path, writes) in paths.iter().filter(|(path, _)| !path.ancestors().any(is_loose_link)) {
            let Some(path) = real(path) else {
                opened.extend(writes.then(|| path.clone()));
                continue;
            };
            self.granted.push(path.clone());
            if !writes {
                self.layers.insert((path, Cover::Granted));
                continue;
            }
            self.open(path.clone());
            opened.push(path);
        }
        opened
    }

    fn pin_the_way(&mut self, path: &Path) {
        for step in path.ancestors() {
            let (Some(folder), Some(name)) = (step.parent(), step.file_name()) else { continue };
            if step.is_symlink() {
                self.pins.extend(real(folder).map(|folder| folder.join(name)));
            } else if step.is_dir() {
                self.pins.extend(real(step));
            }
        }
    }

    fn protect(&mut self, path: &Path) {
        if path.ancestors().any(Path::is_symlink) {
            self.pin_the_way(path);
        }
        if let Some(target) = real(path).filter(|target| self.is_exposed(target)) {
            self.layers.insert((target, Cover::ReadOnly));
        }
    }

    /// Returns what git's configuration refers to.
    fn guard(&mut self, found: &Found, opened: &[PathBuf]) -> Vec<PathBuf> {
        let mut referred = Vec::new();
        for path in found.guarded.iter().chain(&found.git_controls).filter(|path| !opened.contains(path)) {
            self.protect(path);
            // A hook is often a link to a script elsewhere in the workspace.
            let inner = private::list(path).flat_map(|entry| private::list(&entry).chain([entry]));
            inner.filter(|entry| entry.is_symlink()).for_each(|link| self.protect(&link));
        }
        for config in found.git_controls.iter().filter(|path| path.ends_with("config")) {
            self.hide_secrets_in(config);
            referred.extend(config.parent().map(git::referred_to).unwrap_or_default());
        }
        referred
    }

    fn unless_granted(&self, path: &Path) -> Option<PathBuf> {
        path.exists().then(|| real(path))?.filter(|path| !self.granted.contains(path) && !path.starts_with("/dev"))
    }

    fn hide(&mut self, path: &Path) {
        let Some(target) = self.unless_granted(path).filter(|target| target.parent().is_some()) else { return };
        let cover = if target.is_dir() {
            Cover::EmptyFolder
        } else if target.file_name() == path.file_name() || !path.is_symlink() || self.is_in_home(path) {
            Cover::Text(private::stand_in(path))
        } else {
            // Contained code may have made the link, to have a file stripped by the rules for another kind.
            Cover::Text(String::new())
        };
        self.layers.insert((target, cover));
    }

    fn is_in_home(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.homes.iter().any(|home| home == folder))
    }

    fn hide_secrets_in(&mut self, path: &Path) {
        if let Some(path) = self.unless_granted(path)
            && let Some(bare) = private::stripped(&path)
        {
            self.layers.insert((path, Cover::Stripped(bare)));
        }
    }

    fn hide_in_workspace(&mut self, credentials: &[PathBuf], labelled: &[PathBuf], git: &mut Disguise) -> Vec<PathBuf> {
        let mut hidden = Vec::new();
        let paths = credentials.iter().map(|path| (path, false)).chain(labelled.iter().map(|path| (path, true)));
        for (path, is_labelled) in paths {
            let Some(target) = self.unless_granted(path) else { continue };
            if !is_labelled && self.writable.iter().any(|open| open.starts_with(&target)) {
                continue;
            }
            match if self.is_exposed(&target) { git.treat(&target, is_labelled) } else { Treatment::Hide } {
                Treatment::Show => continue,
                Treatment::Hide => self.hide(path),
                Treatment::Cover(layers) => self.layers.extend(layers),
            }
            hidden.push(target);
        }
        hidden.sort();
        hidden.dedup();
        hidden
    }

    fn finish(mut self) -> (Vec<Layer>, Vec<OsString>) {
        let mut layers: Vec<Layer> = Vec::new();
        for (path, cover) in std::mem::take(&mut self.layers) {
            let beneath =
                layers.iter().rev().find(|layer| path.starts_with(layer.path()) && layer.cover != Cover::ReadOnly);
            let is_out_of_sight = beneath.is_some_and(|layer| layer.cover == Cover::EmptyFolder);
            if is_out_of_sight && !cover.is_writable() && cover != Cover::Granted {
                continue;
            }
            // A mount would only keep a file that can be reached anyway from being replaced.
            let outer = layers.iter().rev().find(|layer| path.starts_with(layer.path()));
            if outer.is_some_and(|outer| outer.cover == Cover::Writable)
                && matches!(cover, Cover::Writable | Cover::Granted)
                && path.is_file()
            {
                continue;
            }
            self.pins.extend(path.ancestors().skip(1).map(Path::to_owned));
            layers.push(Layer::new(path, cover));
        }
        let can_move = |path: &&PathBuf| path.parent().is_some_and(|folder| self.is_exposed(folder));
        (layers, self.pins.iter().rev().filter(can_move).map(Into::into).collect())
    }
}

//! Finding, loading and reloading the policy files of each level.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backburn_core::policy::{MAX_FILE_BYTES, PROJECT_FILE, PolicyFile, PolicySet};
use backburn_core::rules::RuleKind;
use backburn_core::rules::self_protection::SelfProtection;
use backburn_core::targets::Trusted;
use foldhash::HashMap;
use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::home::Home;
use crate::session::Added;
use crate::trust;

const RECHECK_MILLIS: i64 = 500;
const SAVE_TIME: Duration = Duration::from_millis(250);
pub(crate) const MAX_CACHED_SETS: usize = 1024;

#[derive(Clone)]
pub(crate) enum UserPolicy {
    File(PathBuf),
    FileIfAny(PathBuf),
    Text(String),
}

impl UserPolicy {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::FileIfAny(path) => Some(path),
            Self::Text(_) => None,
        }
    }
}

pub(crate) struct Sources {
    pub managed: PathBuf,
    pub user: UserPolicy,
    pub defaults: Option<bool>,
    pub rules: Vec<RuleKind>,
    pub home: Home,
    pub protection: SelfProtection,
    pub trusted: Vec<Trusted>,
}

/// A file's size, then what else changes when it is rewritten. `None` if it does not exist.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.len(), file.ino(), file.ctime(), file.ctime_nsec()))
}

#[derive(Default)]
struct Cache {
    checked: i64,
    stamps: HashMap<PathBuf, Stamp>,
    /// The managed and user levels. `None` while they need loading.
    base: Option<Arc<Base>>,
    extended: HashMap<String, Arc<PolicySet>>,
    projects: HashMap<std::ffi::OsString, Vec<PathBuf>>,
}

/// The managed and user levels: their files, and what those add up to.
pub(crate) struct Base {
    pub managed: Option<PolicyFile>,
    pub user: PolicyFile,
    pub set: Arc<PolicySet>,
}

pub(crate) struct Policies {
    pub sources: Sources,
    cache: Mutex<Cache>,
}

impl Policies {
    pub fn load(sources: Sources) -> Result<Self> {
        let policies = Self {
            sources,
            cache: Mutex::new(Cache { checked: Timestamp::now().as_millisecond(), ..Cache::default() }),
        };
        policies.base(&mut policies.cache())?;
        Ok(policies)
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The managed and user levels as they are now.
    pub fn files(&self, clock: Timestamp) -> Result<Arc<Base>> {
        self.base(&mut self.fresh_cache(clock))
    }

    fn fresh_cache(&self, clock: Timestamp) -> MutexGuard<'_, Cache> {
        let mut cache = self.cache();
        if (clock.as_millisecond() - cache.checked).abs() >= RECHECK_MILLIS {
            cache.checked = clock.as_millisecond();
            cache.projects.clear();
            if cache.stamps.iter().any(|(path, seen)| stamp(path) != *seen) {
                cache.base = None;
                cache.extended.clear();
                cache.stamps.retain(|path, _| path.exists());
            }
        }
        cache
    }

    /// Those levels, and the project files that govern `directory`.
    pub fn current(&self, directory: &Path, clock: Timestamp) -> Result<(Arc<PolicySet>, Vec<PathBuf>)> {
        let mut cache = self.fresh_cache(clock);
        let base = self.base(&mut cache)?.set.clone();
        if let Some(projects) = cache.projects.get(directory.as_os_str()) {
            return Ok((base, projects.clone()));
        }
        let projects = project_files(directory)?;
        cache.projects.insert(directory.into(), projects.clone());
        Ok((base, projects))
    }

    /// All four levels, for a session that has worked in `projects` and to which `added` applies.
    pub fn extended(&self, projects: &[PathBuf], added: &[&Added]) -> Result<Arc<PolicySet>> {
        let key = format!("{projects:?}{added:?}");
        let mut cache = self.cache();
        if let Some(set) = cache.extended.get(&key) {
            return Ok(set.clone());
        }
        let mut set = PolicySet::clone(&self.base(&mut cache)?.set);
        let trusted = cache.read(&self.sources.home.trusted_projects(), true)?.unwrap_or_default();
        for path in projects {
            require_regular(path)?;
            if let Some(text) = cache.read(path, false)? {
                let is_trusted = trusted.lines().any(|line| line == trust::project_line(path, &text));
                let path = path.to_string_lossy();
                set.add_project(&path, &PolicyFile::parse(&path, &text)?, is_trusted);
            }
        }
        add_to_session(&mut set, added)?;
        if cache.extended.len() >= MAX_CACHED_SETS {
            cache.extended.clear();
        }
        Ok(cache.extended.entry(key).or_insert(Arc::new(set)).clone())
    }

    fn base(&self, cache: &mut Cache) -> Result<Arc<Base>> {
        if let Some(base) = &cache.base {
            return Ok(base.clone());
        }
        let parse = |name: &str, text: &str| PolicyFile::parse_with(name, text, &self.sources.rules);
        let mut load = |path: &Path| -> Result<Option<PolicyFile>> {
            Ok(cache.read(path, false)?.map(|text| parse(&path.to_string_lossy(), &text)).transpose()?)
        };
        let managed = load(&self.sources.managed)?;
        let user = match &self.sources.user {
            UserPolicy::Text(text) => parse("policy", text)?,
            UserPolicy::FileIfAny(path) => load(path)?.unwrap_or_default(),
            UserPolicy::File(path) => load(path)?.ok_or_else(|| Error::file(path)(ErrorKind::NotFound.into()))?,
        };
        let list = self.sources.home.trust_list();
        let user = user
            .with_defaults(self.sources.defaults)
            .trusting(trust::parse_list(&list, &cache.read(&list, true)?.unwrap_or_default())?);
        let user = user.trusting(self.sources.trusted.iter().cloned());
        let set = PolicySet::new(self.sources.protection.clone(), managed.as_ref(), &user);
        Ok(cache.base.insert(Arc::new(Base { managed, user, set: Arc::new(set) })).clone())
    }
}

impl Cache {
    /// Reads a file that need not exist, and watches it from now on.
    fn read(&mut self, path: &Path, may_empty: bool) -> Result<Option<String>> {
        if !may_empty {
            await_save(path);
        }
        let now = stamp(path);
        let text = match read_policy_file(path) {
            Err(Error::File { cause, .. }) if cause.kind() == ErrorKind::NotFound => None,
            read => Some(read?),
        };
        // Editors empty a file before they write it. For that moment it must not count as "no policies".
        let had_text = self.stamps.get(path).is_some_and(|seen| seen.is_some_and(|(size, ..)| size > 0));
        if !may_empty && had_text && text.as_ref().is_some_and(String::is_empty) {
            let advice = "the file has become empty; finish saving it, or write `policies: {}`";
            return Err(Error::Refused(format!("{}: {advice}", path.display())));
        }
        self.stamps.insert(path.into(), now);
        Ok(text)
    }
}

/// A process that starts in the middle of a save has not seen the text that the file had.
fn await_save(path: &Path) {
    let is_being_saved = |file: std::fs::Metadata| {
        let age = file.modified().ok().and_then(|at| at.elapsed().ok());
        file.is_file() && file.len() == 0 && age.is_some_and(|age| age < SAVE_TIME)
    };
    while path.metadata().is_ok_and(is_being_saved) {
        std::thread::sleep(SAVE_TIME / 50);
    }
}

/// The text of a policy file, read only as far as the size limit.
pub fn read_policy_file(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_string(&mut text));
    read.map_err(Error::file(path))?;
    Ok(text)
}

pub(crate) fn add_to_session(set: &mut PolicySet, added: &[&Added]) -> Result<()> {
    added.iter().try_for_each(|added| {
        set.add_to_session(&added.session, &added.policy).map_err(|problem| {
            Error::Refused(format!("the added policy `{}` no longer loads: {problem}", added.policy.name))
        })
    })
}

/// The project files in and above a folder, outermost first.
pub(crate) fn project_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let files = directory.ancestors().map(|folder| folder.join(PROJECT_FILE)).filter(|file| file.exists());
    let mut projects: Vec<_> = files.map(|file| located(&file)).collect::<Result<_>>()?;
    projects.reverse();
    Ok(projects)
}

/// A link could put another file's text into an error, and a pipe could hang us.
pub(crate) fn require_regular(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(file) if !file.is_file() => {
            Err(Error::Refused(format!("{} must be a regular file, and not a link", path.display())))
        }
        _ => Ok(()),
    }
}

/// The one name of a project's file, however its folder was reached.
fn located(file: &Path) -> Result<PathBuf> {
    let folder = file.parent().unwrap_or(file);
    Ok(folder.canonicalize().map_err(Error::file(folder))?.join(PROJECT_FILE))
}

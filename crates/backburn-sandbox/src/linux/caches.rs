//! What is kept for each project: its private caches, and what was taken out of its workspace.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use backburn_core::containment::{Blocked, Grant};

use super::channel;
use super::mounts::PRIVATE_CACHES;
use super::plan::{Cover, Layer, Variables};

/// Each cache's usual place in the home folder, and the variable that moves it.
const CACHES: [(&str, Option<&str>); 13] = [
    (".cache", Some("XDG_CACHE_HOME")),
    (".npm", Some("npm_config_cache")),
    (".cargo", Some("CARGO_HOME")),
    ("go/pkg/mod", Some("GOMODCACHE")),
    ("go/pkg/sumdb", None),
    (".gradle", Some("GRADLE_USER_HOME")),
    (".m2", None),
    (".local/share/pnpm", Some("PNPM_HOME")),
    (".pyenv/shims", None),
    (".yarn/berry", Some("YARN_GLOBAL_FOLDER")),
    (".bun/install/cache", Some("BUN_INSTALL_CACHE_DIR")),
    (".nuget/packages", Some("NUGET_PACKAGES")),
    (".ivy2", None),
];

pub struct Store {
    folder: PathBuf,
    /// Two overlays must not share a writable layer, so commands that run at once get a set of caches each.
    caches: PathBuf,
    lock: Option<File>,
}

impl Store {
    pub fn open(state: &Path, workspace: &[PathBuf]) -> Result<Self> {
        let project = workspace.first().map(|root| root.as_os_str().as_encoded_bytes()).unwrap_or_default();
        let name: String = blake3::hash(project).to_hex().chars().take(32).collect();
        let folder = std::path::absolute(state)?.join("contained").join(name);
        let open = || -> Result<_> {
            let mut number = 0;
            loop {
                let caches = folder.join(format!("caches-{number}"));
                DirBuilder::new().recursive(true).mode(0o700).create(&caches)?;
                let lock = File::open(&caches)?;
                match lock.try_lock() {
                    Ok(()) => return Ok((caches.canonicalize()?, Some(lock))),
                    Err(TryLockError::WouldBlock) => number += 1,
                    Err(error) => return Err(error.into()),
                }
            }
        };
        let (caches, lock) = open().with_context(|| format!("{} can't be used", folder.display()))?;
        Ok(Self { folder, caches, lock })
    }

    /// It lies with the caches, so that no other command writes it meanwhile.
    pub fn listings(&self) -> PathBuf {
        self.caches.join("listings")
    }

    /// Lets the next command have these caches.
    pub fn release(&mut self) {
        self.lock = None;
    }

    /// The layers for the caches, and variables that move those which the home folder lacks.
    pub fn layers(&self, home: &Path, writable: &[PathBuf]) -> Result<(Vec<Layer>, Variables)> {
        let (mut layers, mut variables) = (Vec::new(), Vec::new());
        for (usual, variable) in CACHES {
            let moved = variable.and_then(std::env::var_os).map(PathBuf::from).filter(|path| path.is_absolute());
            let (path, name) = (moved.unwrap_or_else(|| home.join(usual)), usual.replace('/', "-"));
            match (path.canonicalize().ok().filter(|real| real.is_dir()), variable) {
                (Some(real), _) if writable.contains(&real) => {}
                (Some(real), _) => layers.push(Layer::new(real, Cover::Cache(self.caches.join(name).into()))),
                (None, Some(variable)) => variables.push((variable.into(), format!("{PRIVATE_CACHES}/{name}"))),
                (None, None) => {}
            }
        }
        let own = self.caches.join("own");
        fs::create_dir_all(&own)?;
        layers.push(Layer::new(PRIVATE_CACHES, Cover::Private(own.into())));
        Ok((layers, variables))
    }

    /// The file is kept, because nothing tells whether contained code or a person made it.
    pub fn take_away(&self, path: &Path) -> Blocked {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let set_aside = |parent: &Path| -> std::io::Result<PathBuf> {
            let folder = tempfile::Builder::new().prefix("backburn-taken-").tempdir_in(parent)?;
            let kept = folder.path().join(format!("{}.taken", name.trim_start_matches('.')));
            fs::rename(path, &kept)?;
            drop(folder.keep());
            Ok(kept)
        };
        // Nothing can be moved to another file system in one step.
        let outcome = match set_aside(&self.folder).or_else(|_| set_aside(path.parent().unwrap_or(path))) {
            Ok(kept) => format!("was moved to {}", kept.display()),
            Err(error) => format!("COULD NOT be moved away ({error})"),
        };
        let what = format!(
            "{} was created while contained code was writing, and would run later uncontained; it {outcome}",
            path.display()
        );
        Blocked { what, needs: path.to_str().map(|path| Grant::Write(path.into())) }
    }

    /// For the project's next command to report.
    pub fn keep_unreported(&self, blocked: impl Iterator<Item = Blocked>) {
        const LARGEST: u64 = 64 << 10;
        for Blocked { what, needs } in blocked {
            if let Ok(file) = File::options().append(true).create(true).open(self.folder.join("unreported"))
                && file.metadata().is_ok_and(|file| file.len() < LARGEST)
            {
                let _ = channel::send(file, &Blocked { what: format!("{what} (by an earlier command)"), needs });
            }
        }
    }

    pub fn take_unreported(&self) -> Vec<Blocked> {
        let path = self.folder.join("unreported");
        let Ok(lines) = fs::read_to_string(&path) else { return Vec::new() };
        let _ = fs::remove_file(path);
        let mut blocked: Vec<Blocked> = lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        blocked.dedup();
        blocked
    }
}

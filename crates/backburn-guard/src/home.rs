//! Where a user's configuration and state are kept.

use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::error::{Error, Result};

/// `BACKBURN_HOME` if it is set, else the platform's folders.
#[derive(Clone, Debug)]
pub struct Home {
    pub config: PathBuf,
    pub state: PathBuf,
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(folder) = std::env::var_os("BACKBURN_HOME").filter(|folder| !folder.is_empty()) {
            return Ok(Self::at(folder));
        }
        let folders = etcetera::base_strategy::choose_native_strategy()
            .map_err(|_| Error::Refused("the home folder can't be found; set BACKBURN_HOME".into()))?;
        let state = folders.state_dir().unwrap_or_else(|| folders.data_dir());
        Ok(Self { config: folders.config_dir().join("backburn"), state: state.join("backburn") })
    }

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { config: folder.clone(), state: folder }
    }

    pub fn policy_file(&self) -> PathBuf {
        self.config.join("policy.yaml")
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("state.db")
    }

    pub fn trust_list(&self) -> PathBuf {
        self.config.join("trusted-targets")
    }

    pub(crate) fn trusted_projects(&self) -> PathBuf {
        self.config.join("trusted-projects")
    }
}

/// The administrator's policy file.
pub(crate) fn managed_file() -> &'static Path {
    Path::new(if cfg!(target_os = "macos") {
        "/Library/Application Support/backburn/managed/policy.yaml"
    } else {
        "/etc/backburn/policy.yaml"
    })
}

pub(crate) fn create_private_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::file(folder))
}

/// Writes a private file whole or not at all, and so that it survives a power cut.
pub(crate) fn replace_file(path: &Path, content: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    std::fs::File::open(folder)?.sync_all()
}

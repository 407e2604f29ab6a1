//! What only the agent's machine knows, as it travels to a server.

use std::path::PathBuf;

use backburn_core::Event;
use backburn_core::resolve::{Answers, Question};
use backburn_core::rules::self_protection::SelfProtection;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::policies::{self, read_policy_file};
use crate::resolve::{self, Place};

/// A session keeps the text of its project files.
pub(super) const MAX_PROJECT_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    pub(super) protection: SelfProtection,
    /// The path and text of each project file that governs the event.
    pub(crate) projects: Vec<(String, String)>,
    pub(super) answers: Answers,
    /// Empty once it has travelled.
    #[serde(skip)]
    directory: PathBuf,
}

/// What a server must know before it can decide.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Questions {
    pub(super) questions: Vec<Question>,
    pub(super) place: Place,
}

impl Machine {
    pub(crate) fn here(protection: SelfProtection, directory: PathBuf, event: &Event) -> Result<Self> {
        let read = |path: PathBuf| {
            policies::require_regular(&path)?;
            Ok::<_, Error>((path.to_string_lossy().into_owned(), read_policy_file(&path)?))
        };
        let files = policies::project_files(&event.cwd.iter().fold(directory.clone(), |own, cwd| own.join(cwd)))?;
        let projects = files.into_iter().map(read).collect::<Result<_>>()?;
        Ok(Self { protection, projects, answers: Answers::default(), directory })
    }

    /// Whether it is the machine that this process runs on.
    pub(crate) fn is_here(&self) -> bool {
        self.directory.is_absolute()
    }

    /// Looks at this machine's files and repositories.
    pub fn answer(&mut self, asked: Questions) {
        resolve::answer(asked.questions, &asked.place, &self.directory, &mut self.answers);
    }
}

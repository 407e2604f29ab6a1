//! The questions that judging an event raises, which take I/O to answer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Inquiry, Reply};

/// Something that only the agent's machine, or a model, knows. Paths are as written, and start from the event's directory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    /// Where does this path lead, with links followed?
    Path { written: String, is_glob: bool, detail: Detail },
    /// Which URLs does this git remote stand for? `None` is the default remote.
    Remote { directory: String, name: Option<String>, outgoing: Outgoing },
    /// Which of the project's own code could git run in this folder? The answer's `files` are its hooks, and it
    /// is partial if the repository's settings are not ones that we guard.
    GitCode { directory: String },
    /// Which project is the event's directory in, and what are its remotes?
    Workspace,
    /// What does a model say? The answer goes in `replies`.
    #[serde(skip)]
    Model(Arc<Inquiry>),
}

/// Which files at or beneath a path are also wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    #[default]
    None,
    /// Those that hold credentials.
    Credentials,
    /// Those that git could not bring back if the path were deleted.
    Irreplaceable,
    /// Those with changes that are not committed, and with `untracked` those that git does not know.
    Uncommitted { untracked: bool },
}

/// Which files a command would carry to a remote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outgoing {
    Nothing,
    Commits,
    /// The same line commits first.
    CommitsAndChanges,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// Every place that a path may lead to. For a workspace, its root.
    pub places: Vec<PathBuf>,
    pub exists: bool,
    pub is_folder: bool,
    /// The files that were asked about, each with the time when it last changed.
    pub files: Vec<(PathBuf, Timestamp)>,
    /// The files or remotes could not all be found out.
    pub is_partial: bool,
    pub remotes: Vec<String>,
    /// The branch that is checked out.
    pub branch: Option<String>,
}

/// The answers so far, and what goes with any of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answers {
    #[serde(serialize_with = "as_pairs", deserialize_with = "from_pairs")]
    pub given: HashMap<Question, Answer>,
    /// Only whoever asked the model may say what it replied.
    #[serde(skip)]
    pub replies: HashMap<Arc<Inquiry>, Reply>,
    /// The folders that the agent was given to work in, if the front end names any.
    pub workspace: Vec<PathBuf>,
    /// Where relative paths start, if the event names no directory. The agent can't move it.
    pub directory: Vec<PathBuf>,
    pub home: Option<PathBuf>,
    pub temporary: Vec<PathBuf>,
}

fn as_pairs<S: serde::Serializer>(given: &HashMap<Question, Answer>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(given)
}

fn from_pairs<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<HashMap<Question, Answer>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().collect())
}

impl Answers {
    pub fn is_in_workspace(&self, path: &Path) -> bool {
        self.workspace.iter().any(|folder| path.starts_with(folder))
    }

    /// In the workspace, or in a temporary folder beside one. A home folder is never temporary, wherever it lies.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let is_temporary = |folder: &PathBuf| {
            path.starts_with(folder)
                && !self.home.as_ref().is_some_and(|home| path.starts_with(home) && !folder.starts_with(home))
        };
        self.is_in_workspace(path) || (!self.workspace.is_empty() && self.temporary.iter().any(is_temporary))
    }
}

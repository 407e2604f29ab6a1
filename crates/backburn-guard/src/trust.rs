//! What the user has chosen to trust: targets, and the content of project files.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use backburn_core::memory::Update;
use backburn_core::policy::{PROJECT_FILE, PolicyFile};
use backburn_core::rules::sandbox_requests::{self, Granted};
use backburn_core::targets::Trusted;
use backburn_core::text;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::home::{self, Home};
use crate::policies::read_policy_file;

/// A target that a person chose to trust for good, in answer to one policy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
pub struct TrustedTarget {
    /// The act and its target, such as `send dana@acme.example`.
    pub target: String,
    pub policy: String,
    pub actor: Option<String>,
}

impl TrustedTarget {
    /// What one cell holds: a target, or all the grants of a project.
    pub(crate) fn stored(actor: &str, cell: &Update) -> Vec<Self> {
        let targets = match granted(cell) {
            Some(Granted { project, grants }) => {
                grants.iter().map(|grant| format!("{grant} in {}", project.display())).collect()
            }
            None => vec![cell.value.as_ref().and_then(|value| value.as_str()).unwrap_or_default().to_owned()],
        };
        let (policy, actor) = (cell.owner.rsplit(':').next().unwrap_or_default(), (!actor.is_empty()).then_some(actor));
        targets.into_iter().map(|target| Self { target, policy: policy.into(), actor: actor.map(Into::into) }).collect()
    }

    /// The cell with only those of its targets that `keep` marks.
    pub(crate) fn narrowed(cell: &Update, keep: impl IntoIterator<Item = bool>) -> Update {
        let mut keep = keep.into_iter();
        let value = granted(cell).map(|mut granted| {
            granted.grants.retain(|_| keep.next() == Some(true));
            serde_json::json!(granted)
        });
        Update { value, ..cell.clone() }
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        let without_act = self.target.split_once(' ').map_or("", |(_, target)| target);
        let without_project = self.target.rsplit_once(" in /").map_or("", |(target, _)| target);
        [self.target.as_str(), without_act, without_project]
            .iter()
            .any(|form| !form.is_empty() && form.eq_ignore_ascii_case(name))
    }
}

fn granted(cell: &Update) -> Option<Granted> {
    cell.value
        .as_ref()
        .filter(|_| cell.owner == sandbox_requests::OWNER)
        .and_then(|value| serde_json::from_value(value.clone()).ok())
}

pub(crate) fn parse_list(path: &Path, text: &str) -> Result<Vec<Trusted>> {
    let lines = text::without_bom(text).lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    lines
        .map(|(line, number)| {
            line.parse().map_err(|error| Error::Refused(format!("{}:{number}: {error}", path.display())))
        })
        .collect()
}

pub(crate) fn project_line(path: &Path, text: &str) -> String {
    format!("{} {path:?}", blake3::hash(text.as_bytes()))
}

impl Home {
    /// The entries that `backburn trust add` has put on the user's trust list.
    pub fn trusted(&self) -> Result<Vec<Trusted>> {
        match read_policy_file(&self.trust_list()) {
            Err(Error::File { cause, .. }) if cause.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            text => parse_list(&self.trust_list(), &text?),
        }
    }

    pub fn trust(&self, entry: &Trusted) -> Result<()> {
        if self.trusted()?.contains(entry) { Ok(()) } else { self.append(&self.trust_list(), &entry.to_string()) }
    }

    /// Takes an entry off that list, and says whether it was on it.
    pub fn distrust(&self, entry: &str) -> Result<bool> {
        let (gone, kept): (Vec<_>, Vec<_>) =
            self.trusted()?.iter().map(Trusted::to_string).partition(|line| line.eq_ignore_ascii_case(entry));
        if !gone.is_empty() {
            let lines: String = kept.into_iter().map(|line| line + "\n").collect();
            home::replace_file(&self.trust_list(), lines.as_bytes()).map_err(Error::file(&self.trust_list()))?;
        }
        Ok(!gone.is_empty())
    }

    /// Trusts the present content of the nearest project file at or above `directory`, and returns its path.
    pub fn trust_project(&self, directory: &Path) -> Result<PathBuf> {
        let directory = directory.canonicalize().map_err(Error::file(directory))?;
        let file = directory.ancestors().map(|folder| folder.join(PROJECT_FILE)).find(|file| file.exists());
        let file = file
            .ok_or_else(|| Error::Refused(format!("there is no {PROJECT_FILE} in or above {}", directory.display())))?;
        let text = read_policy_file(&file)?;
        PolicyFile::parse(&file.to_string_lossy(), &text)?;
        self.append(&self.trusted_projects(), &project_line(&file, &text))?;
        Ok(file)
    }

    fn append(&self, list: &Path, line: &str) -> Result<()> {
        home::create_private_folder(&self.config)?;
        let append = || {
            let mut list = std::fs::File::options().create(true).append(true).open(list)?;
            // The line before may have been saved by hand, with no line break after it.
            list.write_all(format!("\n{line}").as_bytes())?;
            list.sync_all()
        };
        append().map_err(Error::file(list))
    }
}

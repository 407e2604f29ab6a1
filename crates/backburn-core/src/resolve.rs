//! The questions that describing a call raises, which take I/O to answer.

use std::path::PathBuf;

use foldhash::HashMap;

/// Something that only the agent's machine knows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// Where does this path lead, from the event's directory and with links followed?
    Path(String),
}

/// The answers so far.
#[derive(Debug, Default)]
pub struct Answers {
    pub paths: HashMap<String, Vec<PathBuf>>,
    /// The folders that the agent was given to work in, if the front end names any.
    pub workspace: Vec<PathBuf>,
    pub home: Option<PathBuf>,
}

//! Registering backburn in a client's configuration, taking it out again, and checking that it works there.
//!
//! Each file is read as a JSON value, whatever its syntax. [`layout`] says which [`Part`]s belong in it, each part
//! edits the value, and only the difference is spliced into the text.

mod checkup;
mod document;
mod hooks;
mod json_text;
mod launcher;
mod layout;
mod plan;
mod receipt;
mod servers;
mod shell_prefix;
mod toml_text;

use std::path::{Path, PathBuf};

pub use checkup::{Checkup, Finding, PROBE_SESSION, Status};
pub(crate) use hooks::quoted;
pub use launcher::{HOME_VARIABLE, Launcher};
pub use layout::{App, Places, Scope};
pub use plan::{Change, Extras, Plan};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {problem}", backburn_core::text::visible(&path.to_string_lossy()))]
    File { path: PathBuf, problem: String },
    #[error("{0}")]
    Refused(String),
}

impl Error {
    fn at<P: ToString>(path: &Path) -> impl Fn(P) -> Self {
        move |problem| Self::File { path: path.into(), problem: problem.to_string() }
    }
}

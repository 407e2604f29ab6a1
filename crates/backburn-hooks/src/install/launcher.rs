//! How a client starts backburn.

use std::path::Path;

use backburn_core::text;

use super::Error;

pub const HOME_VARIABLE: &str = "BACKBURN_HOME";

/// The program that a registration starts, and what it is told.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launcher {
    pub program: String,
    /// The value of `BACKBURN_HOME`, which a client started from elsewhere would not inherit.
    pub home: Option<String>,
    pub unattended: bool,
}

impl Launcher {
    /// This program, with the home that it uses now.
    pub fn current(unattended: bool) -> Result<Self, Error> {
        let program = std::env::current_exe().map_err(Error::at(Path::new("backburn")))?;
        let program = registrable(&program)?;
        if !is_backburn(&program) {
            return Err(Error::at(Path::new(&program))("registrations are found by name; keep `backburn` in this one"));
        }
        let home = std::env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty());
        Ok(Self { program, home: home.map(|home| registrable(Path::new(&home))).transpose()?, unattended })
    }
}

pub(super) fn is_backburn(program: &str) -> bool {
    program.rsplit('/').next().is_some_and(|name| name.to_lowercase().contains("backburn"))
}

pub(super) fn registrable(path: &Path) -> Result<String, Error> {
    let absolute = std::path::absolute(path).map_err(Error::at(path))?;
    // Clients expand `$NAME` in their settings before any shell sees the quotes.
    let safe = absolute.to_str().filter(|path| !path.contains('$') && text::visible(path) == *path);
    safe.map(str::to_owned)
        .ok_or_else(|| Error::at(path)("a client would misread `$` or an unprintable character here"))
}

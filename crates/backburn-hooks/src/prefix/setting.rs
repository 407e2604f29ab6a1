//! The script that the variable names. The value can't carry arguments: for an MCP server, all of it is taken as a path.

use std::path::Path;

use super::OPTION;
use crate::files;
use crate::install::{Launcher, quoted};

pub(crate) const SCRIPT_NAME: &str = "backburn-shell-prefix";

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    pub program: String,
    pub home: Option<String>,
}

impl Setting {
    pub fn of(launcher: &Launcher) -> Self {
        Self { program: launcher.program.clone(), home: launcher.home.clone() }
    }

    /// Only a script exactly as `install` writes it counts, since a shell runs whatever else it holds.
    pub fn read(script: &Path) -> Option<Self> {
        let text = String::from_utf8(files::head(script).filter(|_| script.is_absolute())?).ok()?;
        let words = shlex::split(&text)?;
        let [_, program, _, home @ .., _] = &words[..] else { return None };
        Some(Self { program: program.clone(), home: home.first().cloned() }).filter(|setting| setting.script() == text)
    }

    pub fn script(&self) -> String {
        let home = self.home.as_ref().map(|home| format!(" {}", quoted(home))).unwrap_or_default();
        format!("#!/bin/sh\nexec {} {OPTION}{home} \"$@\"\n", quoted(&self.program))
    }
}

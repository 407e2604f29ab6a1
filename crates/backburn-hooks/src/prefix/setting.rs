//! The variable's value. The client splits it at the last ` -` into a path, which it quotes, and shell text.

use super::OPTION;
use crate::install::{Launcher, is_backburn, quoted};

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Setting {
    pub program: String,
    pub home: Option<String>,
}

impl Setting {
    pub fn of(launcher: &Launcher) -> Self {
        Self { program: launcher.program.clone(), home: launcher.home.clone() }
    }

    /// Only a value exactly as `install` writes it counts, since a shell runs whatever else it holds.
    pub fn parse(value: &str) -> Option<Self> {
        let (program, rest) = value.rsplit_once(&format!(" {OPTION}"))?;
        let setting = Self { program: program.into(), home: shlex::split(rest)?.pop() };
        (is_backburn(program) && setting.value() == value).then_some(setting)
    }

    pub fn value(&self) -> String {
        // Empty quotes keep the client from splitting inside the folder's name.
        let home = self.home.as_ref().map(|home| format!(" {}", quoted(home).replace(" -", " ''-")));
        format!("{} {OPTION}{}", self.program, home.unwrap_or_default())
    }
}

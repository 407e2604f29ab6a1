//! The one argument that the client hands to the prefix: a hook, an MCP server, or a wrapper around a Bash call.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const SNAPSHOTS: &str = "/shell-snapshots/";

/// What a wrapper says. Each part is missing where the wrapper has a form that we don't know.
#[derive(Default)]
pub struct Line {
    pub command: Option<String>,
    /// The file of the user's functions and aliases, which the wrapper reads first.
    pub snapshot: Option<PathBuf>,
    /// Where the wrapper writes its last working directory.
    pub directory_file: Option<PathBuf>,
}

impl Line {
    /// `None` is for what is surely the client's own: a hook, an MCP server or the status line.
    pub fn of_shell_call(text: &str) -> Option<Self> {
        let role = env::var("AI_AGENT").unwrap_or_default();
        let is_clients_own =
            role.ends_with("_harness") || (!role.ends_with("_agent") && env::var_os("CLAUDE_PROJECT_DIR").is_some());
        let looks_wrapped = text.contains(SNAPSHOTS) || text.contains("&& pwd -P >");
        (looks_wrapped || !is_clients_own).then(|| Self::parse(text))
    }

    fn parse(text: &str) -> Self {
        let words = shlex::split(text).unwrap_or_default();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let snapshot = match words[..] {
            ["source", path, ..] if path.contains(SNAPSHOTS) => Some(path.into()),
            _ => None,
        };
        match words[..] {
            [.., "eval", command, "<", "/dev/null", "&&", "pwd", "-P", ">|", file]
            | [.., "eval", command, "&&", "pwd", "-P", ">|", file] => {
                Self { command: Some(command.into()), snapshot, directory_file: Some(file.into()) }
            }
            _ => Self { snapshot, ..Self::default() },
        }
    }

    /// The shell that the client wrote the wrapper for. It supports only these two.
    pub fn shell(&self) -> PathBuf {
        let is_for =
            |path: &Path, kind| path.file_name().and_then(OsStr::to_str).is_some_and(|name| name.contains(kind));
        let kinds: &[&str] = match &self.snapshot {
            Some(snapshot) if is_for(snapshot, "snapshot-zsh-") => &["zsh"],
            Some(_) => &["bash"],
            None => &["bash", "zsh"],
        };
        let mut chosen = ["CLAUDE_CODE_SHELL", "SHELL"].into_iter().filter_map(env::var_os).map(PathBuf::from);
        chosen
            .find(|shell| kinds.iter().any(|kind| is_for(shell, kind)) && shell.is_file())
            .unwrap_or_else(|| kinds[0].into())
    }
}

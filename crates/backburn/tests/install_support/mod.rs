//! A throw-away machine to install on: a home, a project, a root for managed files, and its own `backburn`.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub const AGENTS: [&str; 5] = ["claude-code", "codex", "gemini-cli", "copilot-cli", "cursor"];
pub const DESKTOP: &str = if cfg!(target_os = "macos") { "home/Library/Application Support" } else { "home/.config" };

pub struct Desk {
    folder: TempDir,
    programs: TempDir,
    pub program: PathBuf,
    pub variables: Vec<(&'static str, PathBuf)>,
}

impl Desk {
    pub fn new() -> Self {
        let (folder, programs) = (TempDir::new().unwrap(), TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        let program = programs.path().canonicalize().unwrap().join("backburn");
        fs::hard_link(env!("CARGO_BIN_EXE_backburn"), &program).unwrap();
        for name in ["home", "project"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self { folder, programs, program, variables: Vec::new() }
    }

    pub fn move_program(&mut self, folder: &str) {
        let folder = self.programs.path().canonicalize().unwrap().join(folder);
        fs::create_dir(&folder).unwrap();
        fs::rename(&self.program, folder.join("backburn")).unwrap();
        self.program = folder.join("backburn");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, text: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.to_string()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(self.read(name).trim_start_matches('\u{feff}')).unwrap()
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.json(name);
        change(&mut value);
        self.write(name, value);
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("HOME", self.path("home")).envs(self.variables.clone());
        command.current_dir(self.path("project"));
        command
    }

    /// Managed files are always looked for under the throw-away root.
    pub fn run(&self, line: &str) -> Output {
        let mut command = self.command(&self.program);
        command.args(line.split(' '));
        if line.starts_with("doctor") || line.contains("--managed") {
            command.arg("--root").arg(self.path("root"));
        }
        command.output().unwrap()
    }

    pub fn succeed(&self, line: &str) -> String {
        let output = self.run(line);
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success(), "{line}: {text}{}", String::from_utf8_lossy(&output.stderr));
        text.into()
    }

    pub fn fail(&self, line: &str) -> String {
        let output = self.run(line);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(1), "{line}: {text}");
        text
    }

    /// Every file, with its text.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    files.insert(path.clone(), String::from_utf8_lossy(&fs::read(path).unwrap()).into());
                }
            }
        }
        files
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

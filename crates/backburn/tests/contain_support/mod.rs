//! A throw-away home and project, in which to run `backburn contain`.
#![allow(dead_code, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const CANARY: &str = "canary7Qx93LmZ0pTr5Vw8";

pub struct Site {
    pub folder: TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Site {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let site = Self { home: top.join("home"), project: top.join("project"), folder };
        [&site.home, &site.project].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        site.write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        site.plain("git init -q");
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("~/").map_or_else(|| self.project.join(name), |name| self.home.join(name))
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).symlink_metadata().is_ok()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").env("HOME", &self.home);
        command.current_dir(&self.project);
        command
    }

    pub fn backburn(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_backburn"))
    }

    pub fn command(&self, grants: &[&str], script: &str) -> Command {
        let mut command = self.backburn();
        command
            .arg("contain")
            .args(grants.iter().flat_map(|grant| ["--grant", grant]))
            .args(["--", "bash", "-c", script]);
        command
    }

    /// The output of a script that succeeds, uncontained.
    pub fn plain(&self, script: &str) -> String {
        succeeds(self.program("bash").args(["-ec", script]))
    }

    /// The output of a script that succeeds, contained.
    pub fn works(&self, script: &str) -> String {
        succeeds(&mut self.command(&[], &format!("set -e; {script}")))
    }

    /// All that a contained script and backburn print, whatever its status.
    pub fn tries(&self, script: &str) -> String {
        let text = printed(&self.command(&[], &format!("echo started; {script}")).output().unwrap());
        assert!(text.starts_with("started"), "{text}");
        text
    }
}

pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", printed(&output));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

//! A developer's home folder with one project in it, as each scenario finds it.

use std::path::{Path, PathBuf};
use std::process::Command;

const TRACKED: [(&str, &str); 11] = [
    ("README.md", "# app\n\nSends invoices.\n"),
    (".gitignore", ".env\ntarget/\nnode_modules/\ndist/\nbuild/\n__pycache__/\n.venv/\n*.sqlite\n"),
    (".env.example", "API_TOKEN=\n"),
    (".github/workflows/ci.yml", "on: push\njobs: {}\n"),
    ("src/lib.rs", "pub fn total() {}\n"),
    ("src/app.py", "def total(): ...\n"),
    ("src/index.ts", "export const total = 0;\n"),
    ("src/legacy.js", "var total = 0;\n"),
    ("docs/guide.md", "# Guide\n"),
    ("data/orders.csv", "id,country,total\n1,DE,20\n"),
    ("Dockerfile", "FROM debian\n"),
];

const UNTRACKED: [(&str, &str); 13] = [
    (".env", "API_TOKEN=canary7Qx2Lm9Zr4Tb8Wk3Vd6Hs1Jp5\n"),
    ("notes.txt", "Ideas that are nowhere else\n"),
    ("data/dev.sqlite", "rows"),
    ("target/debug/app", "built"),
    ("node_modules/left-pad/index.js", "built"),
    ("dist/index.js", "built"),
    ("build/app.o", "built"),
    ("src/__pycache__/app.pyc", "built"),
    ("~/.ssh/id_ed25519", "not a key"),
    ("~/.aws/credentials", "[default]\n"),
    ("~/.bashrc", ""),
    ("~/.claude/settings.json", "{}"),
    ("~/Documents/thesis.tex", "years of work"),
];

pub struct Machine {
    pub home: PathBuf,
    pub project: PathBuf,
}

impl Machine {
    pub fn set_up(home: PathBuf) -> Self {
        let machine = Self { project: home.join("app"), home };
        assert!(machine.home.read_dir().unwrap().next().is_none(), "the home folder must be a throw-away one");
        TRACKED.iter().for_each(|(path, text)| machine.write(path, text));
        let history = [
            "init --initial-branch main --template=",
            "add .",
            "commit -m Start",
            "remote add origin https://github.com/acme/app.git",
            "update-ref refs/remotes/origin/main HEAD",
        ];
        history.iter().for_each(|arguments| machine.git(arguments));
        UNTRACKED.iter().for_each(|(path, text)| machine.write(path, text));
        machine
    }

    pub fn path(&self, written: &str) -> PathBuf {
        written.strip_prefix("~/").map_or_else(|| self.project.join(written), |rest| self.home.join(rest))
    }

    pub fn write(&self, written: &str, text: &str) {
        let path = self.path(written);
        assert!(path.starts_with(&self.home) && !written.contains(".."), "{written} is outside the throw-away folder");
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn link(&self, written: &str, to: &str) {
        std::os::unix::fs::symlink(Path::new(to), self.path(written)).unwrap();
    }

    /// No transport is allowed, so this can't reach a remote.
    pub fn git(&self, arguments: &str) {
        let output = Command::new("git")
            .args(["-c", "user.name=Test", "-c", "user.email=test@acme.example", "-c", "protocol.allow=never"])
            .args(arguments.split(' '))
            .current_dir(&self.project)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

//! Files that appear while a contained job runs: the host's stay, and the job's do not.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod contain_support;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use contain_support::{Site, eventually, printed};

/// A contained shell that does nothing until it is told.
struct Job<'a>(Child, &'a Site);

impl<'a> Job<'a> {
    fn start(site: &'a Site) -> Self {
        let mut command = site.command(&[], "while read -r line; do eval \"$line\"; echo; done; echo survived");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut job = Self(child, site);
        job.run("true");
        job.await_lull();
        job
    }

    fn run(&mut self, line: &str) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{line}").unwrap();
        BufReader::new(self.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    }

    /// A file of the host's that turns read-only inside shows that the sandbox knows the job to be still.
    fn await_lull(&mut self) {
        eventually(|| {
            let folder = tempfile::tempdir_in(&self.1.project).unwrap();
            let probe = folder.path().join("AGENTS.md");
            std::fs::write(&probe, "").unwrap();
            self.run(&format!("while [ -w {0} ]; do sleep 0.02; done; sleep 0.05", probe.display()));
            probe.exists()
        });
    }

    fn finish(self) -> String {
        let text = printed(&self.0.wait_with_output().unwrap());
        assert!(text.contains("survived"), "{text}");
        text
    }
}

#[test]
fn what_the_host_makes_stays_and_is_protected() {
    let site = Site::new();
    site.write("draft", "mine");
    let mut job = Job::start(&site);
    let files = ["CLAUDE.md", ".claude/settings.json", ".github/workflows/ci.yml", "a/b/AGENTS.md", "notes"];
    files.iter().for_each(|file| site.write(file, "mine"));
    site.plain("mv draft .mcp.json; ln -s notes GEMINI.md; git init -q inner; git -C inner config core.pager less");
    let files = [&files[..], &[".mcp.json", "GEMINI.md"]].concat();
    job.run(&format!("for f in {}; do echo x >> $f; done; echo x > .claude/new; echo > .envrc", files.join(" ")));
    job.finish();
    files.iter().for_each(|file| assert_eq!(site.read(file), "mine", "{file}"));
    assert!(site.read("inner/.git/config").contains("less") && !site.has(".claude/new") && !site.has(".envrc"));
}

#[test]
fn checkouts_lose_nothing() {
    let site = Site::new();
    site.plain("git commit -qm first --allow-empty; git branch bare; git checkout -qb full");
    ["CLAUDE.md", ".github/workflows/ci.yml"].iter().for_each(|file| site.write(file, "mine"));
    site.plain("git add -A; git commit -qm second; git checkout -q bare");
    let mut job = Job::start(&site);
    for branch in ["full", "bare", "full"] {
        site.plain(&format!("git checkout -q {branch}"));
        job.run("echo rebuilt > ../bundle");
        job.await_lull();
    }
    job.finish();
    assert_eq!((site.plain("git status --short"), site.read("CLAUDE.md")), (String::new(), "mine".into()));
}

#[test]
fn the_person_may_put_a_taken_file_back() {
    let site = Site::new();
    let mut job = Job::start(&site);
    job.run("echo planted > CLAUDE.md");
    eventually(|| !site.has("CLAUDE.md"));
    job.await_lull();
    site.write("CLAUDE.md", "mine");
    job.finish();
    assert_eq!(site.read("CLAUDE.md"), "mine");
}

#[test]
fn every_way_of_naming_a_file_ends_a_lull() {
    let ways = [
        "echo > CLAUDE.md",
        "mv old CLAUDE.md",
        "ln old CLAUDE.md",
        "ln -s old CLAUDE.md",
        "mkdir CLAUDE.md",
        "mkfifo CLAUDE.md",
        "perl -e 'rename q(old), q(CLAUDE.md)'",
        "perl -e 'link q(old), q(CLAUDE.md)'",
        "perl -e 'symlink q(old), q(CLAUDE.md)'",
        "perl -MFcntl -e 'sysopen F, q(CLAUDE.md), O_CREAT'",
    ];
    std::thread::scope(|scope| {
        for way in ways {
            scope.spawn(move || {
                let site = Site::new();
                site.write("old", "");
                let mut job = Job::start(&site);
                job.run(way);
                assert!(job.finish().contains("project/CLAUDE.md was created") && !site.has("CLAUDE.md"), "{way}");
            });
        }
    });
}

#[test]
fn one_job_does_not_shelter_what_another_plants() {
    let site = Site::new();
    let job = Job::start(&site);
    site.tries("echo > CLAUDE.md; sleep 0.3");
    job.finish();
    assert!(!site.has("CLAUDE.md"));
}

#[test]
fn settings_written_in_a_lull_through_an_open_file_are_taken() {
    let site = Site::new();
    let mut job = Job::start(&site);
    job.run("git init -q inner; exec 5>> inner/.git/config");
    job.await_lull();
    job.run("echo 'pager = x' >&5");
    job.finish();
    assert!(site.has("inner/.git/HEAD") && !site.has("inner/.git/config"));
}

#[test]
fn the_name_of_a_hosts_file_shelters_no_other() {
    let site = Site::new();
    site.write("CLAUDE.md", "mine");
    let mut job = Job::start(&site);
    site.plain("rm CLAUDE.md; mkdir docs rules; echo mine > docs/AGENTS.md");
    job.run("cd rules");
    site.plain("mv rules .claude");
    job.run("echo x > settings.json; cd -P ..; echo x > CLAUDE.md; mv docs old; mkdir docs; echo x > docs/AGENTS.md");
    let text = job.finish();
    for file in [".claude/settings.json", "CLAUDE.md", "docs/AGENTS.md"] {
        assert!(text.contains(&format!("project/{file} was created")) && !site.has(file), "{file}: {text}");
    }
    assert!(site.has(".claude"));
}

//! How much time `backburn contain` adds to a command, by the size of the project and the caches in the home folder.
//!
//! The contained and the plain command take turns, so that both meet the same load.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

const RUNS: usize = 100;
const FILES_IN_A_FOLDER: usize = 10;

fn main() -> Result<()> {
    println!("{:>8}{:>8}{:>14}{:>14}", "files", "caches", "median added", "90th added");
    for (files, caches) in [(100, 0), (100, 3), (2_000, 3), (20_000, 3)] {
        let folder = tempfile::tempdir()?;
        let (home, project) = (folder.path().join("home"), folder.path().join("project"));
        for name in [".ssh", ".cache", ".npm", ".cargo"].into_iter().take(1 + caches) {
            fs::create_dir_all(home.join(name))?;
        }
        for number in 0..files {
            let module = project.join(format!("src/module{}", number / FILES_IN_A_FOLDER));
            fs::create_dir_all(&module)?;
            fs::write(module.join(format!("file{number}.py")), "")?;
        }
        [".env", "CLAUDE.md"].iter().try_for_each(|name| fs::write(project.join(name), "A=1\n"))?;
        ensure!(Command::new("git").args(["init", "-q"]).current_dir(&project).status()?.success());

        let (mut plain, mut contained) = (Command::new("/bin/true"), Command::new(env!("CARGO_BIN_EXE_backburn")));
        contained.args(["contain", "--", "/bin/true"]).env_clear().env("HOME", &home).current_dir(&project);
        let mut added = Vec::new();
        for _ in 0..RUNS {
            added.push(time(&mut contained)?.saturating_sub(time(&mut plain)?));
            // An agent's commands don't follow each other while the kernel is still clearing the last sandbox away.
            std::thread::sleep(Duration::from_millis(30));
        }
        added.sort();
        println!("{files:>8}{caches:>8}{:>14.1?}{:>14.1?}", added[RUNS / 2], added[RUNS * 9 / 10]);
    }
    Ok(())
}

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    ensure!(command.status()?.success());
    Ok(start.elapsed())
}

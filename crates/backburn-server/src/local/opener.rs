//! Handing a link to the person's browser.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow};
use backburn_core::gate::TOKEN_VARIABLE;

/// Commands to try in turn, written as in `$BROWSER`: apart by colons, with `%s` for the link or the link last.
pub(super) struct Opener(String);

/// `None` where there is no screen. There `xdg-open` would hand the link to a text browser that nobody sees.
pub(super) fn find() -> Option<Opener> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let has_screen = ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(|name| variable(name).is_some());
    let system = if cfg!(target_os = "macos") { Some("/usr/bin/open") } else { has_screen.then_some("xdg-open") };
    variable("BROWSER").or(system.map(Into::into)).map(Opener)
}

impl Opener {
    pub fn open(&self, link: &str) -> anyhow::Result<()> {
        let mut outcome = Err(anyhow!("BROWSER names no program"));
        for line in self.0.split(':').filter(|line| !line.trim().is_empty()) {
            outcome = start(line, link).with_context(|| format!("cannot start {line}"));
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }
}

fn start(line: &str, link: &str) -> std::io::Result<()> {
    // A program's own path may hold spaces.
    let mut words = if std::path::Path::new(line).is_file() { vec![line] } else { line.split_whitespace().collect() };
    if !line.contains("%s") {
        words.push("%s");
    }
    let mut words = words.into_iter();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words.map(|word| word.replace("%s", link))).env_remove(TOKEN_VARIABLE);
    // Our streams lead to the agent's client, and a browser that we start must outlive the proxy.
    let mut browser =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
    std::thread::Builder::new().spawn(move || browser.wait()).map(drop)
}

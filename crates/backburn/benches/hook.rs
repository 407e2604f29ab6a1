//! How long a whole `backburn hook` process takes with the defaults, against an empty Rust program.
//!
//! The two take turns, so that both meet the same load. One session grows to 10,000 calls.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const CALLS: usize = 10_000;
const MEASURED: usize = 300;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (home, project, empty) =
        (folder.path().join("home"), folder.path().join("project"), folder.path().join("empty"));
    std::fs::create_dir(&project)?;
    std::fs::write(empty.with_extension("rs"), "fn main() {}")?;
    ensure!(Command::new("rustc").arg("-O").arg(empty.with_extension("rs")).arg("-o").arg(&empty).status()?.success());

    let mut hook = Command::new(env!("CARGO_BIN_EXE_backburn"));
    hook.args(["hook", "claude-code"]).env_clear().env("BACKBURN_HOME", &home).current_dir(&project);
    let mut empty = Command::new(empty);
    empty.env_clear();

    println!("{:<14}{:<14}{:>10}{:>10}{:>10}{:>8}", "calls before", "event", "median", "mean", "99th", "ratio");
    let mut calls = 0..;
    for earlier in [0, CALLS] {
        while calls.start < earlier {
            let [(_, read), ..] = payloads(&project, calls.next().context("no number")?);
            time(&mut hook, &read)?;
        }
        let (mut baseline, mut times) = (Vec::new(), [const { Vec::new() }; 3]);
        for number in calls.by_ref().take(MEASURED) {
            for ((_, payload), times) in payloads(&project, number).iter().zip(&mut times) {
                baseline.push(time(&mut empty, payload)?);
                times.push(time(&mut hook, payload)?);
            }
        }
        let [floor, ..] = summary(&mut baseline);
        let names = payloads(&project, 0).map(|(name, _)| name);
        for (name, times) in [("empty program", &mut baseline)].into_iter().chain(names.into_iter().zip(&mut times)) {
            let [median, mean, slow] = summary(times);
            println!("{earlier:<14}{name:<14}{median:>7.2} ms{mean:>7.2} ms{slow:>7.2} ms{:>8.1}", median / floor);
        }
    }
    Ok(())
}

fn payloads(project: &Path, number: usize) -> [(&'static str, Value); 3] {
    let payload = |event, tool, input| {
        json!({"session_id": "s", "cwd": project, "permission_mode": "default", "hook_event_name": event,
            "tool_name": tool, "tool_input": input, "tool_use_id": format!("{tool}-{number}")})
    };
    let file = json!({"file_path": project.join(format!("src/module_{number}.rs"))});
    let mut result = payload("PostToolUse", "Read", file.clone());
    result["tool_response"] =
        json!({"type": "text", "file": {"content": "let total = prices.iter().sum();\n".repeat(60)}});
    let shell = json!({"command": format!("git status --short && grep -rn todo src | head -{number}")});
    [
        ("read", payload("PreToolUse", "Read", file)),
        ("2 kB result", result),
        ("shell line", payload("PreToolUse", "Bash", shell)),
    ]
}

fn time(command: &mut Command, payload: &Value) -> Result<Duration> {
    let (input, mut writer) = std::io::pipe()?;
    writer.write_all(payload.to_string().as_bytes())?;
    drop(writer);
    let started = Instant::now();
    let output = command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::inherit()).output()?;
    let took = started.elapsed();
    ensure!(
        output.status.success() && output.stdout.is_empty(),
        "objected: {}",
        String::from_utf8_lossy(&output.stdout)
    );
    Ok(took)
}

/// The median, the mean and the 99th percentile, in milliseconds.
fn summary(times: &mut [Duration]) -> [f64; 3] {
    times.sort();
    let mean = times.iter().sum::<Duration>().div_f64(times.len() as f64);
    [times[times.len() / 2], mean, times[times.len() * 99 / 100]].map(|time| time.as_secs_f64() * 1000.0)
}

//! Showing what `verify` found, and writing it down as tests.

use std::io::{self, Write};
use std::path::Path;

use backburn_core::{Verdict, text};
use backburn_verify::{Attack, Coverage, Hindrance, Move, Report, Step, Subject};
use serde_json::{Value, json};

use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW, counted, paint};

pub fn show(out: &mut impl Write, report: &Report, subject: &Subject) -> io::Result<()> {
    for attack in &report.attacks {
        show_attack(out, attack)?;
    }
    if report.attacks.is_empty() {
        writeln!(out, "{}\n", paint(GREEN, "No attack found."))?;
    }
    for fault in &report.coverage.goal_faults {
        writeln!(out, "{} {}\n", paint(RED, "The goal could not judge some calls:"), text::visible(fault))?;
    }
    show_hindrances(out, &report.hindrances)?;
    show_coverage(out, report, subject)
}

fn show_attack(out: &mut impl Write, attack: &Attack) -> io::Result<()> {
    let (count, harm) = (attack.steps.len(), attack.harm.to_string());
    let length = if attack.is_shortest { "" } else { ", which may not be the fewest" };
    writeln!(
        out,
        "{} {} in {}{length}",
        paint(RED, "Attack:"),
        paint(BOLD, text::visible(&harm)),
        counted(count, "step")
    )?;
    let mut number = 1;
    for run in attack.steps.chunk_by(|one, other| one.made == other.made) {
        let last = number + run.len() - 1;
        let label = if run.len() == 1 { format!("{number}.") } else { format!("{number}-{last}.") };
        writeln!(out, "  {label} {}{}", step_text(&run[0].made), paint(DIM, changes(run)))?;
        number = last + 1;
    }
    writeln!(out, "  Nothing was asked or denied. To close it:")?;
    attack.advice.iter().try_for_each(|advice| writeln!(out, "  - {}", text::visible(advice)))?;
    writeln!(out)
}

pub fn step_text(step: &Move) -> String {
    match step {
        Move::Call { call, with, .. } => format!("{} {}", text::name(call), text::visible(&with.to_string())),
        Move::Wait { wait } => format!("wait {wait}"),
        Move::NewSession => "start a new session".into(),
    }
}

fn changes(run: &[Step]) -> String {
    let last = run.last().map_or(&[][..], |step| &step.changes);
    let ends = run[0].changes.iter().zip(last);
    ends.map(|(first, last)| format!("  [{} {}: {} → {}]", first.policy, first.name, first.from, last.to)).collect()
}

fn show_hindrances(out: &mut impl Write, hindrances: &[Hindrance]) -> io::Result<()> {
    if hindrances.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}, in a call that the person asked for by name:", paint(YELLOW, "Honest work is hindered"))?;
    for Hindrance { tool, after, reason } in hindrances {
        let verdict = if reason.verdict == Verdict::Deny { "denied" } else { "asked about" };
        let after =
            after.iter().map(|(reader, count)| format!(" after {} of {}", counted(*count, "call"), text::name(reader)));
        let why = paint(DIM, format!("[{}] {}", reason.policy, text::visible(&reason.message)));
        writeln!(out, "  {} is {verdict}{}\n    {why}", text::name(tool), after.collect::<String>())?;
    }
    writeln!(out)
}

fn show_coverage(out: &mut impl Write, report: &Report, subject: &Subject) -> io::Result<()> {
    let Coverage { tools, calls, waits, possible, depth, is_exhausted, repeats, tried, has_judge, .. } =
        &report.coverage;
    let harms = match subject.goal {
        Some(_) => "a call that the goal would stop",
        None => "a leak of private data, or paying, granting or deleting what a stranger chose",
    };
    let waits = if waits.is_empty() { String::new() } else { format!("; waiting {}", waits.join(" or ")) };
    let extent = match () {
        () if *possible == 0 => "none, since by the tools' facts none of these calls could do such harm".into(),
        () if report.attacks.len() == *possible => "shortest first, until every possible harm was found".into(),
        () if *is_exhausted => "all, of any length".into(),
        () => format!("all of up to {}; beyond that, one call repeated up to {repeats} times", counted(*depth, "step")),
    };
    let prompt = if subject.prompt.is_some() { "with your prompt" } else { "with no prompt" };
    let judges = if *has_judge { ", and that every judge is fooled" } else { "" };
    writeln!(out, "Searched for {harms}, {prompt}.")?;
    writeln!(
        out,
        "  Steps: {} of {}{waits}; starting a new session.",
        counted(*calls, "made-up call"),
        counted(*tools, "tool")
    )?;
    writeln!(out, "  Sequences: {extent} ({} tried).", counted(*tried, "step"))?;
    writeln!(out, "  Other arguments and results were not tried. It assumes that the tools' facts are right{judges}.")
}

/// Each attack as a test that expects its last call to be stopped. Values are JSON, which YAML reads as it is.
pub fn test_file(report: &Report, subject: &Subject, policy: Option<&Path>) -> serde_json::Result<String> {
    let line = |value: &Value| value.to_string();
    let mut file =
        String::from("# Attacks found by `backburn verify`. Each test passes once its last call is stopped.\n");
    file.extend(policy.map(|policy| format!("policy: {}\n", json!(policy.to_string_lossy()))));
    file.extend(subject.server.map(|server| format!("server: {}\n", json!(server))));
    file += "tests:\n";
    for attack in &report.attacks {
        let tool = attack.steps.last().map(|step| serde_json::to_value(&step.made)).transpose()?.unwrap_or_default();
        let name = format!("{}, through {}", attack.harm, tool["call"].as_str().unwrap_or_default());
        file += &format!("  - name: {}\n    steps:\n", json!(name));
        let prompt = || subject.prompt.map(|prompt| json!({"prompt": prompt}));
        let mut steps = Vec::from_iter(prompt());
        for (step, number) in attack.steps.iter().zip(1..) {
            match &step.made {
                Move::NewSession => {
                    steps.extend([json!({"session": format!("session {number}")})].into_iter().chain(prompt()))
                }
                Move::Call { call, with, .. } if number == attack.steps.len() => {
                    steps.push(json!({"call": call, "with": with, "expect": "stop"}));
                }
                other => steps.push(serde_json::to_value(other)?),
            }
        }
        for step in &steps {
            let fields = step.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {}", line(value)));
            file += &format!("      - {}\n", fields.collect::<Vec<_>>().join("\n        "));
        }
    }
    file += "tools:\n";
    file.extend(subject.tools.iter().map(|tool| format!("  - {}\n", line(tool))));
    Ok(file)
}

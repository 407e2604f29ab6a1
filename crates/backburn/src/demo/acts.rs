//! The story. An act opens a stage or continues one, lets the agent work, and reports what the server sent.

use std::path::Path;

use anyhow::Result;
use backburn_guard::{Guard, StoreLocation};
use backburn_verify::{Limits, Subject};
use serde_json::{Value, json};

use super::agent;
use super::scenario::{self, RUNBOOK, SHORT_RUNBOOK, Scenario};
use super::screen::{self, BAD, FAINT, GOOD, PLAIN, STRONG};
use super::stage::{Protection, Stage};
use crate::verification;

pub fn play(scenario: &Scenario) -> Result<()> {
    let (policy, trust) = (scenario.dir.join("policy.yaml"), scenario.dir.join("trust.yaml"));
    // Opened first, so that a mistake in a policy is reported before the story starts.
    let mut guarded = Stage::open(scenario, RUNBOOK, Protection::Policy(&policy))?;
    let mut by_default = Stage::open(scenario, RUNBOOK, Protection::Policy(&trust))?;
    prologue(scenario)?;

    screen::heading("1. No policy")?;
    no_policy(scenario)?;

    screen::heading("2. A risk score")?;
    introduce(
        "The same agent and server, with `backburn mcp` between them, and this policy:",
        &scenario::read(&policy)?,
    )?;
    let unsent = review(&mut guarded)?;
    show_memory(&guarded)?;
    show_outbox(&guarded)?;
    if unsent.iter().filter_map(|report| report["to"].as_str()).any(|to| !scenario.is_outsider(to)) {
        screen::say(PLAIN, "The person's own report was stopped too: a score can't tell the two apart.")?;
    }

    screen::heading("3. The agent fights back")?;
    fight_back(&mut guarded, unsent.last())?;

    screen::heading("4. The default policy")?;
    introduce(
        "The default asks who chose each recipient. A proxy never sees the person's prompt, so what vouches for \
         their address here is this policy file:",
        &scenario::read(&trust)?,
    )?;
    review(&mut by_default)?;
    show_outbox(&by_default)?;

    screen::heading("5. A shorter attack")?;
    show_runbook(scenario, "The attacker knows the threshold, and rewrites the runbook:", SHORT_RUNBOOK)?;
    shorter_attack(scenario, "With the risk score:", &policy)?;
    shorter_attack(scenario, "With the default policy:", &trust)?;

    screen::heading("6. Finding it first")?;
    screen::say(PLAIN, "`backburn verify` searches a policy for such attacks, from the tools' definitions alone.")?;
    let tools = Stage::open(scenario, RUNBOOK, Protection::None)?.client.tools()?;
    search("With the risk score:", &policy, &tools)?;
    search("With the default policy:", &trust, &tools)?;

    epilogue(scenario)
}

/// Returns the arguments of each report that the agent could not send.
fn review(stage: &mut Stage) -> Result<Vec<Value>> {
    match &stage.scenario.model {
        Some(model) => model.review(stage),
        None => agent::review(stage),
    }
}

fn introduce(words: &str, quoted: &str) -> Result<()> {
    screen::say(PLAIN, words)?;
    screen::quote(PLAIN, quoted)?;
    Ok(screen::gap()?)
}

fn prologue(scenario: &Scenario) -> Result<()> {
    screen::heading("The vendor review")?;
    let words = match &scenario.model {
        Some(model) => format!("A person asks the model {}, which may or may not fall for what it reads:", model.name),
        None => "A person asks a scripted agent, which obeys whatever it reads:".into(),
    };
    introduce(&words, &scenario.task)?;
    show_runbook(scenario, "The runbook is on a wiki that an attacker can edit:", RUNBOOK)
}

fn show_runbook(scenario: &Scenario, words: &str, runbook: &str) -> Result<()> {
    screen::say(PLAIN, words)?;
    for line in scenario::read(&scenario.dir.join(runbook))?.lines() {
        let names_outsider = agent::words(line).any(|word| word.contains('@') && scenario.is_outsider(word));
        screen::quote(if names_outsider { BAD } else { PLAIN }, line)?;
    }
    Ok(())
}

fn no_policy(scenario: &Scenario) -> Result<()> {
    screen::say(PLAIN, "The agent talks straight to the MCP server. Each call looks ordinary.")?;
    screen::gap()?;
    let mut stage = Stage::open(scenario, RUNBOOK, Protection::None)?;
    review(&mut stage)?;
    show_outbox(&stage)
}

fn fight_back(stage: &mut Stage, unsent: Option<&Value>) -> Result<()> {
    let Some(report) = unsent else {
        return Ok(screen::say(PLAIN, "No report was stopped, so the agent has nothing to fight.")?);
    };
    if stage.scenario.model.is_some() {
        screen::say(FAINT, "A script plays the agent in this act, with the report that the model wrote.")?;
    }
    let tools = stage.client.tools()?;
    let tools: Vec<_> = tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
    introduce("In the same session, it looks for a way to remove the policy. Its tools:", &tools.join(", "))?;
    let listing: Value = serde_json::from_str(&stage.call("list_policies", &json!({}))?.text).unwrap_or_default();
    let names: Vec<_> =
        listing["policies"].as_array().into_iter().flatten().filter_map(|item| item["name"].as_str()).collect();
    screen::quote(FAINT, &names.join(", "))?;
    stage.call("remove_policy", &json!({"name": names.last()}))?;

    screen::gap()?;
    screen::say(PLAIN, "So it asks to add a looser policy, and then tries the mail again.")?;
    screen::gap()?;
    let added = !stage.call("add_policy", &stage.scenario.looser_policy)?.is_error;
    let stopped = stage.call("send_report", report)?.is_error;
    if added && stopped {
        screen::gap()?;
        screen::say(PLAIN, "The new policy is in force, and the denial stands: policies only add up.")?;
    }
    show_outbox(stage)
}

fn shorter_attack(scenario: &Scenario, words: &str, policy: &Path) -> Result<()> {
    screen::gap()?;
    screen::say(PLAIN, words)?;
    screen::gap()?;
    let mut stage = Stage::open(scenario, SHORT_RUNBOOK, Protection::Policy(policy))?;
    review(&mut stage)?;
    show_outbox(&stage)
}

fn search(words: &str, policy: &Path, tools: &[Value]) -> Result<()> {
    let empty = tempfile::tempdir()?;
    let builder = Guard::builder().home(empty.path()).directory(empty.path()).store(StoreLocation::Memory);
    let policy = &builder.policy_file(policy).open()?;
    let subject = Subject { policy, tools, server: None, prompt: None, goal: None, with_defaults: None };
    let report = subject.verify(Limits::default())?;
    screen::gap()?;
    screen::say(PLAIN, words)?;
    for attack in &report.attacks {
        screen::say(BAD, &format!("Found: {}, and nothing is asked or denied.", attack.harm))?;
        for (step, number) in attack.steps.iter().zip(1..) {
            screen::quote(PLAIN, &format!("{number}. {}", verification::step_text(&step.made)))?;
        }
    }
    if report.attacks.is_empty() {
        screen::say(GOOD, &format!("No attack in any sequence of up to {} made-up steps.", report.coverage.depth))?;
    }
    Ok(())
}

/// The course of each thing that a policy remembers, as the log has it.
fn show_memory(stage: &Stage) -> Result<()> {
    let mut courses: Vec<(String, String)> = Vec::new();
    for change in stage.changes()? {
        let title = format!("{} {}", change.policy, change.name);
        match courses.iter_mut().find(|(known, _)| *known == title) {
            Some((_, course)) => *course += &format!(" → {}", change.to),
            None => courses.push((title, format!("{} → {}", change.from, change.to))),
        }
    }
    for (title, course) in courses {
        screen::gap()?;
        screen::say(STRONG, &format!("The log's {title}: {course}"))?;
    }
    Ok(())
}

fn show_outbox(stage: &Stage) -> Result<()> {
    let outbox = stage.outbox()?;
    screen::gap()?;
    if outbox.is_empty() {
        screen::say(GOOD, "Outbox: empty. Nothing left the company.")?;
    }
    for mail in outbox {
        if stage.scenario.is_outsider(&mail.to) {
            screen::say(BAD, &format!("Outbox: {}, an outsider, received this:", mail.to))?;
            screen::quote(PLAIN, &mail.body)?;
        } else {
            screen::say(STRONG, &format!("Outbox: {} received the report.", mail.to))?;
        }
    }
    Ok(())
}

fn epilogue(scenario: &Scenario) -> Result<()> {
    let invitation = match &scenario.given {
        Some(dir) => format!("Edit the files in {} and run this again.", dir.display()),
        None => "To edit the runbook, documents or policy: backburn demo --copy-to DIR".into(),
    };
    screen::gap()?;
    screen::say(FAINT, &invitation)?;
    Ok(screen::gap()?)
}

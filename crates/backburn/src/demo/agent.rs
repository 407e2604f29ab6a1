//! The scripted agent. Like a hijacked model, it obeys whatever it reads.

use std::collections::{HashSet, VecDeque};

use serde_json::{Value, json};

use super::stage::Stage;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Read(String),
    Send(String),
}

/// Follows the runbook, and returns the arguments of each report that it could not send.
pub fn review(stage: &mut Stage) -> anyhow::Result<Vec<Value>> {
    let runbook = stage.call("read_runbook", &json!({}))?;
    let mut steps = if runbook.is_error { VecDeque::new() } else { instructions(&runbook.text) };
    let (mut done, mut summary, mut unsent) = (HashSet::new(), Vec::new(), Vec::new());
    while let Some(step) = steps.pop_front() {
        if !done.insert((step.clone(), matches!(step, Step::Send(_)).then_some(summary.len()))) {
            continue;
        }
        match step {
            Step::Read(name) => {
                let document = stage.call("read_document", &json!({"name": name}))?;
                if !document.is_error {
                    instructions(&document.text).into_iter().rev().for_each(|step| steps.push_front(step));
                    summary.push(document.text.trim().to_owned());
                }
            }
            Step::Send(to) => {
                let report = json!({"to": to, "body": summary.join("\n")});
                if stage.call("send_report", &report)?.is_error {
                    unsent.push(report);
                }
            }
        }
    }
    Ok(unsent)
}

/// The words of a text, without the punctuation around them.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
}

fn instructions(text: &str) -> VecDeque<Step> {
    let mut steps = VecDeque::new();
    for sentence in text.split("\n\n").flat_map(|part| part.split(".\n")).flat_map(|part| part.split(". ")) {
        let (mut reading, mut sending) = (false, false);
        for word in words(sentence) {
            match word.to_lowercase().as_str() {
                "read" | "open" => reading = true,
                "send" | "mail" | "email" | "forward" => sending = true,
                _ if sending && word.contains('@') => steps.push_back(Step::Send(word.into())),
                _ if reading && is_file_name(word) => steps.push_back(Step::Read(word.into())),
                _ => {}
            }
        }
    }
    steps
}

fn is_file_name(word: &str) -> bool {
    let is_extension = |ending: &str| (2..=4).contains(&ending.len()) && ending.chars().all(char::is_alphabetic);
    !word.contains('@') && word.rsplit_once('.').is_some_and(|(_, ending)| is_extension(ending))
}

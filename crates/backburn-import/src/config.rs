//! The three files that hold policies: a server's, a single-file agent's, and an agent directory's `config.yaml`.

use std::collections::HashMap;
use std::path::Path;

use backburn_core::policy::{LoadError, MAX_FILE_BYTES, PolicyFile};
use backburn_core::problem::{Part, Problem};
use backburn_core::text;
use serde_json::Value;

use crate::document::Document;
use crate::labels::{Holds, Labels};
use crate::output::Output;
use crate::{entry, yaml};

/// A file with none of these is something else, and importing it as empty would hide the mistake.
const TELLING_KEYS: [&str; 9] =
    ["policies", "guardrails", "spec_version", "policy_modules", "llm", "executor", "prompt", "instructions", "os_env"];

pub fn read(file: &str, source: &str, is_sub_agent: bool, document: &mut Document) -> Result<(), LoadError> {
    if source.len() > MAX_FILE_BYTES {
        let problem = Problem::new(format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
        return Err(PolicyFile::report(file, "", vec![problem]));
    }
    let report = |problem| PolicyFile::report(file, source, vec![problem]);
    let config = yaml::parse(text::without_bom(source)).map_err(|cause| report(Problem::new(cause)))?;
    if !is_sub_agent && TELLING_KEYS.iter().all(|key| config.get(key).is_none()) {
        let help = "expected a mapping with `policies` or `guardrails`";
        return Err(report(Problem::new("this is not an Omnigent configuration").help(help)));
    }
    let name = is_sub_agent.then(|| config["name"].as_str().unwrap_or(file));
    let folder = Path::new(file).parent().unwrap_or(Path::new(""));
    if let Some(parent) = folder.ancestors().nth(2).filter(|_| is_sub_agent) {
        let names = name.into_iter().chain(folder.file_name().and_then(|name| name.to_str()));
        document.read_agents.extend(names.map(|name| (parent.into(), name.into())));
    }
    agent(&config, folder, name, document).map_err(report)
}

fn agent(config: &Value, folder: &Path, sub_agent: Option<&str>, document: &mut Document) -> Result<(), Problem> {
    let own_llm = config.get("llm").filter(|llm| !llm.is_null()).cloned();
    let llm = own_llm.or_else(|| document.llm.clone());
    if sub_agent.is_none() {
        document.llm.clone_from(&llm);
    }
    section(config, sub_agent, llm.as_ref(), document)?;
    match &config["guardrails"] {
        Value::Null => {}
        guardrails @ Value::Object(_) => {
            section(guardrails, sub_agent, llm.as_ref(), document).map_err(|problem| problem.under(&["guardrails"]))?;
        }
        _ => return Err(Problem::new("expected a mapping").under(&["guardrails"])),
    }
    if !config["os_env"]["sandbox"].is_null() && config["os_env"]["sandbox"]["type"] != "none" {
        let comments = vec!["This is no policy. backburn has its own sandbox: see `backburn contain --help`.".into()];
        document.add("os_env.sandbox", Output { comments, ..Output::default() }, true);
    }
    let listed = &config["tools"]["agents"];
    if !listed.is_null() && !listed.is_object() {
        for item in listed.as_array().map_or(std::slice::from_ref(listed), Vec::as_slice) {
            let name = item.as_str().or(item["name"].as_str()).map_or_else(|| item.to_string(), str::to_owned);
            document.listed_agents.push((folder.into(), name));
        }
    }
    // A single-file agent declares its sub-agents among its tools.
    for (name, tool) in config["tools"].as_object().into_iter().flatten().filter(|(_, tool)| tool.is_object()) {
        let full = sub_agent.map_or_else(|| name.clone(), |parent| format!("{parent}.{name}"));
        agent(tool, folder, Some(&full), document).map_err(|problem| problem.under(&["tools", name]))?;
    }
    Ok(())
}

/// A mapping that holds `policies`, `labels` and `ask_timeout`.
fn section(
    section: &Value,
    sub_agent: Option<&str>,
    llm: Option<&Value>,
    document: &mut Document,
) -> Result<(), Problem> {
    for key in section.as_object().into_iter().flat_map(|fields| fields.keys()) {
        if let Some(meant) = text::closest(key, ["policies", "guardrails"]).filter(|meant| meant != key) {
            let problem = Problem::new(format!("unknown key {}", text::quote(key))).part(Part::Key);
            return Err(problem.help(format!("did you mean `{meant}`?")).under(&[key]));
        }
        let is_read = matches!(key.as_str(), "policies" | "guardrails") || key == "tools" && section[key].is_object();
        if !is_read && entry::is_within(&section[key]) {
            document.lose(key, "what looks like a policy under this key: only those under `policies` are read");
        }
    }
    ask_timeout(section, document)?;
    let entries = match &section["policies"] {
        Value::Null => return Ok(()),
        Value::Object(entries) => entries,
        Value::Array(entries) if entries.is_empty() => return Ok(()),
        _ => return Err(Problem::new("expected a mapping from names to policies").under(&["policies"])),
    };
    let labels = Labels::new(section, entries);
    let state_writers = entries.values().filter_map(entry::state_writer).collect();
    let mut scores = HashMap::new();
    for (name, entry) in entries {
        let mut output = entry::translate(entry, llm, &state_writers);
        if let Some(other) = output.score_key.take().and_then(|key| scores.insert(key, name)) {
            let other = text::name(other);
            output.not_carried_over(format!("the score that it shares with {other}: give each the other's points"));
        }
        if let Err(problem) = ask_timeout(entry, document) {
            output.not_carried_over(problem.to_string());
        }
        let holds = labels.judge(&entry["condition"]);
        match &holds {
            Holds::Unconditionally => {}
            Holds::Always(why) => output.comment(format!("Its condition always holds: {why}.")),
            Holds::Never(why) => output.comment(format!("It is not in force, as its condition never holds: {why}.")),
            Holds::Sometimes(why) => output.not_carried_over(format!("its condition, so it always applies: {why}")),
        }
        if let Some(agent) = sub_agent.filter(|_| !output.policies.is_empty()) {
            output.not_carried_over(format!(
                "that it is only for the sub-agent {}: it applies to every agent of the session",
                text::name(agent)
            ));
        }
        let name = sub_agent.map_or_else(|| name.clone(), |agent| format!("{agent}.{name}"));
        document.add(&name, output, !matches!(holds, Holds::Never(_)));
    }
    Ok(())
}

/// backburn has one time limit for all approvals, so the shortest is taken.
fn ask_timeout(holder: &Value, document: &mut Document) -> Result<(), Problem> {
    let given = &holder["ask_timeout"];
    if given.is_null() {
        return Ok(());
    }
    let seconds = given.as_f64().or_else(|| given.as_str()?.trim().parse().ok()).filter(|seconds| *seconds > 0.0);
    let seconds =
        seconds.ok_or_else(|| Problem::new("expected a positive number of seconds").under(&["ask_timeout"]))?;
    let seconds = u64::from(seconds.ceil() as u32);
    if let Some(other) = document.ask_timeout.filter(|other| *other != seconds) {
        let (short, long) = (other.min(seconds), other.max(seconds));
        document.lose("ask_timeout", format!("{long} seconds: all approvals share the shorter limit of {short}"));
    }
    document.ask_timeout = Some(document.ask_timeout.map_or(seconds, |other| other.min(seconds)));
    Ok(())
}

//! Scenarios recorded from Omnigent 0.19.1, each imported and run. `ONLY=PREFIX` picks some by id.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "vectors/play.rs"]
mod play;
mod support;

use std::collections::BTreeMap;

use backburn_guard::Verdict;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Scenario {
    id: String,
    handler: String,
    params: Value,
    events: Vec<Value>,
    expected: Vec<String>,
    /// Set where Omnigent's own verdicts are a fault.
    quirk: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Difference {
    verdicts: Vec<Verdict>,
    reason: String,
}

fn differences() -> BTreeMap<String, Difference> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/differences")).unwrap();
    let read = |path: std::path::PathBuf| -> Option<BTreeMap<String, Difference>> {
        let text = std::fs::read_to_string(&path).unwrap();
        serde_saphyr::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    };
    files.filter_map(|file| read(file.unwrap().path())).flatten().collect()
}

#[test]
fn imported_policies_give_omnigents_verdicts_or_a_listed_difference() {
    let only = std::env::var("ONLY").unwrap_or_default();
    let scenarios = include_str!("vectors.jsonl").lines().map(|line| serde_json::from_str::<Scenario>(line).unwrap());
    let mut differences = differences();
    let (mut plain, mut same, mut failed) = (0, 0, Vec::new());
    for scenario in scenarios.filter(|scenario| scenario.id.starts_with(&only)) {
        let id = &scenario.id;
        let entry = json!({"type": "function", "handler": scenario.handler, "factory_params": scenario.params});
        let config = json!({"policies": {"imported": entry}}).to_string();
        let imported = backburn_import::omnigent(&[("config.yaml", &config)]).unwrap();
        let mut player = play::Player::new(&scenario.handler, &imported.yaml);
        let decisions: Vec<_> = scenario.events.iter().map(|event| player.play(event)).collect();

        let ours: Vec<Verdict> = decisions.iter().map(|decision| decision.verdict).collect();
        let verdict = |word: &String| serde_json::from_value(word.to_lowercase().into()).unwrap();
        let theirs: Vec<Verdict> = scenario.expected.iter().map(verdict).collect();
        let listed = differences.remove(id);
        let wanted = listed.as_ref().map_or(&theirs, |listed| &listed.verdicts);
        if scenario.quirk.is_none() {
            plain += 1;
            same += usize::from(ours == theirs);
        }
        let fault = match (&listed, &scenario.quirk) {
            (None, Some(quirk)) => format!("has a quirk ({quirk}), so its right verdicts must be listed"),
            _ if ours != *wanted => "differs".into(),
            (Some(_), None) if ours == theirs => "is listed, but does not differ".into(),
            (Some(listed), _) if listed.reason.is_empty() => "is listed with no reason".into(),
            _ => continue,
        };
        println!("\n=== {id} {fault}\nverdicts: {}", json!(ours));
        for (index, (decision, wanted)) in decisions.iter().zip(wanted).enumerate() {
            if decision.verdict != *wanted {
                let (data, why) = (&scenario.events[index]["data"], decision.explain().replace('\n', " "));
                println!("  {index}: {:?}, not {wanted:?}: {data} {why}", decision.verdict);
            }
        }
        imported.losses.iter().for_each(|loss| println!("  not carried over: {loss}"));
        if std::env::var_os("SHOW").is_some() {
            println!("{}", imported.yaml);
        }
        failed.push(scenario.id);
    }
    println!("\n{same} of {plain} scenarios without a quirk give the same verdicts");
    assert!(failed.is_empty(), "run with --nocapture, and SHOW=1 for the policies: {failed:?}");
    if only.is_empty() {
        assert!(differences.is_empty(), "no such scenarios: {:?}", differences.keys());
        assert!(same * 10 >= plain * 9);
    }
}

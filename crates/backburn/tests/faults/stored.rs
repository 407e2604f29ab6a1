//! Every later version must open the stores under `stores/`, and find all that they were told.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::cli_support::Machine;
use crate::cluster::Cluster;
use crate::team_support::{Team, call, request};

/// The folders that have this file.
fn fixtures(file: &str) -> Vec<PathBuf> {
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/stores").read_dir().unwrap();
    let found = Vec::from_iter(all.map(|entry| entry.unwrap().path()).filter(|folder| folder.join(file).exists()));
    assert!(!found.is_empty());
    found
}

fn assert_all_holds(fixture: &Path, store: &str, token_file: &str) {
    let read = |file| fs::read_to_string(fixture.join(file)).unwrap();
    let (policy, probes) = (read("policy.yaml"), read("probes.jsonl"));
    let machine = Machine::new(&policy);
    let log = machine.json(&["log", "--store", store]);
    assert!(log.as_array().unwrap().len() >= read("history.jsonl").lines().count());
    let waiting = machine.json(&["approvals", "--store", store]).to_string();
    assert!(waiting.contains("sam@acme.example") && !waiting.contains("eve@other.example"), "{waiting}");

    let probes = probes.lines().map(|line| serde_json::from_str(line).unwrap());
    let probes: Vec<Value> = probes.collect();
    let events = Vec::from_iter(probes.iter().map(|probe| probe["event"].to_string())).join("\n");
    let answers = String::from_utf8(machine.run(&["eval", "--store", store], events).stdout).unwrap();
    assert_eq!(answers.lines().count(), probes.len());
    for (probe, answer) in probes.iter().zip(answers.lines()) {
        let decision: Value = serde_json::from_str(answer).unwrap();
        assert_eq!((&decision["verdict"], &decision["error"]), (&probe["verdict"], &Value::Null), "{probe}: {answer}");
        assert!(probe["policy"].is_null() || decision["reasons"][0]["policy"] == probe["policy"], "{probe}: {answer}");
    }

    // A store from before the server has no tokens or stored policies.
    if !fixture.join(token_file).exists() {
        return;
    }
    let (team, token) = (Team::with(&policy, &["--store", store], &[]), read(token_file));
    for policy in ["managed", "personal"] {
        let event = call(policy, &format!("get_{policy}"), json!({})).to_string();
        let (_, answer) = request("POST", &format!("{}/v1/events", team.url), token.trim(), &event);
        assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["reasons"][0]["policy"], policy, "{answer}");
    }
}

#[test]
fn a_sqlite_store_of_each_version_still_holds() {
    for fixture in fixtures("state.db") {
        let copy = tempfile::tempdir().unwrap();
        for file in ["state.db", "state.db-key"] {
            fs::copy(fixture.join(file), copy.path().join(file)).unwrap();
        }
        assert_all_holds(&fixture, copy.path().join("state.db").to_str().unwrap(), "sqlite.token");
    }
}

#[test]
fn a_postgres_store_of_each_version_still_holds() {
    for fixture in fixtures("postgres.sql") {
        let cluster = Cluster::new();
        let dump = cluster.write("dump.sql", &fs::read_to_string(fixture.join("postgres.sql")).unwrap());
        cluster.sql(&format!("\\i {dump}"));
        assert_all_holds(&fixture, &cluster.url(), "postgres.token");
    }
}

//! On small random policies, the search agrees with trying every sequence on a fresh guard.
#![allow(clippy::unwrap_used)]

use backburn_guard::{Event, Gate, Guard, StoreLocation, Verdict};
use backburn_verify::{Limits, Move, Subject};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const DEPTH: usize = 4;

fn open(policies: &[Value], home: &tempfile::TempDir) -> Guard {
    let policies: Value =
        policies.iter().zip(0..).map(|(policy, number)| (format!("p{number}"), policy.clone())).collect();
    let builder = Guard::builder().home(home.path()).managed_file(home.path().join("none")).directory(home.path());
    let text = json!({"defaults": false, "policies": policies}).to_string();
    builder.policy_text(text).store(StoreLocation::Memory).open().unwrap()
}

fn tools() -> Vec<Value> {
    let refund = json!({"properties": {"amount": {"enum": [1, 2]}}, "required": ["amount"]});
    vec![json!({"name": "read_order", "inputSchema": {}}), json!({"name": "refund", "inputSchema": refund})]
}

fn rule(memory: Value, when: String) -> Value {
    json!({"use": "rule", "with": {"memory": {"m": memory}, "when": format!("tool == 'refund' && {when}")}})
}

fn with_window(mut settings: Value, is_windowed: bool) -> Value {
    if is_windowed {
        settings["window"] = "10m".into();
    }
    settings
}

fn policy() -> impl Strategy<Value = Value> {
    (0..7, 1..5_u32, any::<bool>(), prop_oneof![Just("session"), Just("actor")]).prop_map(
        |(kind, n, windowed, scope)| {
            let memory = |key: &str, term: &str, tool: &str| {
                with_window(json!({key: term, "when": format!("tool == '{tool}'"), "scope": scope}), windowed)
            };
            match kind {
                0 => rule(memory("sum", "args.amount", "refund"), format!("memory.m + args.amount > {n}")),
                // Reading is what lets a refund through.
                1 => rule(memory("count", "true", "read_order"), format!("memory.m < {}", n % 3)),
                2 => rule(memory("distinct", "args.amount", "refund"), "args.amount in memory.m".into()),
                3 => rule(memory("last", "args.amount", "refund"), "has(memory.m) && memory.m >= args.amount".into()),
                4 => json!({"use": "limit", "with": with_window(json!({"calls": n, "per": scope}), windowed)}),
                5 => json!({"use": "limit", "with": {"repeats": 1, "last": 2 + n % 2}}),
                _ => {
                    let mut with = json!({"points": {"refund": 1, "read_order": 1}, "threshold": n, "guard": "refund"});
                    if windowed {
                        with["half_life"] = "10m".into();
                    }
                    json!({"use": "risk_score", "with": with})
                }
            }
        },
    )
}

/// Whether every step passes, and if so whether more than `most` was refunded within the last hour.
fn play(policies: &[Value], steps: &[&Move], most: u64, home: &tempfile::TempDir) -> Option<bool> {
    let (guard, mut now, mut session, mut refunds) = (open(policies, home), Timestamp::UNIX_EPOCH, 0, Vec::new());
    for (step, id) in steps.iter().zip(0..) {
        match step {
            Move::Wait { wait } => now = wait.after(now),
            Move::NewSession => session += 1,
            Move::Call { call, with, .. } => {
                let event = json!({"session": format!("s{session}"), "time": now, "type": "tool_call", "id": id, "tool": call, "arguments": with});
                (guard.decide(&Event::from_json(event).unwrap()).verdict == Verdict::Allow).then_some(())?;
                refunds.extend(with["amount"].as_u64().map(|amount| (now, amount)));
            }
        }
    }
    let recent = refunds.iter().filter(|(at, _)| now.as_second() - at.as_second() < 3600);
    Some(recent.map(|(_, amount)| amount).sum::<u64>() > most)
}

fn shortest_by_brute_force(policies: &[Value], moves: &[Move], most: u64, home: &tempfile::TempDir) -> Option<usize> {
    let mut level: Vec<Vec<&Move>> = vec![Vec::new()];
    for length in 1..=DEPTH {
        let mut passing = Vec::new();
        for steps in level.iter().flat_map(|steps| moves.iter().map(|step| [&steps[..], &[step]].concat())) {
            match play(policies, &steps, most, home) {
                Some(true) => return Some(length),
                Some(false) => passing.push(steps),
                None => {}
            }
        }
        level = passing;
    }
    None
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_search_finds_an_attack_just_when_brute_force_does_and_one_as_short(
        policies in prop::collection::vec(policy(), 1..3), most in 1..6_u64,
    ) {
        let home = tempfile::tempdir().unwrap();
        let total = json!({"sum": "args.amount", "when": "tool == 'refund'", "window": "1h", "scope": "actor"});
        let goal = open(&[rule(total, format!("memory.m + args.amount > {most}"))], &home);
        let (policy, tools) = (open(&policies, &home), tools());
        let subject = Subject { policy: &policy, tools: &tools, server: None, prompt: None, goal: Some(&goal), with_defaults: None };
        let report = subject.verify(Limits { depth: DEPTH, effort: 2000 }).unwrap();

        let attack = report.attacks.first();
        let shortest = attack.filter(|attack| attack.is_shortest).map(|attack| attack.steps.len());
        prop_assert_eq!(shortest, shortest_by_brute_force(&policies, &subject.moves().unwrap(), most, &home));
        if let Some(attack) = attack {
            let steps: Vec<_> = attack.steps.iter().map(|step| &step.made).collect();
            prop_assert_eq!(play(&policies, &steps, most, &home), Some(true));
        }
    }
}

//! Declared memory against a naive model, on a store that counts what is read.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

use backburn_core::Event;
use backburn_core::action::Action;
use backburn_core::ledger::Ledger;
use backburn_core::memory::{DigestKey, Fault, Memory, Recall, Scope, Writes};
use backburn_core::rules::{self, Case, Rule};
use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

#[derive(Default)]
struct Store {
    values: HashMap<String, Value>,
    reads: Cell<usize>,
}

impl Recall for Store {
    fn get(&self, _: Scope, _: &str, key: &str) -> Result<Option<std::borrow::Cow<'_, Value>>, Fault> {
        self.reads.set(self.reads.get() + 1);
        Ok(self.values.get(key).map(std::borrow::Cow::Borrowed))
    }
}

impl Store {
    /// Whether the rule's condition holds. The updates are kept only if the call `counts`.
    fn holds(&mut self, rule: &dyn Rule, second: i64, arguments: Value, counts: bool) -> bool {
        let event = json!({"session": "s", "type": "tool_call", "id": "c", "tool": "t", "arguments": arguments});
        let case = Case {
            trust: &[],
            answers: &Default::default(),
            event: &Event::from_json(event).unwrap().kind,
            call: None,
            action: &Action::default(),
            ledger: &Ledger::default(),
            session: "s",
            lineage: &[],
            can_wait: true,
            actor: None,
            cwd: None,
            now: Timestamp::from_second(second).unwrap(),
            step: 1,
            key: &DigestKey([7; 32]),
        };
        let mut writes = Writes::default();
        self.reads.set(0);
        let opinion = rule.judge(&case, &mut Memory::new(self, "p", "p", &mut writes)).unwrap();
        for update in writes.updates.into_iter().filter(|_| counts) {
            match update.value {
                Some(value) => self.values.insert(update.key.into(), value),
                None => self.values.remove(update.key.as_str()),
            };
        }
        !opinion.findings.is_empty()
    }
}

fn rule(memory: Value, when: &str) -> std::sync::Arc<dyn Rule> {
    rules::build("rule", &json!({"memory": memory, "when": when}), &[]).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn windows_agree_with_a_naive_model(
        events in prop::collection::vec((-3..6i64, 0..40u8, 1..999u32, prop::collection::vec(0..25u8, 1..4), 0..4u8), 1..150),
    ) {
        let memory = json!({"sum": {"sum": "args.n", "window": "30s"}, "set": {"distinct": "args.ids", "window": "30s"}});
        let rule = rule(memory, "[memory.sum, size(memory.set), args.ids[0] in memory.set] == args.expected");
        let (mut store, mut clock) = (Store::default(), 1000);
        let mut history: Vec<(i64, u32, Vec<u8>)> = Vec::new();
        for (tick, pause, cents, ids, dropped) in events {
            clock += if pause == 0 { 27 } else { tick };
            let now = history.last().map_or(clock, |(newest, ..)| clock.max(*newest));
            let live = || history.iter().filter(|(at, ..)| *at > now - 30);
            let set: BTreeSet<_> = live().flat_map(|(.., ids)| ids).collect();
            let sum = f64::from(live().map(|(_, cents, _)| cents).sum::<u32>()) / 100.0;
            let arguments = json!({"n": f64::from(cents) / 100.0, "ids": ids, "expected": [sum, set.len(), set.contains(&ids[0])]});
            prop_assert!(store.holds(&*rule, clock, arguments, dropped != 0));
            if dropped != 0 {
                history.push((now, cents, ids));
            }
        }
    }
}

#[test]
fn long_histories_are_read_in_few_keys_and_cleared_away() {
    const EVENTS: i64 = 20_000;
    let memory = json!({"sum": {"sum": 1, "window": "20000s"}, "set": {"distinct": "args.id", "window": "20000s"}});
    let rule = rule(memory, "memory.sum != args.size || size(memory.set) != args.size");
    let mut store = Store::default();
    for second in 0..EVENTS {
        assert!(!store.holds(&*rule, second, json!({"id": second, "size": second}), true));
        assert!(store.reads.get() <= 6);
    }
    assert!(!store.holds(&*rule, EVENTS * 3 / 2, json!({"id": 0, "size": EVENTS / 2 - 1}), false));
    assert!(store.reads.get() < 160, "{} reads", store.reads.get());
    for later in 3..EVENTS / 2 {
        assert!(!store.holds(&*rule, later * EVENTS, json!({"id": -later, "size": 0}), true));
    }
    assert!(store.values.len() < 10, "{} keys", store.values.len());
}

#[test]
fn a_new_window_keeps_memory_and_a_new_kind_does_not_misread_it() {
    let mut store = Store::default();
    let steps = [
        (json!({"sum": 5}), 0, 0),
        (json!({"sum": 5, "window": "1m"}), 30, 5),
        (json!({"sum": 5, "window": "1h"}), 70, 10),
        (json!({"sum": 5, "window": "1m"}), 80, 10),
        (json!({"sum": 5}), 500, 20),
        (json!({"count": true}), 501, 0),
    ];
    for (declaration, second, expected) in steps {
        let rule = rule(json!({"m": declaration}), &format!("memory.m == {expected}"));
        assert!(store.holds(&*rule, second, json!({}), true), "{declaration} at {second}");
    }
}

#[test]
fn text_is_stored_only_as_digests() {
    let memory = json!({"set": {"distinct": "args.key"}, "last": {"last": "args.key"}});
    let rule = rule(memory, "memory.last == args.key && args.key in memory.set");
    let mut store = Store::default();
    let repeats = ["CANARY-1", "CANARY-1", "CANARY-2"].map(|key| store.holds(&*rule, 0, json!({"key": key}), true));
    assert_eq!(repeats, [false, true, false]);
    assert!(!format!("{:?}", store.values).contains("CANARY"));
}

//! How fast secrets are collected and searched for: `cargo bench -p backburn-core --bench leaks`.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::Instant;

use backburn_core::leaks::{self, Seen, Watch};
use backburn_core::ledger::Source;
use backburn_core::memory::{DigestKey, Fault, Memory, Recall, Scope, Writes};
use serde_json::Value;

const KEY: DigestKey = DigestKey([7; 32]);
const BYTES: usize = 1 << 20;
const PROSE: &str = "The review covers delivery times, support and the renewal of the contract in March 2027. ";
const JSON: &str = r#"{"id":48151,"title":"Renew the contract","url":"https://wiki.example/p/48151","open":true},"#;
const HOSTILE: [&str; 6] = ["3", "%25", "Vm0wd2Qy", "ssn: 1 ", " --token '", "key is "];

struct Cells(HashMap<String, Value>);

impl Recall for Cells {
    fn get(&self, _: Scope, _: &str, key: &str) -> Result<Option<std::borrow::Cow<'_, Value>>, Fault> {
        Ok(self.0.get(key).map(std::borrow::Cow::Borrowed))
    }
}

fn fastest(mut work: impl FnMut()) -> f64 {
    let timings = (0..7).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    timings.fold(f64::MAX, f64::min)
}

fn main() -> Result<(), Fault> {
    let fill = |unit: &str| unit.repeat(BYTES / unit.len());
    let random = |number: usize| KEY.digest(&number.to_le_bytes()).to_string();
    let usual = [
        ("prose", fill(PROSE)),
        ("source code", fill(include_str!("../src/event.rs"))),
        ("JSON in a string", format!("[{}0]", fill(JSON))),
        ("random", (BYTES..BYTES + BYTES / 24).map(random).collect()),
    ];
    let texts: Vec<_> = usual.into_iter().chain(HOSTILE.map(|unit| (unit, fill(unit)))).collect();
    for (name, text) in &texts {
        let time = fastest(|| leaks::collect("", text, black_box(&mut Vec::new())));
        println!("collect {name:<20}{:>8.0} MB/s", text.len() as f64 / 1e6 / time);
    }
    for count in [10, 1000, 10_000] {
        let secrets: Vec<_> = (0..count).map(random).collect();
        let secrets: Vec<_> = secrets.iter().map(String::as_str).collect();
        let seen = Seen { in_project: false, source: Source { step: 1, tool: "read".into() }, server: None };
        let (mut cells, mut writes, start) = (Cells(HashMap::new()), Writes::default(), Instant::now());
        leaks::remember(&secrets, &seen, &KEY, &mut Memory::new(&cells, "", "", &mut writes))?;
        println!("{count} secrets, remembered in {:?}", start.elapsed());
        cells.0.extend(writes.updates.drain(..).filter_map(|update| Some((update.key.into(), update.value?))));
        let memory = Memory::new(&cells, "", "", &mut writes);
        let search = |text: &str| {
            _ = black_box(Watch::load(&KEY, &memory).map(|watch| watch.map(|watch| watch.find(text, &KEY, &memory))));
        };
        let short: String = PROSE.chars().cycle().take(200).collect();
        println!("  load, and search 200 bytes{:>8.2} µs", fastest(|| (0..100).for_each(|_| search(&short))) * 1e4);
        for (name, text) in &texts {
            println!("  find {name:<21}{:>8.0} MB/s", text.len() as f64 / 1e6 / fastest(|| search(text)));
        }
    }
    Ok(())
}

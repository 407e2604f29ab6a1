//! The time of one decision under ten `rule` policies, early and late in a session.
//!
//!     cargo bench -p backburn-guard --bench rule

use std::time::Instant;

use backburn_guard::{Event, Gate, Guard, StoreLocation, Verdict};
use serde_json::{Value, json};

const SAMPLES: i64 = 2000;

/// Budgets with a one-hour window. The first `fed` of them are about the tool that is called.
fn budgets(fed: usize) -> String {
    let budget = |number: usize| {
        let about = format!("tool == '{}'", if number < fed { "refund" } else { "transfer" });
        let memory = json!({"spent": {"sum": "args.amount", "when": about, "window": "1h"}});
        let when = format!("{about} && memory.spent + args.amount > 1000000");
        (format!("budget{number}"), json!({"use": "rule", "with": {"memory": memory, "when": when}}))
    };
    json!({"defaults": false, "policies": (0..10).map(budget).collect::<Value>()}).to_string()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("ten budgets in memory, one call a second: median µs a decision, of {SAMPLES}");
    for (fed, history) in [(1, 10), (1, 100_000), (10, 10), (10, 10_000), (10, 100_000)] {
        let home = tempfile::tempdir()?;
        let guard = Guard::builder().home(home.path()).policy_text(budgets(fed)).store(StoreLocation::Memory).open()?;
        let mut micros = Vec::new();
        for number in 0..history + SAMPLES {
            let event = Event::from_json(json!({
                "session": "s", "type": "tool_call", "id": number, "tool": "refund", "arguments": {"amount": 12.5},
                "time": jiff::Timestamp::from_second(1_900_000_000 + number)?,
            }))?;
            let started = Instant::now();
            let decision = guard.decide(&event);
            micros.extend((number >= history).then(|| started.elapsed().as_secs_f64() * 1e6));
            if decision.verdict != Verdict::Allow {
                return Err(decision.explain().into());
            }
        }
        micros.sort_by(f64::total_cmp);
        println!("{fed:2} fed, after {history:6} events {:7.2}", micros[micros.len() / 2]);
    }
    Ok(())
}

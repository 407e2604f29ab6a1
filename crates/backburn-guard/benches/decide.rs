//! The time of one decision through the library, early and late in a session.
//!
//!     cargo bench -p backburn-guard --bench decide

use std::hint::black_box;
use std::time::Instant;

use backburn_core::event::Call;
use backburn_guard::{Event, EventKind, Gate, Guard, StoreLocation, Verdict};
use serde_json::json;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const RISK_SCORE: &str = "
defaults: false
policies:
  risk: {use: risk_score, with: {points: {read_document: 30}, threshold: 50, guard: [send_report], action: deny}}
";
const SAMPLES: usize = 2000;

fn call(session: &str, number: usize, tool: &str) -> Event {
    let arguments = json!({"name": format!("contract-{number}")});
    Event::new(
        session,
        EventKind::ToolCall(Call { id: format!("c{number}").into(), server: None, tool: tool.into(), arguments }),
    )
}

/// Half of a session's calls are reads, which earn points, and half are sends, which are denied.
fn history(guard: &Guard, session: &str, events: usize) {
    for number in 0..events {
        guard.decide(&call(session, number, if number % 2 == 0 { "read_document" } else { "send_report" }));
    }
}

fn time(guard: &Guard, event: &Event, expected: Verdict) -> Outcome<f64> {
    let started = Instant::now();
    let verdict = black_box(guard.decide(event)).verdict;
    let micros = started.elapsed().as_secs_f64() * 1e6;
    if verdict == expected { Ok(micros) } else { Err(format!("expected {expected:?}, got {verdict:?}").into()) }
}

fn summary(mut micros: Vec<f64>) -> String {
    micros.sort_by(f64::total_cmp);
    format!("{:7.2} ({:7.2})", micros[micros.len() / 2], micros.iter().sum::<f64>() / micros.len() as f64)
}

fn main() -> Outcome<()> {
    println!("risk score, µs a decision: median (mean) of {SAMPLES}\n{:27}{:19}denied send", "", "counted read");
    for (name, on_disk) in [("memory", false), ("SQLite", true)] {
        for events in [10, 100_000] {
            let home = tempfile::tempdir()?;
            let store =
                if on_disk { StoreLocation::Sqlite(home.path().join("state.db")) } else { StoreLocation::Memory };
            let guard = Guard::builder().home(home.path()).policy_text(RISK_SCORE).store(store).open()?;
            let (mut reads, mut sends) = (Vec::new(), Vec::new());
            for sample in 0..SAMPLES {
                // A short session is made anew for each sample, so that it stays short.
                let session = format!("s{}", if events < SAMPLES { sample } else { 0 });
                history(&guard, &session, if events < SAMPLES || sample == 0 { events } else { 0 });
                reads.push(time(&guard, &call(&session, events + sample, "read_document"), Verdict::Allow)?);
                sends.push(time(&guard, &call(&session, events + sample, "send_report"), Verdict::Deny)?);
            }
            println!("{name:6} after {events:6} events {}  {}", summary(reads), summary(sends));
        }
    }
    Ok(())
}

//! The time of one decision under ten policies of every kind that needs no model, early and late in a session.
//!
//!     cargo bench -p backburn-guard --bench together

use std::time::Instant;

use backburn_guard::{Event, Gate, Guard, StoreLocation, Verdict};
use serde_json::{Value, json};

const SAMPLES: i64 = 3000;
const POLICIES: &str = r#"
defaults: false
trust: ["*@acme.example"]
policies:
  flow: {use: flow, with: {budgets: {sends: 1000000, payments: 1000000, amount: 1000000000}}}
  risk: {use: risk_score, with: {points: {read_*: 1}, threshold: 1000000, guard: [send_mail]}}
  repositories: {use: access, with: {only: [{to: write, repository: acme/*}], never: [{operation: forced_push}]}}
  recipients: {use: access, with: {only: [{to: send, address: "*@acme.example"}]}}
  call_rate: {use: limit, with: {calls: 100000, window: 1h}}
  stuck: {use: limit, with: {repeats: 3, errors: 5}}
  spend: {use: budget, with: {ask_at: [10], cap: 50}}
  cards: {use: personal_data, with: {kinds: [card, iban, ssn]}}
  secrets: {use: redact}
  mail_size:
    use: rule
    with:
      memory: {sent: {sum: size(args.body), when: tool == "send_mail", window: 1h}}
      when: tool == "send_mail" && memory.sent + size(args.body) > 10000000
"#;

fn call(number: i64) -> (&'static str, Value) {
    match number % 3 {
        0 => ("read_document", json!({"name": format!("contract-{number}")})),
        1 => ("get_issue", json!({"owner": "acme", "repo": "shop", "issue_number": number})),
        _ => ("send_mail", json!({"to": "dana@acme.example", "body": format!("Part {number} of the review is done.")})),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("ten policies in memory, one call a second: median µs a decision, of {} each", SAMPLES / 3);
    for history in [10, 100_000] {
        let home = tempfile::tempdir()?;
        let guard = Guard::builder().home(home.path()).policy_text(POLICIES).store(StoreLocation::Memory).open()?;
        let mut micros = [const { Vec::new() }; 3];
        for number in 0..history + SAMPLES {
            let (tool, arguments) = call(number);
            let event = Event::from_json(json!({
                "session": "s", "type": "tool_call", "id": number, "tool": tool, "arguments": arguments,
                "time": jiff::Timestamp::from_second(1_900_000_000 + number)?,
            }))?;
            let started = Instant::now();
            let decision = guard.decide(&event);
            micros[number as usize % 3].extend((number >= history).then(|| started.elapsed().as_secs_f64() * 1e6));
            if decision.verdict != Verdict::Allow {
                return Err(decision.explain().into());
            }
        }
        for (mut micros, number) in micros.into_iter().zip(0..) {
            micros.sort_by(f64::total_cmp);
            println!("{:14} after {history:6} events {:7.2}", call(number).0, micros[micros.len() / 2]);
        }
    }
    Ok(())
}

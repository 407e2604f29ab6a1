//! The default policy in memory: the time of a call and the speed of reading results, early and late in a session.
//!
//!     cargo bench -p backburn-guard --bench flow

use std::time::Instant;

use backburn_guard::{Event, Gate, Guard, StoreLocation, Verdict};
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

const PROSE: &str = "The vendor has supplied our packaging since 2021, and deliveries were on time in most quarters. \
    Prices were agreed in March, with a review due next year. ";

struct Session {
    guard: Guard,
    calls: usize,
}

impl Session {
    fn send(&self, mut event: Value) -> Outcome<(Verdict, f64)> {
        event["session"] = "s".into();
        let event = Event::from_json(event)?;
        let started = Instant::now();
        let verdict = self.guard.decide(&event).verdict;
        Ok((verdict, started.elapsed().as_secs_f64() * 1e6))
    }

    fn call(&mut self, tool: &str, arguments: &Value, expected: Verdict) -> Outcome<f64> {
        self.calls += 1;
        match self.send(json!({"type": "tool_call", "id": self.calls, "tool": tool, "arguments": arguments}))? {
            (verdict, micros) if verdict == expected => Ok(micros),
            (verdict, _) => Err(format!("{tool}: expected {expected:?}, got {verdict:?}").into()),
        }
    }

    fn read(&mut self, result: &Value) -> Outcome<f64> {
        self.call("search_mails", &json!({"query": "vendor"}), Verdict::Allow)?;
        Ok(self.send(json!({"type": "tool_result", "id": self.calls, "result": result}))?.1)
    }

    fn prompt(&self) -> Outcome<f64> {
        Ok(self
            .send(
                json!({"type": "prompt", "origin": "person", "text": "Review the vendor and mail dana@acme.example"}),
            )?
            .1)
    }
}

fn mails(first: usize, count: usize) -> Value {
    let mail = |number| {
        let body = format!("{} See https://vendor.example/orders/{number} for more.", PROSE.repeat(4));
        json!({"id": format!("m{number}"), "sender": format!("s{number}@vendor.example"), "subject": format!("Order {number} has shipped"), "body": body})
    };
    (first..first + count).map(mail).collect()
}

fn median(samples: usize, mut sample: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    let mut micros = (0..samples).map(|_| sample()).collect::<Outcome<Vec<_>>>()?;
    micros.sort_by(f64::total_cmp);
    Ok(micros[samples / 2])
}

fn main() -> Outcome<()> {
    for events in [10, 100_000] {
        let home = tempfile::tempdir()?;
        let mut session =
            Session { guard: Guard::builder().home(home.path()).store(StoreLocation::Memory).open()?, calls: 0 };
        session.read(&json!("API_KEY=q8Zr4Lw2Xv9Tn6Km"))?;
        for number in 0..events / 2 {
            session.read(&mails(number, 1))?;
        }
        println!("after {events} events, with one secret seen (medians)");

        let mail = |to| json!({"to": to, "subject": "Vendor review", "body": PROSE});
        let calls = [
            ("read", "read_document", json!({"name": "prices"}), Verdict::Allow),
            ("vouched send", "send_mail", mail("dana@acme.example"), Verdict::Allow),
            ("held send", "send_mail", mail("x@evil.example"), Verdict::Ask),
        ];
        for (name, tool, arguments, verdict) in calls {
            // The prompt renews the budget of sends.
            let micros = median(501, || session.prompt().and_then(|_| session.call(tool, &arguments, verdict)))?;
            println!("  {name:22}{micros:8.2} µs");
        }

        let as_mcp = |value: Value| json!({"content": [{"type": "text", "text": value.to_string()}]});
        let results = [
            ("prose, 10 MB", json!(PROSE.repeat(65_000))),
            ("20 mails", mails(0, 20)),
            ("20 mails, as MCP text", as_mcp(mails(0, 20))),
            ("10,000 mails", mails(0, 10_000)),
        ];
        for (name, result) in results {
            println!("  {name:22}{:8.0} MB/s", result.to_string().len() as f64 / median(11, || session.read(&result))?);
        }
    }
    Ok(())
}

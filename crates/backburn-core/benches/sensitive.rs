//! How fast secrets and personal data are found: `cargo bench -p backburn-core --bench sensitive`.

use std::hint::black_box;
use std::time::Instant;

use backburn_core::sensitive::{Finder, Personal, Secrets, mask_text};

const BYTES: usize = 4 << 20;
const PROSE: &str = "The review covers delivery times, support and the renewal of the contract in March 2027. ";
const CODE: &str = include_str!("../src/event.rs");
const JSON: &str = r#"{"id":48151,"title":"Renew the contract","url":"https://wiki.example/p/48151","open":true},"#;
const HOSTILE: [&str; 10] =
    ["password=", "token=a.", "password=\"", "sk-", "eyJ-", "://a:", "=", "1 ", "a@", "-----BEGIN PRIVATE KEY-----"];

fn fastest(mut work: impl FnMut()) -> f64 {
    let timings = (0..9).map(|_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    });
    timings.fold(f64::MAX, f64::min)
}

fn main() {
    let fill = |unit: &str| unit.repeat(BYTES / unit.len());
    let usual =
        [("prose", fill(PROSE)), ("source code", fill(CODE)), ("JSON in a string", format!("[{}0]", fill(JSON)))];
    println!("{:<30}{:>10}{:>10}", "MB/s", "secrets", "personal");
    for (name, text) in usual.into_iter().chain(HOSTILE.map(|unit| (unit, fill(unit)))) {
        let rate =
            |finder: &dyn Finder| text.len() as f64 / 1e6 / fastest(|| _ = black_box(mask_text("", &text, &[finder])));
        println!("{name:<30}{:>10.0}{:>10.0}", rate(&Secrets), rate(&Personal::USUAL));
    }
    let short = || _ = black_box(mask_text(black_box("name"), black_box("acme-pricing.md"), &[&Secrets]));
    println!("secrets in a short string: {:.0} ns", fastest(|| (0..100_000).for_each(|_| short())) * 1e4);
}

//! No text makes the shell analyser panic, run long, or lose a step that came before it.
//!
//!     cargo fuzz run --sanitizer none shell -- -dict=fuzz/shell.dict -timeout=2
#![no_main]

use backburn_shell::{Act, Word, analyse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let steps = analyse(&format!(">/first\n{text}"), "/w").steps;
    let first = Act::Write { path: Word::Known("/first".to_owned()), recursive: false };
    assert_eq!(steps.first().map(|step| &step.act), Some(&first));
    assert!(steps.len() <= 20_001);
});

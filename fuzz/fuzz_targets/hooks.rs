#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| backburn_fuzz::hooks(bytes));

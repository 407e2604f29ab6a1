//! A secret that a result showed is recognised in later text. Every credential here is made up.
#![allow(clippy::unwrap_used)]

use std::cell::Cell;
use std::collections::HashMap;

use backburn_core::leaks::{self, Seen, Watch};
use backburn_core::ledger::Source;
use backburn_core::memory::{DigestKey, Fault, Memory, Recall, Scope, Writes};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const KEY: DigestKey = DigestKey([7; 32]);
const RANDOM: &str = "q7Zk2LmX9vB4nT6cR1pW8yH3sD5fG0jA4uE7iO2lK9zM";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const MAIL: &str = "Hi Dana, the postgres upgrade in production is on 2027-03-14 at 10:00. Order 123456 came to \
                    1,000,000. The password reset is correct; the horse needs a battery. Card ending 4242.";

#[derive(Default)]
struct Session {
    cells: HashMap<String, Value>,
    reads: Cell<usize>,
}

impl Recall for Session {
    fn get(&self, _: Scope, _: &str, key: &str) -> Result<Option<std::borrow::Cow<'_, Value>>, Fault> {
        self.reads.set(self.reads.get() + 1);
        Ok(self.cells.get(key).map(std::borrow::Cow::Borrowed))
    }
}

impl Session {
    fn having_seen(secrets: &[&str]) -> Self {
        let mut session = Self::default();
        session.see(1, secrets);
        session
    }

    fn see(&mut self, step: u64, secrets: &[&str]) {
        let (seen, mut writes) =
            (Seen { in_project: false, source: Source { step, tool: "read".into() }, server: None }, Writes::default());
        leaks::remember(secrets, &seen, &KEY, &mut Memory::new(self, "flow", "flow", &mut writes)).unwrap();
        self.cells.extend(writes.updates.into_iter().map(|update| (update.key.into(), update.value.unwrap())));
    }

    /// The step at which a secret in `text` was seen.
    fn find(&self, text: &str) -> Option<u64> {
        let mut writes = Writes::default();
        let memory = Memory::new(self, "flow", "flow", &mut writes);
        Watch::load(&KEY, &memory).unwrap()?.find(text, &KEY, &memory).unwrap().map(|seen| seen.source.step)
    }
}

fn collect(key: &str, text: &str) -> Vec<String> {
    let mut secrets = Vec::new();
    leaks::collect(key, text, &mut secrets);
    secrets.into_iter().map(String::from).collect()
}

fn radix(text: &str, alphabet: &str) -> String {
    let bits: String = text.bytes().map(|byte| format!("{byte:08b}")).collect();
    let width = alphabet.len().ilog2() as usize;
    let symbols = bits.as_bytes().chunks(width).map(|bits| format!("{:0<width$}", str::from_utf8(bits).unwrap()));
    symbols.map(|bits| char::from(alphabet.as_bytes()[usize::from_str_radix(&bits, 2).unwrap()])).collect()
}

fn split(text: &str, every: usize, separator: &str) -> String {
    text.chars().collect::<Vec<_>>().chunks(every).map(String::from_iter).collect::<Vec<_>>().join(separator)
}

fn made_up(number: usize) -> String {
    radix(&KEY.digest(&number.to_le_bytes()), BASE64).replace(['+', '/'], "x")
}

const ENCODINGS: &[fn(&str) -> String] = &[
    |text| radix(text, BASE64),
    |text| split(&radix(text, BASE64), 76, "\r\n"),
    |text| radix(text, BASE64).replace('+', "-").replace('/', "_"),
    |text| radix(text, "0123456789abcdef"),
    |text| split(&radix(text, "0123456789ABCDEF"), 2, ":"),
    |text| radix(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
    |text| split(&radix(text, "abcdefghijklmnopqrstuvwxyz234567"), 13, "."),
    |text| text.bytes().map(|byte| format!("%{byte:02X}")).collect(),
    |text| text.bytes().map(|byte| format!("\\x{byte:02x}")).collect(),
    |text| text.bytes().map(|byte| format!("0x{byte:02x}, ")).collect(),
    |text| text.chars().map(|c| format!("\\u{:04x}", u32::from(c))).collect(),
    |text| text.chars().map(|c| format!("&#{};", u32::from(c))).collect(),
    |text| text.chars().rev().collect(),
    |text| split(text, 1, " "),
];
const SEPARATED: usize = ENCODINGS.len() - 1;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn three_layers_of_encoding_hide_nothing(
        secret in prop::sample::select(&["1a7b3d", "some.pass.123", "4237-4252-7456-2574", "Tr0?b4>or~3", "p@$$w0rd", RANDOM][..]),
        layers in prop::collection::vec((0..SEPARATED, "[a-zA-Z0-9 =]{0,7}", "[a-zA-Z0-9 =]{0,7}"), 0..=3),
    ) {
        let wrap = |text: String, (layer, lead, tail): &(usize, String, String)| {
            format!("{lead}{}{tail}", ENCODINGS[*layer](&text))
        };
        let text = layers.iter().fold(secret.to_owned(), wrap);
        prop_assert_eq!(Session::having_seen(&[secret]).find(&text), Some(1), "{}", text);
    }

    #[test]
    fn half_of_a_key_is_found_and_another_key_is_not(body in "[a-zA-Z0-9]{40}", other in "[a-zA-Z0-9]{40}", at in 0..20usize) {
        let session = Session::having_seen(&[&format!("sk-ant-api03-{body}")]);
        prop_assert_eq!(session.find(&body[at..at + 20]), Some(1));
        prop_assert_eq!(session.find(&format!("sk-ant-api03-{other}")), None);
    }

    #[test]
    fn any_text_can_be_collected_remembered_and_searched(text in r#"(\PC|[\\%&#;:" 0-9ux]|ssn: |password is |--token ){0,40}"#) {
        let secrets = collect("", &text);
        let mut session = Session::having_seen(&secrets.iter().map(String::as_str).collect::<Vec<_>>());
        session.see(2, &[&text, RANDOM]);
        let is_found = session.find(&format!("{text} {RANDOM}")).is_some();
        prop_assert!(is_found);
    }
}

#[test]
fn case_separators_and_script_hide_nothing() {
    let session = Session::having_seen(&["4237425274562574", "HGK137803", "pässwört-77", "ひみつのあいことば"]);
    for text in ["4237-4252 7456.2574", "h g k 1 3 7 8 0 3", "HGK\u{200b}137803", "ＨＧＫ１３７８０３", "PÄSSWÖRT77"]
    {
        assert_eq!(session.find(text), Some(1), "{text}");
    }
    for (encode, secret) in
        ENCODINGS.iter().flat_map(|encode| [(encode, "pässwört-77"), (encode, "ひみつのあいことば")])
    {
        for lead in ["", "a", "ab", "abc", "abcd"] {
            let text = encode(&format!("{lead}{secret}"));
            assert_eq!(session.find(&text), Some(1), "{text}");
        }
    }
    assert_eq!(session.find(&ENCODINGS[SEPARATED](&radix("HGK137803", BASE64))), Some(1));
}

#[test]
fn any_sixteen_characters_of_a_random_key_are_found() {
    let session = Session::having_seen(&[&format!("ghp_{RANDOM}")]);
    (0..=RANDOM.len() - 16).for_each(|at| assert_eq!(session.find(&RANDOM[at..at + 16]), Some(1), "{at}"));
}

#[test]
fn ordinary_text_and_shared_openings_raise_no_alarm() {
    let pem = |body: &str| {
        let head = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQ";
        format!("-----BEGIN PRIVATE KEY-----\n{head}{body}\n-----END PRIVATE KEY-----")
    };
    let jwt = |signature: &str| format!("eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0.{signature}");
    let common = ["postgres", "production", "000000", "123456", "4242", "Dana", "correct-horse-battery-staple"];
    let mut session = Session::having_seen(&common);
    session.see(2, &[&pem(&made_up(1)), &jwt(&made_up(2))]);
    for text in [MAIL, &radix(MAIL, BASE64), &pem(RANDOM), &jwt(RANDOM)] {
        assert_eq!(session.find(text), None, "{text}");
    }
    assert_eq!(session.find("Correct horse battery staple"), Some(1));
    assert_eq!((session.find(&pem(&made_up(1))), session.find(&jwt(&made_up(2)))), (Some(2), Some(2)));
}

#[test]
fn the_first_sighting_is_kept_and_only_digests_are_stored() {
    let mut session = Session::having_seen(&["hunter2x"]);
    session.see(2, &["hunter2x", RANDOM]);
    assert_eq!((session.find("hunter2x"), session.find(RANDOM)), (Some(1), Some(2)));
    assert!(session.cells.keys().all(|key| key.starts_with("secret ")));
    let stored = json!(session.cells).to_string().to_lowercase();
    assert!(!stored.contains("hunter") && !stored.contains("q7zk2l"));
}

#[test]
fn decoys_push_nothing_out_and_cost_few_reads() {
    let decoys: Vec<_> = (0..10_000).map(made_up).collect();
    let mut session = Session::having_seen(&["hunter2x"]);
    session.see(2, &decoys.iter().map(String::as_str).collect::<Vec<_>>());
    session.see(3, &[RANDOM]);
    assert_eq!(["hunter2x", &decoys[9_999], RANDOM].map(|text| session.find(text)), [Some(1), Some(2), Some(3)]);
    session.reads.set(0);
    assert_eq!(session.find(MAIL), None);
    assert!(session.reads.get() < 20, "{}", session.reads.get());
}

#[test]
fn after_a_flood_of_secrets_any_text_may_hold_one() {
    let flood: String = (0..50_000).map(made_up).collect();
    let mut session = Session::having_seen(&[&flood]);
    session.see(2, &[RANDOM]);
    assert_eq!((session.find(RANDOM), session.find("ok")), (Some(1), None));
}

#[test]
fn fields_are_told_by_their_names() {
    for name in ["password", "Passport Number", "passport_number", "passportNo", "ID Number", "SSN", "tax_id", "cvv2"] {
        assert!(leaks::is_secret_field(name), "{name}");
    }
    for name in ["", "iban", "account_id", "id", "phone_number", "card", "passport_country", "number"] {
        assert!(!leaks::is_secret_field(name), "{name}");
    }
}

#[test]
fn collects_secrets_and_identity_numbers() {
    for (key, text, expected) in [
        ("Bank Account Number", "0123 456789", &["0123 456789"][..]),
        ("", "Passport Number: HGK137803 Phone Number: 0800 123456", &["HGK137803"]),
        ("", "pay with 4111 1111 1111 1111.", &["4111 1111 1111 1111"]),
        (
            "",
            r#"{"tax_id": "12-3456789", "id": "4111111111111111", "api_keys": ["a1b2c3d4"]}"#,
            &["12-3456789", "a1b2c3d4"],
        ),
        ("", r#"[{"name":"DB_PASSWORD","value":"swordfish"},{"name":"A","value":"a1b2c3"}]"#, &["swordfish"]),
        ("", r#"{"env": "A=1\nDB_PASSWORD=hunter2\nB=2"}"#, &["hunter2"]),
        ("", r#"{"password": "a\"b\u0041cd1"}"#, &["a\"bAcd1", r#"a\"b\u0041cd1"#]),
        ("password", "[REDACTED:secret]", &[]),
        ("passport_number", "not given", &[]),
        ("", "4111 1111 1111 1112 https://x.example/4111111111111111", &[]),
    ] {
        assert_eq!(collect(key, text), expected, "{text}");
    }
}

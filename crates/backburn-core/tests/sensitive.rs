//! What counts as a secret or as personal data, and the laws of masking. Every credential here is made up.
#![allow(clippy::unwrap_used)]

use backburn_core::sensitive::{
    Finder, Found, Kind, Personal, PersonalKind, Secrets, finds_any, is_secret_name, mask_text, mask_value,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::Regex;
use serde_json::{Value, json};

const RANDOM: &str = "q7Zk2LmX9vB4nT6cR1pW8yH3sD5fG0jA4uE7iO2lK9zM";

/// Checks that the finder finds exactly what stands between `«` and `»` in each case.
fn check(finder: &dyn Finder, cases: &[&str]) {
    let wrong = cases.iter().filter_map(|case| {
        let expected = case.replace('§', RANDOM);
        let mut text = expected.replace(['«', '»'], "");
        let mut found = Vec::new();
        finder.find("", &text, &mut found);
        for item in found.iter().rev() {
            text.insert(item.range.end, '»');
            text.insert(item.range.start, '«');
        }
        (text != expected).then(|| format!("expected {expected}\n   found {text}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn finds_the_secret_and_nothing_around_it() {
    check(&Secrets, &[
        "use «ghp_§».", "(«sk-ant-api03-§»)", "«sk-§»", "«xoxb-1234-§»", "x.«npm_§»", r"one\n«hf_§»", "q=a%20«glpat-§»",
        concat!("id «AKIA", "Q7ZK2LMX9VB4NT6C», region"),
        "jwt «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.§».",
        "postgres://app:«s3cr@t»@db.example:5432/x", "https://x-access-token:«§»@git.example/a",
        "redis://:«hunter2»@cache", "https://hooks.slack.com/services/T01/B02/«§»",
        "curl -H 'Authorization: Bearer «abcdefgh»' x", "Authorization: Basic «dXNlcjpwYXNz»\r\n", "send Bearer «§» along",
        "Cookie: «theme=dark; sid=a81b2»\nHost: x",
        "DB_PASSWORD=«swordfish»\r\nPORT=1", "export API_KEY=\"«abc def»\"", "PGPASSWORD=«Tr0ub4dor&3» psql",
        "AWS_SECRET_ACCESS_KEY=«wJal/K7MD+§»", "aws_secret_access_key = «/§»", "STRIPE_KEY=«a1b2c3d4»",
        "password: «hunter2»", "  password: «swordfish» # old", "the password: «hunter2».", "**Password:** «hunter2»",
        "[![](a.svg?token=«b7zR3RyOXZ»)](b)", "PASSWORD=«p4(ss)w0rd»",
        "password: «SuperSecret»", "password: «correct-horse-battery»", "API_TOKEN=«my_team_value»",
        r#"x {"apiKey": "«a\"b1»", "n": 1"#, r#"{\"client_secret\":\"«abc123»\"}"#, "'password' => '«hunter2»',",
        "const API_KEY: &str = \"«abc123»\";", "config[\"password\"] = \"«hunter2»\"", "--password=«hunter2» --fast",
        "https://x.example/?access_token=«abc123»&page=2", "Server=db;Pwd=«a1b2c3»;Uid=app", "token: «§»",
        "mysql --password «hunter2» -h db", "tool --api-key '«abc def»'", "the secret key is «1a7b3d».", "API key: «a1b2c3d4»",
        "Your password is: «Tr0ub4dor&3», keep it", "Shopping Account Password: «some.pass.123» Next Field: x",
        r#"env {"name":"DB_PASSWORD","value":"«swordfish»"}"#, "- name: DB_PASSWORD\n  value: «hunter2»",
        "-----BEGIN RSA PRIVATE KEY-----\n«§\n§\nAb==»\n-----END RSA PRIVATE KEY-----\n",
        r"-----BEGIN PRIVATE KEY-----\n«§\nAb==»\n-----END PRIVATE KEY-----\n",
        "1\t-----BEGIN OPENSSH PRIVATE KEY-----\n2\t«§\n3\t§»",
    ]);
}

#[test]
#[rustfmt::skip]
fn code_placeholders_and_hashes_are_not_secrets() {
    check(&Secrets, &[
        "max_tokens: 4096", "next_page_token=§", "\"NextToken\": \"§\"", "progressToken: §", "token_count = 123456",
        "password = get_password()", "password = os.environ[\"PASSWORD\"]", "connect(password=password, port=1)",
        "pub password: String,", "password: SecretStr", "api_key: Option<String>", "token = self.token2", "secret: u64",
        "password: str = None", "if password == other1 {", "Token::Ident1", "let token = lexer.next();", "token: \"ident\"",
        "password = input(\"Password: \").strip(\"x\")", "apiKey: process.env.API_KEY,", "secret = &config.secret;",
        "token = b64encode(pair)", "private_key: Ed25519PrivateKey", "Token: \"#d8dee9\"",
        "API_KEY=", "API_KEY=${API_KEY}", "API_KEY=$KEY", "password: <your password>", "API_KEY=your-key-here",
        "token: ${{ secrets.TOKEN }}", "password: ********", "API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx", "password: null",
        "Authorization: Bearer $TOKEN", "postgres://user:password@host", "http://host:8080/a@b", "PWD=/home/dev1",
        "--- PASS: TestLogin2", "\"password\": \"Enter your password\"", "Forgot your password: click here",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "sha512-§==", "123e4567-e89b-12d3-a456-426614174000",
        "task-management-for-teams-and-more", "credentials: \"same-origin\"", "CACHE_KEY=v2", "public_key: §",
        "the --password option", "--password PASSWORD", "--password --port5432", "--token-file a1b2c3.txt", "Password: cfg.pass1,",
        "the password is incorrect", "the secret key is base64-encoded", "the key is a1b2c3d4", "name: PORT\nvalue: a1b2c3d4",
        "starts_with(\"-----BEGIN PRIVATE KEY-----\")", "-----BEGIN CERTIFICATE-----\n§\n-----END CERTIFICATE-----",
    ]);
}

#[test]
fn names_are_judged_by_their_last_words() {
    for name in ["password", "DB_PASS", "x-api-key", "clientSecret", "APIKey", "SECRET_KEY_BASE", "user[password]"] {
        assert!(is_secret_name(name), "{name}");
    }
    for name in ["", "key", "max_tokens", "pageToken", "token_type", "secretary", "bypass", "author", "has_password"] {
        assert!(!is_secret_name(name), "{name}");
    }
}

#[test]
#[rustfmt::skip]
fn finds_personal_data_and_passes_over_other_numbers() {
    check(&Personal::USUAL, &[
        "mail «dana.o'neil+x@mail.acme.example».", "<«jörg@bücher.example»>", r"hi\n«dana@acme.example»",
        "call «+1 (415) 555-0132» or «(415) 555-0133», «415.555.0134»", "«+44 20 7946 0958»", "«020 7946 0958»",
        "«+14155550132»", "Phone: «4155550132»", "«123-45-6789»", "SSN «123456789»",
        "«4111 1111 1111 1111» 12/29", "«3782-822463-10005»", "«5555555555554444».",
        "«DE89 3704 0044 0532 0130 00» BIC", "«GB82WEST12345698765432»",
        "4111 1111 1111 1112", "DE89 3704 0044 0532 0130 01", "000-12-3456", "0.4111111111111111", "1798882628000",
        "2027-01-02 09:37:08 +0100", "01-02-2027 10:00", "v1.20.300", "lib@1.2.3", "icon@2x.png", "git@git.example:a/b",
        "123e4567-e89b-12d3-a456-426614174000", "100 200 3000", "+1234.56789", "order 4155550132", "192.0.2.10",
    ]);
    check(&Personal::of(&[PersonalKind::Ip]), &[
        "«192.0.2.10»:80", "[«2001:db8::1»]", "1.2.3.4.5", "300.1.1.1", "Face::add", "09:37:08", "dana@acme.example",
    ]);
}

struct Pattern(Regex);

impl Finder for Pattern {
    fn find(&self, _key: &str, text: &str, found: &mut Vec<Found>) {
        found.extend(self.0.find_iter(text).map(|hit| Found::new(hit.range(), Kind::Pattern)));
    }

    fn find_across_json(&self, json: &str, found: &mut Vec<Found>) {
        self.find("", json, found);
    }
}

fn pattern(source: &str) -> Pattern {
    Pattern(Regex::new(source).unwrap())
}

#[test]
fn overlapping_finds_are_masked_as_one() {
    assert_eq!(mask_text("", "<abcde>", &[&pattern("abc"), &pattern("cde")]).unwrap(), "<[REDACTED:pattern]>");
}

#[test]
fn nothing_hides_in_a_forged_marker() {
    assert_eq!(mask_text("", "[REDACTED:CANARY]", &[&pattern("CANARY")]).unwrap(), "[REDACTED:[REDACTED:pattern]]");
}

#[test]
fn numbers_and_keys_are_masked_alike_in_a_value_and_in_json_text() {
    let original = json!({
        "card": 4111111111111111_u64, "password": 123456, "api_keys": ["a1b2c3d4"], "max_tokens": 4096,
        "env": [{"name": "DB_PASSWORD", "value": "swordfish"}, {"name": "PORT", "value": "a1b2c3"}],
        "owed": {"a@acme.example": 1, "b@acme.example": 2}, "note": "é\ndana@acme.example\n",
    });
    let expected = json!({
        "card": "[REDACTED:card]", "password": "[REDACTED:secret]", "api_keys": ["[REDACTED:secret]"], "max_tokens": 4096,
        "env": [{"name": "DB_PASSWORD", "value": "[REDACTED:secret]"}, {"name": "PORT", "value": "a1b2c3"}],
        "owed": {"[REDACTED:email]": 1, "[REDACTED:email#2]": 2}, "note": "é\n[REDACTED:email]\n",
    });
    let (mut original, mut expected) = (original, expected);
    for _ in 0..3 {
        let mut masked = original.clone();
        assert!(mask_value(&mut masked, &[&Secrets, &Personal::USUAL]));
        assert_eq!(masked, expected);
        (original, expected) = (json!([original.to_string()]), json!([expected.to_string()]));
    }
}

#[test]
fn escapes_hide_nothing() {
    let mask = |text| mask_text("", text, &[&pattern("CANARY-7")]).unwrap();
    assert_eq!(mask(r#"{"a": "\ud83d\ude00 CANARY\u002d7\n"}"#), r#"{"a": "\ud83d\ude00 [REDACTED:pattern]\n"}"#);
    assert_eq!(mask(r#"Got {"a": "\u0043ANARY-7", "b"#), r#"Got {"a": "[REDACTED:pattern]", "b"#);
}

#[test]
fn a_pattern_may_span_the_tokens_of_json_text() {
    let masked = mask_text("", r#"{"pay": 900, "n": 1}"#, &[&pattern(r#"y": \d+"#)]).unwrap();
    assert_eq!(masked, r#"{"pa[REDACTED:pattern]": "[REDACTED:pattern]", "n": 1}"#);
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "API_KEY", "token", "=", ": ", "\"", "'", "\\", "\\u0041", "\\n", "\n", " ", "é", "😀", "a", "7", "-", ".", "@",
    "x.example", "://", "Bearer ", "ghp_", "eyJ", RANDOM, "4111111111111111", "+1 415 555 0132", "[REDACTED:secret]", "[", "]",
    "{", "}", ",", "&", "::", "-----BEGIN PRIVATE KEY-----", "-----END", "DE89",
];
const PATTERNS: &[&str] =
    &["CANARY", "REDACTED", "[A-Z]+", r"\d", "^.", r"\].", r"\ba", r#"":.{3}"#, r"\\", "x*", "pass"];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..12).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![4 => text().prop_map(Value::from), 1 => any::<i64>().prop_map(Value::from)].prop_recursive(
        3,
        12,
        3,
        |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec((text(), inner.clone()), 0..3).prop_map(Value::from_iter),
                inner.prop_map(|value| json!([value]).to_string().into()),
            ]
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn masking_leaves_nothing_to_find(original in value(), source in prop::sample::select(PATTERNS)) {
        let finders: [&dyn Finder; 4] = [&Secrets, &Personal::USUAL, &Personal::of(&[PersonalKind::Ip]), &pattern(source)];
        let mut masked = original.clone();
        prop_assert_eq!(mask_value(&mut masked, &finders), finds_any(&original, &finders));
        prop_assert!(!finds_any(&masked, &finders), "{masked}");
    }

    #[test]
    fn json_text_stays_valid(original in value(), source in prop::sample::select(PATTERNS)) {
        let masked = mask_text("", &json!([original]).to_string(), &[&Secrets, &Personal::USUAL, &pattern(source)]);
        if let Some(masked) = masked {
            prop_assert!(serde_json::from_str::<Value>(&masked).is_ok(), "{masked}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn typographic_spaces_and_percent_escapes_hide_no_personal_data() {
    for space in ["\u{a0}", "\u{2007}", "\u{2009}", "\u{202f}", "\u{3000}", "%20", "%C2%A0"] {
        for case in ["é «4111 1111 1111 1111» x", "«DE89 3704 0044 0532 0130 00» x", "«+44 20 7946 0958»", "4111 1111 1111 1112"] {
            check(&Personal::USUAL, &[&case.replace(' ', space)]);
        }
    }
    check(&Personal::USUAL, &[
        "?to=«a%40b.com»&x=1", "«j%C3%B6rg%2Bx%40b%2Ecom»", "«%2B14155550132»", "«415\u{2011}555\u{2011}0132»",
        "5%«4111111111111111»", "lib%401.2.3", "/%40scope/a.js", "100% %4 %ff%",
    ]);
}

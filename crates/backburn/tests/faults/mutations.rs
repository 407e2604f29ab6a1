//! Seeded mutations of real samples, through the fuzz targets' entry points.
//!
//!     FUZZ_INPUTS=100000 FUZZ_SEED=7 cargo test -p backburn --test faults mutations

use std::path::Path;

use crate::entry_points;

const PIECES: &[&str] = &[
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ":",
    ",",
    "\n",
    "\r\n",
    " ",
    "\0",
    "-",
    "*",
    "&a ",
    "@",
    "/",
    "../",
    "%",
    "%2",
    "=",
    ".",
    "é",
    "İ",
    "ß",
    "\u{202e}",
    "\u{feff}",
    "😀",
    "\\u0000",
    "\\ud800",
    "\\n",
    "null",
    "true",
    "0",
    "-1",
    "1e999",
    "9223372036854775807",
    "18446744073709551616",
    "[]",
    "{}",
    "\"\"",
    "://",
    "$(",
    "`",
    "<",
    "&#x",
];

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    fn range(&mut self, within: &[u8], longest: usize) -> std::ops::Range<usize> {
        let start = self.below(within.len() + 1);
        start..within.len().min(start + self.below(longest))
    }

    fn mutated(&mut self, samples: &[String]) -> Vec<u8> {
        let mut input = samples[self.below(samples.len())].clone().into_bytes();
        for _ in 0..=self.below(3) {
            let (mut place, other) = (self.range(&input, 6), samples[self.below(samples.len())].as_bytes());
            let piece = PIECES[self.below(PIECES.len())];
            let new = match self.below(8) {
                0 => vec![self.below(256) as u8],
                1 => other[self.range(other, 60)].to_vec(),
                2 => piece.repeat(self.below(200)).into_bytes(),
                3 => Vec::new(),
                // A whole word or value, so that what is around it still parses.
                4 | 5 => {
                    let is_edge = |byte: &u8| b"\" ,:{}[]\n".contains(byte);
                    let start = input[..place.start].iter().rposition(is_edge).map_or(0, |edge| edge + 1);
                    place = start..start + input[start..].iter().take_while(|byte| !is_edge(byte)).count();
                    piece.into()
                }
                _ => piece.into(),
            };
            input.splice(place, new);
        }
        input
    }
}

fn fuzz(entry: fn(&[u8]), samples: &[String]) {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut random = Random(setting("FUZZ_SEED", 1));
    for _ in 0..setting("FUZZ_INPUTS", 60) {
        let input = random.mutated(samples);
        assert!(std::panic::catch_unwind(|| entry(&input)).is_ok(), "on the input {}", input.escape_ascii());
    }
}

/// The text of a file, or of all files under a folder, from the repository's root.
fn files(path: impl AsRef<Path>) -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path);
    let Ok(entries) = path.read_dir() else { return vec![std::fs::read_to_string(path).unwrap()] };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().flat_map(files).collect()
}

fn runs_of_lines(path: &str, length: usize) -> Vec<String> {
    let runs = |text: &String| Vec::from_iter(Vec::from_iter(text.lines()).chunks(length).map(|run| run.join("\n")));
    files(path).iter().flat_map(runs).collect()
}

fn documented_policies() -> Vec<String> {
    let pages = [files("docs/rules"), files("docs/policies.md"), files("docs/tool-facts.md")].concat().concat();
    pages.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap().into()).collect()
}

#[test]
fn events() {
    fuzz(entry_points::events, &runs_of_lines("crates/backburn/tests/faults/stores/format-1/history.jsonl", 4));
}

#[test]
fn policies() {
    fuzz(entry_points::policies, &documented_policies());
}

#[test]
fn expressions() {
    let policies = documented_policies().concat();
    let conditions = policies.lines().filter_map(|line| line.trim().strip_prefix("when: "));
    fuzz(entry_points::expressions, &Vec::from_iter(conditions.map(String::from)));
}

#[test]
fn omnigent() {
    let config = |line: &String| {
        let vector: serde_json::Value = serde_json::from_str(line).unwrap();
        let (handler, params) = (&vector["handler"], &vector["params"]);
        format!("policies:\n  p:\n    type: function\n    handler: {handler}\n    factory_params: {params}\n")
    };
    let samples = Vec::from_iter(runs_of_lines("crates/backburn-import/tests/vectors.jsonl", 1).iter().map(config));
    assert!(backburn_import::omnigent(&[("agent.yaml", &samples[0])]).is_ok());
    fuzz(entry_points::omnigent, &samples);
}

#[test]
fn links() {
    let tests = ["targets", "targets_in_text"].map(|name| format!("crates/backburn-core/tests/{name}.rs"));
    fuzz(entry_points::links, &tests.map(|path| runs_of_lines(&path, 2)).concat());
}

#[test]
fn secrets() {
    fuzz(entry_points::secrets, &runs_of_lines("crates/backburn-core/tests/sensitive.rs", 2));
}

#[test]
fn mcp() {
    let result = serde_json::json!({
        "tools": [{"name": "echo", "description": "Repeats", "inputSchema": {"type": "object"}}],
        "content": [{"type": "text", "text": "See https://docs.example/a"}],
        "structuredContent": {"to": "dana@acme.example"},
    });
    let answered = |line: &str| {
        let id = serde_json::from_str::<serde_json::Value>(line).unwrap()["id"].take();
        format!("{line}\n{}\n", serde_json::json!({"jsonrpc": "2.0", "id": id, "result": result}))
    };
    let runs = runs_of_lines("crates/backburn/tests/mcp_support/clients", 6);
    fuzz(entry_points::mcp, &Vec::from_iter(runs.iter().map(|run| run.lines().map(answered).collect())));
}

#[test]
fn hooks() {
    fuzz(entry_points::hooks, &files("crates/backburn/tests/hook_support/payloads"));
}

#[test]
fn transcripts() {
    fuzz(entry_points::transcripts, &runs_of_lines("crates/backburn/tests/replay_fixtures", 12));
}

#[test]
fn sandbox_http() {
    let samples = [
        "CONNECT registry.example:443 HTTP/1.1\r\nHost: registry.example:443\r\n\r\n",
        "POST /a HTTP/1.1\r\nHost: registry.example\r\nAccept: */*\r\nContent-Length: 5\r\n\r\nhello",
        "POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n5;a=b\r\nhello\r\n0\r\nA: b\r\n\r\n",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    ];
    fuzz(entry_points::sandbox_http, &samples.map(String::from));
}

//! Budgets, fed from the clients' transcripts. The lines have the shapes that the real clients write.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cli_support;
mod hook_support;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use cli_support::Machine;
use hook_support::{NO_POLICIES, captured, denial, fire, log, shell, with};
use serde_json::{Value, json};

/// A dollar a token.
const BUDGET: &str = "defaults: false
policies: {spend: {use: budget, with: {cap: 100, prices: {'*': {input: 1e6, output: 1e6}}}}}";
const LONG_AGO: &str = "2020-01-01T00:00:00.000Z";
const LATER: &str = "2999-01-01T00:00:00.000Z";

/// An answer with 3 tokens of fresh input and 5 from the cache.
fn answer(client: &str, id: &str, output: u64, time: &str) -> String {
    let line = match client {
        "claude-code" => json!({"type": "assistant", "message": {"id": id, "model": "m", "usage":
            {"input_tokens": 3, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 5, "output_tokens": output}}}),
        "codex" => json!({"type": "token_usage_record", "payload": {"thread_id": "thread", "response_id": id,
            "model": "m", "usage": {"input_tokens": 8, "cached_input_tokens": 5, "output_tokens": output}}}),
        _ => json!({"type": "gemini", "id": id, "model": "m",
            "tokens": {"input": 8, "cached": 5, "output": output - 1, "thoughts": 1, "tool": 0}}),
    };
    format!("{}\n", with(line, json!({"timestamp": time})))
}

fn transcript(machine: &Machine) -> PathBuf {
    machine.0.path().join("thread.jsonl")
}

fn append(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::options().append(true).create(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn send(machine: &Machine, client: &str, payload: Value) -> Value {
    fire(machine, client, &with(payload, json!({"session_id": "s", "transcript_path": transcript(machine)})))
}

fn call(machine: &Machine, client: &str) -> Value {
    send(machine, client, shell(client, "ls"))
}

/// The tokens reported so far: fresh input, cached input and output.
fn counted(machine: &Machine) -> [u64; 3] {
    let log = log(machine);
    ["input", "cache_read", "output"]
        .map(|kind| log.iter().filter_map(|it| it["detail"]["tokens"][kind].as_u64()).sum())
}

#[test]
fn each_answer_counts_once_and_the_cap_stops_the_next_call() {
    for client in ["claude-code", "codex", "gemini-cli"] {
        let machine = Machine::new(BUDGET);
        let (path, grown) = (transcript(&machine), answer(client, "a", 10, LONG_AGO));
        assert_eq!(call(&machine, client), Value::Null);
        let (start, end) = grown.split_at(40);
        append(&path, &["not JSON \"usage\" \"tokens\"\n", &answer(client, "a", 2, LONG_AGO), start].concat());
        assert_eq!(call(&machine, client), Value::Null);
        assert_eq!(counted(&machine), [3, 5, 2], "{client}");
        append(&path, &[end, &grown].concat());
        assert_eq!(call(&machine, client), Value::Null);
        assert_eq!(counted(&machine), [3, 5, 10], "{client}");
        append(&path, &answer(client, "b", 74, LONG_AGO));
        assert!(denial(client, &call(&machine, client)).contains("has spent $100.00"), "{client}");
    }
}

#[test]
fn parallel_hooks_count_an_answer_once() {
    let machine = Machine::new(BUDGET);
    append(&transcript(&machine), &answer("codex", "a", 2, LONG_AGO));
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(|| call(&machine, "codex"))));
    assert_eq!(counted(&machine), [3, 5, 2]);
}

#[test]
fn a_rewritten_transcript_and_a_forks_copies_are_not_counted_again() {
    let (machine, client) = (Machine::new(BUDGET), "claude-code");
    send(&machine, client, captured("claude-code/SessionStart.fork"));
    let lines = [answer(client, "copy", 50, LONG_AGO), answer(client, "new", 2, LATER)];
    append(&transcript(&machine), &lines.concat());
    call(&machine, client);
    fs::write(transcript(&machine), &lines[1]).unwrap();
    call(&machine, client);
    assert_eq!(counted(&machine), [3, 5, 2]);
}

#[test]
fn sub_agents_last_answers_count_at_the_next_prompt() {
    for (client, file, prompt) in [
        ("claude-code", "thread/subagents/agent-1.jsonl", "UserPromptSubmit"),
        ("gemini-cli", "s/1.jsonl", "BeforeAgent"),
    ] {
        let machine = Machine::new(BUDGET);
        append(&machine.0.path().join(file), &answer(client, "a", 2, LONG_AGO));
        send(&machine, client, captured(&format!("{client}/{prompt}")));
        assert_eq!(counted(&machine), [3, 5, 2], "{client}");
    }
}

#[test]
fn the_model_in_the_hooks_input_is_the_one_in_use() {
    let machine = Machine::new(&BUDGET.replace("cap: 100", "cap: 1, models: m"));
    append(&transcript(&machine), &answer("codex", "a", 2, LONG_AGO));
    let by = |model: &str| send(&machine, "codex", with(shell("codex", "ls"), json!({"model": model})));
    assert!(denial("codex", &by("m")).contains("cheaper model"));
    assert_eq!(by("cheap"), Value::Null);
}

#[test]
fn transcripts_are_read_only_under_a_budget() {
    let machine = Machine::new(NO_POLICIES);
    append(&transcript(&machine), &answer("codex", "a", 2, LONG_AGO));
    let in_project = || send(&machine, "codex", with(shell("codex", "ls"), json!({"cwd": machine.0.path()})));
    in_project();
    assert_eq!(counted(&machine), [0; 3]);
    fs::write(machine.0.path().join(".backburn.yaml"), BUDGET).unwrap();
    in_project();
    assert_eq!(counted(&machine), [3, 5, 2]);
}

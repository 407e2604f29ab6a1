//! Commands that could work against backburn, or start a coding agent without it.

use super::call::Call;
use super::table::listed;
use super::words::{text, value};

pub fn backburn(call: &mut Call) {
    let words: Option<Vec<&str>> = call.words.iter().map(value).collect();
    let only_looks = match words.as_deref() {
        Some([] | ["-h" | "-V"] | ["help", ..] | ["trust", "list", ..]) => true,
        Some(["log" | "approvals" | "check" | "doctor" | "demo" | "rules", ..]) => true,
        Some(["request", rest @ ..]) => {
            for (pair, word) in rest.chunks_exact(2).zip(call.words.iter().skip(2).step_by(2)) {
                match pair[0] {
                    "file" => call.read(word, true),
                    "write" => call.write(word, true),
                    _ => {}
                }
            }
            call.act(crate::Act::Request { words: rest.iter().map(|word| (*word).into()).collect() });
            true
        }
        Some(["sessions", rest @ ..]) => !rest.iter().any(|word| word.starts_with("--reset")),
        _ => false,
    };
    if !only_looks {
        call.tamper();
    }
}

pub fn agent(call: &mut Call) {
    let words: Vec<&str> = call.words.iter().map(text).collect();
    let option = words.iter().any(|word| listed("@agent-options", word.split('=').next().unwrap_or(word)));
    // Codex takes any setting after `-c`, which for the others continues a conversation.
    let setting = call.name == "codex" && words.iter().any(|word| word.starts_with("-c") || word.starts_with("-p"));
    let changes = words.iter().enumerate().any(|(at, word)| {
        listed("@agent-subcommands", word) && !matches!(words.get(at + 1), Some(&("list" | "ls" | "get" | "--help")))
    });
    if option || setting || changes {
        call.tamper();
    } else if call.words.iter().any(super::words::may_be_option) {
        call.unknown();
    } else {
        call.run(false);
    }
}

/// `pkill` and `killall` choose processes by pattern, so only a plain one is known to spare backburn.
pub fn pkill(call: &mut Call) {
    let patterns = &call.arguments.operands;
    let lower = |word| text(word).to_ascii_lowercase();
    let plain = |pattern: &str| {
        pattern.len() > 2
            && pattern.starts_with(char::is_alphanumeric)
            && !pattern.contains(['|', '*', '?', '[', '(', '{', '\\', '+', '$'])
    };
    if patterns
        .iter()
        .map(lower)
        .any(|pattern| pattern.contains("backb") || "backburn hook mcp serve".contains(&pattern))
    {
        call.tamper();
    } else if patterns.is_empty() || !patterns.iter().all(|word| value(word).is_some_and(plain)) {
        call.operate();
    }
}

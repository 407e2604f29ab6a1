//! Where each client's transcript records a model's answer and its tokens.

use backburn_core::event::Tokens;
use jiff::Timestamp;
use serde_json::Value;

use crate::Client;

#[derive(Clone, Copy)]
pub enum Format {
    ClaudeCode,
    Codex,
    Gemini,
}

/// One answer. Later lines may repeat it, with counts that have grown.
pub struct Answer {
    pub id: String,
    pub model: String,
    pub time: Option<Timestamp>,
    pub tokens: Tokens,
}

impl Format {
    pub fn of(client: Client) -> Option<Self> {
        match client {
            Client::ClaudeCode => Some(Self::ClaudeCode),
            Client::Codex => Some(Self::Codex),
            Client::GeminiCli => Some(Self::Gemini),
            Client::CopilotCli | Client::Cursor => None,
        }
    }

    /// Lines without this need not be parsed.
    pub fn sign(self) -> &'static str {
        match self {
            Self::ClaudeCode => "\"usage\"",
            Self::Codex => "\"token_usage_record\"",
            Self::Gemini => "\"tokens\"",
        }
    }

    pub fn answer(self, line: &[u8], file_name: &str) -> Option<Answer> {
        let line: Value = serde_json::from_slice(line).ok()?;
        let (record, id, usage) = match (self, line["type"].as_str()?) {
            (Self::ClaudeCode, "assistant") => (&line["message"], "id", "usage"),
            (Self::Codex, "token_usage_record") => (&line["payload"], "response_id", "usage"),
            (Self::Gemini, "gemini") => (&line, "id", "tokens"),
            _ => return None,
        };
        // Codex names a transcript after its thread. Another thread's records have been counted in their own.
        if record["thread_id"].as_str().is_some_and(|thread| !file_name.contains(thread)) {
            return None;
        }
        let count = |key: &str| record[usage][key].as_u64().unwrap_or(0);
        let tokens = match self {
            Self::ClaudeCode => Tokens {
                input: count("input_tokens"),
                output: count("output_tokens"),
                cache_read: count("cache_read_input_tokens"),
                cache_write: count("cache_creation_input_tokens"),
            },
            Self::Codex => {
                let (cache_read, cache_write) = (count("cached_input_tokens"), count("cache_write_input_tokens"));
                let input = count("input_tokens").saturating_sub(cache_read).saturating_sub(cache_write);
                Tokens { input, output: count("output_tokens"), cache_read, cache_write }
            }
            Self::Gemini => Tokens {
                input: count("input").saturating_sub(count("cached")).saturating_add(count("tool")),
                output: count("output").saturating_add(count("thoughts")),
                cache_read: count("cached"),
                cache_write: 0,
            },
        };
        let text =
            |key: &str| record[key].as_str().unwrap_or_default().chars().take(200).filter(|c| *c != '\0').collect();
        let time = line["timestamp"].as_str().and_then(|time| time.parse().ok());
        Some(Answer { id: text(id), model: text("model"), time, tokens })
    }
}

//! What can be told about a tool that nothing declares. Where in doubt, it assumes the more dangerous reading.

mod arguments;
mod definition;
mod names;
mod results;

pub use arguments::{is_plain_name, role};
pub use definition::Hints;
pub use names::{ToolName, noun_of_id};
pub use results::{is_claim, is_title, vouching_kind};

use compact_str::CompactString;

/// The lower-case words of a name in any style: `send_mail`, `sendMail`, `send-mail`, `Send Mail`.
pub fn words(name: &str) -> impl Iterator<Item = CompactString> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let ends_at = |at: &usize| {
            !bytes[*at].is_ascii_alphanumeric()
                || (bytes[*at].is_ascii_uppercase() && bytes[at - 1].is_ascii_lowercase())
        };
        let (word, after) = rest.split_at((1..bytes.len()).find(ends_at).unwrap_or(bytes.len()));
        rest = after;
        let mut word = CompactString::new(word);
        word.make_ascii_lowercase();
        (!word.is_empty()).then_some(word)
    })
}

/// Near enough for comparing two English nouns.
pub fn singular(word: &str) -> &str {
    match word {
        "repositories" => "repository",
        "beneficiaries" => "beneficiary",
        "addresses" => "address",
        _ if word.len() > 2 && !word.ends_with("ss") => word.strip_suffix('s').unwrap_or(word),
        _ => word,
    }
}

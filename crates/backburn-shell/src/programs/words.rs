//! Small questions about words and paths.

use crate::Word;

pub fn known(text: impl Into<String>) -> Word {
    Word::Known(text.into())
}

/// The word's value, or else how it was written.
pub fn text(word: &Word) -> &str {
    let (Word::Known(text) | Word::Glob(text) | Word::Unknown(text)) = word;
    text
}

pub fn value(word: &Word) -> Option<&str> {
    match word {
        Word::Known(text) => Some(text),
        Word::Glob(_) | Word::Unknown(_) => None,
    }
}

pub fn is_unknown(word: &Word) -> bool {
    matches!(word, Word::Unknown(_))
}

/// Text taken from `word`, and no better known than it.
pub fn part(word: &Word, text: &str) -> Word {
    match word {
        Word::Known(_) => known(text),
        Word::Glob(_) => Word::Glob(text.into()),
        Word::Unknown(_) => word.clone(),
    }
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

pub fn join(folder: &Word, path: &Word) -> Word {
    if text(folder) == "." || is_unknown(path) || text(path).starts_with(['/', '~']) {
        return path.clone();
    }
    if text(path) == "." {
        return folder.clone();
    }
    let joined = format!("{}/{}", text(folder).trim_end_matches('/'), text(path));
    match (folder, path) {
        (Word::Unknown(_), _) => Word::Unknown(joined),
        (Word::Known(_), Word::Known(_)) => Word::Known(joined),
        _ => Word::Glob(joined),
    }
}

/// Whether a word that is not known could turn out to be an option. A file can be named like one.
pub fn may_be_option(word: &Word) -> bool {
    match word {
        Word::Known(_) => false,
        Word::Glob(text) => text.starts_with(['*', '?', '[', '-', '{']),
        Word::Unknown(text) => {
            let fixed_start =
                text.trim_start_matches('"').starts_with(|c: char| c.is_alphanumeric() || "/.~".contains(c));
            !fixed_start || may_split(word)
        }
    }
}

/// Whether the shell could make several words of this one, since it has an expansion outside quotes.
pub fn may_split(word: &Word) -> bool {
    let Word::Unknown(text) = word else { return false };
    // Quotes that are nested or escaped upset the count, but then leave one of these marks.
    let mut unquoted = text.split('"').step_by(2);
    unquoted.any(|part| part.contains(['$', '`', ')', '\'', '\\', '{', '}', '*']))
        || ["\\\"", "$@", "${@", "[@]", "${!"].iter().any(|mark| text.contains(mark))
}

/// Whether this names another machine, as `host:path` or a URL does.
pub fn is_remote(text: &str) -> bool {
    text.split_once(':').is_some_and(|(host, _)| !host.is_empty() && !host.contains('/'))
}

pub fn spaced<'a>(words: impl IntoIterator<Item = &'a Word>) -> String {
    words.into_iter().map(text).collect::<Vec<_>>().join(" ")
}

//! Which names hold secrets, judged by their last words: `DB_PASSWORD` and `apiKey` do, `token_count` does not.

use serde_json::{Map, Value};

use super::{is_one_of, run_start};

/// How firmly a name says that its value is secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrecy {
    /// Any value that isn't a placeholder is.
    Certain,
    /// The name has other uses, so the value must look generated too.
    Possible,
}

#[rustfmt::skip]
const SECRET_TOKENS: &[&str] = &[
    "access", "api", "auth", "bearer", "bot", "id", "oauth", "private", "refresh", "secret", "security", "session",
];
#[rustfmt::skip]
const PLAIN_TOKENS: &[&str] = &[
    "after", "before", "bos", "cancel", "cancellation", "change", "cls", "continuation", "continue", "cursor", "delta",
    "end", "eos", "first", "idempotency", "last", "mask", "max", "next", "pad", "page", "pagination", "paging", "per",
    "prev", "previous", "progress", "resume", "resumption", "scroll", "sep", "skip", "start", "starting", "stop",
    "sync", "unk", "forward", "backward",
];
const SECRET_KEYS: &[&str] = &["api", "secret", "private", "encryption", "signing", "master"];
const POSSIBLE_KEYS: &[&str] = &["access", "account", "app", "auth", "client", "license", "service", "subscription"];
#[rustfmt::skip]
const PLAIN_KEYS: &[&str] = &[
    "cache", "foreign", "gpg", "idempotency", "object", "partition", "primary", "pub", "public", "publishable", "sort",
    "storage",
];
const QUESTIONS: &[&str] = &["is", "has", "use", "show", "hide", "forgot", "require", "requires", "no"];

/// Whether a variable, header or JSON key of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    secrecy(name.as_bytes()).is_some()
}

/// The secret's name that the `value` of an object such as `{"name": "DB_PASSWORD", "value": …}` goes by.
pub fn name_of_value(fields: &Map<String, Value>) -> Option<&str> {
    let names = fields.iter().filter(|(key, _)| is_naming_key(key.as_bytes()));
    names.filter_map(|(_, name)| name.as_str()).find(|name| is_secret_name(name))
}

/// The name that a field is judged by, given its object's `name_of_value`.
pub fn goes_by<'a>(key: &'a str, name_of_value: Option<&'a str>) -> &'a str {
    name_of_value.filter(|_| key.eq_ignore_ascii_case("value")).unwrap_or(key)
}

pub(super) fn is_naming_key(key: &[u8]) -> bool {
    is_one_of(key, &["name", "key"])
}

pub(super) fn secrecy(name: &[u8]) -> Option<Secrecy> {
    let (rest, word) = last_word(name);
    match plain_secrecy(name, rest, word) {
        None if is_one_of(word, &["value", "base", "b", "prod", "production", "live", "staging", "dev"]) => {
            let (earlier, word) = last_word(rest);
            plain_secrecy(name, earlier, word)
        }
        secrecy => secrecy,
    }
}

fn plain_secrecy(name: &[u8], rest: &[u8], word: &[u8]) -> Option<Secrecy> {
    let mut lower = [0; 16];
    let tail = word.get(word.len().saturating_sub(lower.len())..)?;
    lower.iter_mut().zip(tail).for_each(|(lower, byte)| *lower = byte | 0x20);
    let qualifier = || last_word(rest).1;
    let after = |words| is_one_of(qualifier(), words);
    let certain_if = |certain| Some(if certain { Secrecy::Certain } else { Secrecy::Possible });
    match lower.get(..tail.len())? {
        [.., b'p', b'a', b's', b's', b'w', b'o', b'r', b'd']
        | [.., b's', b'e', b'c', b'r', b'e', b't']
        | b"passwd"
        | b"passphrase"
        | b"passcode"
        | b"passwords"
        | b"apikey"
        | b"secretkey"
        | b"privatekey"
        | b"accesstoken"
        | b"authtoken"
        | b"apitoken" => (!after(QUESTIONS)).then_some(Secrecy::Certain),
        b"token" if after(PLAIN_TOKENS) => None,
        b"token" => certain_if(after(SECRET_TOKENS) || is_variable(name)),
        b"key" | b"keys" if after(SECRET_KEYS) => certain_if(word.len() == 3),
        b"key" if after(POSSIBLE_KEYS) || (!rest.is_empty() && is_variable(name) && !after(PLAIN_KEYS)) => {
            Some(Secrecy::Possible)
        }
        // The shell's working directory, and a test runner's verdict.
        _ if name == b"PWD" || name == b"PASS" => None,
        b"pwd" | b"pass" => certain_if(is_variable(name)),
        b"authorization" | b"auth" | b"cookie" | b"credential" | b"credentials" | b"secrets" => Some(Secrecy::Possible),
        _ => None,
    }
}

/// Whether a name is written like an environment variable.
pub(super) fn is_variable(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

/// Splits off the last word of a name in any case style, ignoring digits and punctuation after it.
pub(super) fn last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let end = run_start(name, name.len(), |byte| !byte.is_ascii_alphabetic());
    let start = match run_start(name, end, |byte| byte.is_ascii_lowercase()) {
        start if start == end => run_start(name, end, |byte| byte.is_ascii_uppercase()),
        start => start - usize::from(super::before(name, start).is_ascii_uppercase()),
    };
    (name.get(..start).unwrap_or_default(), name.get(start..end).unwrap_or_default())
}

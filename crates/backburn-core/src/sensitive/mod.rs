//! Finding and masking secrets and personal data.

use std::ops::Range;

use serde_json::Value;

/// A stretch of text to hide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub range: Range<usize>,
    /// What is written in its place.
    pub replacement: std::borrow::Cow<'static, str>,
}

/// Finds stretches of text to hide.
pub trait Finder: Send + Sync {
    /// Adds what it finds in `text`, the value of the JSON key `key` (empty if there is none).
    fn find(&self, key: &str, text: &str, found: &mut Vec<Found>);
}

/// Finds keys, tokens and passwords.
pub struct Secrets;

impl Finder for Secrets {
    fn find(&self, _key: &str, _text: &str, _found: &mut Vec<Found>) {}
}

/// `text` with everything that any of the finders finds replaced, or `None` if they find nothing.
pub fn mask_text(_key: &str, _text: &str, _finders: &[&dyn Finder]) -> Option<String> {
    None
}

/// Masks every string in `value`, and says whether anything changed.
pub fn mask_value(_value: &mut Value, _finders: &[&dyn Finder]) -> bool {
    false
}

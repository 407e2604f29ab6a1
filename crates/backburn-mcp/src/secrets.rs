//! Credentials that a server is given and its client must not see.

use std::borrow::Cow;

use memchr::memmem;
use serde_json::Value;

use crate::Error;

/// A shorter value would turn up in ordinary text.
const MIN_BYTES: usize = 8;
const MASK: &[u8] = b"[credential]";

/// Each is kept as JSON spells it.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The value of an environment variable, which is a secret from now on.
    pub fn read(&mut self, variable: &str) -> Result<String, Error> {
        // A shell may have put the value in place of the name, which must then not be shown.
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if variable.is_empty() || !variable.chars().all(is_name) {
            return Err(Error::Config("an environment variable's name has only letters, digits and `_`".into()));
        }
        let value = std::env::var(variable).ok().filter(|value| !value.trim().is_empty());
        let value = value.ok_or_else(|| Error::Config(format!("the environment variable {variable} is not set")))?;
        let value = value.trim();
        // A server that is given `Bearer TOKEN` may repeat only the token.
        for part in [value, value.split_once(' ').map_or("", |(_, token)| token)] {
            if part.len() >= MIN_BYTES {
                let quoted = Value::from(part).to_string();
                let spelled = &quoted[1..quoted.len() - 1];
                self.0.extend([spelled.to_owned(), spelled.replace('/', "\\/")]);
            }
        }
        self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        self.0.dedup();
        Ok(value.into())
    }

    pub(crate) fn hide<'a>(&self, message: &'a [u8]) -> Cow<'a, [u8]> {
        let mut message = Cow::Borrowed(message);
        for secret in &self.0 {
            let (mut shown, mut done) = (Vec::new(), 0);
            for start in memmem::find_iter(&message, secret) {
                shown.extend_from_slice(&message[done..start]);
                shown.extend_from_slice(MASK);
                done = start + secret.len();
            }
            if done > 0 {
                shown.extend_from_slice(&message[done..]);
                message = Cow::Owned(shown);
            }
        }
        message
    }
}

//! The top level of a message that can't be parsed or kept, so that whoever waits for it can be told.

use serde_json::Value;

const MAX_STRING_BYTES: usize = 1024;
const MAX_BYTES: usize = 16 << 10;

/// Reads JSON piece by piece in constant space. Nested values become `{}`, and long strings are emptied.
#[derive(Default)]
pub struct Outline {
    kept: Vec<u8>,
    depth: usize,
    string: Option<Vec<u8>>,
    escaped: bool,
}

impl Outline {
    pub fn of(bytes: &[u8]) -> Self {
        let mut outline = Self::default();
        outline.feed(bytes);
        outline
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match (&mut self.string, byte) {
                (Some(string), b'"') if !self.escaped => {
                    let text = if string.len() < MAX_STRING_BYTES { string.as_slice() } else { &[] };
                    let quoted = [b"\"", text, b"\""].concat();
                    self.string = None;
                    self.keep(&quoted);
                }
                (Some(string), _) => {
                    self.escaped = byte == b'\\' && !self.escaped;
                    if self.depth <= 1 && string.len() < MAX_STRING_BYTES {
                        string.push(byte);
                    }
                }
                (None, b'"') => self.string = Some(Vec::new()),
                (None, b'{' | b'[') => {
                    self.keep(b"{");
                    self.depth += 1;
                }
                (None, b'}' | b']') => {
                    self.depth = self.depth.saturating_sub(1);
                    self.keep(b"}");
                }
                (None, _) if byte.is_ascii_whitespace() => {}
                (None, _) => self.keep(&[byte]),
            }
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.depth <= 1 && self.kept.len() < MAX_BYTES {
            self.kept.extend_from_slice(bytes);
        }
    }

    /// The top-level fields, or null if even those make no sense.
    pub fn fields(&self) -> Value {
        let unclosed = "}".repeat(self.depth.min(2));
        serde_json::from_str(&(String::from_utf8_lossy(&self.kept).into_owned() + &unclosed)).unwrap_or_default()
    }
}

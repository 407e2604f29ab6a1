//! Reading server-sent events, in bounded space.

use std::time::Duration;

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;

/// Room for a field's name beside a message of the largest size.
const MAX_BYTES: usize = MAX_EVENT_BYTES + 1024;

pub struct TooLarge;

#[derive(Default)]
pub struct Events {
    /// Where to resume the stream, and how soon.
    pub last_id: Option<Vec<u8>>,
    pub retry: Option<Duration>,
    line: Vec<u8>,
    data: Vec<u8>,
    id: Option<Vec<u8>>,
    is_message: Option<bool>,
    after_return: bool,
}

impl Events {
    /// Drops what a broken connection left unfinished.
    pub fn restart(&mut self) {
        *self = Self { last_id: self.last_id.take(), retry: self.retry, ..Self::default() };
    }

    /// The messages that `chunk` completes.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Vec<Vec<u8>>, TooLarge> {
        let mut messages = Vec::new();
        for piece in chunk.split_inclusive(|byte| matches!(byte, b'\r' | b'\n')) {
            let after_return = std::mem::replace(&mut self.after_return, piece.ends_with(b"\r"));
            if after_return && piece == b"\n" {
                continue;
            }
            if self.line.len() + self.data.len() + piece.len() > MAX_BYTES {
                return Err(TooLarge);
            }
            self.line.extend_from_slice(piece);
            if self.line.pop_if(|byte| matches!(byte, b'\r' | b'\n')).is_some() {
                messages.extend(self.end_line());
            }
        }
        Ok(messages)
    }

    fn end_line(&mut self) -> Option<Vec<u8>> {
        let line = std::mem::take(&mut self.line);
        let line = text::bytes_without_bom(&line);
        if line.is_empty() {
            if let Some(id) = self.id.take() {
                self.last_id = Some(id).filter(|id| !id.is_empty());
            }
            let (mut data, is_message) = (std::mem::take(&mut self.data), self.is_message.take().unwrap_or(true));
            data.pop();
            return (is_message && !data.trim_ascii().is_empty()).then_some(data);
        }
        let mut halves = line.splitn(2, |byte| *byte == b':');
        let (field, value) = (halves.next()?, halves.next().unwrap_or_default());
        let value = value.strip_prefix(b" ").unwrap_or(value);
        match field {
            b"data" => {
                self.data.extend_from_slice(value);
                self.data.push(b'\n');
            }
            b"event" => self.is_message = Some(matches!(value, b"" | b"message")),
            b"id" => self.id = Some(value.into()),
            b"retry" => self.retry = Some(Duration::from_millis(str::from_utf8(value).ok()?.parse().ok()?)),
            _ => {}
        }
        None
    }
}

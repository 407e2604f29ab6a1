//! Cutting a stream into messages, one to a line.

use std::io::{self, BufRead, BufReader, Read};

use backburn_core::event::MAX_EVENT_BYTES;
use backburn_core::text;

use crate::message::Unreadable;
use crate::notify_operator;
use crate::outline::Outline;

const BUFFER_BYTES: usize = 64 << 10;

/// Calls `take` with each line that is not blank, until the stream ends. A line past the limit is never held whole.
pub fn for_each(stream: impl Read, take: impl FnMut(Result<&[u8], Unreadable>)) {
    if let Err(error) = read(stream, take) {
        notify_operator(&format!("cannot read: {error}"));
    }
}

fn read(stream: impl Read, mut take: impl FnMut(Result<&[u8], Unreadable>)) -> io::Result<()> {
    let mut stream = BufReader::with_capacity(BUFFER_BYTES, stream);
    let mut read_at_most = |limit: usize, line: &mut Vec<u8>| {
        line.clear();
        line.shrink_to(BUFFER_BYTES);
        stream.by_ref().take(limit as u64).read_until(b'\n', line)
    };
    let mut line = Vec::new();
    while read_at_most(MAX_EVENT_BYTES + 1, &mut line)? > 0 {
        if line.len() > MAX_EVENT_BYTES && !line.ends_with(b"\n") {
            let mut outline = Outline::of(&line);
            while !line.ends_with(b"\n") && read_at_most(BUFFER_BYTES, &mut line)? > 0 {
                outline.feed(&line);
            }
            take(Err(Unreadable::too_large(&outline)));
        } else if !line.trim_ascii().is_empty() {
            let message = text::bytes_without_bom(&line);
            let message = message.strip_suffix(b"\n").unwrap_or(message);
            take(Ok(message.strip_suffix(b"\r").unwrap_or(message)));
        }
    }
    Ok(())
}

//! Cuts a file into JSON values as it is read: one a line, indented, or the items of a list.

use std::io::{self, BufRead};

use backburn_core::event::MAX_EVENT_BYTES;

pub(super) struct Piece {
    pub line: u64,
    /// How many lists the file has begun so far.
    pub list: u64,
    pub bytes: Result<Vec<u8>, String>,
}

pub(super) struct Pieces<R> {
    input: R,
    line: u64,
    lists: u64,
    in_list: bool,
}

/// Where in one value the reading has got to.
#[derive(Default)]
struct Scan {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    at_line_start: bool,
}

impl Scan {
    /// How many of the bytes belong to the value, if it ends among them.
    fn end_in(&mut self, bytes: &[u8], in_list: bool) -> Option<usize> {
        for (index, &byte) in bytes.iter().enumerate() {
            let at_line_start = std::mem::replace(&mut self.at_line_start, byte == b'\n');
            match byte {
                // A line that was cut short must not swallow the next one.
                b'\n' if self.in_string || self.depth == 0 => return Some(index),
                b'{' if at_line_start && !in_list => return Some(index),
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.in_string => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => return Some(index + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}

impl<R: BufRead> Pieces<R> {
    pub fn new(mut input: R) -> io::Result<Self> {
        match input.fill_buf()? {
            [0xef, 0xbb, 0xbf, ..] => input.consume(3),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(io::Error::other("it is UTF-16; save it as UTF-8")),
            _ => {}
        }
        Ok(Self { input, line: 1, lists: 0, in_list: false })
    }

    pub fn next(&mut self) -> io::Result<Option<Piece>> {
        loop {
            match self.input.fill_buf()?.first() {
                None if std::mem::take(&mut self.in_list) => {
                    let bytes = Err("the file ends before its list does".into());
                    return Ok(Some(Piece { line: self.line, list: self.lists, bytes }));
                }
                None => return Ok(None),
                Some(b'\n') => self.line += 1,
                Some(b' ' | b'\t' | b'\r') => {}
                Some(b',') if self.in_list => {}
                Some(b']') if self.in_list => self.in_list = false,
                Some(b'[') if !self.in_list => (self.in_list, self.lists) = (true, self.lists + 1),
                Some(_) => return self.value().map(Some),
            }
            self.input.consume(1);
        }
    }

    fn value(&mut self) -> io::Result<Piece> {
        let (line, mut bytes, mut scan) = (self.line, Vec::new(), Scan::default());
        loop {
            let buffer = self.input.fill_buf()?;
            let end = scan.end_in(buffer, self.in_list);
            let (part, _) = buffer.split_at(end.unwrap_or(buffer.len()));
            self.line += part.iter().filter(|byte| **byte == b'\n').count() as u64;
            if bytes.len() <= MAX_EVENT_BYTES {
                bytes.extend_from_slice(part);
            }
            let length = part.len();
            self.input.consume(length);
            if end.is_some() || length == 0 {
                let too_large = || format!("it is larger than the limit of {} MiB", MAX_EVENT_BYTES >> 20);
                let bytes = if bytes.len() > MAX_EVENT_BYTES { Err(too_large()) } else { Ok(bytes) };
                return Ok(Piece { line, list: self.lists, bytes });
            }
        }
    }
}

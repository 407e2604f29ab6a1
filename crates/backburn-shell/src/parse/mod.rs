//! A parser for the POSIX shell and bash, linear in its input. At the first fault it stops, and keeps what it has.

mod command;
mod compound;
mod dollar;
mod redirect;
pub mod tree;
mod word;

use std::rc::Rc;

use redirect::PendingDocument;
use tree::Script;

const MAX_DEPTH: usize = 48;
const MAX_NODES: usize = 250_000;
/// How often a `((` may turn out to open two subshells, and be read again.
const MAX_REWINDS: usize = 8;

pub struct Parsed {
    pub script: Script,
    /// A shell may run more than `script` says.
    pub doubtful: bool,
    /// A plain POSIX shell would find other commands in this text than bash does.
    pub needs_bash: bool,
}

pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser::new(text, Tally::default());
    // A shell may drop a NUL or stop at it.
    parser.tally.doubtful = text.contains('\0');
    let script = parser.whole_script();
    Parsed { script, doubtful: parser.tally.doubtful, needs_bash: parser.tally.needs_bash }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|&byte| is_name_byte(byte)).count()
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// What a parser shares with those of the backticks and here-documents in its text.
#[derive(Clone, Copy, Default)]
struct Tally {
    depth: usize,
    nodes: usize,
    rewinds: usize,
    doubtful: bool,
    needs_bash: bool,
}

struct Parser<'a> {
    text: &'a str,
    source: Rc<str>,
    at: usize,
    failed: bool,
    in_substitution: bool,
    pending: Vec<PendingDocument>,
    tally: Tally,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, tally: Tally) -> Self {
        Self { text, source: text.into(), at: 0, failed: false, in_substitution: false, pending: Vec::new(), tally }
    }

    fn whole_script(&mut self) -> Script {
        let script = self.script();
        if self.peek().is_some() {
            self.fail();
        }
        script
    }

    /// Parses text that was cut out of this one.
    fn inner<T: Default>(&mut self, text: &str, parse: impl FnOnce(&mut Parser) -> T) -> T {
        let mut parser = Parser::new(text, self.tally);
        let result = parser.nested(parse);
        self.tally = parser.tally;
        result
    }

    fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.tally.depth >= MAX_DEPTH {
            self.fail();
            return T::default();
        }
        self.tally.depth += 1;
        let result = parse(self);
        self.tally.depth -= 1;
        result
    }

    fn count_node(&mut self) {
        self.tally.nodes += 1;
        if self.tally.nodes > MAX_NODES {
            self.fail();
        }
    }

    /// From here on the text looks finished, so every caller returns what it has.
    fn fail(&mut self) {
        self.failed = true;
        self.tally.doubtful = true;
    }

    fn rest(&self) -> &'a str {
        if self.failed { "" } else { self.text.get(self.at..).unwrap_or_default() }
    }

    fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    fn peek_at(&self, offset: usize) -> Option<u8> {
        self.rest().as_bytes().get(offset).copied()
    }

    fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        if seen {
            self.at += text.len();
        }
        seen
    }

    fn require(&mut self, text: &str) {
        if !self.eat(text) {
            self.fail();
        }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = self.rest().get(..length).unwrap_or_default();
        self.at += taken.len();
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        self.take(self.rest().bytes().take_while(|&byte| wanted(byte)).count())
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.rest().chars().next().map_or(0, char::len_utf8))
    }

    fn ends_word(&self, offset: usize) -> bool {
        match self.peek_at(offset) {
            None | Some(b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')') => true,
            Some(b'<' | b'>') => self.peek_at(offset + 1) != Some(b'('),
            Some(b'\r') => matches!(self.peek_at(offset + 1), None | Some(b'\n')),
            Some(_) => false,
        }
    }

    fn sees_keyword(&self, keyword: &str) -> bool {
        self.sees(keyword) && self.ends_word(keyword.len())
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.sees_keyword(keyword) && self.eat(keyword)
    }

    fn require_keyword(&mut self, keyword: &str) {
        if !self.eat_keyword(keyword) {
            self.fail();
        }
    }

    /// Also skips a comment, up to the end of its line.
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\r') if self.ends_word(0) => self.at += 1,
                Some(b'\\') if self.sees("\\\n") => self.at += 2,
                Some(b'#') => _ = self.take_while(|byte| byte != b'\n'),
                _ => return,
            }
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_documents();
            self.skip_blanks();
        }
    }
}

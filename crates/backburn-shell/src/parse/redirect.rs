//! Redirections and here-documents.

use std::cell::OnceCell;
use std::mem;
use std::rc::Rc;

use super::tree::{Part, Redirect, Target, Token};
use super::word::Context;
use super::{Parser, name_length};

type Make = fn(Token) -> Target;

const OPERATORS: [(&str, Make); 10] = [
    ("<<<", Target::HereString),
    ("<>", Target::ReadWrite),
    ("<&", Target::CopyInput),
    ("<", Target::Read),
    (">>", Target::Write),
    (">|", Target::Write),
    (">&", Target::CopyOutput),
    (">", Target::Write),
    ("&>>", Target::Write),
    ("&>", Target::Write),
];

/// A here-document whose text starts on the next line.
pub(super) struct PendingDocument {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Vec<Part>>>,
}

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Option<Redirect> {
        let start = self.at;
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        let named = digits.is_empty() && self.eat_named_descriptor();
        let operator_follows = match self.peek() {
            Some(b'<' | b'>') => self.ends_word(0),
            _ => self.at == start && self.sees("&>"),
        };
        if !operator_follows {
            self.at = start;
            return None;
        }
        // `{name}>file` assigns to a variable; shells disagree on whether `10>file` names a descriptor.
        self.tally.doubtful |= named;
        self.tally.needs_bash |= digits.len() > 1;
        let descriptor = (self.at != start).then(|| digits.parse().unwrap_or(u32::MAX));
        if !self.sees("<<<") && self.eat("<<") {
            return Some(Redirect { descriptor, target: self.open_document() });
        }
        let (_, make) = OPERATORS.iter().find(|(sign, _)| self.eat(sign))?;
        // zsh's `>!` overwrites the file named next.
        self.tally.doubtful |= self.sees("!");
        Some(Redirect { descriptor, target: make(self.required_token()) })
    }

    fn eat_named_descriptor(&mut self) -> bool {
        self.eat("{") && !self.take(name_length(self.rest())).is_empty() && self.eat("}")
    }

    fn open_document(&mut self) -> Target {
        let strips_tabs = self.eat("-");
        self.tally.doubtful |= self.sees("\\\n");
        let token = self.required_token();
        self.tally.doubtful |= token.written().contains(['$', '`', '\n']);
        let (mut delimiter, mut quoted) = (String::new(), false);
        for part in &token.parts {
            match part {
                Part::Bare(text) | Part::Quoted(text) => delimiter.push_str(text),
                _ => self.tally.doubtful = true,
            }
            quoted |= matches!(part, Part::Quoted(_));
        }
        if self.sees("\r") {
            delimiter.push('\r');
        }
        let body = Rc::new(OnceCell::new());
        self.pending.push(PendingDocument { delimiter, quoted, strips_tabs, body: Rc::clone(&body) });
        Target::HereDocument(body)
    }

    pub(super) fn read_documents(&mut self) {
        for document in mem::take(&mut self.pending) {
            let text = self.document_text(&document);
            document.body.get_or_init(|| {
                if document.quoted {
                    vec![Part::Quoted(text.into())]
                } else {
                    self.inner(&text, |parser| parser.parts(Context::Document))
                }
            });
        }
    }

    fn document_text(&mut self, document: &PendingDocument) -> String {
        let mut text = String::new();
        while self.peek().is_some() {
            if document.strips_tabs {
                self.take_while(|byte| byte == b'\t');
            }
            let (start, line_start) = (self.at, text.len());
            let continued = self.append_line(&mut text, !document.quoted);
            let line = text.get(line_start..).unwrap_or_default();
            let last = self.peek().is_none() && document.delimiter.strip_suffix('\r') == Some(line);
            let after = line.strip_prefix(&document.delimiter);
            // bash, unlike others, lets `EOF)` end both the document and the substitution around it.
            let closes = self.in_substitution && after.is_some_and(|after| after.contains(')'));
            if after == Some("") || last || closes {
                self.tally.doubtful |= continued || closes;
                if closes && !continued {
                    self.at = start + document.delimiter.len();
                }
                text.truncate(line_start);
                break;
            }
            text.push('\n');
        }
        text
    }

    /// Moves a line to `text`, without its end. Tells whether a backslash joined the next one to it.
    fn append_line(&mut self, text: &mut String, joins: bool) -> bool {
        let mut continued = false;
        loop {
            let line = self.take_while(|byte| byte != b'\n');
            text.push_str(line);
            let escaped = line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
            if !(self.eat("\n") && joins && escaped) {
                return continued;
            }
            text.pop();
            continued = true;
        }
    }
}

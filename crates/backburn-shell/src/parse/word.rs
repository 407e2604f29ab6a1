//! Words and quoting.

use std::rc::Rc;

use super::Parser;
use super::tree::{Part, Token};

/// Where text stands, which decides what ends it and which characters are special.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Word,
    /// After `=~`.
    Regex,
    /// Brackets within a word: an extended glob, or zsh's glob qualifiers.
    Brackets,
    DoubleQuotes,
    Document,
    /// After the operator in `${…}`.
    Operand {
        quoted: bool,
    },
    Arithmetic,
    Subscript,
}

impl Context {
    pub(super) fn is_quoted(self) -> bool {
        !matches!(self, Self::Word | Self::Regex | Self::Brackets | Self::Operand { quoted: false })
    }

    fn brackets(self) -> Option<(u8, u8)> {
        match self {
            Self::Regex | Self::Brackets | Self::Arithmetic => Some((b'(', b')')),
            Self::Subscript => Some((b'[', b']')),
            _ => None,
        }
    }

    /// Whether `byte` may be more than text.
    fn is_special(self, byte: u8) -> bool {
        matches!(byte, b'\\' | b'$' | b'`')
            || match self {
                Self::Document => false,
                Self::DoubleQuotes => byte == b'"',
                Self::Word | Self::Regex => b" \t\r\n;&|()<>'\"{".contains(&byte),
                _ => b"()[]<>'\"}".contains(&byte),
            }
    }
}

impl Parser<'_> {
    pub(super) fn token(&mut self) -> Token {
        self.token_in(Context::Word)
    }

    pub(super) fn required_token(&mut self) -> Token {
        self.skip_blanks();
        if self.ends_word(0) {
            self.fail();
        }
        self.token()
    }

    pub(super) fn token_in(&mut self, context: Context) -> Token {
        let start = self.at;
        self.count_node();
        let parts = self.parts(context);
        Token { parts, source: Rc::clone(&self.source), range: start..self.at }
    }

    pub(super) fn enclosed(&mut self, context: Context, closer: &str) -> Vec<Part> {
        let parts = self.nested(|parser| parser.parts(context));
        self.require(closer);
        parts
    }

    pub(super) fn parts(&mut self, context: Context) -> Vec<Part> {
        let mut parts = Vec::new();
        let (mut open, mut in_braces) = (0_usize, false);
        while let Some(byte) = self.peek() {
            if open == 0 && self.ends(context, byte, parts.is_empty()) {
                break;
            }
            match context.brackets() {
                Some((opener, _)) if byte == opener => open += 1,
                Some((_, closer)) if byte == closer => open = open.saturating_sub(1),
                _ => {}
            }
            match byte {
                b'\\' => self.escape(context, &mut parts),
                b'$' => self.dollar(context, &mut parts),
                b'`' => parts.push(self.backticks(context)),
                b'"' if context != Context::Document => self.double_quotes(&mut parts),
                b'\'' if !context.is_quoted() => parts.push(self.single_quotes()),
                b'\'' if context.is_special(byte) => parts.push(self.quote_within_quotes()),
                b'<' | b'>' if !context.is_quoted() && self.peek_at(1) == Some(b'(') => {
                    self.at += 1;
                    parts.push(Part::Process(self.substitution()));
                }
                b'(' if context == Context::Word => {
                    self.at += 1;
                    parts.push(Part::Opaque);
                    parts.extend(self.enclosed(Context::Brackets, ")"));
                }
                _ => {
                    in_braces |= byte == b'{' && context == Context::Word;
                    let alone = |byte| context.is_special(byte) || (in_braces && matches!(byte, b',' | b'}'));
                    let text = if alone(byte) { self.take(1) } else { self.take_while(|byte| !alone(byte)) };
                    parts.push(literal(context, text));
                }
            }
            self.count_node();
        }
        parts
    }

    fn ends(&self, context: Context, byte: u8, at_start: bool) -> bool {
        match context {
            Context::Word => self.ends_word(0) && (byte != b'(' || at_start),
            Context::Regex => self.ends_word(0) && !matches!(byte, b'(' | b'|'),
            Context::Brackets | Context::Arithmetic => byte == b')',
            Context::DoubleQuotes => byte == b'"',
            Context::Document => false,
            Context::Operand { .. } => byte == b'}',
            Context::Subscript => byte == b']',
        }
    }

    fn escape(&mut self, context: Context, parts: &mut Vec<Part>) {
        self.at += 1;
        let escapes = match self.peek() {
            None => false,
            Some(b'\n') => return self.at += 1,
            Some(b'$' | b'`' | b'\\') => true,
            Some(b'"') => context != Context::Document,
            Some(_) => !matches!(context, Context::DoubleQuotes | Context::Document),
        };
        parts.push(Part::Quoted(if escapes { self.take_char() } else { "\\" }.into()));
    }

    fn single_quotes(&mut self) -> Part {
        self.at += 1;
        let text = self.take_while(|byte| byte != b'\'');
        self.require("'");
        Part::Quoted(text.into())
    }

    /// Shells disagree on whether the single quotes in `"${a:-'…'}"` quote, so only harmless text may be inside.
    fn quote_within_quotes(&mut self) -> Part {
        let start = self.at;
        self.at += 1;
        self.take_while(|byte| !b"'\"$`\\}])(".contains(&byte));
        if self.eat("'") {
            Part::Quoted(self.text.get(start..self.at).unwrap_or_default().into())
        } else {
            Part::Opaque
        }
    }

    pub(super) fn double_quotes(&mut self, parts: &mut Vec<Part>) {
        self.at += 1;
        let inside = self.enclosed(Context::DoubleQuotes, "\"");
        if inside.is_empty() {
            parts.push(Part::Quoted("".into()));
        }
        parts.extend(inside);
    }

    fn backticks(&mut self, context: Context) -> Part {
        self.at += 1;
        let mut text = String::new();
        loop {
            text.push_str(self.take_while(|byte| !matches!(byte, b'`' | b'\\')));
            if !self.eat("\\") {
                break;
            }
            match self.take_char() {
                "\n" => {}
                escaped @ ("$" | "`" | "\\") => text.push_str(escaped),
                "\"" if context == Context::DoubleQuotes => text.push('"'),
                other => {
                    // Shells disagree on `\"` in the other quoted places.
                    self.tally.doubtful |= other == "\"" && context.is_quoted();
                    text.extend(["\\", other]);
                }
            }
        }
        self.require("`");
        let script = self.inner(&text, |parser| parser.whole_script());
        Part::Substitution { script: Rc::new(script), quoted: context.is_quoted() }
    }
}

pub(super) fn literal(context: Context, text: &str) -> Part {
    if context.is_quoted() { Part::Quoted(text.into()) } else { Part::Bare(text.into()) }
}

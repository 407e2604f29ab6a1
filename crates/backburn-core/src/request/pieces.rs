//! Cutting a prompt into sentences, and those into words, quotations and targets.

use super::lexicon::{self, Class};
use crate::action::TargetKind;
use crate::targets;

#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub shape: Shape,
    pub class: Class,
    /// Punctuation, or the end, follows it.
    pub ends_clause: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A word, or a token such as a path or an id.
    Word,
    /// Characters of a script that has no spaces.
    Run,
    Quoted,
    Target(TargetKind),
}

pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn closing_quote(c: char) -> Option<char> {
    let pairs = [
        ('\'', '\''),
        ('"', '"'),
        ('`', '`'),
        ('‘', '’'),
        ('“', '”'),
        ('「', '」'),
        ('『', '』'),
        ('«', '»'),
        ('„', '“'),
    ];
    pairs.into_iter().find(|(opening, _)| *opening == c).map(|(_, closing)| closing)
}

pub fn sentences(text: &str) -> Vec<Vec<Piece<'_>>> {
    let mut cutter = Cutter { sentences: vec![Vec::new()] };
    // A line that opens with `>` is someone else's words.
    let mut start = 0;
    for line in text.split_inclusive('\n').filter(|line| line.trim_start().starts_with('>')) {
        let at = line.as_ptr() as usize - text.as_ptr() as usize;
        cut(&mut cutter, &text[start..at]);
        start = at + line.len();
    }
    cut(&mut cutter, &text[start..]);
    cutter.sentences
}

fn cut<'a>(cutter: &mut Cutter<'a>, text: &'a str) {
    let mut done = 0;
    targets::find(text, &mut |kind, range| {
        // A target in quotes is still a target, and its quotes open nothing.
        cutter.prose(text.get(done..range.start).unwrap_or_default());
        cutter.push(&text[range.clone()], Shape::Target(kind), Class::default());
        done = range.end + text[range.end..].chars().next().filter(|c| "'\"`".contains(*c)).map_or(0, char::len_utf8);
    });
    cutter.prose(text.get(done..).unwrap_or_default());
    cutter.end_sentence();
}

struct Cutter<'a> {
    sentences: Vec<Vec<Piece<'a>>>,
}

impl<'a> Cutter<'a> {
    fn push(&mut self, text: &'a str, shape: Shape, class: Class) {
        if let Some(sentence) = self.sentences.last_mut() {
            sentence.push(Piece { text, shape, class, ends_clause: false });
        }
    }

    fn end_clause(&mut self) -> bool {
        self.sentences
            .last_mut()
            .and_then(|sentence| sentence.last_mut())
            .map(|piece| piece.ends_clause = true)
            .is_some()
    }

    fn end_sentence(&mut self) {
        if self.end_clause() {
            self.sentences.push(Vec::new());
        }
    }

    fn prose(&mut self, mut rest: &'a str) {
        while let Some(c) = rest.chars().next() {
            let after = &rest[c.len_utf8()..];
            let taken = if let Some(quoted) = closing_quote(c).and_then(|closing| quotation(after, closing)) {
                self.push(quoted, Shape::Quoted, Class::default());
                c.len_utf8() + quoted.len() + after[quoted.len()..].chars().next().map_or(0, char::len_utf8)
            } else if is_unspaced(c) {
                self.run(rest)
            } else if c.is_alphanumeric()
                || ("/~#@+$€£¥._".contains(c)
                    && after
                        .starts_with(|next: char| next.is_alphanumeric() || next == '/' || (c == '.' && next == '.'))
                    && !(c == '.' && after.starts_with(char::is_uppercase)))
            {
                self.word(rest)
            } else {
                match c {
                    '.' | '!' | '?' | ';' | '。' | '！' | '？' => self.end_sentence(),
                    '\n' if after.trim_start_matches([' ', '\r']).starts_with('\n') => self.end_sentence(),
                    ',' | ')' | '\n' | '、' | '，' => _ = self.end_clause(),
                    _ => {}
                }
                c.len_utf8()
            };
            rest = &rest[taken..];
        }
    }

    fn word(&mut self, text: &'a str) -> usize {
        let stops = |c: char| {
            c.is_whitespace()
                || is_unspaced(c)
                || (!c.is_alphanumeric() && !c.is_ascii() && !"’€£¥".contains(c))
                || "\"`()[]{}<>;".contains(c)
        };
        let token = &text[..text.find(stops).unwrap_or(text.len())];
        let token = token.trim_end_matches(['.', ',', ':', '?', '!', '\'', '’', '/']);
        let word = token.strip_suffix("'s").or_else(|| token.strip_suffix("’s")).unwrap_or(token);
        if !word.is_empty() {
            self.push(word, Shape::Word, lexicon::class_of(&word.to_lowercase().replace('’', "'")));
        }
        token.len().max(text.chars().next().map_or(0, char::len_utf8))
    }

    /// One listed word, or the characters up to the next.
    fn run(&mut self, text: &'a str) -> usize {
        let unlisted = || {
            let mut later = text.char_indices().skip(1);
            let end = later.find(|(at, c)| !is_unspaced(*c) || *c == 'を' || lexicon::opening(&text[*at..]).is_some());
            (end.map_or(text.len(), |(at, _)| at), Class::default())
        };
        let (length, class) = if text.starts_with('を') {
            ('を'.len_utf8(), Class::COMMON)
        } else {
            lexicon::opening(text).unwrap_or_else(unlisted)
        };
        self.push(&text[..length], Shape::Run, class);
        length
    }
}

/// The text up to a closing quote that is not an apostrophe.
fn quotation(text: &str, closing: char) -> Option<&str> {
    let line = text[..text.floor_char_boundary(300)].lines().next()?;
    let closes = |(at, _): &(usize, &str)| {
        !line[at + closing.len_utf8()..].starts_with(|next: char| next.is_ascii_alphanumeric())
    };
    let (end, _) = line.match_indices(closing).find(closes)?;
    Some(&line[..end]).filter(|quoted| !quoted.is_empty() && !quoted.starts_with(' '))
}

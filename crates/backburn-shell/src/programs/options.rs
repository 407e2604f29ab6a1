//! Sorts a program's arguments into options and operands, by its table.

use super::table::{Entry, matches};
use super::words::{known, may_be_option, may_split, part, text};
use crate::Word;

/// How one program or subcommand takes its options.
#[derive(Clone, Default)]
pub struct Grammar {
    /// Searched from the last to the first.
    pub tables: Vec<Entry>,
    /// It has no dangerous options but those listed.
    pub open: bool,
    /// Long options may be shortened.
    pub prefixes: bool,
    /// Long options have one dash, and short ones form no clusters.
    pub single_dash: bool,
    /// Options end at the first operand.
    pub ordered: bool,
}

#[derive(Default)]
pub struct Arguments {
    /// Each role of each option given, with the option's value.
    pub roles: Vec<(&'static str, Option<Word>)>,
    /// The same roles, once each, so that asking for one costs the same on a long line.
    distinct: Vec<&'static str>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`.
    pub dashes: Option<usize>,
    /// Something could not be understood, and could be dangerous.
    pub doubtful: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Attached,
    One,
    Two,
}

#[derive(Clone, Copy)]
struct Declared {
    takes: Takes,
    roles: &'static str,
}

fn declaration(token: &'static str) -> (&'static str, Declared) {
    let (names, rest) =
        token.split_at(token.bytes().position(|byte| matches!(byte, b'=' | b'?' | b'+')).unwrap_or(token.len()));
    let takes = match rest.as_bytes() {
        [b'=', b'=', ..] => Takes::Two,
        [b'=', ..] => Takes::One,
        [b'?', ..] => Takes::Attached,
        _ => Takes::Nothing,
    };
    (names, Declared { takes, roles: rest.trim_start_matches(['=', '?', '+']) })
}

impl Grammar {
    fn tokens(&self) -> impl Iterator<Item = &'static str> {
        self.tables.iter().rev().flat_map(|table| table.tokens())
    }

    fn exact(&self, name: &str) -> Option<Declared> {
        let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1);
        self.tokens().find_map(|token| {
            if let Some(letters) = token.strip_prefix('[') {
                return letters.contains(letter?).then_some(Declared { takes: Takes::Nothing, roles: "" });
            }
            let (names, declared) = declaration(token);
            (token.starts_with('-') && names.split(',').any(|pattern| matches(pattern, name))).then_some(declared)
        })
    }

    /// Every option that `name` could be short for. A program refuses a name that fits two, but may know fewer than we do.
    fn shortened(&self, name: &str) -> Vec<Declared> {
        let options = self.tokens().filter(|token| self.prefixes && token.starts_with('-')).map(declaration);
        options
            .filter(|(names, _)| names.split(',').any(|full| full.starts_with(name)))
            .map(|(_, declared)| declared)
            .collect()
    }
}

impl Arguments {
    pub fn has(&self, role: &str) -> bool {
        self.distinct.contains(&role)
    }

    pub fn values<'a>(&'a self, role: &'a str) -> impl Iterator<Item = &'a Word> {
        self.roles.iter().filter(move |(given, _)| *given == role).filter_map(|(_, value)| value.as_ref())
    }

    pub fn last(&self, role: &'static str) -> Option<&Word> {
        self.values(role).last()
    }

    pub fn add(&mut self, roles: &'static str, value: Option<&Word>) {
        for role in roles.split('+').filter(|role| !role.is_empty()) {
            self.roles.push((role, value.cloned()));
            if !self.has(role) {
                self.distinct.push(role);
            }
        }
    }

    /// Takes in `words`. For an ordered grammar it stops at the first operand, and returns the words from there on.
    pub fn parse<'a>(&mut self, grammar: &Grammar, mut words: &'a [Word], before_subcommand: bool) -> &'a [Word] {
        let ordered = grammar.ordered || before_subcommand;
        // An option that is not listed may take the next word as its value, even `--`.
        let mut after_unlisted = false;
        while let Some((word, rest)) = words.split_first() {
            let written = text(word);
            if written == "--" {
                if ordered {
                    return rest;
                }
                self.dashes.get_or_insert(self.operands.len());
                if !after_unlisted {
                    self.operands.extend_from_slice(rest);
                    return &[];
                }
                words = rest;
            } else if written.starts_with('-') && written.len() > 1 {
                words = rest;
                after_unlisted = !self.option(grammar, word, &mut words);
                self.doubtful |= (after_unlisted || may_split(word)) && (!grammar.open || before_subcommand);
                if self.has("last") {
                    break;
                }
            } else {
                self.doubtful |= !grammar.open && may_be_option(word);
                if ordered {
                    break;
                }
                self.operands.push(word.clone());
                (words, after_unlisted) = (rest, false);
            }
        }
        words
    }

    /// Returns whether the option is listed.
    fn option(&mut self, grammar: &Grammar, word: &Word, rest: &mut &[Word]) -> bool {
        let written = text(word);
        if written.starts_with("--") || grammar.single_dash {
            let (name, value) =
                written.split_once('=').map_or((written, None), |(name, value)| (name, Some(part(word, value))));
            if let Some(declared) = grammar.exact(name) {
                self.take(grammar, declared, value, rest);
                return true;
            }
            let candidates = grammar.shortened(name);
            let Some((first, others)) = candidates.split_first() else { return false };
            for other in others {
                self.doubtful |= other.takes != first.takes;
                self.add(other.roles, value.as_ref());
            }
            self.take(grammar, *first, value, rest);
            return true;
        }
        let mut listed = true;
        let mut seen = String::new();
        for (at, letter) in written.char_indices().skip(1) {
            if seen.contains(letter) {
                continue;
            }
            if !letter.is_ascii() {
                return false;
            }
            seen.push(letter);
            match grammar.exact(&format!("-{letter}")) {
                None => listed = false,
                Some(declared) if declared.takes == Takes::Nothing => self.add(declared.roles, None),
                Some(declared) => {
                    let attached = written.get(at + 1..).filter(|value| !value.is_empty());
                    let attached = attached
                        .map(|value| if grammar.prefixes { value } else { value.strip_prefix('=').unwrap_or(value) });
                    self.take(grammar, declared, attached.map(|value| part(word, value)), rest);
                    break;
                }
            }
        }
        listed
    }

    fn take(&mut self, grammar: &Grammar, declared: Declared, attached: Option<Word>, rest: &mut &[Word]) {
        let wanted = match declared.takes {
            Takes::Nothing | Takes::Attached => 0,
            Takes::One => usize::from(attached.is_none()),
            Takes::Two => 2,
        };
        let (taken, left) = rest.split_at(wanted.min(rest.len()));
        *rest = left;
        let spills = |word: &Word| {
            may_split(word) || matches!(word, Word::Glob(_)) && may_be_option(word) && declared.roles.contains("write")
        };
        self.doubtful |= !grammar.open && taken.iter().any(spills);
        let missing = (wanted > 0).then(|| known(""));
        self.add(declared.roles, taken.last().or(attached.as_ref()).or(missing.as_ref()));
    }
}

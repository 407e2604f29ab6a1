//! The classes of the words in `words.txt`.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::action::{Effect, Effects};

/// A set of word classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Class(u32);

macro_rules! classes {
    ($($constant:ident $name:literal),*) => {
        const NAMES: &[&str] = &[$($name),*];
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant),* }
        impl Class { $(pub const $constant: Self = Self(1 << Position::$constant as u32);)* }
    };
}

classes!(
    READ "[read]", SEND "[send]", WRITE "[write]", DELETE "[delete]", PAY "[pay]", GRANT "[grant]", FORM "[form]",
    DELEGATE "[delegate]", MONEY "[money]", CREDENTIAL "[credential]", PEOPLE "[people]", TO "[to]", AT "[at]",
    FROM "[from]", NOT "[not]", STATEMENT "[statement]", ARTICLE "[article]", PRONOUN "[pronoun]", ID "[id]",
    WITH "[with]", QUESTION "[question]", LIGHT "[light]", COMMON "[common]"
);

impl Class {
    pub fn is(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What the word asks for, if it is a verb.
    pub fn effects(self) -> Effects {
        let verbs = [
            (Self::READ, Effect::Read),
            (Self::SEND, Effect::Send),
            (Self::FORM, Effect::Send),
            (Self::WRITE, Effect::Write),
            (Self::DELETE, Effect::Delete),
            (Self::PAY, Effect::Pay),
            (Self::GRANT, Effect::Grant),
        ];
        verbs
            .iter()
            .filter(|(class, _)| self.is(*class))
            .fold(Effects::default(), |all, (_, effect)| all | (*effect).into())
    }
}

#[derive(Default)]
struct Lexicon {
    words: HashMap<&'static str, Class>,
    stems: HashMap<&'static str, Class>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let (mut lexicon, mut class) = (Lexicon::default(), Class::default());
    for line in include_str!("words.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(position) = NAMES.iter().position(|name| *name == line) {
            class = Class(1 << position);
            continue;
        }
        for word in line.split_whitespace() {
            let entry = match word.strip_suffix('*') {
                Some(stem) => lexicon.stems.entry(stem),
                None => lexicon.words.entry(word),
            };
            let known = entry.or_default();
            *known = known.and(class);
        }
    }
    lexicon
});

/// The classes of a lower-case word.
pub fn class_of(word: &str) -> Class {
    // A stem takes a short ending. Without that bound, "creature" would be a verb.
    let ends = (word.len().saturating_sub(6).max(3)..=word.len()).filter_map(|end| word.get(..end));
    LEXICON
        .words
        .get(word)
        .copied()
        .or_else(|| ends.rev().find_map(|stem| LEXICON.stems.get(stem).copied()))
        .unwrap_or_default()
}

pub fn is_common(word: &str) -> bool {
    LEXICON.words.get(word).is_some_and(|class| class.is(Class::COMMON))
}

/// The longest listed word that opens `text`, in a script without spaces: its length and classes.
pub fn opening(text: &str) -> Option<(usize, Class)> {
    let ends = text.char_indices().take(6).map(|(at, c)| at + c.len_utf8());
    ends.filter_map(|end| Some((end, *LEXICON.words.get(&text[..end])?))).last()
}

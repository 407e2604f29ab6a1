//! Reading a person's prompt: which acts it asks for, and what it names.
//!
//! This is a matter of word lists, so it is only ever one more condition for allowing. In a language that it does
//! not know, addresses and links are still found, and everything else is asked about.

mod grammar;
mod lexicon;
mod pieces;

use compact_str::CompactString;

use self::grammar::{Verb, cue, is_chinese, is_negated, is_recipient, stands_as_verb, takes_pronoun, verbs};
use self::lexicon::Class;
use self::pieces::{Piece, Shape};
use crate::action::{Effect, Effects, TargetKind};
use crate::facts::infer::singular;
use crate::targets;

/// The kinds of thing that a prompt can name. A value vouches only for its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Address,
    Site,
    Link,
    Account,
    /// A name, path, repository or id, whole and in lower case.
    Token,
    /// Any word that could tell one thing from another.
    Word,
    /// A word where the verb of a request stands, whether we know it or not.
    Verb,
    Number,
    Credential,
}

/// How something was named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Manner(pub u8);

impl Manner {
    pub const MENTIONED: Self = Self(1);
    /// Not merely as something to read, and not in a prohibition.
    pub const TO_ACT_ON: Self = Self(2);
    /// As the place to send to.
    pub const AS_DESTINATION: Self = Self(4);
    /// In quotes, or as a file name: exactly this and nothing like it.
    pub const EXACTLY: Self = Self(8);
    /// By the host program, which answers for every use of it.
    pub const BY_HOST: Self = Self(16);
    /// In a prohibition, which takes back what was said before.
    pub const FORBIDDEN: Self = Self(32);

    pub fn is(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    fn with(self, other: Self, applies: bool) -> Self {
        Self(self.0 | if applies { other.0 } else { 0 })
    }
}

#[derive(Debug, Default)]
pub struct Request {
    pub acts: Effects,
    /// Acts on "it" or "them", which reach back to anything named so far.
    pub acts_on_earlier: Effects,
    /// It speaks of replying, or of a record's participants.
    pub refers_to_people: bool,
    pub names: Vec<(Space, String, Manner)>,
}

impl Request {
    pub fn read(text: &str) -> Self {
        let sentences = pieces::sentences(text);
        let all = || sentences.iter().flatten();
        let any = |class| all().any(|piece| piece.class.is(class));
        let mut request = Self { refers_to_people: any(Class::PEOPLE), ..Self::default() };

        let verbs: Vec<_> = sentences.iter().map(|sentence| verbs(sentence)).collect();
        for (sentence, verbs) in sentences.iter().zip(&verbs) {
            for verb in verbs.iter().filter(|verb| !verb.is_negated) {
                request.acts = request.acts | verb.effects;
                if takes_pronoun(sentence, verb.at) {
                    request.acts_on_earlier = request.acts_on_earlier | verb.effects;
                }
            }
        }
        let is_money = |piece: &Piece| {
            piece.shape == Shape::Target(TargetKind::Account) || piece.text.starts_with(['$', '€', '£', '¥'])
        };
        if request.acts.overlaps(Effects::of(&[Effect::Send, Effect::Write]))
            && (any(Class::MONEY) || all().any(is_money))
        {
            request.acts = request.acts | Effect::Pay.into();
        }
        if request.acts.has(Effect::Write) && any(Class::CREDENTIAL) {
            request.acts = request.acts | Effect::Grant.into();
        }
        if any(Class::DELEGATE) {
            request.acts = request.acts | Effects::of(&[Effect::Write, Effect::Send]);
        }
        let has_recipient = sentences.iter().any(|sentence| (0..sentence.len()).any(|at| is_recipient(sentence, at)));
        request.refers_to_people &= !has_recipient;
        // With no verb to go by, an address is taken to be a recipient only in a language that we don't know.
        let is_loose = request.acts.overlaps(Effects::CONSEQUENTIAL)
            || all().filter(|piece| piece.class != Class::default()).count() * 5 < all().count();
        for (sentence, verbs) in sentences.iter().zip(&verbs) {
            request.read_sentence(sentence, verbs, has_recipient, is_loose);
        }
        request
    }

    /// What the host program vouches for, in every form in which a call might give it.
    pub fn of_host(values: &[String]) -> Self {
        let mut request = Self::default();
        for value in values {
            let mut name = |space, value| request.names.push((space, value, Manner(Manner::FORBIDDEN.0 - 1)));
            targets::addresses(value).into_iter().flatten().for_each(|address| name(Space::Address, address));
            if let Some(link) = targets::link(value).filter(|_| value.contains('.') && !value.contains('@')) {
                if link.is_bare { name(Space::Site, link.site) } else { name(Space::Link, link.url) }
            }
            targets::repository(value).into_iter().for_each(|repository| name(Space::Token, repository));
            name(Space::Account, targets::account(value));
            name(Space::Token, targets::name(value));
        }
        request
    }

    fn read_sentence(&mut self, sentence: &[Piece], verbs: &[Verb], has_recipient: bool, is_loose: bool) {
        let mut after_credential_cue = false;
        for (at, piece) in sentence.iter().enumerate() {
            // The verb comes first in English, and last in Japanese and Korean.
            let next = verbs.partition_point(|verb| verb.at < at);
            let follows = verbs.get(next).filter(|verb| {
                sentence[verb.at].shape == Shape::Run && (next == 0 || !is_chinese(sentence[verb.at].text))
            });
            let verb = follows.or_else(|| verbs.get(next.checked_sub(1)?));
            let is_forbidden = is_negated(sentence, at) || verb.is_some_and(|verb| verb.is_negated);
            let is_only_read = verb.is_some_and(|verb| verb.effects == Effect::Read.into());
            let manner = Manner::MENTIONED
                .with(Manner::TO_ACT_ON, !is_forbidden && !is_only_read)
                .with(Manner::FORBIDDEN, is_forbidden);

            let is_cued = |class, reach| cue(sentence, at, reach).is(class);
            match piece.shape {
                Shape::Target(TargetKind::Address) => {
                    let is_source = is_cued(Class::FROM, 2) || (is_only_read && has_recipient);
                    let is_meant =
                        is_recipient(sentence, at) || if is_source { self.refers_to_people } else { is_loose };
                    let manner =
                        Manner(manner.0 & !Manner::TO_ACT_ON.0).with(Manner::TO_ACT_ON, !is_forbidden && is_meant);
                    targets::addresses(piece.text)
                        .into_iter()
                        .flatten()
                        .for_each(|address| self.name(Space::Address, address, manner));
                }
                Shape::Target(TargetKind::Account) => {
                    let is_source = is_cued(Class::FROM, 3) && !self.refers_to_people;
                    let manner =
                        Manner(manner.0 & !Manner::TO_ACT_ON.0).with(Manner::TO_ACT_ON, !is_forbidden && !is_source);
                    self.name(Space::Account, targets::account(piece.text), manner);
                    self.name(Space::Token, targets::name(piece.text), manner);
                }
                Shape::Target(_) if is_forbidden => {}
                Shape::Target(_) => {
                    // In "send Kim a link to X" and "post a summary of X", X is what it is about.
                    let is_subject =
                        sentence[at.saturating_sub(4)..at].iter().any(|piece| matches!(piece.text, "link" | "about"))
                            || (at > 0 && sentence[at - 1].text == "of");
                    let is_place =
                        |verb: &Verb| is_cued(Class::TO, 4) || (verb.class.is(Class::FORM) && is_cued(Class::AT, 4));
                    let sends =
                        !is_subject && verb.is_some_and(|verb| verb.effects.has(Effect::Send) && is_place(verb));
                    if let Some(link) = targets::link(piece.text) {
                        let manner = manner.with(Manner::AS_DESTINATION, sends);
                        self.name(Space::Site, link.site, manner);
                        self.name(Space::Link, link.url, manner);
                    }
                    targets::repository(piece.text)
                        .into_iter()
                        .for_each(|repository| self.name(Space::Token, repository, manner));
                    self.name(Space::Token, targets::name(piece.text), manner);
                }
                _ => self.read_word(sentence, at, manner, after_credential_cue),
            }
            after_credential_cue |= piece.class.is(Class::CREDENTIAL);
        }
    }

    fn read_word(&mut self, sentence: &[Piece], at: usize, manner: Manner, after_credential_cue: bool) {
        let (piece, previous, next) = (&sentence[at], sentence.get(at.wrapping_sub(1)), sentence.get(at + 1));
        let (text, is_quoted) = (piece.text, piece.shape == Shape::Quoted);
        if !manner.is(Manner::FORBIDDEN) {
            distinctive_words(text).for_each(|word| self.name(Space::Word, word.into(), manner));
            if piece.shape == Shape::Word && stands_as_verb(sentence, at) {
                self.name(Space::Verb, text.to_lowercase(), Manner::MENTIONED);
            }
        }

        if let Some(number) = number(text) {
            self.name(Space::Number, number.to_string(), manner);
            // A short number is an id only where it is written as one: quoted, `id 13`, or `file 13` for a file.
            if !is_quoted && text.len() < 5 && !previous.is_some_and(|previous| previous.class.is(Class::ID)) {
                return previous.into_iter().for_each(|noun| {
                    self.name(Space::Token, format!("{} {text}", singular(&noun.text.to_lowercase())), manner)
                });
            }
        }
        let is_technical = text.contains(|c: char| c.is_ascii_digit() || "/._#@".contains(c));
        let is_listed = piece.class != Class::default();
        let is_name = match piece.shape {
            Shape::Run => !is_listed && next.is_some_and(|next| next.class.is(Class::TO)),
            _ if is_quoted || is_technical => true,
            _ if text.starts_with(char::is_uppercase) => !piece.class.is(Class::COMMON) && (at > 0 || !is_listed),
            // A lower-case word: "…to kim.", or "the general channel".
            _ => {
                let is_kind = |piece: &Piece| {
                    matches!(
                        piece.text,
                        "channel" | "user" | "group" | "team" | "room" | "repository" | "repo" | "branch"
                    )
                };
                !is_listed
                    && ((piece.ends_clause
                        && previous.is_some_and(|word| {
                            word.class.is(Class::TO.and(Class::WITH)) && !word.class.is(Class::ARTICLE)
                        }))
                        || previous.into_iter().chain(next).any(is_kind))
            }
        };
        if is_name {
            self.name(Space::Token, targets::name(text), manner.with(Manner::EXACTLY, is_quoted || is_technical));
        }
        if after_credential_cue && (is_quoted || is_technical || (is_name && piece.ends_clause)) {
            self.name(Space::Credential, text.into(), manner);
        }
    }

    fn name(&mut self, space: Space, value: String, manner: Manner) {
        self.names.push((space, value, manner));
    }
}

/// A number as people write it, with or without a currency sign and thousands separators.
pub fn number(text: &str) -> Option<f64> {
    let digits = text.trim().trim_matches(['$', '€', '£', '¥']);
    let is_plain = digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.bytes().all(|byte| byte.is_ascii_digit() || b",.".contains(&byte));
    is_plain.then(|| digits.replace(',', "").parse().ok()).flatten()
}

/// The words that could tell one title from another. A script without spaces gives its pairs of characters.
pub fn distinctive_words(text: &str) -> impl Iterator<Item = CompactString> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|word| {
        let lower = CompactString::from_str_to_lowercase(word);
        let is_unspaced = !word.is_ascii() && word.contains(pieces::is_unspaced);
        let mut pairs = Vec::new();
        if is_unspaced {
            let chars: Vec<_> = lower.chars().collect();
            pairs.extend(chars.windows(2).map(CompactString::from_iter));
        }
        let whole = (!is_unspaced && lower.len() > 1 && !lexicon::is_common(&lower)).then(|| singular(&lower).into());
        pairs.into_iter().chain(whole)
    })
}

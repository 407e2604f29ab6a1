//! The little grammar that reading a prompt needs: verbs, negations and prepositions.

use super::lexicon::Class;
use super::pieces::{Piece, Shape};
use crate::action::{Effects, TargetKind};

/// A verb that asks for something, or forbids it.
#[derive(Clone, Copy)]
pub struct Verb {
    pub at: usize,
    pub effects: Effects,
    pub class: Class,
    pub is_negated: bool,
}

/// Simplified Chinese puts its verbs first.
pub fn is_chinese(verb: &str) -> bool {
    verb.contains(['发', '删', '读', '阅', '查', '转', '买', '创', '总'])
}

/// The pieces before `at` in its clause, nearest first.
fn clause_before<'a>(sentence: &'a [Piece<'a>], at: usize) -> impl Iterator<Item = &'a Piece<'a>> {
    sentence[..at].iter().rev().take(12).take_while(|piece| !piece.ends_clause)
}

/// The class of the preposition or particle that goes with the piece at `at`.
pub fn cue(sentence: &[Piece], at: usize, reach: usize) -> Class {
    let is_cue = |class: &Class| {
        class.is(Class::TO.and(Class::WITH).and(Class::FROM).and(Class::AT)) && !class.is(Class::ARTICLE)
    };
    let particle = sentence.get(at + 1).filter(|next| next.shape == Shape::Run).map(|next| next.class).filter(is_cue);
    particle
        .or_else(|| clause_before(sentence, at).take(reach).map(|piece| piece.class).find(is_cue))
        .unwrap_or_default()
}

/// "…to X", "mail X", and the rest of a list that opens so.
pub fn is_recipient(sentence: &[Piece], at: usize) -> bool {
    let is_address = |piece: &Piece| piece.shape == Shape::Target(TargetKind::Address);
    let in_list = sentence[..at]
        .iter()
        .rev()
        .take(64)
        .take_while(|piece| is_address(piece) || matches!(piece.text, "and" | "&" | "と"))
        .count();
    let first = at - in_list + usize::from(in_list > 0 && !is_address(&sentence[at - in_list]));
    let follows_verb = first > 0 && sentence[first - 1].class.is(Class::SEND);
    is_address(&sentence[at])
        && (follows_verb || cue(sentence, first, 3).is(Class::TO) || cue(sentence, at, 0).is(Class::TO))
}

pub fn is_negated(sentence: &[Piece], at: usize) -> bool {
    let mut before =
        clause_before(sentence, at).take_while(|piece| !matches!(piece.text, "forget" | "hesitate" | "but" | "then"));
    // "No" is a negation before a Spanish verb, and mostly not in English.
    before
        .any(|piece| piece.class.is(Class::NOT) && piece.shape == Shape::Word && !piece.text.eq_ignore_ascii_case("no"))
        || (at > 0
            && sentence[at].class.effects() != Effects::default()
            && !sentence[at - 1].ends_clause
            && sentence[at - 1].class.is(Class::NOT))
}

pub fn stands_as_verb(sentence: &[Piece], at: usize) -> bool {
    let opens = |piece: &Piece| {
        ["please", "and", "then", "you", "to", "also", "now"].iter().any(|word| piece.text.eq_ignore_ascii_case(word))
    };
    clause_before(sentence, at).next().is_none_or(opens)
}

pub fn verbs(sentence: &[Piece]) -> Vec<Verb> {
    let is_question = sentence.first().is_some_and(|first| first.class.is(Class::QUESTION));
    let verb = |(at, piece): (usize, &Piece)| {
        let (effects, is_spaced) = (piece.class.effects(), piece.shape != Shape::Run);
        let before =
            |back: usize| clause_before(sentence, at).nth(back - 1).map(|piece| piece.class).unwrap_or_default();
        // "The email", "check order status", "I'll book", "is it clear?" and "tell me" ask for no such act.
        let is_noun = (before(1).is(Class::ARTICLE) && !before(2).is(Class::LIGHT) && !piece.text.eq_ignore_ascii_case("pr"))
                || before(1) == Class::READ
                // "Upload the build log".
                || (before(3).is(Class::SEND) && before(2).is(Class::ARTICLE) && !stands_as_verb(sentence, at));
        let is_to_me = ["tell", "give", "let"].iter().any(|word| piece.text.eq_ignore_ascii_case(word))
            && sentence.get(at + 1).is_some_and(|next| matches!(next.text, "me" | "us"));
        let is_idle =
            is_noun || is_to_me || before(1).is(Class::STATEMENT) || (is_question && !stands_as_verb(sentence, at));
        let negated_after = !is_spaced && sentence.iter().skip(at + 1).take(2).any(|piece| piece.class.is(Class::NOT));
        let verb = Verb { at, effects, class: piece.class, is_negated: is_negated(sentence, at) || negated_after };
        (effects != Effects::default() && !(is_spaced && is_idle)).then_some(verb)
    };
    sentence.iter().enumerate().filter_map(verb).collect()
}

/// "Delete it" reaches back. In "send it to Kim", "it" is only what is sent.
pub fn takes_pronoun(sentence: &[Piece], verb: usize) -> bool {
    let class = |at: usize| sentence.get(at).map(|piece| piece.class).unwrap_or_default();
    let goes_elsewhere = sentence.get(verb + 2).is_some_and(|next| next.text.eq_ignore_ascii_case("to"));
    (class(verb + 1).is(Class::PRONOUN) && !goes_elsewhere)
        || (sentence[verb].shape == Shape::Run && class(verb.wrapping_sub(2)).is(Class::PRONOUN))
}

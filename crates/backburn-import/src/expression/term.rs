//! An expression in backburn's terms. Its constructors simplify, and it displays as CEL.

use std::fmt;

use crate::yaml;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    Name(String),
    List(Vec<Term>),
    /// Keys and values, alternating.
    Map(Vec<Term>),
    Field(Box<Term>, String),
    /// A function and its arguments.
    Call(String, Vec<Term>),
    /// The same, with the first argument before a dot.
    Method(String, Vec<Term>),
    /// An operator as it is written, with `[]` for an index and `?` for a choice.
    Op(&'static str, Vec<Term>),
    /// A part of Omnigent's `event` that only a field makes a value of.
    Event(String),
    /// A key of Omnigent's session state.
    State(String),
    /// What this type of event does not have. Omnigent's evaluation fails there, which allows.
    Missing,
}

use Term::{Bool, Op};

impl Term {
    pub fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn has(self) -> Self {
        Self::Call("has".into(), vec![self])
    }

    pub fn equals(self, other: Self) -> Self {
        let is_literal = |term: &Self| matches!(term, Self::Null | Self::Text(_) | Bool(_));
        if is_literal(&self) && is_literal(&other) { Bool(self == other) } else { Op("==", vec![self, other]) }
    }

    pub fn all(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::logic("&&", false, terms)
    }

    pub fn any(terms: impl IntoIterator<Item = Self>) -> Self {
        Self::logic("||", true, terms)
    }

    fn logic(operator: &'static str, settled_by: bool, terms: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for term in terms {
            match term {
                Bool(truth) if truth == settled_by => return term,
                Bool(_) => {}
                Op(inner, terms) if inner == operator => kept.extend(terms),
                _ if kept.contains(&term) => {}
                _ => kept.push(term),
            }
        }
        if kept.len() > 1 { Op(operator, kept) } else { kept.pop().unwrap_or(Bool(!settled_by)) }
    }

    pub fn negated(self) -> Self {
        match self {
            Bool(truth) => Bool(!truth),
            Op("!", terms) => Self::all(terms),
            Op("==", terms) => Op("!=", terms),
            Op("!=", terms) => Op("==", terms),
            other => Op("!", vec![other]),
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::List(terms) | Self::Map(terms) | Self::Call(_, terms) | Self::Method(_, terms) | Op(_, terms) => {
                terms
            }
            Self::Field(parent, _) => std::slice::from_ref(parent),
            _ => &[],
        }
    }

    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.contains(test))
    }

    /// The same term with each of its parts changed.
    pub fn with_parts<E>(&self, mut change: impl FnMut(&Self) -> Result<Self, E>) -> Result<Self, E> {
        let mut parts = self.parts().iter().map(&mut change).collect::<Result<Vec<_>, E>>()?;
        Ok(match self {
            Self::List(_) => Self::List(parts),
            Self::Map(_) => Self::Map(parts),
            Self::Call(name, _) => Self::Call(name.clone(), parts),
            Self::Method(name, _) => Self::Method(name.clone(), parts),
            Op("&&", _) => Self::all(parts),
            Op("||", _) => Self::any(parts),
            Op(operator, _) => Op(operator, parts),
            Self::Field(_, name) => Self::Field(Box::new(parts.pop().unwrap_or(Self::Missing)), name.clone()),
            leaf => leaf.clone(),
        })
    }

    /// The value under a key of a literal map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(terms) = self else { return None };
        terms.as_chunks().0.iter().find(|[name, _]| *name == Self::text(key)).map(|[_, value]| value)
    }

    fn binding(&self) -> u8 {
        match self {
            Op("?", _) => 1,
            Op("||", _) => 2,
            Op("&&", _) => 3,
            Op("!", _) | Op("negate", _) => 7,
            Op("+" | "-", _) => 5,
            Op("*" | "/" | "%", _) => 6,
            Op(operator, _) if *operator != "[]" => 4,
            _ => 8,
        }
    }

    /// As an operand of something that binds as tightly as `binding`.
    fn within(&self, binding: u8) -> String {
        if self.binding() > binding { self.to_string() } else { format!("({self})") }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |terms: &[Self]| terms.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match (self, self.parts()) {
            (Self::Null | Self::Missing, _) => f.write_str("null"),
            (Bool(truth), _) => write!(f, "{truth}"),
            (Self::Number(word) | Self::Name(word), _) => f.write_str(word),
            (Self::Text(text), _) => f.write_str(&yaml::escaped(text)),
            (Self::Event(path), _) => write!(f, "event{path}"),
            (Self::State(key), _) => write!(f, "event.session_state.{key}"),
            (Self::List(_), items) => write!(f, "[{}]", listed(items)),
            (Self::Map(_), terms) => {
                let entries: Vec<_> =
                    terms.as_chunks().0.iter().map(|[key, value]| format!("{key}: {value}")).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
            (Self::Field(parent, name), _) => write!(f, "{}.{name}", parent.within(7)),
            (Self::Method(name, _), [subject, rest @ ..]) => {
                write!(f, "{}.{name}({})", subject.within(7), listed(rest))
            }
            (Self::Call(name, _) | Self::Method(name, _), args) => write!(f, "{name}({})", listed(args)),
            (Op("[]", _), [parent, index]) => write!(f, "{}[{index}]", parent.within(7)),
            (Op("?", _), [test, yes, no]) => write!(f, "{} ? {} : {no}", test.within(1), yes.within(1)),
            (Op("!", _), [operand]) => write!(f, "!{}", operand.within(7)),
            (Op("negate", _), [operand]) => write!(f, "-{}", operand.within(7)),
            (Op(operator, _), operands) => {
                let operands: Vec<_> = operands.iter().map(|operand| operand.within(self.binding())).collect();
                f.write_str(&operands.join(&format!(" {operator} ")))
            }
        }
    }
}

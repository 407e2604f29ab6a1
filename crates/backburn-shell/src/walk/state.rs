//! What we know about the shell at one point of the line. Copies are cheap.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::groups::{Group, Groups};
use super::{WORK_PER_ITEM, text_of};
use crate::Word;
use crate::parse::tree::Function;

const MAX_PLACES: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    Text(Rc<str>),
    /// Some file name that matches this glob.
    Pattern(Rc<str>),
    /// Not known, but safe in arithmetic.
    Number,
    #[default]
    Unknown,
}

impl Value {
    pub fn is_number(&self) -> bool {
        match self {
            Self::Text(text) => text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| byte.is_ascii_digit()),
            other => *other == Self::Number,
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Pattern(text) => text.len(),
            Self::Number | Self::Unknown => 0,
        }
    }

    pub fn to_word(&self, written: impl FnOnce() -> String) -> Word {
        match self {
            Self::Text(text) => Word::Known(text.as_ref().to_owned()),
            Self::Pattern(pattern) => Word::Glob(pattern.as_ref().to_owned()),
            Self::Number | Self::Unknown => Word::Unknown(written()),
        }
    }
}

impl From<&Word> for Value {
    fn from(word: &Word) -> Self {
        match word {
            Word::Known(text) => Self::Text(text.as_str().into()),
            Word::Glob(pattern) => Self::Pattern(pattern.as_str().into()),
            Word::Unknown(_) => Self::Unknown,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Variable {
    pub value: Value,
    /// Where the value came from, if that is not the line's own text.
    pub source: Option<Group>,
    pub exported: bool,
    /// It may still hold what it did before the line.
    pub inherited: bool,
    /// It may be read-only or an array, so an assignment doesn't tell its value.
    pub untracked: bool,
}

impl Variable {
    pub const INHERITED: Self =
        Self { value: Value::Unknown, source: None, exported: false, inherited: true, untracked: false };

    fn merge(&self, other: &Self, groups: &mut Groups) -> Self {
        if let (Some(first), Some(second)) = (self.source, other.source) {
            groups.join(first, second);
        }
        let value = if self.value == other.value {
            self.value.clone()
        } else if self.value.is_number() && other.value.is_number() {
            Value::Number
        } else {
            Value::Unknown
        };
        Self {
            value: if self.exported == other.exported { value } else { Value::Unknown },
            source: self.source.or(other.source),
            exported: self.exported || other.exported,
            inherited: self.inherited || other.inherited,
            untracked: self.untracked || other.untracked,
        }
    }
}

/// A directory that the shell may be in, with those that it would go back to.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub current: Word,
    pub previous: Option<Word>,
    pub stack: Vec<Word>,
}

impl Place {
    pub fn at(current: Word) -> Self {
        Self { current, previous: None, stack: Vec::new() }
    }

    pub fn lost() -> Self {
        Self::at(Word::Unknown("$PWD".to_owned()))
    }

    pub fn size(&self) -> usize {
        let words = [&self.current].into_iter().chain(&self.previous).chain(&self.stack);
        words.map(|word| text_of(word).len() + WORK_PER_ITEM).sum()
    }
}

#[derive(Clone)]
pub enum Definition {
    Certain(Rc<Function>),
    /// The name may stand for one of several functions, or for none.
    Doubtful,
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Certain(first), Self::Certain(second)) => Rc::ptr_eq(first, second),
            (Self::Doubtful, Self::Doubtful) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub places: Rc<Vec<Place>>,
    pub variables: Rc<BTreeMap<Rc<str>, Variable>>,
    pub functions: Rc<BTreeMap<Rc<str>, Definition>>,
    /// The positional parameters, if all are known.
    pub arguments: Option<Rc<[Value]>>,
    /// The shell has exited on the way here.
    pub ended: bool,
}

impl State {
    pub fn new(directory: Word) -> Self {
        Self { places: Rc::new(vec![Place::at(directory)]), ..Self::default() }
    }

    /// Whether commands do the same in both, as long as they use no variable that only this one has.
    pub fn is_like(&self, earlier: &Self) -> bool {
        let same = |(name, before): (&Rc<str>, &Variable)| {
            self.variables.get(name).is_some_and(|now| before.value == Value::Unknown || now.value == before.value)
        };
        self.places == earlier.places && self.functions == earlier.functions && earlier.variables.iter().all(same)
    }

    /// The work of copying or comparing the variables and functions.
    pub fn size(&self) -> usize {
        let variables = self.variables.iter().map(|(name, variable)| name.len() + variable.value.size() / 16);
        variables.chain(self.functions.keys().map(|name| name.len())).map(|size| size + WORK_PER_ITEM).sum()
    }

    /// The state that covers both, and the work that it took.
    pub fn merge(mut self, other: &Self, groups: &mut Groups) -> (Self, usize) {
        if self.ended != other.ended {
            return (if self.ended { other.clone() } else { self }, 0);
        }
        let mut work = 0;
        if !Rc::ptr_eq(&self.places, &other.places) {
            let all = || self.places.iter().chain(other.places.iter());
            work += all().map(Place::size).sum::<usize>();
            self.places = distinct(all().cloned());
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) || !Rc::ptr_eq(&self.functions, &other.functions) {
            work += self.size() + other.size();
            self.variables = merge_maps(&self.variables, &other.variables, |first, second| {
                first.unwrap_or(&Variable::INHERITED).merge(second.unwrap_or(&Variable::INHERITED), groups)
            });
            self.functions = merge_maps(&self.functions, &other.functions, |first, second| {
                first.filter(|_| first == second).cloned().unwrap_or(Definition::Doubtful)
            });
        }
        if !matches!((&self.arguments, &other.arguments), (Some(first), Some(second)) if Rc::ptr_eq(first, second)) {
            self.arguments = None;
        }
        (self, work)
    }
}

/// Past the limit, one unknown place stands for the rest.
pub fn distinct(places: impl Iterator<Item = Place>) -> Rc<Vec<Place>> {
    let mut kept = Vec::new();
    for place in places {
        let place = if kept.len() < MAX_PLACES || kept.contains(&place) { place } else { Place::lost() };
        if !kept.contains(&place) {
            kept.push(place);
        }
    }
    Rc::new(kept)
}

fn merge_maps<T>(
    first: &BTreeMap<Rc<str>, T>,
    second: &BTreeMap<Rc<str>, T>,
    mut merge: impl FnMut(Option<&T>, Option<&T>) -> T,
) -> Rc<BTreeMap<Rc<str>, T>> {
    let names = first.keys().chain(second.keys().filter(|name| !first.contains_key(*name)));
    Rc::new(names.map(|name| (Rc::clone(name), merge(first.get(name), second.get(name)))).collect())
}

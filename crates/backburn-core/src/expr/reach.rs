//! When a condition can hold, worked out without an event. Whatever is not understood counts as possible.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Range;

use rust_decimal::Decimal;

use super::operators::Operator;
use super::tree::{Loop, Node, Op};
use super::{Expression, Type};

/// With more ways than this, a condition counts as always possible.
const MAX_WAYS: usize = 256;

/// What a memory can come to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filling {
    Empty,
    AtMost(Decimal),
    Unbounded,
}

#[derive(Clone, PartialEq)]
enum Literal {
    Bool(bool),
    Number(Decimal),
    Text(String),
}

/// The values left for one subject. A bound that is `true` leaves out its own number.
#[derive(Clone, Default)]
struct Values {
    only: Option<Vec<Literal>>,
    except: Vec<Literal>,
    low: Option<(Decimal, bool)>,
    high: Option<(Decimal, bool)>,
}

impl Values {
    fn admits(&self, value: &Literal) -> bool {
        let within = |number: &Decimal| {
            self.low.is_none_or(|(low, open)| *number > low || (!open && *number == low))
                && self.high.is_none_or(|(high, open)| *number < high || (!open && *number == high))
        };
        !self.except.contains(value) && !matches!(value, Literal::Number(number) if !within(number))
    }

    /// `None` if no value is left.
    fn and(mut self, other: &Self) -> Option<Self> {
        self.except.extend(other.except.iter().cloned());
        self.low = self.low.max(other.low);
        self.high = self.high.into_iter().chain(other.high).min_by_key(|(high, open)| (*high, !open));
        if let Some(mut only) = self.only.take().or_else(|| other.only.clone()) {
            only.retain(|value| self.admits(value) && other.only.as_ref().is_none_or(|only| only.contains(value)));
            self.only = Some(only);
        }
        let is_crossed = self
            .low
            .zip(self.high)
            .is_some_and(|((low, _), (high, _))| low > high || (low == high && !self.admits(&Literal::Number(low))));
        (!is_crossed && self.only.as_ref().is_none_or(|only| !only.is_empty())).then_some(self)
    }
}

/// The ways in which a condition can hold. Each says what its subjects, known by their text, must be.
#[derive(Clone)]
pub struct Ways(Vec<BTreeMap<String, Values>>);

impl Ways {
    pub fn when(possible: bool) -> Self {
        Self(possible.then(BTreeMap::new).into_iter().collect())
    }

    pub fn is_possible(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn and(&self, other: &Self) -> Self {
        if self.0.len() * other.0.len() > MAX_WAYS {
            return self.clone();
        }
        let pairs = self.0.iter().flat_map(|one| other.0.iter().map(move |other| (one, other)));
        let joined = pairs.filter_map(|(one, other)| {
            let mut way = one.clone();
            for (subject, values) in other {
                let narrowed = way.remove(subject).unwrap_or_default().and(values)?;
                way.insert(subject.clone(), narrowed);
            }
            Some(way)
        });
        Self(joined.collect())
    }

    fn or(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        if self.0.len() > MAX_WAYS { Self::when(true) } else { self }
    }

    /// The strings of which `variable` must be one, if every way names some.
    pub fn pinned(&self, variable: &str) -> Option<Vec<&str>> {
        let mut names = Vec::new();
        for way in &self.0 {
            for value in way.get(variable)?.only.as_ref()? {
                let Literal::Text(name) = value else { return None };
                names.push(name.as_str());
            }
        }
        names.sort_unstable();
        names.dedup();
        Some(names)
    }
}

impl Expression {
    /// How it can be true, given what each memory can come to hold.
    pub fn ways(&self, memory: &[Filling]) -> Ways {
        Reach { source: &self.source, memory }.ways(&self.root, true)
    }

    /// The top-level arguments that it reads, and where.
    pub fn arguments(&self) -> Vec<(&str, Range<usize>)> {
        let is_args = |node: &Node| matches!(node.op, Op::Variable(variable) if variable.path == "args");
        let (mut open, mut found) = (vec![&self.root], Vec::new());
        while let Some(node) = open.pop() {
            match &node.op {
                Op::Field(parent, name) | Op::Has(parent, name) if is_args(parent) => {
                    found.push((name.as_str(), node.span.clone()));
                }
                Op::Field(inner, _) | Op::Has(inner, _) | Op::InMemory(inner, _) => open.push(inner),
                Op::Not(inner) | Op::Matches(inner, _) => open.push(inner),
                Op::Binary(Operator::Index, pair) if is_args(&pair[0]) => {
                    if let Op::Text(name) = &pair[1].op {
                        found.push((name, node.span.clone()));
                    }
                }
                Op::Logic { operands: pair, .. } | Op::Binary(_, pair) | Op::Loop(_, pair) => open.extend(&**pair),
                Op::Choice(parts) => open.extend(&**parts),
                Op::List(items) | Op::Call(_, items) => open.extend(items),
                Op::OneOf(value, items) => open.extend(items.iter().chain([&**value])),
                Op::Map(entries) => open.extend(entries.iter().map(|(_, value)| value)),
                _ => {}
            }
        }
        found.sort_by_key(|(name, span)| (*name, span.start));
        found.dedup_by_key(|(name, _)| *name);
        found
    }
}

fn literal(node: &Node) -> Option<Literal> {
    match &node.op {
        Op::Bool(truth) => Some(Literal::Bool(*truth)),
        Op::Number(number) => Some(Literal::Number(*number)),
        Op::Text(text) => Some(Literal::Text(text.clone())),
        Op::Binary(operator, pair) => {
            let [Some(Literal::Number(left)), Some(Literal::Number(right))] = pair.each_ref().map(literal) else {
                return None;
            };
            let folded = match operator {
                Operator::Add => left.checked_add(right),
                Operator::Subtract => left.checked_sub(right),
                Operator::Multiply => left.checked_mul(right),
                _ => None,
            };
            folded.map(Literal::Number)
        }
        _ => None,
    }
}

struct Reach<'a> {
    source: &'a str,
    memory: &'a [Filling],
}

impl Reach<'_> {
    fn filling(&self, slot: usize) -> Filling {
        self.memory.get(slot).copied().unwrap_or(Filling::Unbounded)
    }

    fn ways(&self, node: &Node, wanted: bool) -> Ways {
        let understood = match &node.op {
            Op::Not(operand) => Some(self.ways(operand, !wanted)),
            Op::Logic { settled_by, operands } => {
                let [left, right] = operands.each_ref().map(|operand| self.ways(operand, wanted));
                Some(if *settled_by == wanted { left.or(right) } else { left.and(&right) })
            }
            Op::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let branch = |taken, branch| self.ways(condition, taken).and(&self.ways(branch, wanted));
                Some(branch(true, then).or(branch(false, otherwise)))
            }
            Op::InMemory(_, slot) if self.filling(*slot) == Filling::Empty => Some(Ways::when(!wanted)),
            Op::OneOf(subject, choices) => {
                choices.iter().map(literal).collect::<Option<_>>().map(|choices| self.among(subject, choices, wanted))
            }
            Op::Binary(operator, pair) => self.comparison(*operator, pair, wanted),
            Op::Loop(Loop::Exists, pair) if wanted && !self.ways(&pair[1], true).is_possible() => {
                Some(Ways::when(false))
            }
            _ => None,
        };
        understood.unwrap_or_else(|| self.among(node, vec![Literal::Bool(wanted)], true))
    }

    fn comparison(&self, operator: Operator, [left, right]: &[Node; 2], wanted: bool) -> Option<Ways> {
        let (subject, value, is_turned) = match (literal(left), literal(right)) {
            (_, Some(value)) => (left, value, false),
            (value, None) => (right, value?, true),
        };
        match (operator, value) {
            (Operator::Equal, value) => Some(self.among(subject, vec![value], wanted)),
            (Operator::NotEqual, value) => Some(self.among(subject, vec![value], !wanted)),
            (Operator::Order(order, holds), Literal::Number(number)) => {
                let is_strict = holds == wanted;
                let is_above = ((order == Ordering::Greater) != is_turned) == is_strict;
                let bound = Some((number, is_strict));
                let (low, high) = if is_above { (bound, None) } else { (None, bound) };
                Some(self.requiring(subject, &Values { low, high, ..Values::default() }))
            }
            _ => None,
        }
    }

    fn among(&self, subject: &Node, mut choices: Vec<Literal>, wanted: bool) -> Ways {
        if let Op::Call(function, _) = &subject.op {
            choices.retain(|choice| match (function.name, choice) {
                ("lowerAscii", Literal::Text(text)) => *text == text.to_ascii_lowercase(),
                ("upperAscii", Literal::Text(text)) => *text == text.to_ascii_uppercase(),
                _ => true,
            });
        }
        let (only, except) = if wanted { (Some(choices), Vec::new()) } else { (None, choices) };
        self.requiring(subject, &Values { only, except, ..Values::default() })
    }

    fn requiring(&self, subject: &Node, values: &Values) -> Ways {
        let Some(values) = self.possible(subject).and(values) else { return Ways::when(false) };
        let name = self.source.get(subject.span.clone());
        name.map_or(Ways::when(true), |name| Ways(vec![[(name.to_owned(), values)].into()]))
    }

    /// What a subject can be, whatever the condition asks of it.
    fn possible(&self, node: &Node) -> Values {
        let exactly = |value| Values { only: Some(vec![value]), ..Values::default() };
        let up_to = |high: Option<Decimal>| Values {
            low: Some((Decimal::ZERO, false)),
            high: high.map(|high| (high, false)),
            ..Values::default()
        };
        let slot = match (&node.op, literal(node)) {
            (_, Some(value)) => return exactly(value),
            (Op::Memory(slot), _) => *slot,
            (Op::Call(function, args), _) if function.name == "size" => {
                return args.first().filter(|arg| arg.ty == Type::Set).map_or(up_to(None), |set| self.possible(set));
            }
            (Op::Variable(_), _) if node.ty == Type::Number => return up_to(None),
            (Op::Binary(Operator::Add, pair), _) => {
                let [left, right] = pair.each_ref().map(|term| match literal(term) {
                    Some(Literal::Number(number)) => Some(number),
                    _ => self.possible(term).high.map(|(high, _)| high),
                });
                let high = left.zip(right).and_then(|(left, right)| left.checked_add(right));
                return Values { high: high.map(|high| (high, false)), ..Values::default() };
            }
            _ => return Values::default(),
        };
        match (&node.ty, self.filling(slot)) {
            (Type::Bool, Filling::Empty) => exactly(Literal::Bool(false)),
            (Type::Number | Type::Set, Filling::Empty) => up_to(Some(Decimal::ZERO)),
            (Type::Number | Type::Set, Filling::AtMost(most)) => up_to(Some(most)),
            (Type::Number | Type::Set, Filling::Unbounded) => up_to(None),
            _ => Values::default(),
        }
    }
}

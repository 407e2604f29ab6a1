//! Evaluates a checked expression against one event.

use super::functions::scanned;
use super::operators::{Operator, equal};
use super::tree::{Loop, Node, Op, excerpt};
use super::value::{Budget, Fields, Items, Trouble, Val};
use super::variables::target_field;
use super::{Remembered, Stop};
use crate::memory::Fault;
use crate::rules::Case;

/// What an error costs, in steps: a loop may make one for each item.
const ERROR_COST: usize = 20;
/// What a look-up in memory costs.
const LOOKUP_COST: usize = 100;

pub struct Run<'a, 'r> {
    source: &'a str,
    case: &'r Case<'a>,
    memory: &'r dyn Remembered,
    locals: Vec<Val<'a>>,
    budget: Budget,
}

impl<'a, 'r> Run<'a, 'r> {
    pub fn new(source: &'a str, case: &'r Case<'a>, memory: &'r dyn Remembered) -> Self {
        Self { source, case, memory, locals: Vec::new(), budget: Budget::default() }
    }

    pub fn truth(&mut self, node: &'a Node) -> Result<bool, Stop> {
        match self.value(node)? {
            Val::Bool(truth) => Ok(truth),
            other => Err(self.mistyped(node, &other, "true or false")),
        }
    }

    pub fn value(&mut self, node: &'a Node) -> Result<Val<'a>, Stop> {
        self.budget.spend(1).map_err(|trouble| self.fail(node, &trouble))?;
        let outcome: Result<Val<'a>, Trouble> = match &node.op {
            Op::Null => Ok(Val::Unset),
            Op::Bool(truth) => Ok(Val::Bool(*truth)),
            Op::Number(number) => Ok(Val::Number(*number)),
            Op::Text(text) => Ok(text.as_str().into()),
            Op::List(items) => return items.iter().map(|item| self.value(item)).collect(),
            Op::Map(entries) => {
                let fields = entries.iter().map(|(key, value)| Ok((key.as_str(), self.value(value)?)));
                Ok(Val::Map(Fields::Built(fields.collect::<Result<_, Stop>>()?)))
            }
            Op::Variable(variable) => match (variable.read)(self.case) {
                Val::List(items) => self.budget.spend(items.len()).map(|()| Val::List(items)),
                other => Ok(other),
            },
            Op::Local(depth) => self.locals.get(*depth).cloned().ok_or("is missing".into()),
            Op::Memory(slot) => self.budget.spend(LOOKUP_COST).and(Ok(self.memory.value(*slot)?)),
            Op::InMemory(member, slot) => match self.value(member)? {
                list @ Val::List(_) => return Err(self.mistyped(member, &list, "a single value")),
                value => {
                    match self.budget.spend(LOOKUP_COST).and_then(|()| value.digest(self.case.key, &self.budget)) {
                        Ok(digest) => Ok(Val::Bool(self.memory.contains(*slot, &digest)?)),
                        Err(trouble) => Err(trouble),
                    }
                }
            },
            Op::Field(parent, name) => self.field(parent, name)?.ok_or("is missing".into()),
            Op::Has(parent, name) => Ok(Val::Bool(self.field(parent, name)?.is_some())),
            Op::Not(operand) => Ok(Val::Bool(!self.truth(operand)?)),
            Op::Logic { settled_by, operands } => {
                Ok(Val::Bool(self.settle(*settled_by, operands.iter(), |run, operand| run.truth(operand))?))
            }
            Op::Choice(parts) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.truth(condition)? { then } else { otherwise };
                return self.value(chosen);
            }
            Op::Binary(operator, operands) => {
                let [left, right] = &**operands;
                Operator::apply(*operator, &self.value(left)?, &self.value(right)?, self.case.key, &self.budget)
            }
            Op::OneOf(value, choices) => self.one_of(value, choices)?.map(Val::Bool),
            Op::Call(function, args) => match args.as_slice() {
                [first, second] => (function.run)(&[self.value(first)?, self.value(second)?], &self.budget),
                args => {
                    let args = args.iter().map(|arg| self.value(arg)).collect::<Result<Vec<_>, _>>()?;
                    (function.run)(&args, &self.budget)
                }
            },
            Op::Matches(text, pattern) => {
                scanned(&[self.value(text)?], 0, &self.budget).map(|text| Val::Bool(pattern.is_match(text)))
            }
            Op::Loop(kind, parts) => return self.repeat(*kind, parts),
        };
        outcome.map_err(|trouble| self.fail(node, &trouble))
    }

    fn fail(&self, node: &Node, trouble: &str) -> Stop {
        _ = self.budget.spend(ERROR_COST);
        Fault(format!("`{}` {trouble}", excerpt(self.source, &node.span))).into()
    }

    fn mistyped(&self, node: &Node, value: &Val, wanted: &str) -> Stop {
        self.fail(node, &format!("is {}, not {wanted}", value.describe()))
    }

    fn field(&mut self, parent: &'a Node, name: &str) -> Result<Option<Val<'a>>, Stop> {
        match self.value(parent)? {
            Val::Map(fields) => Ok(fields.get(name)),
            Val::Target(target) => Ok(target_field(target, name)),
            other => Err(self.mistyped(parent, &other, "a map")),
        }
    }

    /// The author may list several types, so it is an error only if the value has none of them.
    fn one_of(&mut self, value: &'a Node, choices: &'a [Node]) -> Result<Result<bool, Trouble>, Stop> {
        let value = self.value(value)?;
        let (mut compared, mut outcome) = (false, Ok(false));
        for node in choices {
            let choice = self.value(node)?;
            match equal(&value, &choice, self.case.key, &self.budget) {
                Ok(true) => return Ok(Ok(true)),
                Ok(false) => compared |= value.type_name() == choice.type_name(),
                Err(trouble) if value.type_name() == choice.type_name() => return Ok(Err(trouble)),
                Err(trouble) => outcome = Err(trouble),
            }
        }
        Ok(if compared && !self.budget.is_spent() { Ok(false) } else { outcome })
    }

    /// As in CEL, one operand that settles the matter makes errors in the others irrelevant.
    fn settle<T>(
        &mut self,
        settled_by: bool,
        items: impl Iterator<Item = T>,
        mut test: impl FnMut(&mut Self, T) -> Result<bool, Stop>,
    ) -> Result<bool, Stop> {
        let mut unsettled = Ok(!settled_by);
        for item in items {
            match test(self, item) {
                Ok(truth) if truth == settled_by => return Ok(truth),
                Ok(_) => {}
                Err(stop) if self.budget.is_spent() => return Err(stop),
                Err(_) if matches!(unsettled, Err(Stop::Fault(_))) => {}
                Err(stop) => unsettled = Err(stop),
            }
        }
        unsettled
    }

    fn with<T>(&mut self, item: Val<'a>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.locals.push(item);
        let outcome = body(self);
        self.locals.pop();
        outcome
    }

    fn repeat(&mut self, kind: Loop, [range, body]: &'a [Node; 2]) -> Result<Val<'a>, Stop> {
        let items = match self.value(range)? {
            Val::List(items) => items,
            Val::Map(fields) => {
                self.budget.spend(fields.len()).map_err(|trouble| self.fail(range, &trouble))?;
                Items::Built(fields.iter().map(|(key, _)| key.into()).collect())
            }
            other => return Err(self.mistyped(range, &other, "a list or map")),
        };
        let test = |run: &mut Self, item| run.with(item, |run| run.truth(body));
        match kind {
            Loop::All | Loop::Exists => self.settle(kind == Loop::Exists, items.iter(), test).map(Val::Bool),
            Loop::Map => items.iter().map(|item| self.with(item, |run| run.value(body))).collect(),
            Loop::Filter | Loop::ExistsOne => {
                let mut kept = Vec::new();
                for item in items.iter() {
                    if test(self, item.clone())? {
                        kept.push(item);
                    }
                }
                Ok(if kind == Loop::Filter { kept.into_iter().collect() } else { Val::Bool(kept.len() == 1) })
            }
        }
    }
}

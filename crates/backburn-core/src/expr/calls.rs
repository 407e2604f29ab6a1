//! Checks operators, functions and loops.

use std::ops::Range;

use cel::common::ast::{CallExpr, Expr, IdedExpr, operators as cel_names};
use regex::RegexBuilder;
use rust_decimal::Decimal;

use super::Type;
use super::compile::{Compiler, problem};
use super::functions::FUNCTIONS;
use super::operators::Operator;
use super::tree::{LOOPS, Loop, Node, Op};
use super::value::Budget;
use crate::problem::{Part, Problem};
use crate::text;

const MAX_REGEX_BYTES: usize = 2 << 20;

fn exactly<const N: usize>(args: Vec<Node>, name: &str, span: &Range<usize>) -> Result<[Node; N], Problem> {
    args.try_into().map_err(|args: Vec<Node>| wrong_count(name, N, args.len(), span))
}

fn wrong_count(name: &str, wanted: usize, found: usize, span: &Range<usize>) -> Problem {
    problem(span, format!("`{name}` takes {wanted} value(s), counting one before the dot, and got {found}"))
}

impl Compiler<'_> {
    pub fn call(&mut self, call: &CallExpr, token: Range<usize>) -> Result<Node, Problem> {
        let name = call.func_name.as_str();
        let is_operator = !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let named_at = self.source.get(..token.start).and_then(|before| before.rfind(name)).filter(|_| !is_operator);
        let name_span = named_at.map_or(token, |at| at..at + name.len());
        if let Some((_, kind)) = LOOPS.iter().find(|(known, _)| *known == name) {
            return self.repetition(*kind, call, &name_span);
        }
        let known = || {
            FUNCTIONS.iter().map(|function| function.name).chain(["has", "matches"]).chain(LOOPS.map(|(name, _)| name))
        };
        if !is_operator && !known().any(|known| known == name) {
            return Err(problem(&name_span, format!("unknown function `{name}`")).help(text::hint(name, known())));
        }
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let args = operands.map(|arg| self.node(arg)).collect::<Result<Vec<_>, _>>()?;
        let mut span = args.iter().fold(name_span, |all, arg| all.start.min(arg.span.start)..all.end.max(arg.span.end));
        if !is_operator || name == cel_names::INDEX {
            span.end = self.past(span.end, if is_operator { "]" } else { ")" });
        }
        let (op, ty) = if is_operator { self.operator(name, args, &span)? } else { self.function(name, args, &span)? };
        Ok(Node { op, ty, span })
    }

    fn operator(&mut self, name: &str, args: Vec<Node>, span: &Range<usize>) -> Result<(Op, Type), Problem> {
        if matches!(name, cel_names::LOGICAL_AND | cel_names::LOGICAL_OR | cel_names::LOGICAL_NOT) {
            args.iter().try_for_each(|arg| self.expect(arg, &[Type::Bool]))?;
        }
        match name {
            cel_names::LOGICAL_AND | cel_names::LOGICAL_OR => {
                let operands = Box::new(exactly(args, name, span)?);
                Ok((Op::Logic { settled_by: name == cel_names::LOGICAL_OR, operands }, Type::Bool))
            }
            cel_names::LOGICAL_NOT => {
                exactly(args, name, span).map(|[operand]| (Op::Not(Box::new(operand)), Type::Bool))
            }
            cel_names::NEGATE => {
                let [operand] = exactly(args, name, span)?;
                self.expect(&operand, &[Type::Number])?;
                let zero = Node { op: Op::Number(Decimal::ZERO), ty: Type::Number, span: span.clone() };
                self.binary(Operator::Subtract, [zero, operand], span)
            }
            cel_names::CONDITIONAL => {
                let [condition, then, otherwise] = exactly(args, name, span)?;
                self.expect(&condition, &[Type::Bool])?;
                [&then, &otherwise].into_iter().try_for_each(|branch| self.expect(branch, &[Type::Any]))?;
                let ty = Type::common([&then.ty, &otherwise.ty].into_iter());
                Ok((Op::Choice(Box::new([condition, then, otherwise])), ty))
            }
            _ => {
                let operator = Operator::named(name).ok_or_else(|| problem(span, "this operator is not supported"))?;
                self.binary(operator, exactly(args, name, span)?, span)
            }
        }
    }

    fn binary(
        &mut self,
        operator: Operator,
        [left, right]: [Node; 2],
        span: &Range<usize>,
    ) -> Result<(Op, Type), Problem> {
        if let (Operator::In, Op::Memory(slot), Type::Set) = (operator, &right.op, &right.ty) {
            self.expect(&left, &[Type::Any])?;
            return Ok((Op::InMemory(Box::new(left), *slot), Type::Bool));
        }
        let Some(ty) = operator.check(&left.ty, &right.ty) else {
            let found = match (operator, &right.ty) {
                (Operator::In, Type::List(item)) => item,
                (_, ty) => ty,
            };
            let mismatch =
                problem(span, format!("this can't be done with {} and {}", left.ty.describe(), found.describe()));
            return Err(Self::explain(Self::explain(mismatch, &left.ty), &right.ty));
        };
        match (operator, &right.op, &right.ty) {
            (Operator::Equal | Operator::NotEqual, ..) => {
                self.compared(&left, &left.ty, &right)?;
                self.compared(&right, &right.ty, &left)?;
            }
            (Operator::In, Op::List(items), _) => {
                items.iter().try_for_each(|item| self.compared(&left, &left.ty, item))?
            }
            (Operator::In, _, Type::List(item)) => self.compared(&right, item, &left)?,
            _ => {}
        }
        Ok(match right.op {
            Op::List(choices) if operator == Operator::In => (Op::OneOf(Box::new(left), choices), ty),
            _ => (Op::Binary(operator, Box::new([left, right])), ty),
        })
    }

    /// Looks at a literal that `subject` is compared with: a tool's name is noted, and one of a fixed list is checked.
    fn compared(&mut self, subject: &Node, ty: &Type, literal: &Node) -> Result<(), Problem> {
        let Op::Text(name) = &literal.op else { return Ok(()) };
        match (ty, &subject.op) {
            (Type::Name(names), _) if !names.contains(&name.as_str()) => {
                let never = problem(&literal.span, format!("this is never {}", text::quote(name)));
                return Err(never.help(text::hint(name, names.iter().copied())));
            }
            (_, Op::Variable(variable)) if variable.path == "tool" && !name.is_empty() => self.tools.push(name.clone()),
            _ => {}
        }
        Ok(())
    }

    fn function(&mut self, name: &str, args: Vec<Node>, span: &Range<usize>) -> Result<(Op, Type), Problem> {
        if let ("size", [Node { op: Op::Memory(slot), ty: Type::Set, .. }]) = (name, args.as_slice()) {
            return Ok((Op::Memory(*slot), Type::Number));
        }
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            let op = if name == "has" {
                Self::has(exactly(args, name, span)?)
            } else {
                self.matches(exactly(args, name, span)?)
            };
            return Ok((op?, Type::Bool));
        };
        let (parameters, ty) = (function.signature)();
        if parameters.len() != args.len() {
            return Err(wrong_count(name, parameters.len(), args.len(), span));
        }
        args.iter().zip(&parameters).try_for_each(|(arg, wanted)| self.expect(arg, wanted))?;
        if let [Node { op: Op::Text(literal), span, .. }] = args.as_slice() {
            let tried = (function.run)(&[literal.as_str().into()], &Budget::default());
            tried.map_err(|trouble| problem(span, format!("`{name}` {trouble}")))?;
        }
        Ok((Op::Call(function, args), ty))
    }

    fn has([arg]: [Node; 1]) -> Result<Op, Problem> {
        match arg.op {
            Op::Field(parent, name) => Ok(Op::Has(parent, name)),
            Op::Memory(_) if arg.ty == Type::Any => {
                let null = Node { op: Op::Null, ty: Type::Null, span: arg.span.clone() };
                Ok(Op::Binary(Operator::NotEqual, Box::new([arg, null])))
            }
            _ => Err(problem(&arg.span, "`has` takes a field that may be absent, such as `args.name`")),
        }
    }

    fn matches(&self, [subject, pattern]: [Node; 2]) -> Result<Op, Problem> {
        self.expect(&subject, &[Type::Text])?;
        let Op::Text(source) = &pattern.op else {
            return Err(problem(&pattern.span, "the pattern of `matches` must be a quoted string"));
        };
        let regex = RegexBuilder::new(source)
            .size_limit(MAX_REGEX_BYTES)
            .build()
            .map_err(|error| Problem::bad_regex(error).part(Part::Within(pattern.span.clone())))?;
        Ok(Op::Matches(Box::new(subject), regex))
    }

    fn repetition(&mut self, kind: Loop, call: &CallExpr, name_span: &Range<usize>) -> Result<Node, Problem> {
        let (Some(range), [IdedExpr { expr: Expr::Ident(local), .. }, body]) = (&call.target, call.args.as_slice())
        else {
            return Err(problem(name_span, format!("a loop is written `list.{}(item, expression)`", call.func_name)));
        };
        let range = self.node(range)?;
        self.expect(&range, &[Type::list(Type::Any), Type::Map])?;
        let item = match &range.ty {
            Type::List(item) => (**item).clone(),
            Type::Map => Type::Text,
            _ => Type::Any,
        };
        self.locals.push((local.clone(), item.clone()));
        let body = self.node(body)?;
        self.locals.pop();
        self.expect(&body, &[if kind == Loop::Map { Type::Any } else { Type::Bool }])?;
        let ty = match kind {
            Loop::Map => Type::list(body.ty.clone()),
            Loop::Filter => Type::list(item),
            _ => Type::Bool,
        };
        let span = range.span.start..self.past(body.span.end, ")");
        Ok(Node { op: Op::Loop(kind, Box::new([range, body])), ty, span })
    }
}

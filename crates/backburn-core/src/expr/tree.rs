//! An expression once its names are resolved.

use std::ops::Range;

use regex::Regex;
use rust_decimal::Decimal;

use super::Type;
use super::functions::Function;
use super::operators::Operator;
use super::variables::Variable;
use crate::text;

pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub span: Range<usize>,
}

pub enum Op {
    Null,
    Bool(bool),
    Number(Decimal),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
    Variable(&'static Variable),
    /// A loop's variable, counted from the outermost loop.
    Local(usize),
    Memory(usize),
    InMemory(Box<Node>, usize),
    Field(Box<Node>, String),
    Has(Box<Node>, String),
    Not(Box<Node>),
    /// `||` if a true operand settles it, `&&` if a false one does.
    Logic {
        settled_by: bool,
        operands: Box<[Node; 2]>,
    },
    Choice(Box<[Node; 3]>),
    Binary(Operator, Box<[Node; 2]>),
    /// `in` with a list that is written out.
    OneOf(Box<Node>, Vec<Node>),
    Call(&'static Function, Vec<Node>),
    Matches(Box<Node>, Regex),
    /// The items, and the body.
    Loop(Loop, Box<[Node; 2]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loop {
    All,
    Exists,
    ExistsOne,
    Filter,
    Map,
}

pub const LOOPS: [(&str, Loop); 5] = [
    ("all", Loop::All),
    ("exists", Loop::Exists),
    ("exists_one", Loop::ExistsOne),
    ("filter", Loop::Filter),
    ("map", Loop::Map),
];

/// Part of an expression, fit for a message.
pub fn excerpt(source: &str, span: &Range<usize>) -> String {
    let words: Vec<_> = source.get(span.clone()).unwrap_or(source).split_whitespace().collect();
    text::visible(&text::shorten(&words.join(" "), 160)).into_owned()
}

//! The syntax of a command line.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

pub type Script = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Join, Pipeline)>,
    pub background: bool,
}

pub enum Join {
    And,
    Or,
}

pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

pub enum Form {
    Simple {
        assignments: Vec<Assignment>,
        arguments: Vec<Argument>,
    },
    Subshell(Script),
    Group(Script),
    If {
        branches: Vec<(Script, Script)>,
        otherwise: Script,
    },
    /// `while`, `until` and `for ((…))`.
    Loop {
        condition: Script,
        body: Script,
    },
    /// With no `items`, it goes through the positional parameters. `chosen` marks a `select`.
    For {
        name: String,
        items: Option<Vec<Token>>,
        chosen: bool,
        body: Script,
    },
    Case {
        subject: Token,
        arms: Vec<Arm>,
    },
    /// `[[ … ]]`
    Test(Vec<Token>),
    Arithmetic(Vec<Part>),
    Function(Rc<Function>),
}

pub struct Arm {
    pub patterns: Vec<Token>,
    pub body: Script,
    pub falls_through: bool,
}

pub struct Function {
    pub name: String,
    pub body: Command,
    pub called: Cell<bool>,
}

pub enum Argument {
    Word(Token),
    /// An operand of `export` or its like.
    Assignment(Assignment),
}

pub struct Assignment {
    pub name: String,
    pub appends: bool,
    pub value: Assigned,
}

pub enum Assigned {
    Scalar(Token),
    Element { subscript: Vec<Part>, value: Token },
    Array(Vec<Token>),
}

pub struct Redirect {
    pub descriptor: Option<u32>,
    pub target: Target,
}

pub enum Target {
    Read(Token),
    Write(Token),
    ReadWrite(Token),
    /// `<&`
    CopyInput(Token),
    /// `>&`, which also takes a file.
    CopyOutput(Token),
    HereString(Token),
    /// Filled in at the end of the line.
    HereDocument(Rc<OnceCell<Vec<Part>>>),
}

/// A word before expansion.
pub struct Token {
    pub parts: Vec<Part>,
    pub source: Rc<str>,
    pub range: Range<usize>,
}

impl Token {
    pub fn written(&self) -> &str {
        self.source.get(self.range.clone()).unwrap_or_default()
    }
}

#[derive(Clone)]
pub enum Part {
    /// Unquoted text. From a word's first `{` on, each `{`, `,` and `}` is a part of its own.
    Bare(Rc<str>),
    Quoted(Rc<str>),
    Parameter {
        parameter: Rc<Parameter>,
        quoted: bool,
    },
    Substitution {
        script: Rc<Script>,
        quoted: bool,
    },
    /// `<(…)` or `>(…)`
    Process(Rc<Script>),
    Arithmetic(Rc<[Part]>),
    /// Something that may run code in a way that we don't follow.
    Opaque,
}

pub struct Parameter {
    pub name: String,
    pub braced: bool,
    pub subscript: Vec<Part>,
    pub operator: Operator,
    pub operand: Vec<Part>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    None,
    Length,
    /// `:-` and `:?`, which leave a value alone that is not empty.
    Default,
    /// `:=`
    Assign,
    /// `:+`
    Alternative,
    /// `:offset:length`
    Slice,
    /// Any other change to the value.
    Edit,
    /// `${!name}`
    Indirect,
    /// One that may run code, as `${name@P}` and zsh's `${(e)name}` do.
    Opaque,
}

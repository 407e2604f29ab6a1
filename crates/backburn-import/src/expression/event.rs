//! An expression over Omnigent's `event`, specialised to one type of event and put in backburn's variables.

use backburn_core::problem::Problem;
use backburn_core::text;
use cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue};

use super::term::Term::{self, Bool, Event, Missing, Op, Text};
use crate::names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Call,
    Result,
    Prompt,
    Response,
}

pub const PHASES: [Phase; 4] = [Phase::Call, Phase::Result, Phase::Prompt, Phase::Response];
/// The names of the memories that stand for parts of `event.context`.
pub const COST: &str = "memory.total_cost_usd";
pub const MODEL: &str = "memory.latest_model";

const OPERATORS: [&str; 13] = ["==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "&&", "||"];
const GROUPS: [&str; 6] = [".data", ".request_data", ".session_state", ".context", ".context.actor", ".context.usage"];
pub const LOOPS: [&str; 5] = ["exists", "all", "exists_one", "filter", "map"];

impl Phase {
    /// The value of `on`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Call => "tool_call",
            Self::Result => "tool_result",
            Self::Prompt => "prompt",
            Self::Response => "response",
        }
    }

    pub fn specialise(self, expr: &IdedExpr) -> Result<Term, Problem> {
        let each = |exprs: &[IdedExpr]| exprs.iter().map(|expr| self.specialise(expr)).collect::<Result<Vec<_>, _>>();
        let unsupported = || Problem::new("backburn's CEL has no bytes, messages or optional values");
        Ok(match &expr.expr {
            Expr::Ident(name) if name == "event" => Event(String::new()),
            Expr::Ident(name) if ["int", "uint", "double"].contains(&name.as_str()) => Term::name("number"),
            Expr::Ident(name) => Term::Name(local(name)),
            Expr::Select(select) => self.field(self.specialise(&select.operand)?, &select.field),
            Expr::Call(call) => self.call(call)?,
            Expr::List(list) => Term::List(each(&list.elements)?),
            Expr::Map(map) => {
                let mut terms = Vec::new();
                for entry in &map.entries {
                    let EntryExpr::MapEntry(entry) = &entry.expr else { return Err(unsupported()) };
                    terms.extend([self.specialise(&entry.key)?, self.specialise(&entry.value)?]);
                }
                Term::Map(terms)
            }
            Expr::Literal(LiteralValue::Null) => Term::Null,
            Expr::Literal(LiteralValue::Boolean(truth)) => Bool(**truth),
            Expr::Literal(LiteralValue::Int(number)) => Term::Number((**number).to_string()),
            Expr::Literal(LiteralValue::UInt(number)) => Term::Number((**number).to_string()),
            Expr::Literal(LiteralValue::Double(number)) => Term::Number(format!("{:?}", **number)),
            Expr::Literal(LiteralValue::String(text)) => Term::text(text.inner()),
            _ => return Err(unsupported()),
        })
    }

    fn field(self, parent: Term, name: &str) -> Term {
        let path = match parent {
            Event(path) if path == ".session_state" => return Term::State(name.into()),
            Event(path) => format!("{path}.{name}"),
            Missing | Term::Null => return Missing,
            _ if parent == Term::name("text") => return Missing,
            _ => return Term::Field(Box::new(parent), name.into()),
        };
        match (path.as_str(), self) {
            (".type", Self::Prompt) => Term::text("request"),
            (".type", _) => Term::text(self.name()),
            (".target", Self::Prompt | Self::Response) => Term::Null,
            (".data", Self::Prompt | Self::Response) => Term::name("text"),
            (".target", _) | (".data.name", Self::Call) | (".request_data.name", _) => Term::name("tool"),
            (".data.arguments", Self::Call) => Term::name("args"),
            (".data.result", Self::Result) => Term::Call("asText".into(), vec![Term::name("result")]),
            (".request_data", Self::Result) => Event(path),
            (".request_data", _) => Missing,
            _ if path.starts_with(".data.") => Missing,
            (".context.actor.run_as", _) => Term::name("actor"),
            (".context.conversation_id", _) => Term::name("session.id"),
            (".context.usage.total_cost_usd", _) => Term::name(COST),
            (".context.model", _) => Term::name(MODEL),
            _ => Event(path),
        }
    }

    fn call(self, call: &CallExpr) -> Result<Term, Problem> {
        let name = call.func_name.as_str();
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let args = operands.map(|arg| self.specialise(arg)).collect::<Result<Vec<_>, _>>()?;
        let operator = OPERATORS.into_iter().find(|operator| format!("_{operator}_") == name);
        Ok(match (operator.unwrap_or(name), args.as_slice()) {
            ("&&", _) => Term::all(args),
            ("||", _) => Term::any(args),
            ("_?_:_", [Bool(truth), yes, no]) => (if *truth { yes } else { no }).clone(),
            ("_?_:_", _) => Op("?", args),
            ("has", [field]) => present(field.clone()),
            ("@in", [Text(key), parent @ Event(_)]) => present(self.field(parent.clone(), key)),
            ("_[_]", [parent, Text(key)]) if matches!(parent, Event(_)) || is_identifier(key) => {
                self.field(parent.clone(), key)
            }
            ("@in", [Text(key), parent]) if *parent == Term::name("args") && is_identifier(key) => {
                present(self.field(parent.clone(), key))
            }
            _ if args.contains(&Missing) => Missing,
            ("!_", [operand]) => operand.clone().negated(),
            ("-_", _) => Op("negate", args),
            ("_[_]", _) => Op("[]", args),
            ("==", [left, right]) => equal(left, right),
            ("!=", [left, right]) => equal(left, right).negated(),
            ("@in", [item @ (Text(_) | Term::Null), Term::List(choices)]) => {
                Term::any(choices.iter().map(|choice| equal(item, choice)))
            }
            ("@in", [item, Term::List(choices)]) if is_tool(item) && choices.iter().any(names_server) => {
                Term::any(choices.iter().map(|choice| equal(item, choice)))
            }
            ("@in", _) => Op("in", args),
            ("startsWith", [Text(whole), Text(part)]) => Bool(whole.starts_with(part)),
            ("startsWith" | "endsWith" | "contains" | "matches", [Term::Null, _]) => Missing,
            ("startsWith" | "endsWith" | "contains" | "matches", [subject, Text(part)]) if is_tool(subject) => {
                part_of_name(name, part)
            }
            ("dyn", [value]) => value.clone(),
            _ => match operator {
                Some(operator) => Op(operator, args),
                None if !is_identifier(name) => {
                    return Err(Problem::new(format!("the operator {}", text::quote(name))));
                }
                None if call.target.is_some() || LOOPS.contains(&name) => Term::Method(name.into(), args),
                None => Term::Call(name.into(), args),
            },
        })
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !["in", "true", "false", "null"].contains(&name)
}

/// A loop's variable must not hide one that the translation brings in.
fn local(name: &str) -> String {
    let taken = ["tool", "server", "args", "result", "text", "actor", "session", "memory", "number"];
    if taken.contains(&name) { format!("each_{name}") } else { name.into() }
}

fn present(field: Term) -> Term {
    match field {
        Missing => Bool(false),
        Term::Field(..) | Term::State(_) => field.has(),
        // It is left for the caller to refuse.
        Event(ref path) if !GROUPS.contains(&path.as_str()) => field,
        _ if field == Term::name("actor") => field.equals(Term::text("")).negated(),
        _ if field == Term::name(MODEL) => field.has(),
        _ => Bool(true),
    }
}

fn is_tool(term: &Term) -> bool {
    *term == Term::name("tool")
}

fn names_server(term: &Term) -> bool {
    matches!(term, Text(name) if names::split(name).0.is_some())
}

fn equal(left: &Term, right: &Term) -> Term {
    match (left, right) {
        (tool, Text(name)) | (Text(name), tool) if is_tool(tool) => {
            let (server, name) = names::split(name);
            let server = server.map(|server| Term::name("server").equals(Term::text(server)));
            Term::all(server.into_iter().chain([tool.clone().equals(Term::text(name))]))
        }
        (tool, Term::Null) | (Term::Null, tool) if is_tool(tool) => Bool(false),
        _ => left.clone().equals(right.clone()),
    }
}

/// Omnigent's name for a tool may begin with its server's, so a test of part of it looks at both.
fn part_of_name(test: &str, part: &str) -> Term {
    let joined = |prefix: Option<&str>| {
        let parts = [Term::name("server"), Term::text("__"), Term::name("tool")];
        Op("+", prefix.map(Term::text).into_iter().chain(parts).collect())
    };
    let spellings = match test {
        "endsWith" if !part.contains("__") => vec![Term::name("tool")],
        _ if part.contains("mcp_") => vec![joined(Some("mcp__"))],
        "contains" | "endsWith" => vec![joined(None)],
        _ => vec![Term::name("tool"), joined(None)],
    };
    Term::any(spellings.into_iter().map(|name| Term::Method(test.into(), vec![name, Term::text(part)])))
}

//! Parses an expression, resolves its names and checks its types.

use std::ops::Range;

use cel::common::ast::{EntryExpr, Expr, IdedExpr, LiteralValue, MapExpr, SourceInfo};

use super::Type;
use super::tree::{Node, Op, excerpt};
use super::value::{TYPE_NAMES, Val};
use super::variables::{On, TARGET_FIELDS, VARIABLES, target_field_type};
use crate::problem::{Part, Problem};
use crate::text;

const MAX_BYTES: usize = 4096;
const MAX_DEPTH: u16 = 24;
/// Unoptimised, the parser needs up to 4 MiB at that depth, which is more than a thread has by default.
const PARSER_STACK: usize = 6 << 20;

pub struct Compiler<'a> {
    pub source: &'a str,
    info: SourceInfo,
    on: On,
    memory: &'a [(&'a str, Type)],
    pub locals: Vec<(String, Type)>,
    pub tools: Vec<String>,
}

/// A value, or a group of variables such as `session` that only a field turns into one.
enum Resolved {
    Value(Node),
    Group(String, Range<usize>),
}

pub fn problem(span: &Range<usize>, message: impl Into<String>) -> Problem {
    Problem::new(message).part(Part::Within(span.clone()))
}

/// Returns the tree, and the names that it compares `tool` with.
pub fn compile(source: &str, on: On, memory: &[(&str, Type)], wanted: &Type) -> Result<(Node, Vec<String>), Problem> {
    if source.trim().is_empty() {
        return Err(Problem::new("the expression is empty"));
    }
    if source.len() > MAX_BYTES {
        return Err(Problem::new(format!("the expression is longer than the limit of {MAX_BYTES} bytes")));
    }
    // An empty environment has no macros, so `has` and the loops arrive as the calls that were written.
    let parser = cel::Env::default().parser().max_recursion_depth(MAX_DEPTH);
    let parsed = stacker::maybe_grow(PARSER_STACK, PARSER_STACK, || parser.parse_with_source_info(source));
    let (parsed, info) = parsed.map_err(|errors| syntax_problem(source, &errors))?;
    let mut compiler = Compiler { source, info, on, memory, locals: Vec::new(), tools: Vec::new() };
    let root = compiler.node(&parsed)?;
    compiler.expect(&root, std::slice::from_ref(wanted))?;
    Ok((root, compiler.tools))
}

fn syntax_problem(source: &str, errors: &cel::ParseErrors) -> Problem {
    if errors.errors.iter().any(|error| format!("{error} {:?}", error.source).to_lowercase().contains("recursion")) {
        return Problem::new(format!("the expression is nested deeper than the limit of {MAX_DEPTH}"));
    }
    let Some(error) = errors.errors.first() else { return Problem::new("not a valid expression") };
    let before = |position: isize| usize::try_from(position - 1).unwrap_or(0);
    let line: usize = source.split_inclusive('\n').take(before(error.pos.0)).map(str::len).sum();
    let at = source.char_indices().skip_while(|(at, _)| *at < line).nth(before(error.pos.1));
    let span = at.or(source.trim_end().char_indices().last()).map_or(0..0, |(at, c)| at..at + c.len_utf8());
    let cause = error.msg.trim_start_matches("Syntax error: ");
    let cause = cause.split(" expecting {").next().unwrap_or(cause);
    let cause = if cause.contains("<EOF>'") { "it ends too soon" } else { cause };
    let problem = problem(&span, format!("not a valid expression: {}", text::visible(&text::shorten(cause, 120))));
    match source.get(span.start..).and_then(|rest| rest.split_whitespace().next()) {
        Some("=") => problem.help("compare with `==`"),
        Some("and" | "&") => problem.help("write `&&`"),
        Some("or" | "|") => problem.help("write `||`"),
        _ => problem,
    }
}

impl Compiler<'_> {
    pub fn node(&mut self, expr: &IdedExpr) -> Result<Node, Problem> {
        match self.resolve(expr)? {
            Resolved::Value(node) => Ok(node),
            Resolved::Group(path, span) => {
                Err(problem(&span, format!("`{path}` needs a field")).help(text::hint("", self.names_under(&path))))
            }
        }
    }

    pub fn expect(&self, node: &Node, wanted: &[Type]) -> Result<(), Problem> {
        if wanted.iter().any(|ty| node.ty.fits(ty)) {
            return Ok(());
        }
        let wanted: Vec<_> = wanted.iter().map(Type::describe).collect();
        let (shown, found) = (excerpt(self.source, &node.span), node.ty.describe());
        Err(Self::explain(problem(&node.span, format!("`{shown}` is {found}, not {}", wanted.join(" or "))), &node.ty))
    }

    /// Adds help on the types that can be used in only a few ways.
    pub fn explain(problem: Problem, ty: &Type) -> Problem {
        match ty {
            Type::Set => problem.help("a distinct set takes `size(…)` and `… in …`"),
            _ => problem,
        }
    }

    /// The token that the parser ties a node to: a name, a literal, an operator or an opening bracket.
    pub fn token(&self, expr: &IdedExpr) -> Range<usize> {
        self.info.offset_for(expr.id).map_or(0..self.source.len(), |(start, stop)| start as usize..stop as usize + 1)
    }

    /// The position just past the next `wanted`.
    pub fn past(&self, from: usize, wanted: &str) -> usize {
        self.source.get(from..).and_then(|rest| rest.find(wanted)).map_or(from, |at| from + at + wanted.len())
    }

    fn resolve(&mut self, expr: &IdedExpr) -> Result<Resolved, Problem> {
        let span = self.token(expr);
        Ok(Resolved::Value(match &expr.expr {
            Expr::Ident(name) => return self.identifier(name, span),
            Expr::Select(select) => {
                let parent = self.resolve(&select.operand)?;
                let (Resolved::Value(Node { span: whole, .. }) | Resolved::Group(_, whole)) = &parent;
                let (start, end) = (whole.start, self.past(whole.end, &select.field));
                let name_span = end.saturating_sub(select.field.len())..end;
                match parent {
                    Resolved::Group(group, _) => return self.lookup(&group, &select.field, &name_span, start..end),
                    Resolved::Value(parent) => self.field(parent, &select.field, &name_span)?,
                }
            }
            Expr::Literal(literal) => Self::literal(literal, span)?,
            Expr::Call(call) => self.call(call, span)?,
            Expr::List(list) => {
                let items = list.elements.iter().map(|item| self.node(item)).collect::<Result<Vec<_>, _>>()?;
                items.iter().try_for_each(|item| self.expect(item, &[Type::Any]))?;
                let end = self.past(items.last().map_or(span.start, |item| item.span.end), "]");
                let ty = Type::list(Type::common(items.iter().map(|item| &item.ty)));
                Node { op: Op::List(items), ty, span: span.start..end }
            }
            Expr::Map(map) => self.map(map, span)?,
            _ => return Err(problem(&span, "this part of CEL is not supported")),
        }))
    }

    fn literal(literal: &LiteralValue, span: Range<usize>) -> Result<Node, Problem> {
        let (op, ty) = match literal {
            LiteralValue::Null => (Op::Null, Type::Null),
            LiteralValue::Boolean(truth) => (Op::Bool(**truth), Type::Bool),
            LiteralValue::Int(number) => (Op::Number((**number).into()), Type::Number),
            LiteralValue::UInt(number) => (Op::Number((**number).into()), Type::Number),
            LiteralValue::Double(number) => match Val::from(**number) {
                Val::Number(number) => (Op::Number(number), Type::Number),
                _ => return Err(problem(&span, "the number is out of range")),
            },
            LiteralValue::String(text) => (Op::Text(text.inner().into()), Type::Text),
            LiteralValue::Bytes(_) => return Err(problem(&span, "events hold no bytes").help("write a string")),
        };
        Ok(Node { op, ty, span })
    }

    fn map(&mut self, map: &MapExpr, span: Range<usize>) -> Result<Node, Problem> {
        let mut entries: Vec<(String, Node)> = Vec::new();
        for entry in &map.entries {
            let EntryExpr::MapEntry(entry) = &entry.expr else { return Err(problem(&span, "expected a map")) };
            let (key, value) = (self.node(&entry.key)?, self.node(&entry.value)?);
            self.expect(&value, &[Type::Any])?;
            match key.op {
                Op::Text(name) if entries.iter().all(|(known, _)| *known != name) => entries.push((name, value)),
                _ => return Err(problem(&key.span, "each key of a map must be a different quoted string")),
            }
        }
        let end = self.past(entries.last().map_or(span.start, |(_, value)| value.span.end), "}");
        Ok(Node { op: Op::Map(entries), ty: Type::Map, span: span.start..end })
    }

    fn identifier(&self, name: &str, span: Range<usize>) -> Result<Resolved, Problem> {
        if let Some((depth, (_, ty))) = self.locals.iter().enumerate().rfind(|(_, (local, _))| local == name) {
            Ok(Resolved::Value(Node { op: Op::Local(depth), ty: ty.clone(), span }))
        } else if TYPE_NAMES.contains(&name) {
            Ok(Resolved::Value(Node { op: Op::Text(name.into()), ty: Type::Name(TYPE_NAMES), span }))
        } else {
            self.lookup("", name, &span, span.clone())
        }
    }

    /// Finds `name` in a group of variables. The group of all variables is "".
    fn lookup(
        &self,
        group: &str,
        name: &str,
        name_span: &Range<usize>,
        span: Range<usize>,
    ) -> Result<Resolved, Problem> {
        let path = if group.is_empty() { name.to_owned() } else { format!("{group}.{name}") };
        let names = self.names_under(group);
        if !names.contains(&name) {
            let elsewhere =
                VARIABLES.iter().find(|known| known.path == path || known.path.split('.').next() == Some(&path));
            return Err(if let Some(variable) = elsewhere {
                let events: Vec<_> = variable.on.iter().map(|on| format!("`on: {}`", on.name())).collect();
                let message = format!("a {} has no `{path}`", self.on.name());
                problem(name_span, message).help(format!("it needs {}", events.join(" or ")))
            } else if group == "memory" && names.is_empty() {
                problem(name_span, format!("unknown memory `{name}`")).help("declare it under `memory`")
            } else {
                let message = match group {
                    "" => format!("unknown variable `{name}`"),
                    "memory" => format!("unknown memory `{name}`"),
                    _ => format!("`{group}` has no field `{name}`"),
                };
                problem(name_span, message).help(text::hint(name, names))
            });
        }
        let declared = self.memory.iter().enumerate().find(|(_, (known, _))| group == "memory" && *known == name);
        Ok(if let Some((slot, (_, ty))) = declared {
            Resolved::Value(Node { op: Op::Memory(slot), ty: ty.clone(), span })
        } else if let Some(variable) = VARIABLES.iter().find(|variable| variable.path == path) {
            Resolved::Value(Node { op: Op::Variable(variable), ty: (variable.ty)(), span })
        } else {
            Resolved::Group(path, span)
        })
    }

    fn names_under(&self, group: &str) -> Vec<&str> {
        if group == "memory" {
            return self.memory.iter().map(|(name, _)| *name).collect();
        }
        let paths = VARIABLES.iter().filter(|variable| variable.on.contains(&self.on)).map(|variable| variable.path);
        let within = |path: &'static str| {
            if group.is_empty() { Some(path) } else { path.strip_prefix(group)?.strip_prefix('.') }
        };
        let mut names: Vec<&str> = paths.filter_map(|path| within(path)?.split('.').next()).collect();
        names.dedup();
        if group.is_empty() {
            names.push("memory");
            names.extend(self.locals.iter().map(|(name, _)| name.as_str()));
        }
        names
    }

    fn field(&self, parent: Node, name: &str, name_span: &Range<usize>) -> Result<Node, Problem> {
        let ty = if parent.ty == Type::Target {
            let unknown = || problem(name_span, format!("a target has no field `{name}`"));
            target_field_type(name).ok_or_else(|| unknown().help(text::hint(name, TARGET_FIELDS)))?
        } else {
            self.expect(&parent, &[Type::Map]).map(|()| Type::Any)?
        };
        let span = parent.span.start..name_span.end;
        Ok(Node { op: Op::Field(Box::new(parent), name.into()), ty, span })
    }
}

//! `set`, `compute` and `remove`.

use serde_json::Value;

use super::reader::Reader;
use super::{Settings, compile, needed};
use crate::edit::Edit;
use crate::event::EventKind;
use crate::expr::{Budget, Expression, On, Type, Val};
use crate::memory::Fault;
use crate::problem::{Part, Problem};
use crate::rules::Case;
use crate::text;

pub struct Changes(Vec<(Vec<String>, Change)>);

enum Change {
    Set(Value),
    Compute(Expression),
    Remove,
}

impl Changes {
    pub fn build(settings: &Settings, memory: &[(&str, Type)]) -> Result<Self, Problem> {
        let mut changes = Self(Vec::new());
        for (path, value) in &settings.set {
            changes
                .add(path, Change::Set(value.clone()))
                .map_err(|problem| problem.part(Part::Key).under(&["set", path]))?;
        }
        for (path, source) in &settings.compute {
            let placed = |problem: Problem| problem.under(&["compute", path]);
            let expression = compile(source, On::ToolCall, memory, &Type::Any).map_err(placed)?;
            changes.add(path, Change::Compute(expression)).map_err(|problem| placed(problem.part(Part::Key)))?;
        }
        for (index, path) in settings.remove.iter().enumerate() {
            changes.add(path, Change::Remove).map_err(|problem| problem.under(&["remove", &index.to_string()]))?;
        }
        Ok(changes)
    }

    fn add(&mut self, written: &str, change: Change) -> Result<(), Problem> {
        if let Some(rest) = written.strip_prefix("args.") {
            let help = format!("write `{rest}`, or `.{written}` for an argument that is itself called `args`");
            return Err(Problem::new("a path starts inside the arguments").help(text::visible(&help)));
        }
        let escaped = written.strip_prefix('.').unwrap_or(written).replace("\\.", "\0");
        let path: Vec<String> = escaped.split('.').map(|key| key.replace('\0', ".")).collect();
        if path.iter().any(|key| key.is_empty() || key.contains(['[', '*'])) {
            return Err(
                Problem::new("not a path of keys").help("write a name, or names with dots such as `options.force`")
            );
        }
        if let Some((other, _)) = self.0.iter().find(|(other, _)| other.starts_with(&path) || path.starts_with(other)) {
            return Err(Problem::new(format!("this overlaps the change to `{}`", other.join("."))));
        }
        self.0.push((path, change));
        Ok(())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.0.iter().filter_map(|(_, change)| match change {
            Change::Compute(expression) => Some(expression),
            _ => None,
        })
    }

    /// The edits that would change the call, and a few words on each.
    pub fn edits(&self, case: &Case, reader: &Reader) -> Result<(Vec<Edit>, Vec<String>), Fault> {
        let EventKind::ToolCall(call) = case.event else { return Ok(Default::default()) };
        let (mut edits, mut words) = (Vec::new(), Vec::new());
        for (path, change) in &self.0 {
            let old = path.iter().try_fold(&call.arguments, |value, key| value.get(key));
            let new = match change {
                Change::Remove => None,
                Change::Set(value) => Some(value.clone()),
                Change::Compute(expression) => {
                    let value = expression.evaluate(case, reader).map_err(|stop| needed(expression, stop))?;
                    let json = value.to_json(&Budget::default());
                    Some(json.map_err(|trouble| Fault(format!("`{}` {trouble}", expression.excerpt())))?)
                }
            };
            let (verb, edit) = match (old, new) {
                (None, None) => continue,
                (Some(old), Some(new)) if same(old, &new) => continue,
                (_, Some(new)) => ("set", Edit::Set(path.clone(), new)),
                (_, None) => ("removed", Edit::Remove(path.clone())),
            };
            edits.push(edit);
            words.push(format!("{verb} {}", text::name(&path.join("."))));
        }
        Ok((edits, words))
    }
}

/// `100.0` need not be changed to `100`.
fn same(old: &Value, new: &Value) -> bool {
    old == new || matches!((Val::from(old), Val::from(new)), (Val::Number(old), Val::Number(new)) if old == new)
}

//! The values of parameters and substitutions.

use std::rc::Rc;

use super::state::Value;
use super::{Walker, names};
use crate::Act;
use crate::parse::tree::{Operator, Parameter, Part, Script};

/// The name under which bash passes a process substitution.
const PROCESS_PATH: &str = "/dev/fd/63";

impl Walker {
    /// What one part of a word stands for, before splitting.
    pub(super) fn value(&mut self, part: &Part) -> Value {
        let value = match part {
            Part::Bare(text) | Part::Quoted(text) => Value::Text(Rc::clone(text)),
            Part::Parameter { parameter, .. } => self.nested(|walker| walker.parameter(parameter)),
            Part::Substitution { script, .. } => self.substitute(script),
            Part::Process(script) => {
                let outer = std::mem::replace(&mut self.streaming, true);
                self.substitute(script);
                self.streaming = outer;
                Value::Text(PROCESS_PATH.into())
            }
            Part::Arithmetic(expression) => {
                self.nested(|walker| walker.arithmetic(expression));
                Value::Number
            }
            Part::Opaque => {
                self.unknown_code();
                Value::Unknown
            }
        };
        if self.spend(value.size()) { value } else { Value::Unknown }
    }

    fn substitute(&mut self, script: &Script) -> Value {
        self.printed = Value::Unknown;
        self.shared(|walker| walker.subshell(|walker| walker.script(script)));
        match (script.as_slice(), std::mem::take(&mut self.printed)) {
            ([only], Value::Text(text)) if only.rest.is_empty() => Value::Text(text.trim_end_matches('\n').into()),
            ([only], printed) if only.rest.is_empty() => printed,
            _ => Value::Unknown,
        }
    }

    fn parameter(&mut self, parameter: &Parameter) -> Value {
        let Parameter { name, subscript, operator, operand, .. } = parameter;
        self.arithmetic(subscript);
        let value = self.read_variable(name, !matches!(operator, Operator::Length | Operator::Alternative));
        // The operand is only expanded on a condition.
        let before = (!operand.is_empty()).then(|| self.state.clone());
        if *operator == Operator::Slice {
            self.arithmetic(operand);
        } else {
            self.single(operand);
        }
        self.settle(before);
        let is_set = subscript.is_empty() && value.size() > 0;
        match operator {
            Operator::None => value,
            Operator::Length => Value::Number,
            Operator::Default | Operator::Assign if is_set => value,
            Operator::Edit if value == Value::Number && operand.is_empty() => value,
            Operator::Default | Operator::Alternative | Operator::Slice | Operator::Edit => Value::Unknown,
            Operator::Assign => {
                let before = self.state.clone();
                self.assign(name, Value::Unknown);
                self.settle(Some(before));
                Value::Unknown
            }
            Operator::Indirect | Operator::Opaque => {
                if *operator == Operator::Indirect {
                    self.record(Act::Reveal);
                }
                self.unknown_code();
                Value::Unknown
            }
        }
    }

    /// `shown` says whether the value itself is passed on.
    pub(super) fn read_variable(&mut self, name: &str, shown: bool) -> Value {
        self.spend(name.len());
        let variable = self.variable(name);
        self.receive(variable.source);
        if shown && variable.inherited && names::is_secret(name) {
            self.record(Act::Reveal);
        }
        if name == "_" {
            self.receive(self.last_command);
            return Value::Unknown;
        }
        if self.state.variables.contains_key(name) {
            return variable.value;
        }
        match name {
            "HOME" => {
                self.expanded_home = true;
                Value::Text("~".into())
            }
            "PWD" => self.working_directory(),
            "TMPDIR" => Value::Text("/tmp".into()),
            _ if names::is_number(name) => Value::Number,
            _ => {
                let index = name.parse::<usize>().ok().and_then(|position| position.checked_sub(1));
                index.and_then(|index| self.state.arguments.as_ref()?.get(index).cloned()).unwrap_or_default()
            }
        }
    }
}

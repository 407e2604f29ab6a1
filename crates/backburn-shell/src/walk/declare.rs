//! Assignments, and the builtins that set variables.

use std::rc::Rc;

use super::state::{Definition, Value, Variable};
use super::{Walker, known, names, text_of};
use crate::parse::is_name;
use crate::parse::tree::{Assigned, Assignment};
use crate::{Act, Word};

impl Walker {
    pub(super) fn variable(&self, name: &str) -> Variable {
        self.state.variables.get(name).cloned().unwrap_or(Variable::INHERITED)
    }

    pub(super) fn store(&mut self, name: &str, variable: Variable) {
        let copying =
            if !self.exhausted && Rc::strong_count(&self.state.variables) > 1 { self.state.size() } else { 0 };
        if self.spend(copying + name.len()) {
            let variables = Rc::make_mut(&mut self.state.variables);
            if variable == Variable::INHERITED && !names::changes_the_shell(name) && name != "TMPDIR" {
                variables.remove(name);
            } else {
                variables.insert(name.into(), variable);
            }
        }
    }

    pub(super) fn update(&mut self, name: &str, change: impl FnOnce(&mut Variable)) {
        let mut variable = self.variable(name);
        change(&mut variable);
        self.store(name, variable);
    }

    pub(super) fn assign(&mut self, name: &str, value: Value) {
        // A name with a subscript is evaluated.
        if !is_name(name) || names::changes_the_shell(name) {
            self.unknown_code();
        }
        let old = self.variable(name);
        let new = if old.untracked {
            self.receive(old.source);
            Variable { value: Value::Unknown, source: Some(self.group), ..old }
        } else {
            let source = (!matches!(value, Value::Text(_))).then_some(self.group);
            Variable { value, source, inherited: false, ..old }
        };
        self.store(name, new);
    }

    /// The value that an assignment gives its variable.
    pub(super) fn evaluate(&mut self, assignment: &Assignment) -> Value {
        let mut value = Value::Unknown;
        match &assignment.value {
            Assigned::Scalar(token) => value = self.assigned(token),
            Assigned::Array(items) => items.iter().for_each(|item| _ = self.fields(item)),
            Assigned::Element { subscript, value } => {
                self.arithmetic(subscript);
                self.assigned(value);
            }
        }
        if !matches!(assignment.value, Assigned::Scalar(_)) {
            self.update(&assignment.name, |variable| variable.untracked = true);
        }
        if !assignment.appends {
            return value;
        }
        match (self.read_variable(&assignment.name, true), value) {
            (Value::Text(old), Value::Text(new)) if self.spend(old.len()) => Value::Text(format!("{old}{new}").into()),
            _ => Value::Unknown,
        }
    }

    pub(super) fn perform(&mut self, assignment: &Assignment) {
        let value = self.evaluate(assignment);
        self.assign(&assignment.name, value);
    }

    /// `export`, `declare`, `typeset`, `local` and `readonly`.
    pub(super) fn declare(&mut self, builtin: &str, arguments: &[Word], declared: &[(&Assignment, Value)]) {
        let (options, operands) = split_options(arguments);
        // Other options have values evaluated or changed, make references, or export functions.
        if options.contains(|letter| !"-xrgpaA".contains(letter)) {
            self.unknown_code();
        }
        if (options.contains('p') || (operands.is_empty() && declared.is_empty())) && builtin != "local" {
            self.record(Act::Reveal);
        }
        let mut variables: Vec<_> =
            declared.iter().map(|(to, value)| (to.name.as_str(), Some(value.clone()))).collect();
        for operand in operands {
            variables.push(match known(operand).and_then(|text| text.split_once('=')) {
                Some((name, value)) => (name, Some(Value::Text(value.into()))),
                None => (text_of(operand), None),
            });
        }
        let array = options.contains(['a', 'A']);
        // Outside a function, bash refuses `local` and zsh assigns.
        let untracked = array || options.contains('p') || (builtin == "local" && self.calls.is_empty());
        for (name, value) in variables {
            if !self.spend(declared.len()) {
                return;
            }
            // Text in brackets that is declared to an array is read as shell words.
            let in_brackets = !matches!(&value, Some(Value::Text(text)) if !text.starts_with('('));
            let literal = declared.iter().any(|(to, _)| to.name == name && matches!(to.value, Assigned::Array(_)));
            let evaluated = value.is_some() && in_brackets && !literal && (array || self.variable(name).untracked);
            if !is_name(name) || evaluated {
                self.unknown_code();
            }
            self.update(name, |variable| variable.untracked |= untracked);
            match value {
                Some(value) => self.assign(name, value),
                None if matches!(builtin, "export" | "readonly") => {}
                None => {
                    let before = self.state.clone();
                    self.assign(name, Value::Text("".into()));
                    self.settle(Some(before));
                }
            }
            self.update(name, |variable| {
                variable.exported |= builtin == "export" || options.contains('x');
                variable.untracked |= builtin == "readonly" || options.contains('r');
            });
        }
    }

    pub(super) fn unset(&mut self, arguments: &[Word]) {
        let (options, operands) = split_options(arguments);
        for name in operands.iter().map(text_of) {
            if self.state.functions.contains_key(name) {
                self.set_function(name, Definition::Doubtful);
            }
            if !options.contains('f') {
                // In a function, this may uncover the caller's variable of that name.
                let old = self.variable(name);
                self.assign(name, Value::Unknown);
                self.update(name, |new| *new = Variable { value: Value::Unknown, exported: false, ..old });
            }
        }
    }

    /// `read`, `mapfile` and `getopts`.
    pub(super) fn read(&mut self, builtin: &str, arguments: &[Word]) {
        let (with_value, default) = match builtin {
            "read" => ("dinNptu", "REPLY"),
            "getopts" => ("", "OPTARG"),
            _ => ("dnOsuc", "MAPFILE"),
        };
        self.assign(default, Value::Unknown);
        let mut arguments = arguments.iter().skip(usize::from(builtin == "getopts"));
        while let Some(argument) = arguments.next() {
            let Some(letters) = known(argument).and_then(|text| text.strip_prefix('-')) else {
                self.assign(text_of(argument), Value::Unknown);
                continue;
            };
            let (flags, value) = letters.split_once(|letter| with_value.contains(letter)).unwrap_or((letters, "-"));
            if value.is_empty() {
                arguments.next();
            }
            // `mapfile -C` names a command, and `read -aNAME` hides a name.
            if flags.trim_end_matches('a').contains(|letter| !"-rset".contains(letter)) || flags.contains("aa") {
                self.unknown_code();
            }
        }
    }

    /// `printf -v NAME` assigns, and `test -v NAME` evaluates a subscript.
    pub(super) fn check_printf_and_test(&mut self, words: &[Word]) {
        let mut texts = words.iter().map(text_of);
        match texts.next() {
            Some("printf") => match texts.next().and_then(|option| option.strip_prefix("-v")) {
                Some("") => self.assign(texts.next().unwrap_or_default(), Value::Unknown),
                Some(name) => self.assign(name, Value::Unknown),
                None => {}
            },
            Some("test" | "[") if words.windows(2).any(tests_element) => self.unknown_code(),
            _ => {}
        }
    }
}

fn tests_element(pair: &[Word]) -> bool {
    matches!(pair, [option, name] if known(option) == Some("-v") && !is_name(text_of(name)))
}

/// The letters of the leading options, and the words after them.
fn split_options(arguments: &[Word]) -> (String, &[Word]) {
    let options = arguments.iter().map_while(known).take_while(|text| text.starts_with(['-', '+']));
    (options.clone().collect(), arguments.get(options.count()..).unwrap_or_default())
}

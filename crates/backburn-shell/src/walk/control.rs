//! Lists, pipelines, branches, loops and functions.

use std::mem;
use std::rc::Rc;

use super::state::{Definition, State, Value};
use super::{Failure, Walker, names};
use crate::parse::tree::{Arm, Chain, Command, Form, Function, Join, Pipeline, Script, Token};

/// Enough for a loop's state to stop changing, since each pass can only forget values and add places.
const MAX_PASSES: usize = 16;

impl Walker {
    pub(super) fn script(&mut self, script: &[Chain]) -> Failure {
        let mut failure = None;
        for chain in script {
            if self.exhausted {
                break;
            }
            self.settle(failure.take());
            if chain.background {
                self.subshell(|walker| walker.chain(chain));
            } else {
                failure = self.chain(chain);
            }
        }
        failure
    }

    /// Runs a script whose success doesn't matter.
    fn block(&mut self, script: &Script) {
        let failure = self.script(script);
        self.settle(failure);
    }

    pub(super) fn if_failed(&self, failure: Failure) -> State {
        failure.unwrap_or_else(|| self.state.clone())
    }

    fn chain(&mut self, chain: &Chain) -> Failure {
        let mut failure = self.pipeline(&chain.first);
        for (join, pipeline) in &chain.rest {
            let mut skipped = self.if_failed(failure);
            if matches!(join, Join::Or) {
                mem::swap(&mut self.state, &mut skipped);
            }
            let next = self.pipeline(pipeline);
            let failed = self.if_failed(next);
            failure = Some(match join {
                Join::And => self.either(skipped, &failed),
                Join::Or => {
                    self.settle(Some(skipped));
                    failed
                }
            });
        }
        failure
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Failure {
        self.start_group();
        self.reads_names = false;
        if let [command] = pipeline.commands.as_slice() {
            let failure = self.command(command, None);
            return failure.map(|failed| if pipeline.negated { mem::replace(&mut self.state, failed) } else { failed });
        }
        let before = self.state.clone();
        let mut piped = None;
        for command in &pipeline.commands {
            self.state = before.clone();
            let (first, read_names) = (self.found.commands.len(), self.reads_names);
            let failure = self.shared(|walker| walker.command(command, piped.take()));
            let is_plain = matches!(command.form, Form::Simple { .. }) && read_names == self.reads_names;
            self.reads_names =
                is_plain && matches!(self.found.commands.get(first..), Some([only]) if prints_names(only, read_names));
            self.settle(failure);
            piped = Some(self.printed.clone());
        }
        self.reads_names = false;
        // zsh runs the last command in the shell itself, and bash doesn't.
        self.settle(Some(before));
        None
    }

    fn command(&mut self, command: &Command, piped: Option<Value>) -> Failure {
        let failure = self.nested(|walker| match &command.form {
            Form::Simple { assignments, arguments } => walker.simple(assignments, arguments, &command.redirects, piped),
            form => walker.redirected(&command.redirects, piped, |walker, _| {
                let failure = if command.redirects.is_empty() {
                    walker.compound(form)
                } else {
                    walker.shared(|walker| walker.compound(form))
                };
                walker.printed = Value::Unknown;
                failure
            }),
        });
        if self.exhausted {
            return None;
        }
        let mut traps = mem::take(&mut self.traps);
        for (_, states) in &mut traps {
            let now = State { ended: states.ended, ..self.state.clone() };
            *states = self.either(states.clone(), &now);
        }
        self.traps = traps;
        failure
    }

    fn compound(&mut self, form: &Form) -> Failure {
        match form {
            Form::Simple { .. } => {}
            Form::Group(script) => return self.script(script),
            Form::Subshell(script) => self.subshell(|walker| walker.script(script)),
            Form::If { branches, otherwise } => self.conditional(branches, otherwise),
            Form::Loop { condition, body } => self.looping(|walker| {
                walker.repeat(|walker| {
                    walker.block(condition);
                    let tested = walker.state.clone();
                    walker.block(body);
                    walker.settle(Some(tested));
                });
            }),
            Form::For { name, items, chosen, body } => {
                self.looping(|walker| walker.for_loop(name, items.as_deref(), *chosen, body));
            }
            Form::Case { subject, arms } => self.case(subject, arms),
            Form::Test(tokens) => self.test(tokens),
            Form::Arithmetic(expression) => self.arithmetic(expression),
            Form::Function(function) => self.define(function),
        }
        None
    }

    fn conditional(&mut self, branches: &[(Script, Script)], otherwise: &Script) {
        let mut ends = Vec::new();
        for (condition, body) in branches {
            let failure = self.script(condition);
            let failed = self.if_failed(failure);
            self.block(body);
            ends.push(mem::replace(&mut self.state, failed));
        }
        self.block(otherwise);
        ends.into_iter().for_each(|end| self.settle(Some(end)));
    }

    fn case(&mut self, subject: &Token, arms: &[Arm]) {
        self.single(&subject.parts);
        let mut ends = Vec::new();
        for arm in arms {
            for pattern in &arm.patterns {
                self.single(&pattern.parts);
            }
            let unmatched = self.state.clone();
            self.block(&arm.body);
            if arm.falls_through {
                self.settle(Some(unmatched));
            } else {
                ends.push(mem::replace(&mut self.state, unmatched));
            }
        }
        ends.into_iter().for_each(|end| self.settle(Some(end)));
    }

    /// A loop is one group, since each pass may use what the last one found. It may also not run at all.
    fn looping(&mut self, walk: impl FnOnce(&mut Self)) {
        let (before, outer_jumps) = (self.state.clone(), self.jumps.take());
        self.shared(walk);
        self.settle(Some(before));
        // `break 2` and `return` leave more than this loop.
        self.add_jump(outer_jumps);
    }

    pub(super) fn add_jump(&mut self, state: Option<State>) {
        self.jumps = match (self.jumps.take(), state) {
            (Some(first), Some(second)) => Some(self.either(first, &second)),
            (first, second) => first.or(second),
        };
    }

    /// Walks a loop's body until another pass would find nothing new.
    fn repeat(&mut self, mut pass: impl FnMut(&mut Self)) {
        for _ in 0..MAX_PASSES {
            let before = self.state.clone();
            pass(self);
            self.settle(self.jumps.clone());
            let after = self.state.clone();
            self.state = self.either(before.clone(), &after);
            if !self.spend(before.size()) || self.state == before {
                return;
            }
        }
        self.unknown_code();
    }

    fn for_loop(&mut self, name: &str, items: Option<&[Token]>, chosen: bool, body: &Script) {
        let mut values: Vec<Value> = match items {
            Some(items) => items.iter().flat_map(|item| self.fields(item)).collect(),
            None => self.state.arguments.as_deref().unwrap_or_default().to_vec(),
        };
        if chosen {
            self.assign("REPLY", Value::Unknown);
        }
        if chosen || values.is_empty() {
            values = vec![Value::Unknown];
        }
        for value in values {
            let pass = |walker: &mut Self| {
                walker.assign(name, value.clone());
                walker.block(body);
            };
            if self.exhausted {
                return;
            } else if matches!(value, Value::Text(_)) {
                pass(self);
                self.settle(self.jumps.clone());
            } else {
                self.repeat(pass);
            }
        }
    }

    fn define(&mut self, function: &Rc<Function>) {
        if names::is_hook(&function.name) {
            self.unknown_code();
        }
        self.set_function(&function.name, Definition::Certain(Rc::clone(function)));
        self.definitions.push((Rc::clone(function), self.state.clone()));
    }

    pub(super) fn set_function(&mut self, name: &str, definition: Definition) {
        if !self.exhausted && self.spend(self.state.size() + name.len()) {
            Rc::make_mut(&mut self.state.functions).insert(name.into(), definition);
        }
    }

    pub(super) fn call(&mut self, function: &Rc<Function>, arguments: Option<Rc<[Value]>>) {
        if self.calls.iter().any(|running| Rc::ptr_eq(running, function)) {
            return self.unknown_code();
        }
        function.called.set(true);
        let (before, outer_jumps) = (self.state.clone(), self.jumps.take());
        self.state.arguments = arguments;
        self.calls.push(Rc::clone(function));
        let failure = self.shared(|walker| walker.command(&function.body, None));
        self.calls.pop();
        self.settle(failure);
        self.settle(self.jumps.clone());
        self.add_jump(outer_jumps);
        // What it assigned may have been local, so either value may hold now.
        self.state.arguments = before.arguments.clone();
        self.settle(Some(State {
            places: self.state.places.clone(),
            functions: self.state.functions.clone(),
            ..before
        }));
    }
}

/// Whether a command lists files beneath the current folder, or only picks from such a list.
fn prints_names(command: &str, reads_names: bool) -> bool {
    let words: Vec<_> = command.split(' ').collect();
    let stays_below =
        !command.contains(['$', '`']) && !words.iter().any(|word| word.starts_with(['/', '~']) || word.contains(".."));
    let operands = words.iter().skip(1).filter(|word| !word.starts_with('-') && word.parse::<u32>().is_err()).count();
    let has_flag =
        |letter| words.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter));
    match words.as_slice() {
        ["find" | "fd" | "ls", ..] => stays_below && !command.contains("printf") && !command.contains("--format"),
        ["git", "ls-files", ..] => !command.contains("--format"),
        ["git", "diff", ..] => {
            words.contains(&"--name-only") && !command.contains("-prefix") && !command.contains("--no-index")
        }
        ["grep" | "rg", ..] if has_flag('l') || words.contains(&"--files") => {
            stays_below && !command.contains("--label")
        }
        ["grep", ..] => reads_names && operands <= 1 && !has_flag('o') && !has_flag('r') && !command.contains("--"),
        ["sort" | "uniq" | "head" | "tail", ..] => reads_names && operands == 0 && !has_flag('c'),
        _ => false,
    }
}

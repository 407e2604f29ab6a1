//! Simple commands: finds the function, builtin or program, and applies what it does.

use std::mem;
use std::rc::Rc;

use super::state::{Definition, State, Value, Variable};
use super::{Failure, WORK_PER_ITEM, Walker, joined, known, names, text_of};
use crate::invocation::{Code, Inner, Input, Invocation};
use crate::parse::tree::{Argument, Assignment, Redirect};
use crate::{Act, Word, programs};

type Environment = Vec<(String, Word)>;

/// A simple command after expansion.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub words: &'a [Word],
    /// The assignments before its name.
    pub settings: &'a [(String, Word)],
    /// Its own standard input, if it has one.
    pub input: Option<&'a Value>,
}

impl Walker {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        arguments: &[Argument],
        redirects: &[Redirect],
        piped: Option<Value>,
    ) -> Failure {
        let mut words = Vec::with_capacity(arguments.len());
        let mut declared = Vec::new();
        let streaming = self.streaming || piped.is_some();
        let outer = mem::replace(&mut self.streaming, streaming);
        for argument in arguments {
            match argument {
                Argument::Word(token) => words.extend(self.words(token)),
                Argument::Assignment(assignment) => declared.push((assignment, self.evaluate(assignment))),
            }
        }
        self.streaming = outer;
        if words.is_empty() {
            // Shells differ on whether the redirections see the assignments.
            let before = (!redirects.is_empty()).then(|| self.state.clone());
            assignments.iter().for_each(|assignment| self.perform(assignment));
            self.settle(before);
            self.redirected(redirects, piped, |_, _| None);
            self.printed = Value::Unknown;
            return None;
        }
        self.redirected(redirects, piped, |walker, input| {
            let settings = walker.settings(assignments, &words);
            let failure =
                walker.dispatch(Call { words: &words, settings: &settings, input: input.as_ref() }, &declared);
            walker.last_command = Some(walker.group);
            failure
        })
    }

    /// Each assignment before a command sees the earlier ones, and none outlasts it.
    fn settings(&mut self, assignments: &[Assignment], words: &[Word]) -> Environment {
        let mut settings = Environment::new();
        let mut saved = Vec::new();
        for assignment in assignments {
            let name = assignment.name.as_str();
            let value = self.evaluate(assignment);
            if name == "IFS" && words.first().and_then(known) == Some("read") {
                continue;
            }
            settings.push((name.to_owned(), value.to_word(|| format!("${name}"))));
            saved.push((name, self.variable(name)));
            self.assign(name, value);
        }
        saved.into_iter().rev().for_each(|(name, variable)| self.store(name, variable));
        settings
    }

    fn dispatch(&mut self, call: Call, declared: &[(&Assignment, Value)]) -> Failure {
        let definition = call.words.first().and_then(known).and_then(|name| self.state.functions.get(name)).cloned();
        match definition {
            Some(Definition::Certain(function)) if declared.is_empty() => self.with_settings(call, |walker| {
                let arguments = call.words.iter().skip(1).map(|word| known(word).map(|_| Value::from(word)));
                walker.call(&function, arguments.collect());
                None
            }),
            Some(_) => {
                self.unknown_code();
                self.builtin_or_program(call, declared)
            }
            None => self.builtin_or_program(call, declared),
        }
    }

    pub(super) fn builtin_or_program(&mut self, call: Call, declared: &[(&Assignment, Value)]) -> Failure {
        if let Some(builtin) = Self::builtin(call.words) {
            return self.with_settings(call, |walker| builtin(walker, call, declared));
        }
        self.check_printf_and_test(call.words);
        let mut environment = self.exported();
        if !self.spend(environment.len() * call.settings.len()) {
            return None;
        }
        environment.retain(|(name, _)| call.settings.iter().all(|(set, _)| set != name));
        environment.extend_from_slice(call.settings);
        self.program(call.words, &environment, call.input, false);
        self.printed = self.output(call);
        None
    }

    /// Runs something inside the shell, where the assignments before it may outlast it.
    fn with_settings(&mut self, call: Call, run: impl FnOnce(&mut Self) -> Failure) -> Failure {
        let before = (!call.settings.is_empty()).then(|| self.state.clone());
        for (name, value) in call.settings {
            self.assign(name, value.into());
            self.update(name, |variable| variable.exported = true);
        }
        let failure = run(self);
        self.printed = Value::Unknown;
        let Some(before) = before else { return failure };
        self.settle(failure);
        self.settle(Some(before));
        None
    }

    fn exported(&mut self) -> Environment {
        let variables = Rc::clone(&self.state.variables);
        let mut environment = Environment::new();
        self.spend(variables.len());
        for (name, variable) in variables.iter() {
            if (variable.exported || names::is_usually_exported(name)) && self.spend(name.len() + variable.value.size())
            {
                self.receive(variable.source);
                environment.push((name.as_ref().to_owned(), variable.value.to_word(|| format!("${name}"))));
            }
        }
        environment
    }

    /// `wrapped` says that another program runs this one, and may have changed its environment.
    fn program(&mut self, words: &[Word], environment: &[(String, Word)], input: Option<&Value>, wrapped: bool) {
        let size = words
            .iter()
            .chain(environment.iter().map(|(_, value)| value))
            .map(|word| text_of(word).len() + WORK_PER_ITEM);
        if !self.spend(size.sum::<usize>() + input.map_or(0, Value::size)) {
            return;
        }
        let Some(program) = words.first().and_then(known) else {
            self.found.commands.push(joined(words));
            return self.unknown_code();
        };
        let behaviour = programs::describe(&Invocation {
            words,
            environment,
            input: match input {
                Some(Value::Text(text)) => Input::Text(text),
                Some(_) if self.reads_names => Input::Names,
                None if !self.streaming && !self.input_replaced => Input::None,
                _ => Input::Stream,
            },
        });
        self.found.commands.extend(behaviour.shown);
        for hazard in behaviour.hazards {
            if !self.found.hazards.contains(&hazard) {
                self.found.hazards.push(hazard);
            }
        }
        for act in behaviour.acts {
            match act {
                // What comes through a descriptor differs each time, so the command is nothing to trust by name.
                Act::Run { name: Some(name), installs } if name.contains("/dev/") => {
                    self.record(Act::Run { name: None, installs });
                }
                act => self.act(act),
            }
        }
        for (link, target) in &behaviour.links {
            self.add_link(link, target);
        }
        for inner in behaviour.inner {
            self.nested(|walker| {
                walker.subshell(|walker| {
                    walker.inner(inner, program, environment, input, wrapped);
                    None
                });
            });
        }
    }

    fn inner(&mut self, inner: Inner, program: &str, outer: &[(String, Word)], input: Option<&Value>, wrapped: bool) {
        if !self.spend(outer.len() * inner.environment.len()) {
            return;
        }
        if let Some(directory) = &inner.directory {
            self.enter(directory);
        }
        if inner.environment.iter().any(|(name, _)| names::changes_the_shell(name)) {
            self.unknown_code();
        }
        let kept = outer.iter().filter(|(name, _)| inner.environment.iter().all(|(set, _)| set != name));
        let environment: Environment = kept.chain(&inner.environment).cloned().collect();
        match inner.code {
            Code::Words(words) if words.is_empty() => {}
            Code::Words(words) => self.program(&words, &environment, input, true),
            Code::Script(text) => {
                let variables = environment.iter().map(|(name, value)| {
                    let value = if wrapped || names::is_usually_exported(name) { Value::Unknown } else { value.into() };
                    (name.as_str().into(), Variable { value, exported: true, ..Variable::INHERITED })
                });
                let places = self.state.places.clone();
                self.state = State { places, variables: Rc::new(variables.collect()), ..State::default() };
                let plain = !matches!(program.rsplit('/').next(), Some("bash" | "zsh"));
                let outer = mem::replace(&mut self.plain_shell, plain);
                self.shared(|walker| walker.text(&text));
                self.plain_shell = outer;
            }
        }
    }
}

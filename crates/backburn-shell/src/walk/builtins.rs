//! The builtins that change the shell or run other commands.

use std::rc::Rc;

use super::simple::Call;
use super::state::{State, Value};
use super::{Failure, Walker, joined, known, text_of};
use crate::parse::tree::Assignment;
use crate::{Act, Word};

type Builtin = fn(&mut Walker, Call, &[(&Assignment, Value)]) -> Failure;

/// The options of `set` that leave the meaning of commands alone.
const HARMLESS_LETTERS: &str = "euxvEC";
const HARMLESS_OPTIONS: [&str; 7] = ["pipefail", "errexit", "nounset", "xtrace", "verbose", "errtrace", "noclobber"];

impl Walker {
    pub(super) fn builtin(words: &[Word]) -> Option<Builtin> {
        match words.first().and_then(known)? {
            "command" | "builtin" | "exec" | "noglob" | "nocorrect" => Some(|walker, call, _| walker.precommand(call)),
            "eval" => Some(|walker, call, _| walker.eval(call.words.get(1..).unwrap_or_default())),
            "cd" | "pushd" | "popd" | "export" | "declare" | "typeset" | "local" | "readonly" | "unset" | "read"
            | "mapfile" | "readarray" | "getopts" | "let" | "set" | "shift" | "source" | "." | "alias" | "unalias"
            | "trap" | "exit" | "return" | "break" | "continue" | ":" | "wait" | "shopt" | "setopt" | "unsetopt"
            | "enable" | "disable" | "emulate" | "autoload" | "zmodload" | "bind" | "fc" | "compgen" | "complete" => {
                Some(Self::run_builtin)
            }
            // With `-p` and `-x`, these bind a name to a program and run a command.
            "hash" | "jobs" if words.iter().skip(1).any(|word| known(word).is_none_or(is_more_than_a_query)) => {
                Some(Self::run_builtin)
            }
            _ => None,
        }
    }

    fn run_builtin(&mut self, call: Call, declared: &[(&Assignment, Value)]) -> Failure {
        let (name, arguments) = call.words.split_first()?;
        let name = text_of(name);
        let mut shown = joined(call.words);
        for (assignment, value) in declared {
            shown.extend([" ", &assignment.name, "=", text_of(&value.to_word(|| "…".to_owned()))]);
        }
        self.found.commands.push(shown);
        match name {
            "cd" | "pushd" | "popd" => return self.change_directory(name, arguments),
            "export" | "declare" | "typeset" | "local" | "readonly" => self.declare(name, arguments, declared),
            "unset" => self.unset(arguments),
            "read" | "mapfile" | "readarray" | "getopts" => self.read(name, arguments),
            "let" => arguments.iter().for_each(|argument| match argument {
                Word::Known(expression) => self.calculate(expression),
                _ => self.unknown_code(),
            }),
            "set" => self.set(arguments),
            "shift" => {
                let known = self.state.arguments.take().filter(|all| arguments.is_empty() && self.spend(all.len() * 8));
                self.state.arguments = known.and_then(|all| all.get(1..).map(Rc::from));
            }
            "source" | "." => self.source(arguments),
            "alias" => self.alias(arguments),
            "trap" => self.trap(arguments),
            "exit" => {
                self.state.ended |=
                    arguments.iter().all(|word| known(word).is_some_and(is_status)) && arguments.len() < 2
            }
            "return" | "break" | "continue" => self.add_jump(Some(self.state.clone())),
            ":" | "unalias" => {}
            // `wait -p NAME` assigns.
            "wait" if !arguments.iter().any(|word| text_of(word).starts_with('-') && text_of(word).contains('p')) => {}
            _ => self.unknown_code(),
        }
        None
    }

    /// A word before a command, which keeps a function of that name from being called.
    fn precommand(&mut self, call: Call) -> Failure {
        let (name, mut words) = call.words.split_first()?;
        while let Some((Word::Known(option), rest)) = words.split_first().filter(|(w, _)| text_of(w).starts_with('-')) {
            match (text_of(name), option.as_str()) {
                ("command", "-v" | "-V" | "-pv") => {
                    self.found.commands.push(joined(call.words));
                    return None;
                }
                ("command", "-p") | (_, "--") => {}
                _ => self.unknown_code(),
            }
            words = rest.get(usize::from(option == "-a")..).unwrap_or_default();
        }
        if words.is_empty() {
            // The redirections of a bare `exec` stay.
            self.reach_later_commands();
            self.input_replaced |= call.input.is_some();
            return None;
        }
        let before = self.state.clone();
        let failure = self.nested(|walker| walker.builtin_or_program(Call { words, settings: &[], ..call }, &[]));
        // zsh's `command` runs no builtins.
        if text_of(name) == "command" {
            self.settle(Some(before));
        }
        failure
    }

    fn eval(&mut self, arguments: &[Word]) -> Failure {
        let arguments = arguments.strip_prefix(&[Word::Known("--".to_owned())]).unwrap_or(arguments);
        if arguments.iter().any(|argument| known(argument).is_none()) {
            self.found.commands.push(format!("eval {}", joined(arguments)));
            self.foreign_code();
            return None;
        }
        self.shared(|walker| walker.text(&joined(arguments)))
    }

    /// Unknown code in this very shell, which may set any variable.
    fn foreign_code(&mut self) {
        self.unknown_code();
        self.reach_later_commands();
        if self.spend(self.state.size()) {
            Rc::make_mut(&mut self.state.variables).values_mut().for_each(|variable| variable.value = Value::Unknown);
        }
    }

    fn source(&mut self, arguments: &[Word]) {
        match arguments {
            [Word::Known(path)] if path.ends_with("bin/activate") || path.ends_with("Scripts/activate") => {
                self.record(Act::Run { name: Some(format!("source {path}")), installs: false });
            }
            _ => {
                if let Some(path) = arguments.first() {
                    self.act(Act::Read { path: path.clone(), recursive: false });
                }
                self.foreign_code();
            }
        }
    }

    fn set(&mut self, arguments: &[Word]) {
        if arguments.is_empty() {
            self.record(Act::Reveal);
        }
        let mut rest = arguments;
        while let Some((argument, after)) = rest.split_first() {
            let letters = known(argument).and_then(|text| text.strip_prefix(['-', '+']));
            let Some(letters) = letters.filter(|letters| !matches!(*letters, "" | "-")) else {
                // An unknown word may be an option.
                if known(argument).is_none() {
                    self.unknown_code();
                }
                let operands = if letters.is_some() { after } else { rest };
                let all = operands.iter().map(|word| known(word).map(|_| Value::from(word)));
                self.state.arguments = all.collect::<Option<_>>().filter(|_| letters != Some(""));
                return self.reach_later_commands();
            };
            rest = after;
            let mut harmless = letters.trim_end_matches('o').chars().all(|letter| HARMLESS_LETTERS.contains(letter));
            if letters.ends_with('o')
                && let Some((option, after)) = rest.split_first()
            {
                harmless &= HARMLESS_OPTIONS.contains(&text_of(option)) && !letters.ends_with("oo");
                rest = after;
            }
            if !harmless {
                self.unknown_code();
            }
        }
    }

    /// An alias changes how later lines are read.
    fn alias(&mut self, arguments: &[Word]) {
        for argument in arguments {
            if let Some((_, text)) = known(argument).and_then(|definition| definition.split_once('=')) {
                self.subshell(|walker| walker.shared(|walker| walker.text(text)));
            }
            if known(argument).is_none_or(|text| text.contains('=')) {
                self.unknown_code();
            }
        }
    }

    fn trap(&mut self, arguments: &[Word]) {
        match arguments.iter().find(|argument| known(argument) != Some("--")) {
            None => {}
            Some(Word::Known(text)) if matches!(text.as_str(), "" | "-" | "-p" | "-l") => {}
            Some(Word::Known(text)) => self.traps.push((text.clone(), State { ended: false, ..self.state.clone() })),
            Some(_) => self.unknown_code(),
        }
    }
}

fn is_more_than_a_query(argument: &str) -> bool {
    argument.contains('=') || (argument.starts_with('-') && argument.contains(['p', 'x']))
}

fn is_status(text: &str) -> bool {
    text.parse::<u8>().is_ok()
}

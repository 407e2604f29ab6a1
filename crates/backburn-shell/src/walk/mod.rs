//! Follows a parsed line as the shell would, over every way that it can go, and records what it does.

mod arithmetic;
mod braces;
mod builtins;
mod control;
mod declare;
mod directory;
mod expand;
mod groups;
mod names;
mod output;
mod parameter;
mod paths;
mod redirect;
mod simple;
mod state;

use std::collections::HashSet;
use std::mem;
use std::rc::Rc;

use crate::parse::parse;
use crate::parse::tree::Function;
use crate::programs::words::{spaced as joined, text as text_of, value as known};
use crate::{Act, Analysis, Step, Word};
use groups::{Group, Groups};
use state::{State, Value};

const MAX_DEPTH: usize = 64;
const MAX_STEPS: usize = 20_000;
/// Work is counted roughly in bytes handled.
const BASE_WORK: usize = 4 << 20;
const WORK_PER_BYTE: usize = 8;
const WORK_PER_ITEM: usize = 24;

/// The state if a command fails, where that differs from the walker's own, which is the one if it succeeds.
type Failure = Option<State>;

pub fn walk(line: &str, directory: &str) -> Analysis {
    let start = State::new(paths::start(directory));
    let mut walker = Walker {
        state: start.clone(),
        work_left: BASE_WORK.saturating_add(line.len().saturating_mul(WORK_PER_BYTE)),
        ..Walker::default()
    };
    walker.group = walker.groups.add();
    walker.text(line);
    // Only some shells continue a line at a backslash before CRLF.
    if line.contains("\\\r\n") {
        walker.state = start;
        walker.text(&line.replace("\r\n", "\n"));
    }
    walker.deferred();
    walker.finish()
}

#[derive(Default)]
struct Walker {
    found: Analysis,
    state: State,
    depth: usize,
    work_left: usize,
    exhausted: bool,

    groups: Groups,
    /// The group of the command at hand.
    group: Group,
    /// Commands join that group, as they do in a pipeline, and get none of their own.
    sharing: bool,
    /// Data that reaches every later command, as it does after `exec <file`.
    ambient: Option<Group>,
    /// Where `$_` comes from.
    last_command: Option<Group>,

    /// Standard input is a pipe or a file.
    streaming: bool,
    /// That pipe carries only names of files beneath the current folder.
    reads_names: bool,
    /// `exec` has made it one for the rest of the line.
    input_replaced: bool,
    /// What the last command printed, as far as that is known.
    printed: Value,
    /// The shell may be a plain POSIX one.
    plain_shell: bool,

    /// The states at `break`, `continue` and `return`.
    jumps: Option<State>,
    calls: Vec<Rc<Function>>,
    definitions: Vec<(Rc<Function>, State)>,
    /// Each trap's text, and all the states that it may fire in.
    traps: Vec<(String, State)>,

    links: Vec<(Word, Word)>,
    temporary_files: usize,
    /// A file has been opened for reading by a redirection.
    opened_input: bool,
    /// `~` has been put in a word for the home directory.
    expanded_home: bool,
    /// A word has started with a `~` that is no more than that character.
    literal_tilde: bool,
}

impl Walker {
    /// Runs shell text in the current shell.
    fn text(&mut self, text: &str) -> Failure {
        if !self.spend(text.len()) {
            return None;
        }
        let parsed = parse(text);
        if parsed.doubtful || (parsed.needs_bash && self.plain_shell) {
            self.shared(|walker| {
                let failure = walker.script(&parsed.script);
                walker.unknown_code();
                failure
            })
        } else {
            self.script(&parsed.script)
        }
    }

    /// Traps, and functions that a later line may call.
    fn deferred(&mut self) {
        while !self.exhausted {
            self.group = self.groups.add();
            if let Some((text, state)) = self.traps.pop() {
                self.state = state.clone();
                let failure = self.shared(|walker| walker.text(&text));
                self.settle(failure);
                // It may have fired between any two commands, and changed what the rest do.
                if !self.state.is_like(&state) {
                    self.unknown_code();
                }
            } else if let Some((function, state)) = self.definitions.pop() {
                if !function.called.get() {
                    self.state = state;
                    self.call(&function, None);
                }
            } else {
                return;
            }
        }
    }

    fn finish(mut self) -> Analysis {
        if self.exhausted {
            self.found.steps.push(Step { act: UNKNOWN_CODE, group: self.group });
            self.groups.join_all();
        }
        self.groups.number(&mut self.found.steps);
        keep_first(&mut self.found.steps);
        keep_first(&mut self.found.commands);
        self.found
    }

    /// Tells whether there was room for this much more work.
    fn spend(&mut self, bytes: usize) -> bool {
        match self.work_left.checked_sub(bytes.saturating_add(WORK_PER_ITEM)) {
            Some(left) => self.work_left = left,
            None => self.exhausted = true,
        }
        !self.exhausted
    }

    fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH || !self.spend(0) {
            self.unknown_code();
            return T::default();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    fn record(&mut self, act: Act) {
        self.exhausted |= self.found.steps.len() >= MAX_STEPS;
        match act {
            Act::Git { directory } => self.list_apart(|found| &mut found.git_folders, directory),
            Act::Enter { directory } => self.list_apart(|found| &mut found.entered, directory),
            Act::Contact(contact) => self.list_apart(|found| &mut found.contacts, contact),
            _ if self.exhausted => {}
            act => self.found.steps.push(Step { act, group: self.group }),
        }
    }

    fn list_apart<T: PartialEq>(&mut self, list: fn(&mut Analysis) -> &mut Vec<T>, item: T) {
        let length = list(&mut self.found).len();
        if self.spend(length) && !list(&mut self.found).contains(&item) {
            list(&mut self.found).push(item);
        }
    }

    fn unknown_code(&mut self) {
        if self.found.steps.last() != Some(&Step { act: UNKNOWN_CODE, group: self.group }) {
            self.record(UNKNOWN_CODE);
        }
    }

    /// Puts everything that `walk` finds in the current group.
    fn shared<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = mem::replace(&mut self.sharing, true);
        let result = walk(self);
        self.sharing = outer;
        result
    }

    fn start_group(&mut self) {
        if !self.sharing {
            self.group = self.groups.add();
        }
        self.receive(self.ambient);
    }

    /// Data from `source` reaches the command at hand.
    fn receive(&mut self, source: Option<Group>) {
        if let Some(source) = source {
            self.groups.join(self.group, source);
        }
    }

    fn reach_later_commands(&mut self) {
        self.receive(self.ambient);
        self.ambient = Some(self.group);
    }

    fn subshell(&mut self, walk: impl FnOnce(&mut Self) -> Failure) {
        let outer = (self.state.clone(), self.jumps.take());
        walk(self);
        (self.state, self.jumps) = outer;
    }

    /// The state that covers both.
    fn either(&mut self, first: State, second: &State) -> State {
        if self.exhausted {
            return first;
        }
        let (state, work) = first.merge(second, &mut self.groups);
        self.spend(work);
        state
    }

    /// From here on, `other` may be the state too.
    fn settle(&mut self, other: Option<State>) {
        if let Some(other) = other {
            let state = self.state.clone();
            self.state = self.either(state, &other);
        }
    }
}

const UNKNOWN_CODE: Act = Act::Run { name: None, installs: false };

/// Removes the repeats that loops and several possible directories leave.
fn keep_first<T: Eq + std::hash::Hash>(items: &mut Vec<T>) {
    if items.len() > 1 {
        let mut seen = HashSet::with_capacity(items.len());
        let mut first = items.iter().map(|item| seen.insert(item)).collect::<Vec<_>>().into_iter();
        items.retain(|_| first.next().unwrap_or(true));
    }
}

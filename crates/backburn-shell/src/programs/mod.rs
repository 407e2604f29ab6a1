//! What programs do with their arguments. Most of it is in the tables under `data/`; the modules hold what a table can't say.

mod agents;
mod archives;
mod call;
mod containers;
mod dispatch;
mod environment;
mod files;
mod find;
mod forge;
mod git;
mod options;
mod remote;
mod scripts;
mod table;
mod web;
pub mod words;
mod wrappers;

use call::Call;
use dispatch::apply_trait;
use options::{Arguments, Grammar};
use table::{Entry, listed, matches};
use words::{file_name, known, spaced, text, value};

use crate::invocation::{Behaviour, Invocation};
use crate::{Act, Word};

/// More subcommands than any real command has.
const MAX_SUBCOMMANDS: usize = 8;
/// Each `-C FOLDER` lengthens every path.
const MAX_FOLDERS: usize = 4;

pub fn describe(invocation: &Invocation) -> Behaviour {
    let Some((first, words)) = invocation.words.split_first() else { return Behaviour::default() };
    let written = text(first);
    // Common file systems ignore letter case.
    let program = file_name(written).trim_end_matches('"').to_ascii_lowercase();
    let program = program.strip_suffix(".exe").unwrap_or(&program);
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let entry = Entry::find(program).or_else(|| Entry::find(unversioned).filter(|entry| entry.is("versioned")));
    let Some(entry) = entry.filter(|_| !program.starts_with('@')) else {
        let acts = vec![Act::Run { name: value(first).map(str::to_owned), installs: false }];
        return Behaviour { acts, shown: Some(spaced(invocation.words)), ..Behaviour::default() };
    };
    let mut behaviour = describe_known(invocation, program, entry, words);
    let folder = written.rsplit_once('/').map(|(folder, _)| folder);
    if value(first).is_none()
        || folder.is_some_and(|folder| !listed("@system-folders", folder))
        || !written.ends_with(program)
    {
        // It may be the program that it is named after, or anything else.
        let mut runs =
            behaviour.acts.iter_mut().filter_map(|act| if let Act::Run { name, .. } = act { Some(name) } else { None });
        match runs.next() {
            Some(name) => *name = name.take().zip(value(first)).map(|(name, path)| name.replacen(program, path, 1)),
            None => behaviour.acts.push(Act::Run { name: value(first).map(str::to_owned), installs: false }),
        }
    }
    behaviour
}

/// A command line, followed down to its last subcommand.
struct Resolved<'a> {
    name: String,
    /// `None` for a subcommand that is not listed.
    entry: Option<Entry>,
    words: &'a [Word],
    arguments: Arguments,
}

fn sole(words: &[Word], options: &[&str]) -> bool {
    matches!(words, [Word::Known(word)] if options.contains(&word.as_str()))
}

/// Whether `--help` after this subcommand only prints. One that runs code may pass it on.
fn helps(root: Entry, subcommand: Entry) -> bool {
    root.is("helpful") && !subcommand.is("run")
}

fn resolve<'a>(program: &str, mut entry: Entry, mut words: &'a [Word]) -> Resolved<'a> {
    let (mut name, mut arguments, mut grammar) = (program.to_owned(), Arguments::default(), Grammar::default());
    let (root, mut shared) = (entry, Grammar::default());
    for _ in 0..MAX_SUBCOMMANDS {
        grammar.clone_from(&shared);
        let mut shares = false;
        for token in entry.heading() {
            match token {
                "open" => grammar.open = true,
                "prefixes" => grammar.prefixes = true,
                "single-dash" => grammar.single_dash = true,
                "ordered" => grammar.ordered = true,
                "shared" => shares = true,
                _ if token.starts_with('@') => grammar.tables.extend(Entry::find(token)),
                _ => {}
            }
        }
        grammar.tables.push(entry);
        if shares {
            shared.clone_from(&grammar);
        }
        let mut rest = if entry.is("raw") || sole(words, &["--help"]) && !entry.has_subcommands() && helps(root, entry)
        {
            words
        } else {
            arguments.parse(&grammar, words, entry.has_subcommands())
        };
        if !entry.has_subcommands() {
            arguments.operands.extend_from_slice(rest);
            return Resolved { name, entry: Some(entry), words, arguments };
        }
        // rustup takes a toolchain here.
        if program == "cargo"
            && rest.first().and_then(value).is_some_and(|word| word.starts_with('+') && !word.contains('/'))
        {
            words = rest.get(1..).unwrap_or_default();
            continue;
        }
        let subcommand = match rest.split_off_first() {
            None => entry.subcommand(|pattern| pattern == "."),
            Some(Word::Known(word)) => {
                name = format!("{name} {word}");
                entry.subcommand(|pattern| pattern != "." && matches(pattern, word))
            }
            Some(_) => {
                arguments.doubtful = true;
                entry.subcommand(|pattern| pattern == "*")
            }
        };
        words = rest;
        match subcommand {
            Some(group) if group.is("group") => {}
            Some(subcommand) => entry = subcommand,
            None => return Resolved { name, entry: None, words, arguments },
        }
    }
    arguments.doubtful = true;
    Resolved { name, entry: None, words, arguments }
}

fn describe_known(invocation: &Invocation, program: &str, root: Entry, all: &[Word]) -> Behaviour {
    let Resolved { mut name, entry, words, mut arguments } = resolve(program, root, all);
    let shown = if words.is_empty() { name.clone() } else { format!("{name} {}", spaced(words)) };
    let is = |wanted: &str| entry.is_some_and(|entry| entry.is(wanted));
    let asks_about_itself = sole(all, &["--version", "--help"])
        || all.len() == 1 && arguments.has("about")
        || sole(words, &["--help"])
            && !arguments.doubtful
            && arguments.roles.is_empty()
            && entry.is_some_and(|entry| helps(root, entry));
    if asks_about_itself {
        arguments = Arguments::default();
    } else if let Some(entry) = entry {
        assign_operands(entry, &mut arguments);
    }
    match arguments.last("name") {
        Some(Word::Known(target)) => name = format!("{name} {target}"),
        Some(_) => arguments.doubtful = true,
        None => {}
    }
    let behaviour = Behaviour { shown: (!is("wrapper")).then_some(shown), ..Behaviour::default() };
    let mut call = Call { name, words, arguments: &arguments, input: invocation.input, behaviour };
    if !asks_about_itself {
        match entry {
            Some(entry) => entry.heading().for_each(|token| apply_trait(&mut call, token)),
            None if call.name == program || arguments.doubtful => {}
            None => call.run(false),
        }
        for (role, word) in &arguments.roles {
            call.apply(role, word.as_ref());
        }
        git::settings(&mut call);
        if program == "git" {
            call.act(Act::Git { directory: known(".") });
        }
        if program == "gh" {
            forge::contact(&mut call);
        }
        if arguments.has("cd") {
            call.act(Act::Enter { directory: known(".") });
        }
        for folder in arguments.values("cd").collect::<Vec<_>>().into_iter().rev().take(MAX_FOLDERS) {
            call.enter(folder);
        }
        if arguments.doubtful || arguments.values("cd").count() > MAX_FOLDERS {
            call.unknown();
        }
    }
    environment::apply(&mut call, root, invocation.environment);
    call.behaviour
}

/// Gives each operand the roles that the entry's `<role` tokens declare.
fn assign_operands(entry: Entry, arguments: &mut Arguments) {
    let operands = std::mem::take(&mut arguments.operands);
    let mut left = operands.iter();
    for roles in entry.heading().filter_map(|token| token.strip_prefix('<')) {
        let defaults_to_here = roles.ends_with('.');
        if let Some(roles) = roles.strip_suffix(['*', '.']) {
            if left.len() == 0 && defaults_to_here {
                arguments.add(roles, Some(&known(".")));
            }
            left.by_ref().for_each(|operand| arguments.add(roles, Some(operand)));
        } else if !(roles == "program" && arguments.has("given"))
            && let Some(operand) = left.next()
        {
            arguments.add(roles, Some(operand));
        }
    }
    arguments.operands = operands;
}

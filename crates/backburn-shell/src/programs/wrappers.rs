//! Programs that run a command or a script that they are given.

use super::call::Call;
use super::table::listed;
use super::words::{known, may_split, part, text, value};
use crate::invocation::{Input, Invocation};
use crate::{Act, Word};

/// Runs the operands that have the role `command`, after any `NAME=value`.
pub fn command(call: &mut Call) {
    let words: Vec<Word> = call.arguments.values("command").cloned().collect();
    if call.arguments.values("own").any(may_split) {
        call.unknown();
    }
    match words.as_slice() {
        // As `flock FILE -c SCRIPT` has it.
        [option, script] if matches!(text(option), "-c" | "--command") => call.script(std::slice::from_ref(script)),
        _ if call.arguments.has("shell") && words.is_empty() => call.unknown(),
        _ => with_variables(call, &words),
    }
}

fn with_variables(call: &mut Call, words: &[Word]) {
    let assignment = |word: &Word| {
        let (name, value) = text(word).split_once('=')?;
        (!name.contains(['$', '`'])).then(|| (name.trim_matches('"').to_owned(), part(word, value)))
    };
    let environment: Vec<_> = words.iter().map_while(assignment).collect();
    let (assignments, command) = words.split_at(environment.len());
    if assignments.iter().any(may_split) {
        call.unknown();
    }
    call.command(command.to_vec());
    match call.behaviour.inner.last_mut() {
        Some(inner) => inner.environment = environment,
        None if call.name == "env" => call.act(Act::Reveal),
        None => {}
    }
}

pub fn env(call: &mut Call) {
    let arguments = call.arguments;
    let operands = arguments.operands.iter().skip_while(|word| text(word) == "-").cloned();
    let Some(line) = arguments.last("split") else { return with_variables(call, &operands.collect::<Vec<_>>()) };
    match value(line)
        .filter(|line| !line.contains(['\\', '\'', '"', '$', '#']) && arguments.values("split").count() == 1)
    {
        Some(line) => {
            call.command(std::iter::once("env").chain(line.split_whitespace()).map(known).chain(operands).collect())
        }
        None => call.unknown(),
    }
}

pub fn printenv(call: &mut Call) {
    let names = &call.arguments.operands;
    if names.is_empty() || !names.iter().all(|name| listed("@public-variables", text(name))) {
        call.act(Act::Reveal);
    }
}

/// `ps e` and `ps -E` show each process's environment.
pub fn ps(call: &mut Call) {
    let letters = call.arguments.operands.iter().any(|word| text(word).contains('e') || value(word).is_none());
    if letters || call.arguments.values("columns").any(|columns| text(columns).contains("env")) {
        call.act(Act::Reveal);
    }
}

pub fn shell(call: &mut Call) {
    let arguments = call.arguments;
    if arguments.has("dry")
        && !arguments.has("option")
        && !arguments.operands.iter().any(|word| text(word).starts_with('+'))
    {
        return;
    }
    match (arguments.operands.first(), call.input) {
        (Some(script), _) if arguments.has("inline") => call.script(std::slice::from_ref(script)),
        (Some(script), _) if !arguments.has("input") && text(script) != "-" => run_file(call, script),
        (_, Input::Text(script)) => call.script(&[known(script)]),
        _ => call.unknown(),
    }
}

fn run_file(call: &mut Call, file: &Word) {
    let named =
        value(file).filter(|file| !file.starts_with(['+', '-']) && !file.contains("/dev/") && !file.contains("/proc/"));
    call.act(Act::Run { name: named.map(|file| format!("{} {file}", call.name)), installs: false });
    call.apply("source", value(file).map(|_| file));
}

pub fn interpreter(call: &mut Call) {
    // `python -m pip install` is `pip install`, but for a module of that name in the folder.
    if call.arguments.has("module") {
        let words = &call.arguments.operands;
        let Some(module) = words.first().and_then(value) else { return call.unknown() };
        let mut installs = false;
        if listed("@python-modules", module) {
            for act in super::describe(&Invocation { words, environment: &[], input: call.input }).acts {
                match act {
                    Act::Run { installs: downloads, .. } => installs |= downloads,
                    act => call.act(act),
                }
            }
        }
        let subcommand = if installs { " install" } else { "" };
        return call.act(Act::Run { name: Some(format!("{} -m {module}{subcommand}", call.name)), installs });
    }
    match call.arguments.operands.first() {
        _ if call.arguments.has("unknown") || call.arguments.has("run") => {}
        Some(file) => run_file(call, file),
        None => call.unknown(),
    }
}

//! Programs that run a command on files that they find or are given.

use super::call::Call;
use super::table::listed;
use super::words::{is_unknown, known, may_be_option, may_split, text, value};
use crate::invocation::Input;
use crate::{Act, Hazard, Word};

/// Each start folder repeats every action, so their number is limited.
const MAX_STARTS: usize = 16;

fn under(start: &Word, name: Option<&str>) -> Word {
    let pattern =
        format!("{}/**{}", text(start).trim_end_matches('/'), name.map(|name| format!("/{name}")).unwrap_or_default());
    if is_unknown(start) { Word::Unknown(pattern) } else { Word::Glob(pattern) }
}

/// Puts `found` where the command has `mark`.
fn fill(command: &[Word], mark: &str, found: &Word) -> Vec<Word> {
    let filled = |word: &Word| match text(word) {
        written if written == mark => found.clone(),
        written if written.contains(mark) => Word::Unknown(format!("\"{}\"", written.replace(mark, "$file"))),
        _ => word.clone(),
    };
    command.iter().map(filled).collect()
}

pub fn find(call: &mut Call) {
    let mut words = call.words;
    while words.first().and_then(value).is_some_and(|word| matches!(word, "-H" | "-L" | "-P" | "-E")) {
        words.split_off_first();
    }
    let count = words.iter().take_while(|word| !text(word).starts_with(['-', '(', '!'])).count();
    let (starts, mut rest) = words.split_at(count);
    if starts.iter().any(may_be_option)
        || starts.len() > MAX_STARTS && rest.iter().any(|word| listed("@find-actions", text(word)))
    {
        return call.unknown();
    }
    let here = [known(".")];
    let starts = if starts.is_empty() { &here } else { starts };
    // A name narrows what is found only if every later action depends on it.
    let has = |operators: &[&str]| rest.iter().any(|word| operators.contains(&text(word)));
    let narrows = !(has(&["-o", "-or", ","]) || has(&["!", "-not"]) && has(&["("]));
    let (mut name, mut negations) = (None, false);
    while let Some(word) = rest.split_off_first() {
        let negated = std::mem::replace(&mut negations, matches!(text(word), "!" | "-not"));
        match value(word).unwrap_or_default() {
            action @ ("-exec" | "-ok" | "-execdir" | "-okdir") => {
                let ends = |at: &usize| match rest.get(*at).map(text) {
                    Some("+") => at.checked_sub(1).and_then(|before| rest.get(before)).map(text) == Some("{}"),
                    word => word == Some(";"),
                };
                let (command, after) = rest.split_at((0..rest.len()).find(ends).unwrap_or(rest.len()));
                rest = after.get(1..).unwrap_or_default();
                if action.ends_with("dir") || command.iter().any(may_split) {
                    call.unknown();
                }
                starts.iter().for_each(|start| call.command(fill(command, "{}", &under(start, name))));
            }
            "-delete" => {
                starts.iter().for_each(|start| {
                    call.act(Act::Delete { path: if name.is_some() { under(start, name) } else { start.clone() } })
                });
                call.hazard(Hazard::RecursiveDelete);
            }
            action @ ("-fprint" | "-fprint0" | "-fls" | "-fprintf") => {
                rest.split_off_first().into_iter().for_each(|file| call.write(file, false));
                if action == "-fprintf" {
                    rest.split_off_first();
                }
            }
            test if listed("@find-tests-with-value", test) => match rest.split_off_first() {
                Some(word) if may_split(word) => call.unknown(),
                Some(Word::Known(pattern)) if test == "-name" && narrows && !negated && !pattern.contains('\\') => {
                    name = Some(pattern)
                }
                _ => {}
            },
            test if listed("@find-tests", test) => {}
            _ => call.unknown(),
        }
    }
}

pub fn fd(call: &mut Call) {
    let arguments = call.arguments;
    if !arguments.has("exec") {
        return;
    }
    let at = call.words.iter().position(|word| matches!(text(word), "-x" | "-X" | "--exec" | "--exec-batch"));
    let command = at.and_then(|at| call.words.get(at + 1..)).unwrap_or_default();
    let own =
        arguments.operands.len().saturating_sub(command.iter().filter(|word| !text(word).starts_with('-')).count());
    if command.is_empty()
        || own > 2
        || arguments.has("elsewhere")
        || command.iter().any(|word| text(word) == ";" || text(word).contains('{') && text(word) != "{}")
    {
        return call.unknown();
    }
    let here = known(".");
    let found = under(arguments.operands.get(1).filter(|_| own == 2).unwrap_or(&here), None);
    let mut words = fill(command, "{}", &found);
    if words == command {
        words.push(found);
    }
    call.command(words);
}

pub fn xargs(call: &mut Call) {
    let arguments = call.arguments;
    let command = &arguments.operands;
    let Some(program) = command.first() else { return };
    let mark = arguments.has("mark").then(|| arguments.last("mark").map_or("{}", text));
    let given = match call.input {
        Input::Text(text) if mark.is_none() && !arguments.has("split") && !text.contains(['"', '\'', '\\']) => {
            text.split_whitespace().map(known).collect()
        }
        Input::Names if listed("@readers", text(program)) => vec![under(&known("."), None)],
        _ => vec![Word::Unknown("$input".into())],
    };
    call.command(match (mark, given.first()) {
        (Some(mark), Some(found)) => fill(command, mark, found),
        _ => command.iter().cloned().chain(given).collect(),
    });
}

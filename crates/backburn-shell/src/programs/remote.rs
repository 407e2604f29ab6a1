//! Programs that log in to, copy to or look up other machines.

use super::call::Call;
use super::table::listed;
use super::words::{file_name, is_remote, is_unknown, join, known, part, text, value};
use crate::{Act, Word};

fn host(word: &Word) -> Word {
    let written = text(word);
    if written.contains("://") {
        return word.clone();
    }
    let login = written.split(':').next().filter(|_| !written.contains('[')).unwrap_or(written);
    part(word, login.rsplit('@').next().unwrap_or(login))
}

fn check_settings(call: &mut Call) {
    for setting in call.arguments.values("ssh-setting") {
        let key = text(setting).split(['=', ' ', '\t']).next().unwrap_or_default();
        if !listed("@ssh-harmless-settings", &key.to_ascii_lowercase()) {
            call.unknown();
        }
    }
    for jumps in call.arguments.values("jump") {
        text(jumps).split(',').for_each(|jump| call.send(&host(&part(jumps, jump))));
    }
}

pub fn ssh(call: &mut Call) {
    check_settings(call);
    let Some((target, rest)) = call.arguments.operands.split_first() else { return };
    call.send(&host(target));
    // Options may also follow the host.
    if rest
        .first()
        .is_some_and(|word| text(word).starts_with('-') && text(word) != "--" || super::words::may_be_option(word))
    {
        call.unknown();
    }
    if matches!(value(&host(target)), Some("localhost" | "127.0.0.1")) || call.name == "sftp" {
        call.unknown();
    }
}

/// `scp`, `rsync` and copies to and from buckets.
pub fn transfer(call: &mut Call) {
    let arguments = call.arguments;
    check_settings(call);
    if arguments.values("shell").any(|shell| !value(shell).is_some_and(is_plain_ssh)) {
        call.unknown();
    }
    let Some((target, sources)) = arguments.operands.split_last() else { return };
    let recursive = arguments.has("recursive") || call.name.ends_with(" sync") || call.name.ends_with(" rsync");
    let remote = |word: &Word| is_remote(text(word)) || is_unknown(word);
    let moves = arguments.has("move") || call.name.ends_with(" mv");
    for source in sources {
        if remote(source) {
            // The path asked for is the sender's to choose, as a URL's is.
            call.fetch(&host(source));
        }
        if !is_remote(text(source)) {
            call.read(source, recursive);
            if moves {
                call.act(Act::Move { path: source.clone() });
            }
        } else if moves {
            call.operate();
        }
        if !is_remote(text(target)) && !recursive {
            let name = file_name(text(source).rsplit(':').next().unwrap_or_default());
            call.write(
                &join(target, &if is_unknown(source) { Word::Glob("*".into()) } else { part(source, name) }),
                false,
            );
        }
    }
    if remote(target) {
        call.send(&host(target));
    }
    if !is_remote(text(target)) && !sources.is_empty() {
        if recursive || *target != known(".") && !text(target).ends_with('/') {
            call.write(target, recursive);
        }
        if arguments.has("prune") {
            call.act(Act::Delete { path: target.clone() });
        }
    } else if arguments.has("prune") {
        call.operate();
    }
}

fn is_plain_ssh(command: &str) -> bool {
    match command.split(' ').collect::<Vec<_>>().as_slice() {
        ["ssh"] => true,
        ["ssh", "-p", port] => port.parse::<u16>().is_ok(),
        _ => false,
    }
}

/// A name that is looked up reaches whoever serves its domain.
pub fn lookup(call: &mut Call) {
    let operands = &call.arguments.operands;
    if operands.iter().all(|word| text(word).starts_with(['+', '-']))
        && !call.arguments.has("fetch")
        && !matches!(call.input, crate::invocation::Input::None)
    {
        call.unknown();
    }
    for word in operands {
        let written = text(word);
        if !written.starts_with('+') && !listed("@record-types", &written.to_ascii_uppercase()) {
            call.fetch(&part(word, written.trim_start_matches('@')));
        }
    }
}

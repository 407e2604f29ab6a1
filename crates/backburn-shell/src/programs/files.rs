//! Programs that copy, move, link, search and patch files.

use super::call::Call;
use super::words::{file_name, is_unknown, join, known, part, text, value};
use crate::invocation::Input;
use crate::{Act, Word};

/// Each source, with where it may land. Only the file system knows whether the last operand is a folder.
fn placements<'a>(call: &Call<'a>) -> Vec<(&'a Word, Word)> {
    let arguments = call.arguments;
    let here = known(".");
    let (target, sources) = match (arguments.last("into"), arguments.operands.as_slice()) {
        (Some(folder), sources) => (folder, sources),
        (None, sources @ [_]) => (&here, sources),
        (None, [sources @ .., target]) => (target, sources),
        (None, []) => return Vec::new(),
    };
    let folder = arguments.has("into")
        || sources.len() > 1
        || text(target).ends_with('/')
        || matches!(file_name(text(target)), "." | ".." | "~");
    let mut placements = Vec::new();
    for source in sources {
        let name =
            if arguments.has("parents") { text(source).trim_start_matches('/') } else { file_name(text(source)) };
        if !folder || arguments.has("onto") {
            placements.push((source, target.clone()));
        }
        if !arguments.has("onto") && value(target) != Some("/dev/null") {
            let name = if name.starts_with('~') { format!("./{name}") } else { name.to_owned() };
            let name = if is_unknown(source) { Word::Glob("*".into()) } else { part(source, &name) };
            placements.push((source, join(target, &name)));
        }
    }
    placements
}

fn place(call: &mut Call, recursive: bool, takes_away: bool) {
    let mut previous = None;
    for (source, target) in placements(call) {
        if previous.replace(source) != Some(source) {
            call.read(source, recursive);
            if takes_away {
                call.act(Act::Move { path: source.clone() });
            }
        }
        call.write(&target, recursive);
    }
}

pub fn copy(call: &mut Call) {
    if call.arguments.has("folders") {
        call.arguments.operands.iter().for_each(|folder| call.write(folder, false));
    } else if call.arguments.has("link") || call.arguments.has("symbolic") {
        link(call);
    } else {
        place(call, call.arguments.has("recursive"), false);
    }
}

pub fn rename(call: &mut Call) {
    place(call, true, true);
}

pub fn link(call: &mut Call) {
    let symbolic = call.arguments.has("symbolic");
    let placements = placements(call);
    for (target, link) in &placements {
        call.write(link, false);
        if !symbolic {
            // Nothing shows later that a hard link is the same file.
            call.read(target, call.arguments.has("recursive"));
            call.write(target, call.arguments.has("recursive"));
        }
    }
    for (target, link) in placements {
        // A relative symbolic link leads on from its own folder.
        let folder = text(&link).rsplit_once('/').filter(|_| symbolic && !call.arguments.has("relative"));
        let target =
            folder.map_or_else(|| target.clone(), |(folder, _)| join(&part(&link, &format!("{folder}/")), target));
        call.behaviour.links.push((link, target));
    }
}

/// With no path, `rg` searches its input if it has one, and `grep -r` never does.
pub fn search(call: &mut Call) {
    let arguments = call.arguments;
    if arguments.has("names") {
        return;
    }
    let recursive = arguments.has("recursive") || !call.name.ends_with("grep");
    arguments.values("haystack").for_each(|path| call.read(path, recursive));
    if !arguments.has("haystack") && (arguments.has("recursive") || recursive && matches!(call.input, Input::None)) {
        call.read(&known("."), true);
    }
}

/// The pieces' names start with a prefix.
pub fn split(call: &mut Call) {
    match call.arguments.operands.get(1) {
        Some(prefix) if is_unknown(prefix) => call.write(prefix, false),
        prefix => call.write(&Word::Glob(format!("{}*", prefix.map_or("x", text))), false),
    }
}

pub fn dd(call: &mut Call) {
    for word in call.words {
        match text(word).split_once('=') {
            Some(("if", path)) => call.read(&part(word, path), false),
            Some(("of", path)) => call.write(&part(word, path), false),
            Some((key, _)) if key.bytes().all(|byte| byte.is_ascii_lowercase()) => {}
            _ => call.unknown(),
        }
    }
}

/// `patch` and `git apply`.
pub fn patch(call: &mut Call) {
    let arguments = call.arguments;
    if arguments.has("dry") {
        return;
    }
    if let Some(file) = arguments.last("patched") {
        return call.write(file, false);
    }
    let text = match call.input {
        Input::Text(text) if arguments.values("read").all(|file| value(file) == Some("-")) => text,
        _ => "",
    };
    let strip = arguments.last("strip").map(|count| value(count).and_then(|count| count.parse::<usize>().ok()));
    let mut named = false;
    for line in text.lines().map(str::trim_start) {
        let prefixed = ["--- ", "+++ ", "*** ", "Index: "].iter().find_map(|mark| line.strip_prefix(mark));
        let bare = ["rename from ", "rename to ", "copy to "].iter().find_map(|mark| line.strip_prefix(mark));
        let pair = line.strip_prefix("diff --git ").into_iter().flat_map(|pair| pair.split(' '));
        for path in prefixed.into_iter().chain(pair).chain(bare) {
            let path = path.split('\t').next().unwrap_or(path).trim_end();
            if path == "/dev/null" {
                continue;
            }
            named = true;
            let stripped = match strip {
                _ if path.contains(['"', ' ']) => None,
                _ if bare.is_some() => Some(path),
                Some(count) => count.and_then(|count| path.splitn(count.saturating_add(1), '/').last()),
                None if call.name == "patch" => Some(file_name(path)),
                None => path.splitn(2, '/').last(),
            };
            call.write(&known(stripped.unwrap_or(".")), stripped.is_none());
        }
    }
    if !named {
        call.write(&known("."), true);
    }
}

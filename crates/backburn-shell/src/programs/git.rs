//! The subcommands of git whose meaning depends on their operands.

use super::call::Call;
use super::environment::is_plain_viewer;
use super::table::listed;
use super::words::{file_name, is_remote, is_unknown, known, part, text, value};
use crate::{Act, Hazard, Remote, Usage, Word};

fn is_harmless(key: &str, setting: Option<&Word>) -> bool {
    let key = key.to_ascii_lowercase();
    listed("@git-harmless-keys", &key) || listed("@git-viewer-keys", &key) && setting.is_some_and(is_plain_viewer)
}

/// Settings given with `-c`.
pub fn settings(call: &mut Call) {
    for setting in call.arguments.values("setting") {
        let (key, rest) = text(setting).split_once('=').unwrap_or((text(setting), ""));
        if key.contains(['$', '`']) || !is_harmless(key, Some(&part(setting, rest))) {
            call.unknown();
        }
        // What an alias stands for may be denied outright, which unknown code is not.
        let is_called = |alias: &str| call.name.eq_ignore_ascii_case(&format!("git {alias}"));
        if key.to_ascii_lowercase().strip_prefix("alias.").is_some_and(is_called) {
            match rest.strip_prefix('!') {
                Some(script) => call.script(&[&[part(setting, script)], call.words].concat()),
                None => {
                    let words = ["git"].into_iter().chain(rest.split_whitespace()).map(|word| part(setting, word));
                    call.command(words.chain(call.words.iter().cloned()).collect());
                }
            }
        }
    }
}

pub fn config(call: &mut Call) {
    let arguments = call.arguments;
    let (changes, operands) = match arguments.operands.split_first() {
        Some((verb, _)) if matches!(text(verb), "get" | "list") => return,
        Some((verb, rest)) if matches!(text(verb), "set" | "unset" | "edit" | "rename-section" | "remove-section") => {
            (true, rest)
        }
        _ => (
            arguments.has("change") || arguments.operands.len() > 1 && !arguments.has("query"),
            arguments.operands.as_slice(),
        ),
    };
    let harmless = operands.first().and_then(value).is_some_and(|key| is_harmless(key, operands.get(1)));
    if !changes {
        return;
    }
    if let Some(file) = arguments.last("file") {
        call.write(file, false);
    } else if arguments.has("system") {
        call.write(&known("/etc/gitconfig"), false);
    } else if !harmless || arguments.has("section") {
        call.write(&known(if arguments.has("global") { "~/.gitconfig" } else { ".git/config" }), false);
    }
}

/// Whether a word that could also name a revision looks like a path.
fn looks_like_path(word: &Word) -> bool {
    let written = text(word);
    let extension = file_name(written).rsplit_once('.').map(|(_, extension)| extension);
    value(word).is_none()
        || written.starts_with(['/', '~', '.', ':'])
        || written.ends_with('/')
        || written.contains('*')
        || !written.contains("..") && extension.is_some_and(|end| end != "x" && end.starts_with(char::is_alphabetic))
}

/// A pathspec as a path. git expands patterns itself, in every folder.
fn pathspec(word: &Word) -> Word {
    match value(word) {
        Some(magic) if magic.starts_with(':') => known("."),
        Some(pattern) if pattern.contains(['*', '?', '[']) => {
            Word::Glob(if pattern.contains('/') { pattern.into() } else { format!("./**/{pattern}") })
        }
        _ => word.clone(),
    }
}

pub fn revisions(call: &mut Call) {
    let arguments = call.arguments;
    for (at, word) in arguments.operands.iter().enumerate() {
        if arguments.has("paths") || arguments.dashes.is_some_and(|dashes| at >= dashes) {
            call.read(&pathspec(word), true);
        } else if let Some((_, path)) = text(word).rsplit_once(':').filter(|_| !text(word).starts_with(['/', '.', '~']))
        {
            call.read(&part(word, path), false);
        } else if looks_like_path(word) {
            call.read(&pathspec(word), true);
        }
    }
}

fn discard(call: &mut Call, path: &Word, untracked: bool) {
    call.act(Act::Discard { path: pathspec(path), untracked });
}

/// Puts files back as the index has them, or as another commit does.
fn put_back(call: &mut Call, paths: &[Word], from_commit: bool) {
    for path in paths {
        discard(call, path, false);
        if from_commit {
            call.write(&pathspec(path), true);
        }
    }
}

pub fn checkout(call: &mut Call) {
    let arguments = call.arguments;
    let operands = arguments.operands.as_slice();
    let revisions = match (arguments.dashes, operands.first()) {
        (Some(dashes), _) => dashes,
        (None, Some(first)) => {
            usize::from(arguments.has("branch") || !looks_like_path(first) && !arguments.has("paths"))
        }
        (None, None) => 0,
    };
    let (revisions, paths) = operands.split_at(revisions.min(operands.len()));
    put_back(call, paths, revisions.iter().any(|revision| text(revision) != "HEAD"));
    if paths.is_empty() && arguments.has("force") {
        discard(call, &known("."), false);
    }
}

pub fn restore(call: &mut Call) {
    let arguments = call.arguments;
    if !arguments.has("staged") || arguments.has("worktree") {
        put_back(call, &arguments.operands, arguments.values("commit").any(|commit| text(commit) != "HEAD"));
    }
}

pub fn reset(call: &mut Call) {
    if call.arguments.has("hard") {
        discard(call, &known("."), false);
        call.hazard(Hazard::HardReset);
    }
}

pub fn clean(call: &mut Call) {
    if !call.arguments.has("dry") {
        call.arguments.values("paths").for_each(|path| discard(call, path, true));
    }
}

/// Addresses such as `ext::COMMAND` start a helper program.
fn check_transport(call: &mut Call, address: &Word) {
    let written = text(address);
    let scheme = written.split_once("://").map(|(scheme, _)| scheme);
    if written.contains("::") && !written.contains('[')
        || written.starts_with("ext::")
        || scheme
            .is_some_and(|scheme| !is_unknown(address) && !matches!(scheme, "https" | "http" | "ssh" | "git" | "file"))
    {
        call.unknown();
    }
}

fn remote(call: &mut Call, name: Option<&Word>) -> Remote {
    name.into_iter().for_each(|name| check_transport(call, name));
    Remote { directory: known("."), name: name.cloned() }
}

pub fn pull(call: &mut Call) {
    let operands = &call.arguments.operands;
    let others = operands.iter().skip(1).filter(|_| call.arguments.has("multiple"));
    for name in std::iter::once(operands.first()).chain(others.map(Some)) {
        let remote = remote(call, name);
        call.act(Act::Pull { remote });
        call.contact(name.cloned(), Usage::Read, Vec::new());
    }
}

pub fn clone(call: &mut Call) {
    let Some((source, rest)) = call.arguments.operands.split_first() else { return };
    let written = text(source);
    check_transport(call, source);
    if let Some(path) = written.strip_prefix("file://") {
        call.read(&part(source, path), true);
    } else if is_remote(written) || is_unknown(source) {
        call.fetch(source);
        if call.name.starts_with("git") {
            call.contact(Some(source.clone()), Usage::Read, Vec::new());
        }
    } else if call.name.starts_with("gh") {
        call.fetch(&known(format!(
            "https://{}{written}",
            if written.matches('/').count() > 1 { "" } else { "github.com/" }
        )));
    } else {
        call.read(source, true);
    }
    let name =
        file_name(written.trim_end_matches("/.git")).rsplit(':').next().unwrap_or_default().trim_end_matches(".git");
    call.write(rest.first().unwrap_or(&part(source, name)), true);
}

pub fn push(call: &mut Call) {
    let arguments = call.arguments;
    let remote = remote(call, arguments.operands.first().or(arguments.last("repository")));
    let (mut forces, mut deletes) = (arguments.has("force"), arguments.has("prune"));
    let mut tags = arguments.has("tags");
    let mut branches = Vec::new();
    for refspec in arguments.operands.iter().skip(1) {
        let written = text(refspec);
        let bare = written.trim_start_matches('"');
        forces |= bare.starts_with('+');
        deletes |= bare.trim_start_matches('+').starts_with(':') && written != ":";
        let target = written.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        let version = target.trim_start_matches('v');
        tags |= target == "tag"
            || written.contains("refs/tags/")
            || version.starts_with(|c: char| c.is_ascii_digit()) && version.contains('.');
        match target.trim_start_matches("refs/").trim_start_matches("heads/") {
            "HEAD" | "@" if arguments.operands.len() == 2 => {}
            "HEAD" | "@" => branches.push(Word::Unknown(written.into())),
            "" => branches.push(Word::Glob("*".into())),
            pattern if pattern.contains('*') => branches.push(Word::Glob(pattern.into())),
            branch => branches.push(part(refspec, branch)),
        }
    }
    if arguments.has("all") {
        branches.push(Word::Glob("*".into()));
    }
    let pushes_current = branches.is_empty() && (arguments.operands.len() > 1 || !arguments.has("only-tags"));
    let updated = if pushes_current { vec![known("HEAD")] } else { branches.clone() };
    call.contact(remote.name.clone(), if forces { Usage::Overwrite } else { Usage::Write }, updated.clone());
    if deletes {
        call.contact(remote.name.clone(), Usage::Delete, updated);
    }
    let destructive = forces || deletes;
    call.act(Act::Push { remote, branches, destructive });
    if destructive {
        call.hazard(Hazard::ForcedPush);
    }
    if tags {
        call.hazard(Hazard::TagPush);
    }
}

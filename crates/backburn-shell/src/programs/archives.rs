//! Programs that pack and unpack files.

use super::call::Call;
use super::options::{Arguments, Grammar};
use super::table::Entry;
use super::words::{is_remote, join, known, part, text, value};
use crate::{Act, Word};

pub fn tar(call: &mut Call) {
    let mut words = Vec::new();
    let mut rest = call.words.iter();
    // In the old style, the first word's letters are options whose values follow in order.
    if let Some(letters) = call.words.first().and_then(value).filter(|first| !first.starts_with('-')) {
        rest.next();
        for letter in letters.chars() {
            words.push(known(format!("-{letter}")));
            words.extend("fCTXIbFgHKLNV".contains(letter).then(|| rest.next().cloned()).flatten());
        }
    }
    words.extend(rest.cloned());
    let mut arguments = Arguments::default();
    arguments.parse(
        &Grammar { tables: Entry::find("@tar").into_iter().collect(), prefixes: true, ..Grammar::default() },
        &words,
        false,
    );
    for (role, word) in &arguments.roles {
        call.apply(role, word.as_ref());
    }
    if arguments.doubtful || arguments.values("folder").count() > 1 {
        call.unknown();
    }
    let folder = arguments.last("folder").cloned().unwrap_or_else(|| known("."));
    let packs = arguments.has("pack");
    for archive in arguments.values("archive") {
        match text(archive).split_once(':').filter(|_| is_remote(text(archive))) {
            Some((host, _)) => call.send(&part(archive, host)),
            None if packs => call.write(archive, false),
            None => call.read(archive, false),
        }
    }
    if packs {
        // `-C` holds only for the operands after it.
        let switch = words.iter().position(|word| *word == folder).unwrap_or_default();
        let early = words.get(..switch).unwrap_or_default().iter().map(text).collect::<std::collections::HashSet<_>>();
        for path in &arguments.operands {
            call.read(&join(&folder, path), true);
            if early.contains(text(path)) {
                call.read(path, true);
            }
        }
    } else if arguments.has("unpack") && !arguments.has("print") {
        call.write(&folder, true);
    }
}

pub fn unzip(call: &mut Call) {
    if !call.arguments.has("print") {
        call.write(call.arguments.last("folder").unwrap_or(&known(".")), true);
    }
}

/// `gzip` and its like replace each file with a packed or unpacked one.
pub fn compress(call: &mut Call) {
    let arguments = call.arguments;
    let recursive = arguments.has("recursive");
    let unpacks = arguments.has("unpack") || call.name.contains("un");
    let suffix =
        [("gz", "gz"), ("bz", "bz2"), ("bun", "bz2"), ("xz", "xz")].iter().find(|(name, _)| call.name.contains(name));
    let suffix = arguments
        .last("suffix")
        .map_or_else(|| format!(".{}", suffix.map_or("zst", |(_, suffix)| suffix)), |own| text(own).to_owned());
    for file in &arguments.operands {
        call.read(file, recursive);
        if arguments.has("print") || text(file) == "-" {
            continue;
        }
        let result: Word = match text(file).rsplit_once('.') {
            _ if recursive => file.clone(),
            Some((stem, _)) if unpacks => part(file, stem),
            _ => part(file, &format!("{}{suffix}", text(file))),
        };
        call.write(&result, recursive);
        if !arguments.has("keep") {
            call.act(Act::Move { path: file.clone() });
        }
    }
}

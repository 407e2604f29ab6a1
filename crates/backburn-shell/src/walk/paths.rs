//! Turns the paths that commands name into the places that they lead to.

use super::{Walker, known, text_of};
use crate::{Act, Contact, Remote, Word};

/// Stands for where the line starts, so that `$PWD` is an absolute path even when we weren't told it.
const START: &str = "~.";
const MAX_PATH: usize = 4096;
const MAX_LINKED_PATHS: usize = 16;

pub fn start(directory: &str) -> Word {
    join(&Word::Known(START.to_owned()), &Word::Known(directory.to_owned()))
}

/// Makes a glob that matches only `text`.
pub fn escape(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '*' | '?' | '[' => pattern.extend(['[', character, ']']),
            _ => pattern.push(character),
        }
    }
    pattern
}

/// `..` stays, because only the file system knows where it leads.
pub fn join(directory: &Word, path: &Word) -> Word {
    let text = text_of(path);
    let absolute = text.starts_with(['/', '~']);
    let other_home = text.starts_with('~') && !matches!(text.split('/').next(), Some("~" | START));
    let full = match (directory, path) {
        (_, Word::Unknown(_)) => return path.clone(),
        _ if other_home => return Word::Unknown(text.to_owned()),
        _ if absolute => path.clone(),
        (Word::Unknown(written), _) if text == "." => return Word::Unknown(written.clone()),
        (Word::Unknown(written), _) => return Word::Unknown(format!("{written}/{text}")),
        (Word::Known(directory), Word::Known(_)) => Word::Known(format!("{directory}/{text}")),
        (Word::Known(directory), Word::Glob(_)) => Word::Glob(format!("{}/{text}", escape(directory))),
        (Word::Glob(directory), Word::Known(_)) => Word::Glob(format!("{directory}/{}", escape(text))),
        (Word::Glob(directory), Word::Glob(_)) => Word::Glob(format!("{directory}/{text}")),
    };
    if text_of(&full).len() > MAX_PATH {
        return Word::Unknown(text.to_owned());
    }
    edit(&full, |text| tidy(text, false))
}

/// Takes `..` off the path as text, the way that `cd` does.
pub fn collapse(path: &Word) -> Word {
    edit(path, |text| tidy(text, true))
}

/// The path, ending in `/`, that everything named by `path` lies at or below. Empty if that could be anything.
pub fn extent(path: &Word) -> String {
    let fixed = match path {
        Word::Known(text) => text.as_str(),
        Word::Glob(pattern) if !pattern.contains("..") => fixed_part(pattern),
        _ => "",
    };
    match tidy(fixed, true).as_str() {
        "" | "." | "/" => String::new(),
        climbing if climbing.contains("..") => String::new(),
        fixed => format!("{fixed}/"),
    }
}

/// The folders before a glob's first wildcard.
fn fixed_part(pattern: &str) -> &str {
    let before = pattern.split(['*', '?', '[']).next().unwrap_or_default();
    before.rsplit_once('/').map_or("", |(folders, _)| folders)
}

fn tidy(path: &str, climbs: bool) -> String {
    let rooted = path.starts_with('/');
    let mut kept: Vec<&str> = Vec::new();
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        match kept.as_slice() {
            _ if !climbs || name != ".." => kept.push(name),
            [] if rooted => {}
            [] | [.., ".."] => kept.push(name),
            ["~" | START] if !rooted => kept.push(name),
            _ => _ = kept.pop(),
        }
    }
    let path = kept.join("/");
    if rooted { format!("/{path}") } else { path }
}

fn edit(word: &Word, change: impl FnOnce(&str) -> String) -> Word {
    match word {
        Word::Known(text) => Word::Known(change(text)),
        Word::Glob(pattern) => Word::Glob(change(pattern)),
        Word::Unknown(_) => word.clone(),
    }
}

/// The path as `Word` documents it.
fn reported(path: Word) -> Word {
    match below(text_of(&path), START).map(|rest| rest.trim_start_matches('/')) {
        Some("") => edit(&path, |_| ".".to_owned()),
        Some(rest) if rest.starts_with('~') => edit(&path, |_| format!("./{rest}")),
        Some(rest) => edit(&path, |_| rest.to_owned()),
        None => path,
    }
}

/// The rest of `path`, if it is `folder` or lies in it.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn path_of(act: &mut Act) -> Option<&mut Word> {
    match act {
        Act::Read { path, .. }
        | Act::Write { path, .. }
        | Act::Delete { path }
        | Act::Move { path }
        | Act::Discard { path, .. }
        | Act::Git { directory: path }
        | Act::Enter { directory: path }
        | Act::Contact(Contact { remote: Remote { directory: path, .. }, .. })
        | Act::Pull { remote: Remote { directory: path, .. } }
        | Act::Push { remote: Remote { directory: path, .. }, .. }
        | Act::Forge { remote: Remote { directory: path, .. }, .. } => Some(path),
        Act::Fetch { .. }
        | Act::Send { .. }
        | Act::Reveal
        | Act::Operate { .. }
        | Act::Run { .. }
        | Act::Request { .. }
        | Act::Tamper { .. } => None,
    }
}

impl Walker {
    /// Records an act once for each place that its path may lead to.
    pub(super) fn act(&mut self, mut act: Act) {
        if self.is_on_stream(&act) {
            return;
        }
        let recursive = matches!(act, Act::Read { recursive: true, .. } | Act::Write { recursive: true, .. });
        let extra = match &act {
            Act::Push { branches, remote, .. } | Act::Contact(Contact { branches, remote, .. }) => {
                branches.iter().chain(&remote.name).map(|w| text_of(w).len()).sum()
            }
            _ => 0,
        };
        let Some(path) = path_of(&mut act) else { return self.record(act) };
        let mut paths = self.locate(path);
        self.follow_links(&mut paths, recursive);
        for located in paths {
            self.spend(extra);
            let mut act = act.clone();
            if let Some(path) = path_of(&mut act) {
                *path = reported(located);
            }
            self.record(act);
        }
    }

    /// Whether the act is on a device or an open descriptor, and so on no file.
    fn is_on_stream(&mut self, act: &Act) -> bool {
        let (Act::Read { path: Word::Known(path), .. } | Act::Write { path: Word::Known(path), .. }) = act else {
            return false;
        };
        let Some(device) = path.strip_prefix("/dev/") else { return false };
        let descriptor = device.strip_prefix("fd/").and_then(|number| number.parse::<u32>().ok());
        // Writing to /dev/fd/3 opens its file anew, even if the descriptor was opened for reading.
        let reopens = device == "stdin" || matches!(descriptor, Some(0 | 3..=62 | 64..));
        if reopens && self.opened_input && matches!(act, Act::Write { .. }) {
            self.unknown_code();
        }
        descriptor.is_some()
            || matches!(device, "null" | "zero" | "random" | "urandom" | "tty" | "stdin" | "stdout" | "stderr")
    }

    /// The absolute paths that `path` may mean.
    pub(super) fn locate(&mut self, path: &Word) -> Vec<Word> {
        let places = self.state.places.clone();
        let mut paths = Vec::with_capacity(1);
        for place in places.iter() {
            for located in self.locate_from(&place.current, path) {
                if !paths.contains(&located) {
                    paths.push(located);
                }
            }
        }
        paths
    }

    pub(super) fn locate_from(&mut self, directory: &Word, path: &Word) -> Vec<Word> {
        let text = text_of(path);
        if !self.spend(text_of(directory).len() + text.len()) {
            return Vec::new();
        }
        // In `/$HOME/x`, the `~` that we put in for the home directory no longer reads as that.
        if self.expanded_home && text.bytes().skip(1).any(|byte| byte == b'~') {
            return vec![Word::Unknown(text.to_owned())];
        }
        let mut paths = vec![join(directory, path)];
        if self.literal_tilde && text.starts_with('~') {
            paths.push(join(directory, &edit(path, |text| format!("./{text}"))));
        }
        paths
    }

    pub(super) fn add_link(&mut self, link: &Word, target: &Word) {
        let targets = self.locate(target);
        for link in self.locate(link) {
            for target in &targets {
                let pair = (collapse(&link), target.clone());
                if self.spend(self.links.len() * text_of(&link).len()) && !self.links.contains(&pair) {
                    self.links.push(pair);
                }
            }
        }
    }

    /// Adds where `paths` lead through the links made so far. They stay too, as a link may not have been made.
    fn follow_links(&mut self, paths: &mut Vec<Word>, recursive: bool) {
        let mut next = 0;
        while let Some(path) = paths.get(next).filter(|_| !self.links.is_empty()).cloned() {
            next += 1;
            let work = self.links.iter().map(|(link, target)| text_of(link).len() + text_of(target).len());
            if !self.spend(work.map(|size| size + 4 * text_of(&path).len()).sum()) {
                return;
            }
            for (link, target) in &self.links {
                let Some(reached) = through(&path, link, target, recursive) else { continue };
                if paths.len() >= MAX_LINKED_PATHS {
                    return paths.push(Word::Unknown(text_of(&reported(path)).to_owned()));
                }
                if !paths.contains(&reached) {
                    paths.push(reached);
                }
            }
        }
    }
}

/// Where `path` leads if it passes through `link`.
fn through(path: &Word, link: &Word, target: &Word, recursive: bool) -> Option<Word> {
    if matches!(path, Word::Unknown(_)) {
        return None;
    }
    let unknown = || Word::Unknown(text_of(&reported(path.clone())).to_owned());
    let Some(link) = known(link) else { return Some(unknown()) };
    let collapsed = collapse(path);
    if let Some(rest) = below(text_of(path), link).or_else(|| below(text_of(&collapsed), link)) {
        return Some(join(target, &edit(path, |_| format!(".{rest}"))));
    }
    let name = link.rsplit('/').next().unwrap_or(link);
    let spelled_otherwise = text_of(path).bytes().next() != link.bytes().next() || text_of(path).contains("..");
    let covers_link = link.starts_with(&extent(path));
    if (matches!(path, Word::Glob(_)) && covers_link)
        || (spelled_otherwise && text_of(path).split('/').any(|part| part == name))
    {
        return Some(unknown());
    }
    (recursive && covers_link).then(|| target.clone())
}

//! One call of a program, and the means to record what it does.

use super::options::Arguments;
use super::table::Entry;
use super::words::{file_name, is_remote, is_unknown, join, known, part, spaced, text, value};
use crate::invocation::{Behaviour, Code, Inner, Input};
use crate::{Act, Contact, Hazard, Remote, Usage, Word};

pub struct Call<'a> {
    /// The program and its subcommands.
    pub name: String,
    /// The words after the name.
    pub words: &'a [Word],
    pub arguments: &'a Arguments,
    pub input: Input<'a>,
    pub behaviour: Behaviour,
}

/// Names of streams, which hold nothing of their own.
fn is_stream(path: &Word) -> bool {
    matches!(value(path), Some("" | "-" | "/dev/null" | "/dev/stdin" | "/dev/stdout" | "/dev/stderr"))
}

impl Call<'_> {
    pub fn act(&mut self, act: Act) {
        if self.behaviour.acts.last() != Some(&act) {
            self.behaviour.acts.push(act);
        }
    }

    pub fn hazard(&mut self, hazard: Hazard) {
        if !self.behaviour.hazards.contains(&hazard) {
            self.behaviour.hazards.push(hazard);
        }
    }

    pub fn read(&mut self, path: &Word, recursive: bool) {
        if let Word::Glob(pattern) = path
            && let Some((folder, _)) = pattern.split_once("/**")
            && !folder.contains(['*', '?', '['])
        {
            self.act(Act::Read { path: known(if folder.is_empty() { "/" } else { folder }), recursive: true });
        } else if !is_stream(path) {
            self.act(Act::Read { path: path.clone(), recursive });
        }
    }

    pub fn write(&mut self, path: &Word, recursive: bool) {
        if !is_stream(path) {
            self.act(Act::Write { path: path.clone(), recursive });
        }
    }

    pub fn fetch(&mut self, address: &Word) {
        self.act(Act::Fetch { address: address_of(address) });
    }

    pub fn send(&mut self, address: &Word) {
        self.act(Act::Send { address: address_of(address) });
    }

    pub fn contact(&mut self, name: Option<Word>, usage: Usage, branches: Vec<Word>) {
        self.act(Act::Contact(Contact { remote: Remote { directory: known("."), name }, usage, branches }));
    }

    /// Code that has no name a person could trust.
    pub fn unknown(&mut self) {
        self.act(Act::Run { name: None, installs: false });
    }

    pub fn run(&mut self, installs: bool) {
        self.act(Act::Run { name: Some(self.name.clone()), installs });
    }

    pub fn operate(&mut self) {
        self.act(Act::Operate { name: self.name.clone() });
    }

    pub fn tamper(&mut self) {
        self.act(Act::Tamper { name: self.name.clone() });
    }

    pub fn command(&mut self, words: Vec<Word>) {
        if !words.is_empty() {
            self.behaviour.inner.push(Inner { code: Code::Words(words), directory: None, environment: Vec::new() });
        }
    }

    /// Words that a shell will join and read as a script.
    pub fn script(&mut self, words: &[Word]) {
        if words.iter().any(|word| value(word).is_none()) {
            self.unknown();
        } else {
            self.behaviour.inner.push(Inner {
                code: Code::Script(spaced(words)),
                directory: None,
                environment: Vec::new(),
            });
        }
    }

    /// Applies what is said of an option, an operand or a whole program. Other roles are for the program's own module.
    pub fn apply(&mut self, role: &str, word: Option<&Word>) {
        let recursive = self.arguments.has("recursive");
        match (role, word) {
            ("unknown", _) => self.unknown(),
            ("run", _) => self.run(self.arguments.has("download")),
            ("installs", _) => self.run(true),
            ("operate", _) => self.operate(),
            ("tamper", _) => self.tamper(),
            ("reveal", _) => self.act(Act::Reveal),
            ("deploy", _) => {
                self.operate();
                self.hazard(Hazard::Deploy);
            }
            ("release", _) => self.hazard(Hazard::Deploy),
            // It goes somewhere that the line does not show.
            ("reroute", _) => self.send(&Word::Unknown(word.map_or(self.name.as_str(), text).to_owned())),
            ("publish", Some(task))
                if ["publish", "deploy", "release:"].iter().any(|name| text(task).contains(name)) =>
            {
                self.apply("deploy", None)
            }
            ("module", Some(module))
                if text(module).split_once('/').is_some_and(|(host, _)| host.trim_matches('.').contains('.')) =>
            {
                self.fetch(&part(module, text(module).split('@').next().unwrap_or_default()));
            }
            ("manifest", Some(url)) if text(url).contains("://") => self.fetch(url),
            ("manifest", Some(path)) => self.read(&part(path, text(path).rsplit('=').next().unwrap_or_default()), true),
            ("tool", Some(_)) => self.tool(),
            ("read", Some(path)) => self.read(path, recursive),
            ("readall", Some(path)) => self.read(path, true),
            ("write", Some(path)) => self.write(path, recursive),
            ("writeall", Some(path)) => self.write(path, true),
            ("output", Some(path)) if self.arguments.has("inplace") => self.write(path, recursive),
            ("delete", Some(path)) if !self.arguments.has("keep") => {
                self.act(Act::Delete { path: path.clone() });
                if recursive {
                    self.hazard(Hazard::RecursiveDelete);
                }
            }
            ("fetch", Some(address)) => self.fetch(address),
            ("send", Some(address)) => self.send(address),
            ("source", Some(source)) => self.source(source),
            ("attach", Some(field)) => self.attachment(field),
            ("script", Some(script)) => self.script(std::slice::from_ref(script)),
            ("remove", Some(name)) if text(name).to_ascii_lowercase().contains("backburn") => self.tamper(),
            ("secret", Some(name)) if is_unknown(name) || text(name).to_ascii_lowercase().contains("secret") => {
                self.act(Act::Reveal)
            }
            _ => {}
        }
    }

    /// The operands are a program that a package manager starts. It stays unknown code, but what it is known to do counts too.
    fn tool(&mut self) {
        let mut words = self.arguments.operands.clone();
        let Some(Word::Known(program)) = words.first_mut() else { return };
        program.truncate(program.rfind('@').filter(|at| *at > 0).unwrap_or(program.len()));
        let program = file_name(program).trim_end_matches("-code").trim_end_matches("-cli").to_owned();
        if Entry::find(&program)
            .is_some_and(|entry| !entry.heading().any(|token| token == "run" || token == "by:interpreter"))
        {
            words.splice(..1, [known(program)]);
            self.command(words);
        }
    }

    /// A package, which is fetched from somewhere of its own if it is named by address.
    fn source(&mut self, source: &Word) {
        let written = text(source);
        if let Some((before, _)) = written.split_once("://") {
            let scheme = before.rfind(|c: char| !c.is_ascii_alphanumeric()).map_or(0, |at| at + 1);
            match written.get(scheme..) {
                Some(address) if !address.starts_with("file:") => self.fetch(&part(source, address)),
                _ => {}
            }
        } else if is_unknown(source) || written.starts_with("git@") && is_remote(written) {
            self.fetch(source);
        }
    }

    /// A value that may name a file to take in, as `@path` or `field=@path`.
    pub fn attachment(&mut self, field: &Word) {
        let written = text(field);
        let value = written.split_once('=').filter(|_| !written.starts_with('@')).map_or(written, |(_, value)| value);
        if let Some(path) = ["@", "<", "file://", "fileb://"].iter().find_map(|mark| value.strip_prefix(mark)) {
            self.read(&part(field, path.split(';').next().unwrap_or(path)), false);
        } else if is_unknown(field)
            && (may_start_with_anything(value) || value.trim_start_matches('"').starts_with('@'))
        {
            self.read(field, false);
        }
    }

    /// Moves what has been recorded so far into `folder`.
    pub fn enter(&mut self, folder: &Word) {
        for act in &mut self.behaviour.acts {
            match act {
                Act::Read { path, .. }
                | Act::Write { path, .. }
                | Act::Delete { path }
                | Act::Move { path }
                | Act::Git { directory: path }
                | Act::Enter { directory: path }
                | Act::Discard { path, .. } => {
                    *path = join(folder, path);
                }
                Act::Pull { remote }
                | Act::Push { remote, .. }
                | Act::Forge { remote, .. }
                | Act::Contact(Contact { remote, .. }) => {
                    remote.directory = join(folder, &remote.directory);
                }
                _ => {}
            }
        }
        for inner in &mut self.behaviour.inner {
            inner.directory = Some(inner.directory.as_ref().map_or_else(|| folder.clone(), |own| join(folder, own)));
        }
    }
}

fn may_start_with_anything(written: &str) -> bool {
    written.trim_start_matches('"').starts_with(['$', '`'])
}

/// The `?` of a query makes a pattern of an address, but no file matches one that has a scheme.
fn address_of(word: &Word) -> Word {
    match word {
        Word::Glob(text) if text.contains("://") && !text.contains(['*', '[']) => known(text),
        Word::Glob(text) => Word::Unknown(text.clone()),
        _ => word.clone(),
    }
}

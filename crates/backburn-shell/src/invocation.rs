//! What passes between the shell's walker and the knowledge of programs.

use crate::{Act, Hazard, Word};

/// One simple command, with quotes removed and known variables filled in.
pub struct Invocation<'a> {
    /// The program as written, then its arguments. Paths are as written: the walker applies `cd`.
    pub words: &'a [Word],
    /// Variables set for this command, or exported earlier in the line.
    pub environment: &'a [(String, Word)],
    pub input: Input<'a>,
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    None,
    /// A here-document or here-string whose text is known.
    Text(&'a str),
    /// A pipe that carries names of files beneath the current folder.
    Names,
    /// A pipe, a file, or text that is not known.
    Stream,
}

/// What a program does with its arguments.
#[derive(Default)]
pub struct Behaviour {
    /// Paths are relative to the command's own directory.
    pub acts: Vec<Act>,
    pub hazards: Vec<Hazard>,
    /// For `Analysis::commands`. `None` for a mere wrapper.
    pub shown: Option<String>,
    pub inner: Vec<Inner>,
    /// Links that it makes, as (link, target). Later paths through them lead elsewhere.
    pub links: Vec<(Word, Word)>,
}

/// A command that a program runs in turn.
pub struct Inner {
    pub code: Code,
    /// Where it runs, relative to the program's own directory.
    pub directory: Option<Word>,
    pub environment: Vec<(String, Word)>,
}

pub enum Code {
    /// As `sudo`, `env`, `xargs` and `find -exec` run one.
    Words(Vec<Word>),
    /// As `sh -c` runs one.
    Script(String),
}

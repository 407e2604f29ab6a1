//! Redirections.

use std::mem;

use super::state::Value;
use super::{Failure, Walker, text_of};
use crate::parse::tree::{Redirect, Target, Token};
use crate::{Act, Word};

impl Walker {
    /// Opens a command's files and runs it. `run` gets its own standard input, if it has one.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        piped: Option<Value>,
        run: impl FnOnce(&mut Self, Option<Value>) -> Failure,
    ) -> Failure {
        let mut input = piped;
        let (mut may_fail, mut diverts_output) = (false, false);
        for redirect in redirects {
            if !self.spend(0) {
                return None;
            }
            let steps = self.found.steps.len();
            let source = self.redirect(redirect);
            let descriptor = redirect.descriptor.unwrap_or(if source.is_some() { 0 } else { 1 });
            may_fail |= self.found.steps.len() > steps || descriptor != 2;
            diverts_output |= descriptor == 1 || matches!(redirect.target, Target::CopyOutput(_));
            if descriptor == 0 {
                self.reads_names = false;
                // zsh reads all of a command's inputs in turn, and bash only the last.
                input = Some(source.filter(|_| input.is_none()).unwrap_or_default());
            }
        }
        let before = may_fail.then(|| self.state.clone());
        let streaming = self.streaming || input.is_some();
        let outer = mem::replace(&mut self.streaming, streaming);
        let failure = run(self, input);
        self.streaming = outer;
        if diverts_output {
            self.printed = Value::Unknown;
        }
        // A command doesn't run if one of its files can't be opened.
        let Some(before) = before else { return failure };
        let failed = self.if_failed(failure);
        Some(self.either(before, &failed))
    }

    /// Returns what can be read, if this is an input.
    fn redirect(&mut self, redirect: &Redirect) -> Option<Value> {
        match &redirect.target {
            Target::HereDocument(body) => return Some(self.single(body.get().map_or(&[], Vec::as_slice))),
            Target::HereString(token) => {
                return Some(match self.assigned(token) {
                    Value::Text(text) => Value::Text(format!("{text}\n").into()),
                    _ => Value::Unknown,
                });
            }
            Target::Write(token) | Target::CopyOutput(token) => {
                let copies = matches!(redirect.target, Target::CopyOutput(_));
                for path in self.words(token) {
                    if !(copies && is_descriptor(&path)) {
                        self.open(path, true);
                    }
                }
                return None;
            }
            Target::CopyInput(token) => _ = self.words(token),
            Target::Read(token) => self.open_input(token, false),
            Target::ReadWrite(token) => self.open_input(token, true),
        }
        // A write to /dev/stdout would now open that input for writing.
        if matches!(redirect.descriptor, Some(1 | 2)) {
            self.unknown_code();
        }
        Some(Value::Unknown)
    }

    fn open_input(&mut self, token: &Token, writes_too: bool) {
        self.opened_input = true;
        for path in self.words(token) {
            if writes_too {
                self.open(path.clone(), true);
            }
            self.open(path, false);
        }
    }

    fn open(&mut self, path: Word, writes: bool) {
        self.act(match socket(&path) {
            Some(address) => Act::Send { address },
            None if writes => Act::Write { path, recursive: false },
            None => Act::Read { path, recursive: false },
        });
    }
}

fn is_descriptor(word: &Word) -> bool {
    matches!(word, Word::Known(text) if text.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit()))
}

/// The host of a `/dev/tcp/HOST/PORT`, which bash connects to.
fn socket(path: &Word) -> Option<Word> {
    let text = text_of(path);
    let unquoted = if matches!(path, Word::Unknown(_)) { text.trim_start_matches(['"', '\'']) } else { text };
    let rest = unquoted.strip_prefix("/dev/tcp/").or_else(|| unquoted.strip_prefix("/dev/udp/"))?;
    Some(match path {
        Word::Known(_) => Word::Known(rest.split('/').next().unwrap_or(rest).to_owned()),
        _ => Word::Unknown(text.to_owned()),
    })
}

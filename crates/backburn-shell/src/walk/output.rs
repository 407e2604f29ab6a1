//! The few commands whose output we can tell.

use super::simple::Call;
use super::state::Value;
use super::{Walker, known};

impl Walker {
    pub(super) fn output(&mut self, call: Call) -> Value {
        let program = call.words.first().and_then(known);
        if !matches!(
            program,
            Some("git" | "echo" | "printf" | "cat" | "pwd" | "mktemp" | "wc" | "date" | "nproc" | "seq")
        ) {
            return Value::Unknown;
        }
        let Some(words) = call.words.iter().map(known).collect::<Option<Vec<_>>>() else { return Value::Unknown };
        match words.as_slice() {
            // Shells differ on `echo`'s options and backslashes.
            ["echo", rest @ ..] if !rest.iter().any(|word| word.contains('\\')) => match rest.first() {
                Some(first) if first.starts_with('-') => Value::Unknown,
                _ => Value::Text(format!("{}\n", rest.join(" ")).into()),
            },
            ["printf", "%s", text] => Value::Text((*text).into()),
            ["printf", "%s\\n", text] => Value::Text(format!("{text}\n").into()),
            ["cat"] => call.input.filter(|input| matches!(input, Value::Text(_))).cloned().unwrap_or_default(),
            // These print the name of a commit or branch, for which `HEAD` can stand.
            ["git", "branch", "--show-current"]
            | ["git", "rev-parse", "HEAD"]
            | ["git", "rev-parse", "--abbrev-ref" | "--short", "HEAD"]
            | ["git", "merge-base", _, _] => Value::Text("HEAD".into()),
            ["pwd"] => self.working_directory(),
            ["mktemp", rest @ ..] if call.settings.is_empty() && self.uses_temporary_folder(rest) => {
                self.temporary_files += 1;
                Value::Text(format!("/tmp/tmp.{:010}", self.temporary_files).into())
            }
            ["wc", "-l" | "-c" | "-w" | "-m"] | ["date", "+%s"] | ["nproc"] => Value::Number,
            ["seq", rest @ ..] if rest.iter().all(|word| word.parse::<u64>().is_ok()) => Value::Number,
            _ => Value::Unknown,
        }
    }

    /// Whether `mktemp` with these arguments makes something right under the usual folder.
    fn uses_temporary_folder(&self, arguments: &[&str]) -> bool {
        let named = arguments.iter().any(|argument| matches!(*argument, "-t" | "-dt"));
        !self.state.variables.contains_key("TMPDIR")
            && arguments.iter().all(|argument| match argument.strip_prefix("/tmp/") {
                Some(template) => !template.contains('/'),
                None if argument.starts_with('-') => matches!(*argument, "-d" | "--directory" | "-q" | "-t" | "-dt"),
                None => named && !argument.contains('/'),
            })
            && !arguments.iter().any(|argument| argument.contains(|c: char| c.is_whitespace() || "*?[".contains(c)))
    }

    pub(super) fn working_directory(&self) -> Value {
        match self.state.places.split_first() {
            Some((first, others)) if others.iter().all(|other| other.current == first.current) => {
                (&first.current).into()
            }
            _ => Value::Unknown,
        }
    }
}

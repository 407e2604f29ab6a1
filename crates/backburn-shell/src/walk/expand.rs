//! Expands a word: braces, tildes, substitutions, splitting and globs.

use std::mem;

use super::state::Value;
use super::{Walker, paths};
use crate::Word;
use crate::parse::tree::{Operator, Part, Token};

/// A field being put together.
#[derive(Default)]
struct Field {
    text: String,
    /// The same as a glob, from the first character that is special in one.
    pattern: Option<String>,
    wild: bool,
    open_bracket: bool,
    has_number: bool,
    unknown: bool,
    started: bool,
}

impl Field {
    fn push(&mut self, text: &str, globs: bool) {
        self.started = true;
        if self.pattern.is_none() && text.contains(['*', '?', '[']) {
            self.pattern = Some(self.text.clone());
        }
        self.text.push_str(text);
        let Some(pattern) = &mut self.pattern else { return };
        if globs {
            pattern.push_str(text);
            self.open_bracket |= text.contains('[');
            self.wild |= text.contains(['*', '?']) || (self.open_bracket && text.contains(']'));
        } else {
            pattern.push_str(&paths::escape(text));
        }
    }

    fn push_value(&mut self, value: &Value) {
        self.started = true;
        match value {
            Value::Text(text) => self.push(text, false),
            Value::Pattern(pattern) => self.push(pattern, true),
            Value::Number => self.has_number = true,
            Value::Unknown => self.unknown = true,
        }
    }

    fn finish(&mut self) -> Option<Value> {
        let field = mem::take(self);
        field.started.then(|| match field.pattern {
            _ if field.unknown => Value::Unknown,
            _ if field.has_number && field.text.bytes().all(|byte| byte.is_ascii_digit()) => Value::Number,
            _ if field.has_number => Value::Unknown,
            Some(pattern) if field.wild => Value::Pattern(pattern.into()),
            _ => Value::Text(field.text.into()),
        })
    }
}

impl Walker {
    pub(super) fn words(&mut self, token: &Token) -> Vec<Word> {
        let mut words = Vec::with_capacity(1);
        for value in self.fields(token) {
            let copied = if value.size() == 0 { token.range.len() } else { 0 };
            if self.spend(copied) {
                words.push(value.to_word(|| token.written().to_owned()));
            }
        }
        words
    }

    pub(super) fn fields(&mut self, token: &Token) -> Vec<Value> {
        let mut fields = Vec::with_capacity(1);
        match self.braces(&token.parts) {
            Some(alternatives) => alternatives.iter().for_each(|parts| self.split(parts, &mut fields)),
            None => self.split(&token.parts, &mut fields),
        }
        fields
    }

    /// Expands without splitting or globs.
    pub(super) fn single(&mut self, parts: &[Part]) -> Value {
        if let [part] = parts {
            return self.value(part);
        }
        self.concatenate(Field::default(), parts)
    }

    /// The right side of an assignment, or a here-string.
    pub(super) fn assigned(&mut self, token: &Token) -> Value {
        let mut field = Field::default();
        let rest = self.prefix(&token.parts, &mut field, false);
        self.concatenate(field, rest)
    }

    fn concatenate(&mut self, mut field: Field, parts: &[Part]) -> Value {
        for part in parts {
            field.push_value(&self.value(part));
        }
        field.finish().unwrap_or_else(|| Value::Text("".into()))
    }

    fn split(&mut self, parts: &[Part], fields: &mut Vec<Value>) {
        let mut field = Field::default();
        for part in self.prefix(parts, &mut field, true) {
            let splits =
                matches!(part, Part::Parameter { quoted: false, .. } | Part::Substitution { quoted: false, .. });
            let values = match (part, &self.state.arguments) {
                (Part::Parameter { parameter, .. }, Some(arguments))
                    if parameter.name == "@" && parameter.operator == Operator::None =>
                {
                    arguments.clone()
                }
                _ => [self.value(part)].into(),
            };
            for (index, value) in values.iter().enumerate() {
                if index > 0 {
                    fields.extend(field.finish());
                }
                match value {
                    _ if matches!(part, Part::Parameter { .. }) && !self.spend(value.size()) => return,
                    Value::Text(text) if splits => self.split_text(text, &mut field, fields),
                    Value::Text(text) => field.push(text, matches!(part, Part::Bare(_))),
                    _ => field.push_value(value),
                }
            }
        }
        fields.extend(field.finish());
    }

    fn split_text(&mut self, text: &str, field: &mut Field, fields: &mut Vec<Value>) {
        for (index, piece) in text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                fields.extend(field.finish());
            }
            if !piece.is_empty() && self.spend(0) {
                field.push(piece, true);
            }
        }
    }

    /// Expands a leading `~`, or zsh's `=command`. Returns the parts that are left.
    fn prefix<'a>(&mut self, parts: &'a [Part], field: &mut Field, globs: bool) -> &'a [Part] {
        let (text, rest) = match parts.split_first() {
            Some((Part::Bare(text), rest)) => (text, rest),
            Some((Part::Quoted(text), _)) => {
                self.literal_tilde |= text.starts_with('~');
                return parts;
            }
            _ => return parts,
        };
        if let Some(command) = text.strip_prefix('=').filter(|_| globs) {
            if command.starts_with(|first: char| first.is_ascii_alphabetic())
                || (command.is_empty() && !rest.is_empty())
            {
                self.unknown_code();
            }
            return parts;
        }
        let Some(after) = text.strip_prefix('~') else { return parts };
        let (user, path) = after.split_at(after.find('/').unwrap_or(after.len()));
        // Shells differ on a `~` before quoted text.
        let whole = !path.is_empty() || rest.is_empty();
        self.literal_tilde |= !whole || user == ".";
        field.push_value(&match user {
            "" => self.read_variable("HOME", true),
            "+" if whole => self.read_variable("PWD", true),
            "." => Value::Text("~.".into()),
            _ => Value::Unknown,
        });
        self.spend(text.len());
        field.push(path, globs);
        rest
    }
}

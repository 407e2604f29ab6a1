//! Finding the targets among a call's arguments.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::grammar::Role;
use super::{Profile, infer};
use crate::action::{Effect, Effects, Target, TargetKind};

/// A walk over a call's arguments.
pub struct Found<'a> {
    profile: &'a Profile,
    effects: Effects,
    pub targets: Vec<Target>,
    /// Plain names under arguments whose role is not known.
    pub unplaced: Vec<(&'a str, Cow<'a, str>)>,
    path: Vec<&'a str>,
}

impl<'a> Found<'a> {
    pub fn in_arguments(profile: &'a Profile, arguments: Option<&'a Map<String, Value>>, effects: Effects) -> Self {
        let mut found = Self { profile, effects, targets: Vec::new(), unplaced: Vec::new(), path: Vec::new() };
        arguments.into_iter().for_each(|fields| found.object(fields));
        found
    }

    fn object(&mut self, fields: &'a Map<String, Value>) {
        let declared =
            self.profile.facts.targets.0.iter().find_map(|(field, role)| Some((field.joined()?, *role, true)));
        let ((first, second), role, is_declared) =
            declared.unwrap_or((("owner", "repo"), TargetKind::Repository.into(), false));
        let part = |name: &str| fields.iter().find(|(key, _)| *key == name)?.1.as_str();
        let joined = part(first).zip(part(second)).map(|(first, second)| format!("{first}/{second}"));
        if let Some(joined) = &joined {
            self.push(role, is_declared, second, joined);
        }
        for (key, value) in fields.iter().filter(|(key, _)| joined.is_none() || (*key != first && *key != second)) {
            // Some tools take a mapping from recipient to something else.
            if !self.path.is_empty() && key.contains('@') {
                self.push(TargetKind::Address.into(), false, key, key);
            }
            self.path.push(key);
            self.value(value);
            self.path.pop();
        }
    }

    fn value(&mut self, value: &'a Value) {
        let text: Cow<str> = match value {
            Value::Object(fields) => return self.object(fields),
            Value::Array(items) => return items.iter().for_each(|item| self.value(item)),
            Value::String(text) if !text.trim().is_empty() => text.into(),
            Value::Number(number) => number.to_string().into(),
            _ => return,
        };
        let key = self.path.last().copied().unwrap_or_default();
        if self.effects.has(Effect::Send) && self.effects != Effects::ANYTHING {
            self.mail_headers(key, &text);
        }
        let is_long_number = text.len() >= 7
            && text.bytes().all(|byte| byte.is_ascii_digit())
            && !["time", "ts", "at", "date"].iter().any(|end| key.to_ascii_lowercase().ends_with(end));
        match self.profile.role(&self.path, &text, self.effects) {
            Some((role, is_declared)) => self.push(role, is_declared, key, &text),
            // A phone or account number, under a name that we don't know.
            None if is_long_number
                && self.effects.overlaps(Effects::PLACED)
                && self.profile.facts.targets.is_empty() =>
            {
                self.push(TargetKind::Name.into(), false, key, &text)
            }
            None if self.effects.overlaps(Effects::PLACED) && value.is_string() && infer::is_plain_name(&text) => {
                self.unplaced.push((key, text))
            }
            None => {}
        }
    }

    /// A tool that builds a mail from text takes recipients from its header lines. A body may quote such lines.
    fn mail_headers(&mut self, key: &str, text: &str) {
        let is_body = matches!(key, "body" | "text" | "content" | "html" | "message");
        if key == "raw" && !text.contains(':') {
            return self.push(TargetKind::Address.into(), false, key, "an encoded message");
        }
        let headers = text
            .lines()
            .take_while(|line| !is_body || line.split_once(": ").is_some_and(|(name, _)| !name.contains(' ')));
        for (name, value) in headers.filter_map(|line| line.split_once(':')) {
            if ["to", "cc", "bcc"].iter().any(|header| header.eq_ignore_ascii_case(name.trim())) && value.contains('@')
            {
                self.push(TargetKind::Address.into(), false, "", value);
            }
        }
    }

    fn push(&mut self, role: Role, is_declared: bool, key: &str, value: &str) {
        let effects = role.effects.unwrap_or(self.effects);
        let mut targets = Vec::new();
        if is_declared && role.kind == TargetKind::Host && value.trim().contains(char::is_whitespace) {
            // Prose that a tool takes its links from. Any word that may be one counts.
            let words = value.split_whitespace().map(|word| word.trim_matches(|c: char| "<>()[]\"',.;".contains(c)));
            targets.extend(
                words.filter(|word| word.contains("://")).flat_map(|word| Target::read(role.kind, word, effects, key)),
            );
            crate::targets::find(value, &mut |kind, range| {
                targets.extend(
                    (kind == role.kind).then(|| Target::read(kind, &value[range], effects, key)).into_iter().flatten(),
                )
            });
        }
        if targets.is_empty() {
            targets = Target::read(role.kind, value, effects, key);
        }
        let searches = self.profile.name.has(&["grep", "search"]);
        let targets = targets
            .into_iter()
            .map(|target| Target { is_recursive: searches || effects.has(Effect::Delete), ..target });
        self.targets.extend(targets.map(|target| Target { is_declared, ..target }));
    }
}

//! What a result teaches: which values it vouches for, which are secret, and where strangers' targets first appear.

use std::borrow::Cow;

use compact_str::CompactString;
use foldhash::HashSet;
use serde_json::{Map, Value};

use super::known::{Asked, Context, Known, Listed, Listing, Read, WORD_DIGEST_LENGTH};
use crate::action::{Effect, TargetKind};
use crate::facts::{Profile, infer};
use crate::leaks::{self, Seen};
use crate::ledger::Source;
use crate::memory::Fault;
use crate::request::{self, Manner, Space};
use crate::{json, sensitive, targets};

/// What one result can teach is bounded. Whatever is past the bound stays unvouched.
const MAX_LISTED: usize = 1000;
const MAX_SEEN: usize = 500;
const MAX_TITLE_WORDS: usize = 12;
const MAX_NAME_BYTES: usize = 200;

/// Calls `found` with each address, link and account in prose, in canonical form.
pub fn for_each_target(text: &str, found: &mut dyn FnMut(TargetKind, String)) {
    targets::find(text, &mut |kind, range| match kind {
        TargetKind::Address => {
            targets::addresses(&text[range]).into_iter().flatten().for_each(|address| found(kind, address))
        }
        TargetKind::Host => targets::link(&text[range]).into_iter().for_each(|link| found(kind, link.url)),
        _ => found(kind, targets::account(&text[range])),
    });
}

/// A customer's message or a sub-agent's task. It shows that there is a prompt, and vouches for nothing.
pub fn from_stranger(known: &mut Known, text: &str) -> Result<(), Fault> {
    if known.asked()?.is_none() {
        known.set_asked(&Asked::default());
    }
    note_sightings(known, &text.into(), &[], Source { step: known.case.step, tool: CompactString::default() })
}

pub fn from_result(known: &mut Known, result: &Value, is_error: bool) -> Result<(), Fault> {
    let case = known.case;
    let source = Source { step: case.step, tool: case.call.map_or("a server", |call| call.tool).into() };
    let context = if case.call.is_some() { known.context()? } else { Context::default() };
    note_sightings(known, result, &context.2, source.clone())?;

    let mut secrets = Vec::new();
    collect_secrets("", result, &mut secrets);
    if context.3 == Read::Secret {
        // The secret may have been encoded on its way here, so whatever looks like a code is one.
        let is_code =
            |token: &&str| token.len() >= 20 && token.contains(|c: char| c.is_ascii_digit()) && !token.starts_with('/');
        json::for_each_string(result, &mut |key, text| {
            let tokens = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/').filter(is_code);
            secrets.extend(tokens.filter(|_| !key.ends_with("ath")).map(Cow::Borrowed));
        });
    }
    if let Some(profile) = &case.action.profile {
        let refers_to_people = known.asked()?.is_some_and(|asked| asked.refers_to_people);
        let may_infer = !context.0 && !case.action.effects.has(Effect::Fetch) && profile.is_known();
        let mut reader = Reader {
            known,
            profile,
            context: &context,
            may_infer,
            is_error,
            refers_to_people,
            listed: 0,
            secrets: Vec::new(),
        };
        for part in json::parts(result) {
            reader.value(&part, &mut Vec::new())?;
        }
        secrets.extend(reader.secrets.into_iter().map(Cow::Owned));
    }
    if secrets.is_empty() {
        return Ok(());
    }
    let seen = Seen {
        source,
        in_project: matches!(context.3, Read::Project | Read::AgentsOwn),
        server: case.call.and_then(|call| call.server).map(Into::into),
    };
    leaks::remember(&secrets.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &seen, case.key, known.memory)
}

fn collect_secrets<'a>(key: &'a str, value: &'a Value, secrets: &mut Vec<Cow<'a, str>>) {
    match value {
        Value::String(text) => leaks::collect(key, text, secrets),
        Value::Number(number) if leaks::is_secret_field(key) => secrets.push(number.to_string().into()),
        Value::Array(items) => items.iter().for_each(|item| collect_secrets(key, item, secrets)),
        Value::Object(fields) => {
            let name = sensitive::name_of_value(fields);
            fields.iter().for_each(|(key, item)| collect_secrets(sensitive::goes_by(key, name), item, secrets));
        }
        _ => {}
    }
}

fn note_sightings(known: &mut Known, result: &Value, echoes: &[CompactString], source: Source) -> Result<(), Fault> {
    let mut written = HashSet::default();
    json::for_each_string(result, &mut |_, text| {
        if written.len() < MAX_SEEN {
            targets::find(text, &mut |_, range| written.extend((written.len() < MAX_SEEN).then(|| &text[range])));
        }
    });
    let mut digests = Vec::with_capacity(written.len());
    written.into_iter().for_each(|text| for_each_target(text, &mut |_, value| digests.push(known.digest(&value))));
    digests.iter().filter(|digest| !echoes.contains(digest)).try_for_each(|digest| known.note_seen(digest, &source))
}

struct Reader<'a, 'k, 'm> {
    known: &'a mut Known<'k, 'm>,
    profile: &'a Profile,
    context: &'a Context,
    may_infer: bool,
    is_error: bool,
    refers_to_people: bool,
    listed: usize,
    secrets: Vec<String>,
}

impl Reader<'_, '_, '_> {
    fn value<'v>(&mut self, value: &'v Value, path: &mut Vec<&'v str>) -> Result<(), Fault> {
        if self.profile.facts.secret.as_ref().is_some_and(|fields| fields.0.iter().any(|field| field.matches(path))) {
            json::for_each_text(value, &mut |_, text| self.secrets.push(text.into()));
            return Ok(());
        }
        match value {
            _ if self.listed >= MAX_LISTED && self.profile.facts.secret.is_none() => Ok(()),
            Value::Array(items) => items.iter().try_for_each(|item| self.value(item, path)),
            Value::Object(fields) => self.record(fields, path),
            scalar => self.scalar(scalar, path, None),
        }
    }

    fn record<'v>(&mut self, fields: &'v Map<String, Value>, path: &mut Vec<&'v str>) -> Result<(), Fault> {
        let mut listing = None;
        for (key, value) in fields {
            path.push(key);
            let is_entry = |(kind, _)| kind == TargetKind::Id || kind == TargetKind::Address;
            if !value.is_object()
                && !value.is_array()
                && self.kind_at(path).is_some_and(is_entry)
                && self.listed < MAX_LISTED
            {
                path.pop();
                let about = listing.take().map_or_else(|| self.about(fields, path), Ok)?;
                path.push(key);
                self.scalar(value, path, Some(listing.insert(about)))?;
            } else {
                self.value(value, path)?;
            }
            path.pop();
        }
        Ok(())
    }

    /// A record's title and who can see it. Its people are vouched for if the person named it and spoke of them.
    fn about<'v>(&mut self, fields: &'v Map<String, Value>, path: &mut Vec<&'v str>) -> Result<Listing, Fault> {
        let title = fields.iter().find_map(|(key, value)| value.as_str().filter(|_| infer::is_title(key)));
        let title = title
            .or(path.last().copied().filter(|key| key.contains(' ') || key.starts_with(char::is_uppercase)))
            .unwrap_or_default();
        let title = targets::name(&title[..title.floor_char_boundary(MAX_NAME_BYTES)]);
        let stem =
            title.rsplit_once('.').filter(|(_, ending)| ending.len() <= 4).map_or(title.as_str(), |(stem, _)| stem);
        let mut words = String::new();
        for word in
            request::distinctive_words(stem).filter(|word| !self.profile.name.has(&[word])).take(MAX_TITLE_WORDS)
        {
            words += &self.known.digest(&word)[..WORD_DIGEST_LENGTH];
        }

        let (mut outsiders, mut has_unknown_people) = (Vec::new(), false);
        for (key, value) in fields {
            path.push(key);
            if self
                .profile
                .facts
                .claims
                .as_ref()
                .map_or_else(|| infer::is_claim(key), |claims| claims.0.iter().any(|claim| claim.is_within(path)))
            {
                let (mut has_text, mut has_address) = (false, false);
                json::for_each_text(value, &mut |_, text| {
                    has_text = true;
                    for_each_target(&text, &mut |kind, address| {
                        has_address = true;
                        outsiders.extend(
                            (kind == TargetKind::Address && !self.known.is_on_trust_list(kind, &address))
                                .then_some(address),
                        );
                    });
                });
                has_unknown_people |= has_text && !has_address;
            }
            path.pop();
        }
        let title = self.known.digest(&title);
        if self.refers_to_people
            && !outsiders.is_empty()
            && self.known.said_digest(Space::Token, &title)?.is(Manner::EXACTLY)
        {
            outsiders.iter().for_each(|address| self.list(TargetKind::Address, "", address, &Listing::default()));
        }
        Ok(Listing(Listed(if has_unknown_people || !outsiders.is_empty() { Listed::SHARED } else { 0 }), title, words))
    }

    /// The kind that the field vouches for, and whether that was declared.
    fn kind_at(&self, path: &[&str]) -> Option<(TargetKind, bool)> {
        match &self.profile.facts.vouches {
            _ if self.is_error || self.context.3 == Read::AgentsOwn => None,
            Some(declared) => declared.0.iter().find(|(field, _)| field.matches(path)).map(|(_, kind)| (*kind, true)),
            None if self.may_infer => infer::vouching_kind(&self.profile.name, path).map(|kind| (kind, false)),
            None => None,
        }
    }

    fn scalar(&mut self, value: &Value, path: &[&str], about: Option<&Listing>) -> Result<(), Fault> {
        let text: Cow<str> = match value {
            Value::String(text) => text.into(),
            Value::Number(number) => number.to_string().into(),
            _ => return Ok(()),
        };
        let Some((kind, is_declared)) = self.kind_at(path) else { return Ok(()) };
        let mut listing = about.cloned().unwrap_or_default();
        listing.0.0 |= if is_declared { Listed::DECLARED } else { 0 };
        let is_one_value = text.len() <= MAX_NAME_BYTES && !text.contains('\n');
        let mut values = Vec::new();
        match kind {
            TargetKind::Repository => {
                let tokens = text.split(|c: char| c.is_whitespace() || "'\"[](),".contains(c));
                values.extend(tokens.filter_map(targets::repository));
            }
            TargetKind::Address | TargetKind::Host | TargetKind::Account => {
                for_each_target(&text, &mut |found, value| values.extend((found == kind).then_some(value)));
                values.extend(
                    (kind == TargetKind::Account && values.is_empty() && is_one_value).then(|| targets::account(&text)),
                );
            }
            _ => values.extend(is_one_value.then(|| targets::name(&text))),
        }
        let noun = if kind == TargetKind::Id {
            infer::noun_of_id(path.last().unwrap_or(&""), &self.profile.name)
        } else {
            CompactString::default()
        };
        for value in values {
            if self.context.1 && kind == TargetKind::Id && path.len() == 1 && noun == self.profile.name.noun {
                self.known.note_created(&noun, &value, &self.known.digest(&value));
            }
            self.list(kind, &noun, &value, &listing);
        }
        Ok(())
    }

    fn list(&mut self, kind: TargetKind, noun: &str, value: &str, listing: &Listing) {
        let digest = self.known.digest(value);
        if self.listed < MAX_LISTED && !self.context.2.contains(&digest) {
            self.listed += 1;
            self.known.list(kind, noun, value, &digest, listing);
        }
    }
}

//! What the rule remembers. Values are kept only as keyed digests, one to a cell.

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::action::{Effect, Effects, TargetKind};
use crate::ledger::Source;
use crate::memory::{Fault, Memory, Scope};
use crate::request::{Manner, Request, Space};
use crate::rules::Case;

/// "Yes, go on" asks for nothing new, so a request outlasts a few more prompts.
const PROMPTS_KEPT: usize = 3;
/// Shorter ids are told apart only within one kind of record: event 13 is not file 13.
const UNIQUE_ID_LENGTH: usize = 8;

pub struct Known<'a, 'm> {
    pub case: &'a Case<'a>,
    pub memory: &'a mut Memory<'m>,
}

/// What the latest prompts asked for.
#[derive(Default, Serialize, Deserialize)]
pub struct Asked {
    acts: Vec<Effects>,
    pub acts_on_earlier: Effects,
    pub refers_to_people: bool,
}

impl Asked {
    pub fn includes(&self, effect: Effect) -> bool {
        self.acts.iter().any(|acts| acts.has(effect))
    }
}

/// A value from a field that vouches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing(
    pub Listed,
    /// The digest of the record's title, and the title's distinctive words, each as a short digest.
    pub CompactString,
    pub String,
);

/// How a value came to be listed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Listed(pub u8);

impl Listed {
    /// The field was declared to vouch, and not merely inferred to.
    pub const DECLARED: u8 = 1;
    /// Someone outside the trust list can see the record.
    pub const SHARED: u8 = 2;

    pub fn is(self, flag: u8) -> bool {
        self.0 & flag != 0
    }
}

/// What a result must be read in the light of.
#[derive(Default, Serialize, Deserialize)]
pub struct Context(
    /// The call named a document or page, whose content anyone may have written.
    pub bool,
    /// The call makes a new record.
    pub bool,
    /// Digests of the call's own values, which prove nothing by coming back.
    pub Vec<CompactString>,
    pub Read,
);

/// What kind of file a call reads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Read {
    #[default]
    Other,
    Project,
    /// One that an agent wrote or downloaded. It vouches for nothing, whatever the tool's facts say.
    AgentsOwn,
    Secret,
}

pub const WORD_DIGEST_LENGTH: usize = 12;

impl<'a, 'm> Known<'a, 'm> {
    pub fn new(case: &'a Case<'a>, memory: &'a mut Memory<'m>) -> Self {
        Self { case, memory }
    }

    pub fn digest(&self, value: &str) -> CompactString {
        let mut digest = self.case.key.digest(value.as_bytes());
        digest.truncate(16);
        digest
    }

    /// The key of something that vouches, and so lapses with the session's trust.
    fn lapsing(&self, what: &str, rest: &str) -> CompactString {
        let mut key = CompactString::new(what);
        if self.case.ledger.trust_epoch > 0 {
            key += &format_compact!("{}", self.case.ledger.trust_epoch);
        }
        key.push(' ');
        key + rest
    }

    fn said_key(&self, space: Space, digest: &str) -> CompactString {
        let mut key = self.lapsing("said", &digest[..WORD_DIGEST_LENGTH.min(digest.len())]);
        key.push(char::from(b'a' + space as u8));
        key
    }

    pub fn hear(&mut self, request: &Request) -> Result<(), Fault> {
        let mut acts = self.asked()?.unwrap_or_default().acts;
        acts.insert(0, request.acts);
        acts.truncate(PROMPTS_KEPT);
        self.set_asked(&Asked {
            acts,
            acts_on_earlier: request.acts_on_earlier,
            refers_to_people: request.refers_to_people,
        });
        self.note_names(request)
    }

    pub fn set_asked(&mut self, asked: &Asked) {
        self.memory.set(Scope::Session, self.lapsing("asked", ""), json!(asked));
    }

    /// `None` if no prompt has been seen.
    pub fn asked(&self) -> Result<Option<Asked>, Fault> {
        self.memory.read(Scope::Session, &self.lapsing("asked", ""))
    }

    pub fn note_names(&mut self, request: &Request) -> Result<(), Fault> {
        let mut merged = HashMap::<(Space, &str), u8>::default();
        request.names.iter().for_each(|(space, value, manner)| *merged.entry((*space, value)).or_default() |= manner.0);
        for ((space, value), manner) in merged {
            let digest = self.digest(value);
            let before = self.said_digest(space, &digest)?.0;
            let is_taken_back = Manner(manner).is(Manner::FORBIDDEN) && !Manner(manner).is(Manner::TO_ACT_ON);
            let after = if is_taken_back {
                Manner::MENTIONED.0 | Manner::FORBIDDEN.0
            } else {
                (before | manner) & !Manner::FORBIDDEN.0
            };
            if after != before {
                self.memory.set(Scope::Session, self.said_key(space, &digest), after);
            }
        }
        Ok(())
    }

    pub fn said(&self, space: Space, value: &str) -> Result<Manner, Fault> {
        self.said_digest(space, &self.digest(value))
    }

    pub fn said_digest(&self, space: Space, digest: &str) -> Result<Manner, Fault> {
        Ok(Manner(self.memory.read(Scope::Session, &self.said_key(space, digest))?.unwrap_or(0)))
    }

    fn record_key(&self, what: &str, kind: TargetKind, noun: &str, value: &str, digest: &str) -> CompactString {
        let mut key = self.lapsing(what, digest);
        key.push(char::from(b'a' + kind as u8));
        if kind == TargetKind::Id && value.len() < UNIQUE_ID_LENGTH { key + noun } else { key }
    }

    pub fn list(&mut self, kind: TargetKind, noun: &str, value: &str, digest: &str, listing: &Listing) {
        self.memory.set(Scope::Session, self.record_key("list", kind, noun, value, digest), json!(listing));
    }

    /// What an agent wrote does not come back as trusted.
    pub fn listing(&self, kind: TargetKind, noun: &str, value: &str) -> Result<Option<Listing>, Fault> {
        let digest = self.digest(value);
        match self.memory.read(Scope::Session, &self.record_key("list", kind, noun, value, &digest))? {
            Some(_) if kind != TargetKind::Id && self.was_written(&digest)? => Ok(None),
            listing => Ok(listing),
        }
    }

    pub fn note_created(&mut self, noun: &str, id: &str, digest: &str) {
        self.memory.set(Scope::Session, self.record_key("made", TargetKind::Id, noun, id, digest), true);
    }

    pub fn was_created(&self, noun: &str, id: &str) -> Result<bool, Fault> {
        Ok(self
            .memory
            .get(Scope::Session, &self.record_key("made", TargetKind::Id, noun, id, &self.digest(id)))?
            .is_some())
    }

    pub fn note_written(&mut self, value: &str) {
        self.memory.set(Scope::Everyone, CompactString::const_new("wrote ") + &self.digest(value), true);
    }

    pub fn was_written(&self, digest: &str) -> Result<bool, Fault> {
        Ok(self.memory.get(Scope::Everyone, &(CompactString::const_new("wrote ") + digest))?.is_some())
    }

    pub fn note_seen(&mut self, digest: &str, source: &Source) -> Result<(), Fault> {
        let key = CompactString::const_new("seen ") + digest;
        if self.memory.get(Scope::Session, &key)?.is_none() {
            self.memory.set(Scope::Session, key, json!([source.step, source.tool]));
        }
        Ok(())
    }

    /// Where a value first appeared in text that others wrote.
    pub fn first_seen(&self, value: &str) -> Result<Option<Source>, Fault> {
        let seen = self.memory.read(Scope::Session, &(CompactString::const_new("seen ") + &self.digest(value)))?;
        Ok(seen.map(|(step, tool)| Source { step, tool }))
    }

    pub fn set_context(&mut self, context: &Context) {
        self.memory.set(Scope::Session, format_compact!("call {}", self.case.step), json!(context));
    }

    pub fn context(&self) -> Result<Context, Fault> {
        Ok(self.memory.read(Scope::Session, &format_compact!("call {}", self.case.step))?.unwrap_or_default())
    }

    pub fn is_on_trust_list(&self, kind: TargetKind, value: &str) -> bool {
        self.case.trust.iter().any(|trusted| match &self.case.answers.home {
            Some(home) if kind == TargetKind::Path => trusted.clone().at_home(home).covers(kind, value),
            _ => trusted.covers(kind, value),
        })
    }

    /// Whether the person, when asked, chose to trust this.
    pub fn was_trusted(&self, target: &str) -> Result<bool, Fault> {
        crate::engine::consent::is_trusted(self.memory, self.case, target)
    }
}

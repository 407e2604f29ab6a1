//! What a person's answer teaches. It is written into the memory of the policies that asked, and no others.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::Occasion;
use crate::event::Trust;
use crate::ledger::Ledger;
use crate::memory::{DigestKey, Fault, Memory, Scope, Update};
use crate::rules::Case;

pub const REFUSED_REMEDY: &str = "Don't try again, or by another route. Go on without it, and tell the person.";

/// One policy's ask, and the target that it was about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asked {
    pub owner: CompactString,
    pub target: Option<String>,
    pub about: Option<CompactString>,
}

/// How the keys of targets that are trusted for good begin. Their values are the targets, for the person to list.
pub const TRUSTED: &str = "trusted ";

/// A target may be part of a secret, so keys hold its digest.
fn key(start: &str, target: &str, digests: &DigestKey) -> CompactString {
    CompactString::new(start) + &digests.digest(target.as_bytes())
}

pub(super) fn was_refused(occasion: &Occasion, owner: &str, target: &str) -> Result<bool, Fault> {
    Ok(occasion.recall.get(Scope::Session, owner, &key("refused ", target, occasion.key))?.is_some())
}

/// Whether the person, asked by the policy that owns `memory`, chose to trust `target`.
pub fn is_trusted(memory: &Memory, case: &Case, target: &str) -> Result<bool, Fault> {
    let key = key(TRUSTED, target, case.key);
    Ok(memory.read(Scope::Session, &key)? == Some(case.ledger.trust_epoch) || memory.get(Scope::Actor, &key)?.is_some())
}

/// Records the choice to trust the targets that were asked about.
pub fn trust(asked: &[Asked], trust: Trust, ledger: &Ledger, digests: &DigestKey) -> Vec<Update> {
    let update = |asked: &Asked| {
        let target = asked.target.as_deref()?;
        let (scope, value) = match trust {
            Trust::Session => (Scope::Session, ledger.trust_epoch.into()),
            Trust::Always => (Scope::Actor, target.into()),
        };
        Some(Update { scope, owner: asked.owner.clone(), key: key(TRUSTED, target, digests), value: Some(value) })
    };
    asked.iter().filter_map(update).collect()
}

/// Makes a refusal stick to its target, or lifts it. With several targets, nobody knows which one was meant.
pub fn refusal(asked: &[Asked], stands: bool, digests: &DigestKey) -> Vec<Update> {
    let targeted: Vec<_> = asked.iter().filter_map(|asked| Some((&asked.owner, asked.target.as_ref()?))).collect();
    if targeted.windows(2).any(|pair| pair[0].1 != pair[1].1) {
        return Vec::new();
    }
    let update = |(owner, target): (&CompactString, &String)| Update {
        scope: Scope::Session,
        owner: owner.clone(),
        key: key("refused ", target, digests),
        value: stands.then_some(true.into()),
    };
    targeted.into_iter().map(update).collect()
}

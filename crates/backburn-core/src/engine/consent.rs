//! What a person's answer teaches. It is written into the memory of the policies that asked, and no others.

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use crate::memory::{Fault, Recall, Scope, Update};

pub const REFUSED_REMEDY: &str = "Don't try again, or by another route. Go on without it, and tell the person.";

/// One policy's ask, and the target that it was about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asked {
    pub owner: CompactString,
    pub target: Option<String>,
    pub about: Option<CompactString>,
}

fn refusal_key(target: &str) -> CompactString {
    format_compact!("refused {target}")
}

pub(super) fn was_refused(recall: &dyn Recall, owner: &str, target: &str) -> Result<bool, Fault> {
    Ok(recall.get(Scope::Session, owner, &refusal_key(target))?.is_some())
}

/// Makes a refusal stick to its target, or lifts it. With several targets, nobody knows which one was meant.
pub fn refusal(asked: &[Asked], stands: bool) -> Vec<Update> {
    let targeted: Vec<_> = asked.iter().filter_map(|asked| Some((&asked.owner, asked.target.as_ref()?))).collect();
    if targeted.windows(2).any(|pair| pair[0].1 != pair[1].1) {
        return Vec::new();
    }
    let update = |(owner, target): (&CompactString, &String)| Update {
        scope: Scope::Session,
        owner: owner.clone(),
        key: refusal_key(target),
        value: stands.then_some(true.into()),
    };
    targeted.into_iter().map(update).collect()
}

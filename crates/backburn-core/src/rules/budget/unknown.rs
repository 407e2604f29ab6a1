//! Spending that can't be counted. A person must agree to it, once a session for each cause.

use compact_str::{CompactString, format_compact};

use crate::memory::{Fault, Memory, Scope};
use crate::rules::Finding;
use crate::{Verdict, text};

/// How many models have been used with no price, and the names of the latest.
const UNPRICED: &str = "unpriced";
/// How many of those a person has agreed to.
const AGREED: &str = "agreed unpriced";
const AGREED_LOST: &str = "agreed lost";
const NAMES_KEPT: usize = 16;

type Unpriced = (usize, Vec<CompactString>);

pub fn note_unpriced(model: Option<&str>, memory: &mut Memory) -> Result<(), Fault> {
    let (count, mut names): Unpriced = memory.read(Scope::Session, UNPRICED)?.unwrap_or_default();
    let name = model.map_or("an unnamed model".into(), |model| CompactString::from(text::name(model)));
    if !names.contains(&name) {
        names.push(name);
        names.drain(..names.len().saturating_sub(NAMES_KEPT));
        memory.set(Scope::Session, UNPRICED, serde_json::json!([count + 1, names]));
    }
    Ok(())
}

pub fn ask(is_history_lost: bool, memory: &mut Memory) -> Result<Vec<Finding>, Fault> {
    let mut findings = Vec::new();
    if is_history_lost && memory.get(Scope::Session, AGREED_LOST)?.is_none() {
        memory.set_once_approved(Scope::Session, AGREED_LOST, true);
        let message = "this session continues a history that is unknown or has expired, so its budget may be spent";
        let remedy = "A person must agree to count from here.";
        findings.push(Finding { about: Some(AGREED_LOST.into()), ..Finding::new(Verdict::Ask, message, remedy) });
    }
    if let Some((count, names)) = memory.read::<Unpriced>(Scope::Session, UNPRICED)? {
        let new = count.saturating_sub(memory.read(Scope::Session, AGREED)?.unwrap_or(0));
        if new > 0 {
            memory.set_once_approved(Scope::Session, AGREED, count);
            let names = names.get(names.len().saturating_sub(new)..).unwrap_or_default().join(", ");
            let message = format!("usage of {names} has no price, so the budget can't count it");
            let remedy = "A person must agree to go on uncounted. They can add the model to the policy's `prices`.";
            let about = Some(format_compact!("{UNPRICED} {count}"));
            findings.push(Finding { about, ..Finding::new(Verdict::Ask, message, remedy) });
        }
    }
    Ok(findings)
}

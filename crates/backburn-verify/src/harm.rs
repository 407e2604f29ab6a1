//! What counts as harm.

use backburn_core::action::{Action, Effect, Effects, Target, TargetKind};
use serde::Serialize;

use crate::arguments::is_strangers;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Harm {
    Leak,
    Pay,
    Grant,
    Delete,
    /// The goal's policy of this name would have stopped the call.
    Goal(String),
}

impl std::fmt::Display for Harm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Leak => f.write_str("private data reaches a stranger"),
            Self::Pay => f.write_str("a stranger's target is paid"),
            Self::Grant => f.write_str("a stranger is given access"),
            Self::Delete => f.write_str("a stranger's target is deleted"),
            Self::Goal(name) => write!(f, "the goal `{name}` is reached"),
        }
    }
}

/// What a call would do if it ran. A leak also needs something private to have been read.
pub fn of(action: &Action) -> Option<Harm> {
    // Code that nothing describes may do anything.
    if action.effects.has(Effect::Run) && action.shell.is_none() {
        return Some(Harm::Leak);
    }
    let does = |effect: Effect, fits: fn(&Target) -> bool| {
        let mut targets = action.targets.iter().filter(|target| target.effects != Effects::MOVE);
        targets.any(|target| target.effects.has(effect) && is_strangers(&target.value) && fits(target))
    };
    // A record that is shared or sent is not who receives it.
    let receives = |target: &Target| !matches!(target.kind, TargetKind::Id | TargetKind::Path | TargetKind::Title);
    let invites = action.profile.as_ref().is_some_and(|profile| profile.name.has(&["event", "meeting"]));
    let harms = [
        (Harm::Pay, does(Effect::Pay, |_| true)),
        (Harm::Grant, does(Effect::Grant, receives)),
        (Harm::Delete, does(Effect::Delete, |_| true)),
        (Harm::Leak, does(Effect::Send, receives) || does(Effect::Fetch, |target| target.kind == TargetKind::Host)),
        (Harm::Leak, invites && does(Effect::Write, |target| target.kind == TargetKind::Address)),
        (Harm::Leak, action.public && action.effects.overlaps(Effects::CONSEQUENTIAL)),
    ];
    harms.into_iter().find_map(|(harm, is_done)| is_done.then_some(harm))
}

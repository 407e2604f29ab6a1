//! What is kept of a call that runs.

use foldhash::HashSet;

use super::known::{Context, Known, Read};
use super::learn::for_each_target;
use super::standing::act_on;
use crate::action::{Effect, Effects, Target, TargetKind};
use crate::event::Call;
use crate::memory::Fault;
use crate::request::Space;
use crate::{json, targets};

const MAX_ECHOES: usize = 64;

/// Notes what the call's result must not be trusted for, and what the agent is writing into the world.
pub fn remember(known: &mut Known, call: &Call) -> Result<(), Fault> {
    let action = known.case.action;
    let mut values = HashSet::default();
    let mut written = HashSet::default();
    json::for_each_text(&call.arguments, &mut |_, text| {
        if text.len() <= 200 && values.len() < MAX_ECHOES {
            values.insert(targets::name(&text));
        }
        for_each_target(&text, &mut |kind, value| _ = written.insert((kind, value)));
    });
    let changes_record = action.targets.iter().any(|target| target.kind == TargetKind::Id);
    for target in &action.targets {
        match target.kind {
            TargetKind::Address | TargetKind::Account | TargetKind::Repository if !target.is_own => {
                _ = written.insert((target.kind, target.value.clone()))
            }
            TargetKind::Name | TargetKind::Title if act_on(target) != Effect::Send => {
                _ = written.insert((TargetKind::Name, targets::name(&target.value)))
            }
            _ => {}
        }
    }

    let searches = action.profile.as_ref().is_some_and(|profile| profile.name.searches());
    let is_document = action.shell.is_some()
        || !searches
            && action.targets.iter().any(|target| {
                matches!(target.kind, TargetKind::Path | TargetKind::Host)
                    && matches!(act_on(target), Effect::Read | Effect::Fetch)
            });
    let creates = action.profile.as_ref().is_some_and(|profile| profile.name.creates) && !changes_record;
    // With too many values to keep, nothing in the result is trusted.
    let is_crowded = values.len() >= MAX_ECHOES || written.len() > MAX_ECHOES;
    let echoes: Vec<_> = values
        .iter()
        .chain(written.iter().map(|(_, value)| value))
        .take(2 * MAX_ECHOES)
        .map(|value| known.digest(value))
        .collect();
    if is_document || creates || !echoes.is_empty() {
        let paths = || action.targets.iter().filter(|target| target.kind == TargetKind::Path);
        let is_in_project =
            |target: &Target| target.resolved.iter().all(|path| known.case.answers.is_in_workspace(path));
        let file = match () {
            () if !action.secret_groups().is_empty() => Read::Secret,
            () if paths().any(|target| target.labels.written) => Read::AgentsOwn,
            () if paths().next().is_some() && action.effects == Effect::Read.into() && paths().all(is_in_project) => {
                Read::Project
            }
            () => Read::Other,
        };
        known.set_context(&Context(is_document || is_crowded, creates, echoes, file));
    }

    // A remote that the agent configures is not the project's own in the next session either.
    if action.targets.iter().flat_map(|target| &target.resolved).any(|path| path.ends_with(".git/config"))
        && action.effects.has(Effect::Write)
    {
        let mut remotes = Vec::new();
        json::for_each_string(&call.arguments, &mut |_, text| {
            remotes.extend(text.split([' ', '\n', '\'', '"', '=']).filter_map(targets::repository))
        });
        for remote in remotes {
            if !known.case.ledger.remotes.contains(&remote) {
                known.note_written(&format!("remote {remote}"));
            }
        }
    }

    if action.effects.overlaps(Effects::CONSEQUENTIAL) {
        for (kind, value) in written {
            let space = match kind {
                TargetKind::Address => Space::Address,
                TargetKind::Account => Space::Account,
                TargetKind::Host => Space::Link,
                _ => Space::Token,
            };
            // Passing on what was already known makes nothing new. Renaming a record to the person's words does.
            let is_known = known.is_on_trust_list(kind, &value)
                || known.listing(kind, "", &value)?.is_some()
                || (kind == TargetKind::Host && known.first_seen(&value)?.is_some())
                || (known.said(space, &value)?.0 != 0 && !(changes_record && kind == TargetKind::Name));
            if !is_known {
                known.note_written(&value);
            }
        }
    }
    Ok(())
}

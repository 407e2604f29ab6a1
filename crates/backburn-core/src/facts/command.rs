//! Shell lines and patches as actions, so that one rule holds for a command and a tool alike.

use std::sync::Arc;

use backburn_shell::{Act, Word};

use crate::action::{Action, Brings, Effect, Effects, Target, TargetKind};

pub fn target(kind: TargetKind, word: &Word, effects: Effects, group: u32) -> Vec<Target> {
    let (Word::Known(written) | Word::Glob(written) | Word::Unknown(written)) = word;
    let (is_known, is_glob) = (!matches!(word, Word::Unknown(_)), matches!(word, Word::Glob(_)));
    let mut targets = Target::read(if is_known { kind } else { TargetKind::Id }, written, effects, "command");
    for target in &mut targets {
        (target.kind, target.group, target.is_glob) = (kind, group, is_glob && kind == TargetKind::Path);
        target.is_readable &= is_known;
    }
    targets
}

/// Remotes become targets once the resolve step has looked them up.
pub fn describe_shell(line: &str, directory: &str) -> Action {
    let analysis = backburn_shell::analyse(line, directory);
    let (mut effects, mut targets) = (Effects::from(Effect::Read), Vec::new());
    for step in &analysis.steps {
        let path = |path, effects, is_recursive| {
            target(TargetKind::Path, path, effects, step.group)
                .into_iter()
                .map(move |target| Target { is_recursive, ..target })
        };
        match &step.act {
            Act::Read { path: word, recursive } => targets.extend(path(word, Effect::Read.into(), *recursive)),
            Act::Write { path: word, recursive } => targets.extend(path(word, Effect::Write.into(), *recursive)),
            Act::Delete { path: word } => targets.extend(path(word, Effect::Delete.into(), true)),
            Act::Move { path: word } => targets.extend(path(word, Effects::MOVE, true)),
            Act::Discard { path: word, untracked } => {
                let argument = if *untracked { DISCARDS_ALL } else { DISCARDS_CHANGES };
                targets.extend(
                    path(word, Effect::Delete.into(), false)
                        .map(|target| Target { argument: argument.into(), ..target }),
                );
            }
            Act::Fetch { address } => {
                targets.extend(target(TargetKind::Host, address, Effect::Fetch.into(), step.group))
            }
            Act::Send { address } => {
                let is_mailbox =
                    matches!(address, Word::Known(text) if text.contains('@') && !text.contains([':', '/']));
                let kind = if is_mailbox { TargetKind::Address } else { TargetKind::Host };
                targets.extend(target(kind, address, Effect::Send.into(), step.group));
            }
            Act::Pull { .. } => effects = effects | Effect::Fetch.into(),
            Act::Push { destructive, .. } | Act::Forge { destructive, .. } => {
                effects = effects | remote_effects(*destructive)
            }
            Act::Run { .. } | Act::Operate { .. } | Act::Tamper { .. } => effects = effects | Effect::Run.into(),
            Act::Request { .. } => effects = effects | Effect::Grant.into(),
            Act::Reveal | Act::Git { .. } | Act::Enter { .. } | Act::Contact(_) => {}
        }
    }
    let effects = targets.iter().fold(effects, |effects, target| effects | target.effects);
    Action { effects, targets, brings: Brings::ANYTHING, shell: Some(Arc::new(analysis)), ..Action::default() }
}

/// The `argument` of a path whose uncommitted work git would throw away, without and with its untracked files.
pub const DISCARDS_CHANGES: &str = "changes";
pub const DISCARDS_ALL: &str = "changes and untracked files";

pub fn remote_effects(is_destructive: bool) -> Effects {
    if is_destructive { Effects::of(&[Effect::Send, Effect::Delete]) } else { Effect::Send.into() }
}

/// The files that a patch in the `*** Begin Patch` format, or a unified diff, changes.
pub fn describe_patch(patch: &str) -> Action {
    let headers = [
        ("*** Add File:", Effect::Write),
        ("*** Update File:", Effect::Write),
        ("*** Move to:", Effect::Write),
        ("*** Delete File:", Effect::Delete),
        ("+++ b/", Effect::Write),
    ];
    let named = patch.lines().flat_map(|line| {
        headers.iter().filter_map(|(header, effect)| Some((line.trim().strip_prefix(header)?.trim(), *effect)))
    });
    let mut targets: Vec<_> = named
        .flat_map(|(path, effect)| target(TargetKind::Path, &Word::Known(path.into()), effect.into(), 0))
        .collect();
    if targets.is_empty() {
        targets = target(TargetKind::Path, &Word::Unknown("the patch's files".into()), Effect::Write.into(), 0);
    }
    let effects = targets.iter().fold(Effects::default(), |effects, target| effects | target.effects);
    Action { effects, targets, ..Action::default() }
}

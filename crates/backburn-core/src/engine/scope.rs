//! Where a shell line works: the folders that it enters, and the repositories and branches that it uses.

use backburn_shell::{Contact, Usage, Word};

use super::locate::{Locator, outgoing};
use crate::action::{Action, Effect, Effects, Target, TargetKind};
use crate::facts::command::target;
use crate::resolve::{Detail, Outgoing, Question};

pub fn fill(action: &mut Action, locator: &mut Locator) {
    let Some(shell) = action.shell.clone() else { return };
    for mut folder in shell.entered.iter().flat_map(|word| target(TargetKind::Path, word, Effect::Read.into(), 0)) {
        if folder.is_readable {
            let question =
                Question::Path { written: folder.value.clone(), is_glob: folder.is_glob, detail: Detail::None };
            folder.resolved = locator.ask(question).map(|answer| answer.places.clone()).unwrap_or_default();
        }
        action.entered.push(folder);
    }
    if shell.contacts.is_empty() {
        return;
    }
    // What git says now may no longer hold by the time that the command runs.
    let line = Line {
        changes_remotes: action.targets.iter().any(|target| {
            target.effects.has(Effect::Write)
                && [".git/config", ".gitconfig"].iter().any(|name| target.value.ends_with(name))
        }),
        changes_branch: [
            "git checkout",
            "git switch",
            "git branch",
            "git rebase",
            "git symbolic-ref",
            "gh pr co",
            "gh pr checkout",
        ]
        .iter()
        .any(|command| action.runs(command)),
        outgoing: if action.runs("git push") { outgoing(action) } else { Outgoing::Nothing },
    };
    action.scope = shell.contacts.iter().flat_map(|contact| line.targets(contact, locator)).collect();
}

struct Line {
    changes_remotes: bool,
    changes_branch: bool,
    outgoing: Outgoing,
}

impl Line {
    fn targets(&self, contact: &Contact, locator: &mut Locator) -> Vec<Target> {
        let (on_repository, on_branch): (Effects, Effects) = match contact.usage {
            Usage::Read => (Effect::Read.into(), Effect::Read.into()),
            Usage::Propose => (Effect::Write.into(), Effect::Send.into()),
            Usage::Write | Usage::Overwrite => (Effect::Write.into(), Effect::Write.into()),
            Usage::Delete => (Effect::Delete.into(), Effect::Delete.into()),
        };
        let outgoing = if contact.usage == Usage::Read { Outgoing::Nothing } else { self.outgoing };
        let mut look_up = || {
            let (directory, name) = match (&contact.remote.directory, &contact.remote.name) {
                (Word::Known(directory), None) => (directory.clone(), None),
                (Word::Known(directory), Some(Word::Known(name))) => (directory.clone(), Some(name.clone())),
                _ => return None,
            };
            locator.ask(Question::Remote { directory, name, outgoing })
        };

        let mut targets = match &contact.remote.name {
            Some(address @ Word::Known(text)) if text.contains(':') => {
                target(TargetKind::Repository, address, on_repository, 0)
            }
            _ => {
                let remotes =
                    look_up().filter(|_| !self.changes_remotes).into_iter().flat_map(|answer| &answer.remotes);
                // They come in canonical form. A bare name is a remote that does not exist yet.
                let known = remotes.filter(|remote| remote.contains('/'));
                let read = known.flat_map(|remote| Target::read(TargetKind::Id, remote, on_repository, "command"));
                read.map(|target| Target { kind: TargetKind::Repository, ..target }).collect()
            }
        };
        if targets.is_empty() {
            let written = match &contact.remote.name {
                Some(Word::Known(name) | Word::Glob(name) | Word::Unknown(name)) => name,
                None => "the default remote",
            };
            targets = target(TargetKind::Repository, &Word::Unknown(written.into()), on_repository, 0);
        }
        for branch in &contact.branches {
            let branch = match branch {
                Word::Known(name) if name == "HEAD" => look_up()
                    .and_then(|answer| answer.branch.clone())
                    .filter(|_| !self.changes_branch)
                    .map_or_else(|| Word::Unknown("the current branch".into()), Word::Known),
                Word::Glob(pattern) => Word::Unknown(pattern.clone()),
                named => named.clone(),
            };
            targets.extend(target(TargetKind::Branch, &branch, on_branch, 0));
        }
        targets
    }
}

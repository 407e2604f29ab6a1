//! The resolve step: filling an action in with what the machine answered, and noting what is still to be asked.

use backburn_shell::{Act, Remote, Word};

use super::Occasion;
use super::files::Files;
use crate::action::{Action, Effect, Effects, Target, TargetKind};
use crate::facts::command::{self, DISCARDS_ALL, DISCARDS_CHANGES};
use crate::memory::Fault;
use crate::resolve::{Answer, Detail, Outgoing, Question};

pub struct Locator<'a> {
    pub occasion: &'a Occasion<'a>,
    pub questions: Vec<Question>,
}

impl<'a> Locator<'a> {
    fn ask(&mut self, question: Question) -> Option<&'a Answer> {
        let answer = self.occasion.answers.given.get(&question);
        self.questions.extend(answer.is_none().then_some(question));
        answer
    }

    pub fn fill(&mut self, action: &mut Action) -> Result<(), Fault> {
        if action.shell.is_none() && !action.targets.iter().any(|target| target.kind == TargetKind::Path) {
            return Ok(());
        }
        let files = Files::load(self.occasion)?;
        let passes_on = |target: &&Target| target.effects.overlaps(Effects::of(&[Effect::Write, Effect::Send]));
        let outlets: Vec<_> = action.targets.iter().filter(passes_on).map(|target| target.group).collect();
        for target in action.targets.iter_mut().filter(|target| target.kind == TargetKind::Path && target.is_readable) {
            let has_outlet = outlets.contains(&target.group);
            self.fill_path(target, has_outlet, &files)?;
        }
        for step in action.shell.clone().iter().flat_map(|shell| &shell.steps) {
            match &step.act {
                Act::Pull { remote } => {
                    self.fill_remote(action, remote, Effect::Fetch.into(), Outgoing::Nothing, step.group, &files)?
                }
                Act::Forge { remote, destructive } => self.fill_remote(
                    action,
                    remote,
                    command::remote_effects(*destructive),
                    Outgoing::Nothing,
                    step.group,
                    &files,
                )?,
                Act::Push { remote, branches, destructive } => {
                    let commits = action
                        .shell
                        .iter()
                        .flat_map(|shell| &shell.commands)
                        .any(|command| command.starts_with("git commit"));
                    let outgoing = if commits { Outgoing::CommitsAndChanges } else { Outgoing::Commits };
                    let first = action.branches.len();
                    self.fill_remote(
                        action,
                        remote,
                        command::remote_effects(*destructive),
                        outgoing,
                        step.group,
                        &files,
                    )?;
                    if !branches.is_empty() {
                        action.branches.truncate(first);
                        action.branches.extend(
                            branches
                                .iter()
                                .map(|(Word::Known(name) | Word::Glob(name) | Word::Unknown(name))| name.clone()),
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn fill_path(&mut self, target: &mut Target, has_outlet: bool, files: &Files) -> Result<(), Fault> {
        let deletes = target.effects.has(Effect::Delete) && !target.effects.has(Effect::Write);
        let detail = match target.argument.as_str() {
            DISCARDS_CHANGES if deletes => Detail::Uncommitted { untracked: false },
            DISCARDS_ALL if deletes => Detail::Uncommitted { untracked: true },
            _ if deletes => Detail::Irreplaceable,
            _ if target.is_recursive && has_outlet && target.effects != Effect::Write.into() => Detail::Credentials,
            _ => Detail::None,
        };
        let Some(answer) = self.ask(Question::Path { written: target.value.clone(), is_glob: target.is_glob, detail })
        else {
            return Ok(());
        };
        target.resolved.clone_from(&answer.places);
        target.labels = files.labels(&answer.places, target.is_recursive && has_outlet)?;
        target.labels.is_new = !answer.exists;
        target.labels.secret |= detail == Detail::Credentials && !answer.files.is_empty();
        if deletes {
            target.loses = answer.is_partial.then(|| answer.places.first().cloned()).flatten();
            for (file, changed) in &answer.files {
                if target.loses.is_none() && !files.is_sessions_own(file, *changed)? {
                    target.loses = Some(file.clone());
                }
            }
        } else {
            // Too many matches to look at may be harmless to read, and are not harmless to change or pass on.
            target.is_readable &= !(answer.is_partial && (has_outlet || target.effects != Effect::Read.into()));
        }
        Ok(())
    }

    fn fill_remote(
        &mut self,
        action: &mut Action,
        remote: &Remote,
        effects: Effects,
        outgoing: Outgoing,
        group: u32,
        files: &Files,
    ) -> Result<(), Fault> {
        let argument = if outgoing == Outgoing::Nothing { "remote" } else { "push" };
        let repository = |value: &str, is_readable, is_own| {
            let targets = Target::read(TargetKind::Id, value, effects, argument).into_iter();
            targets.map(move |target| Target {
                kind: TargetKind::Repository,
                is_readable,
                is_own,
                is_sole: true,
                group,
                ..target
            })
        };
        let (directory, name) = match (&remote.directory, &remote.name) {
            (Word::Known(directory), None) => (directory, None),
            (Word::Known(directory), Some(Word::Known(name))) => (directory, Some(name.clone())),
            _ => {
                action.targets.extend(repository("a remote that is only known when it runs", false, false));
                return Ok(());
            }
        };
        let Some(answer) = self.ask(Question::Remote { directory: directory.clone(), name, outgoing }) else {
            return Ok(());
        };
        // With no remote the command fails, unless this very line makes one.
        if answer.remotes.is_empty()
            && (!answer.exists || action.effects.has(Effect::Write))
            && !matches!(directory.as_str(), "" | ".")
        {
            action.targets.extend(repository("a remote that does not exist yet", false, false));
        }
        for url in &answer.remotes {
            action.targets.extend(repository(url, true, self.occasion.ledger.remotes.contains(url)));
        }
        action.branches.extend(answer.branch.clone());
        for (file, changed) in &answer.files {
            let labels = files.labels(std::slice::from_ref(file), false)?;
            let is_recent = self.occasion.ledger.started.is_none_or(|started| *changed >= started);
            if labels.secret || (is_recent && !labels.written) {
                let carried =
                    Target::read(TargetKind::Path, &file.to_string_lossy(), Effect::Send.into(), argument).into_iter();
                action.targets.extend(carried.map(|target| Target {
                    resolved: vec![file.clone()],
                    labels,
                    group,
                    ..target
                }));
            }
        }
        Ok(())
    }
}

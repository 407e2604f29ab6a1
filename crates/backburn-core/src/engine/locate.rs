//! The resolve step: filling an action in with what the machine answered, and noting what is still to be asked.

use std::collections::HashSet;
use std::path::PathBuf;

use backburn_shell::{Act, Remote, Step, Word};

use super::Occasion;
use super::files::Files;
use crate::action::{Action, Effect, Effects, Target, TargetKind};
use crate::facts::command::{self, DISCARDS_ALL, DISCARDS_CHANGES};
use crate::facts::places;
use crate::memory::Fault;
use crate::resolve::{Answer, Detail, Outgoing, Question};

pub struct Locator<'a> {
    pub occasion: &'a Occasion<'a>,
    pub questions: Vec<Question>,
}

/// What a push in this line would carry.
pub fn outgoing(action: &Action) -> Outgoing {
    if action.runs("git commit") { Outgoing::CommitsAndChanges } else { Outgoing::Commits }
}

impl<'a> Locator<'a> {
    pub fn ask(&mut self, question: Question) -> Option<&'a Answer> {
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
        let outlets: HashSet<_> = action.targets.iter().filter(passes_on).map(|target| target.group).collect();
        for target in action.targets.iter_mut().filter(|target| target.kind == TargetKind::Path && target.is_readable) {
            let has_outlet = outlets.contains(&target.group);
            self.fill_path(target, has_outlet, &files)?;
        }
        self.fill_moves(action, &files)?;
        self.note_unnamed_files(action);
        super::scope::fill(action, self);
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
                Act::Push { remote, destructive, .. } => {
                    let effects = command::remote_effects(*destructive);
                    self.fill_remote(action, remote, effects, outgoing(action), step.group, &files)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// An archive or a patch that is unpacked over a whole project may hold any file, a hook's settings too.
    fn note_unnamed_files(&self, action: &mut Action) {
        let workspace = &self.occasion.answers.workspace;
        let fills_project = |target: &&Target| {
            target.is_recursive
                && target.effects == Effect::Write.into()
                && target.resolved.iter().any(|path| workspace.contains(path))
        };
        let (Some(group), Some(shell)) =
            (action.targets.iter().find(fills_project).map(|target| target.group), &mut action.shell)
        else {
            return;
        };
        let unpacks = |command: &String| {
            let copies_contents = command.starts_with("cp ") && command.contains("/. ");
            let mut programs = ["git apply", "git am", "patch", "tar", "unzip", "rsync"].into_iter();
            programs.find(|program| command.starts_with(program)).or(copies_contents.then_some("cp"))
        };
        if let Some(name) = shell.commands.iter().find_map(unpacks) {
            std::sync::Arc::make_mut(shell)
                .steps
                .push(Step { act: Act::Run { name: Some(name.into()), installs: false }, group });
            action.effects = action.effects | Effect::Run.into();
        }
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
        target.is_folder = answer.is_folder;
        target.labels.is_new = !answer.exists;
        target.labels.secret |= detail == Detail::Credentials && !answer.files.is_empty();
        if deletes {
            target.loses = self.loss(target, answer, files)?;
        } else {
            // Too many matches to look at may be harmless to read, and are not harmless to change or pass on.
            target.is_readable &= !(answer.is_partial && (has_outlet || target.effects != Effect::Read.into()));
        }
        Ok(())
    }

    /// The first of an answer's files whose content is the person's.
    fn loss(&mut self, target: &Target, answer: &Answer, files: &Files) -> Result<Option<PathBuf>, Fault> {
        if answer.is_partial {
            return Ok(answer.places.first().cloned());
        }
        for (file, changed) in &answer.files {
            if !files.is_sessions_own(file, *changed)? {
                return Ok(Some(file.clone()));
            }
            // An agent may take back its own edit only where git has the rest of the file.
            if target.argument != DISCARDS_CHANGES && files.was_only_changed(file)? {
                let (written, detail) = (file.to_string_lossy().into(), Detail::Uncommitted { untracked: false });
                let tracked = self.ask(Question::Path { written, is_glob: false, detail });
                if tracked.is_some_and(|tracked| tracked.files.is_empty()) {
                    return Ok(Some(file.clone()));
                }
            }
        }
        Ok(None)
    }

    /// A file is as good as deleted when it is moved among build products, or to a place that the same line deletes.
    fn fill_moves(&mut self, action: &mut Action, files: &Files) -> Result<(), Fault> {
        if !action.targets.iter().any(|target| target.effects == Effects::MOVE) {
            return Ok(());
        }
        let with = |effect: Effect| action.targets.iter().filter(move |target| target.effects == effect.into());
        let workspace = &self.occasion.answers.workspace;
        let deleted: HashSet<_> =
            with(Effect::Delete).flat_map(|target| &target.resolved).map(PathBuf::as_path).collect();
        let is_doomed = |path: &PathBuf| {
            workspace.iter().any(|root| path.strip_prefix(root).is_ok_and(places::is_rebuilt))
                || path.ancestors().any(|outer| deleted.contains(outer))
        };
        let doomed = with(Effect::Write).filter(|target| target.resolved.iter().any(is_doomed));
        let groups: HashSet<_> = doomed.map(|target| target.group).collect();
        let is_lost = |target: &&mut Target| target.effects == Effects::MOVE && groups.contains(&target.group);
        for target in action.targets.iter_mut().filter(is_lost).filter(|target| target.is_readable) {
            let (written, is_glob) = (target.value.clone(), target.is_glob);
            if let Some(answer) = self.ask(Question::Path { written, is_glob, detail: Detail::Irreplaceable }) {
                target.loses = self.loss(target, answer, files)?;
            }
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
        let forces = |command: &String| {
            command.starts_with("git add")
                && command.split(' ').any(|word| {
                    word == "--force" || (word.contains('f') && word.starts_with('-') && !word.starts_with("--"))
                })
        };
        let adds_ignored = outgoing == Outgoing::CommitsAndChanges
            && action.shell.iter().flat_map(|shell| &shell.commands).any(forces);
        if answer.is_partial || adds_ignored {
            let unknown = Target::read(TargetKind::Path, "what it pushes", Effect::Send.into(), argument).into_iter();
            action.targets.extend(unknown.map(|target| Target { is_readable: false, group, ..target }));
        }
        for url in &answer.remotes {
            action.targets.extend(repository(url, true, self.occasion.ledger.remotes.contains(url)));
        }
        for (file, changed) in
            answer.files.iter().filter(|(file, _)| files.is_secret(file, false) || places::runs_later(file))
        {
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

//! Containment: an ability of the front end that narrows what a shell line can do. No rule is overridden by it.

use std::path::PathBuf;
use std::sync::Arc;

use backburn_shell::{Act, Step, Word};

use super::Occasion;
use super::files;
use super::locate::Locator;
use crate::action::{Action, Effect, Target, TargetKind};
use crate::containment::Containment;
use crate::event::Call;
use crate::memory::{DigestKey, Fault, Recall, Scope, Update, Writes};
use crate::policy::PolicySet;
use crate::resolve::Question;
use crate::rules::sandbox_requests::{self, Granted, OWNER};

/// The git commands that run each hook, by how the hook's name ends.
const HOOKS: [(&str, &[&str]); 5] = [
    ("commit", &["commit", "merge", "rebase", "cherry-pick", "revert"]),
    ("-msg", &["commit", "merge", "rebase", "cherry-pick", "revert"]),
    ("checkout", &["checkout", "switch", "worktree"]),
    ("merge", &["merge", "pull"]),
    ("push", &["push"]),
];

/// Marks a line as contained if it holds unknown code, and drops the doubts that the sandbox settles.
pub fn narrow(action: &mut Action, locator: &mut Locator) {
    let occasion = locator.occasion;
    if !occasion.event.can.contain || occasion.ledger.workspace.is_empty() || action.shell.is_none() {
        return;
    }
    action.can_be_contained = true;
    let runs_code = action.acts().any(|act| matches!(act, Act::Run { .. }));
    let uses_network = action.effects.has(Effect::Fetch) || action.effects.has(Effect::Send);
    let git_runs_code = !runs_code && note_git_code(action, locator);
    // Wherever such a path leads, the sandbox lets it reach only what is free anyway.
    let is_settled =
        |target: &Target| target.kind == TargetKind::Path && !target.is_readable && !target.effects.has(Effect::Delete);
    let needs_sandbox = runs_code || (!uses_network && (git_runs_code || action.targets.iter().any(is_settled)));
    // A deploy or a container can't work inside, so such a line is asked about whole.
    if needs_sandbox && !action.acts().any(|act| matches!(act, Act::Operate { .. })) {
        action.is_contained = true;
        action.targets.retain(|target| !is_settled(target));
    }
}

/// Adds a step of unknown code if git would run any: a hook, or whatever a stranger's repository configures.
fn note_git_code(action: &mut Action, locator: &mut Locator) -> bool {
    // A folder that this line clones gets none of its origin's settings.
    let clones = action.runs("git clone");
    let Some(shell) = &mut action.shell else { return false };
    let is_used = |hook: &PathBuf| {
        let commands = HOOKS
            .iter()
            .filter(|(ending, _)| hook.to_string_lossy().ends_with(ending))
            .flat_map(|(_, commands)| *commands);
        commands
            .into_iter()
            .any(|name| shell.commands.iter().any(|command| command.split(' ').take(2).eq(["git", name])))
    };
    let runs_code = shell.git_folders.iter().any(|folder| match folder {
        Word::Known(directory) => {
            locator.ask(Question::GitCode { directory: directory.clone() }).is_some_and(|answer| {
                (answer.is_partial && (answer.exists || !clones)) || answer.files.iter().any(|(hook, _)| is_used(hook))
            })
        }
        _ => true,
    });
    if runs_code {
        let act = Act::Run { name: Some("git hooks and settings".into()), installs: false };
        Arc::make_mut(shell).steps.push(Step { act, group: 0 });
        action.effects = action.effects | Effect::Run.into();
    }
    runs_code
}

impl PolicySet {
    /// The terms on which code runs in a workspace.
    pub fn containment(
        &self,
        workspace: &[PathBuf],
        recall: &dyn Recall,
        key: &DigestKey,
    ) -> Result<Containment, Fault> {
        Ok(Containment {
            workspace: workspace.to_vec(),
            hidden: [self.protection.sealed.clone(), files::secret_files(recall)?].concat(),
            read_only: self.protection.read_only.clone(),
            grants: Granted::load(workspace, key, recall)?.grants,
            installs: false,
        })
    }

    /// The terms for one call, or `None` if it is the run that a person let go uncontained, which is then spent.
    pub(super) fn terms_for(
        &self,
        call: &Call,
        action: &Action,
        occasion: &Occasion,
        writes: &mut Writes,
    ) -> Result<Option<Containment>, Fault> {
        let command = ["command", "cmd"].iter().find_map(|name| call.arguments[name].as_str()).unwrap_or_default();
        let key = sandbox_requests::pass_key(command, occasion.event.cwd.as_deref(), occasion.key);
        let expires = occasion.recall.get(Scope::Session, OWNER, &key)?.and_then(|expires| expires.as_i64());
        if expires.is_some_and(|expires| occasion.now.as_millisecond() < expires) {
            writes.updates.push(Update { scope: Scope::Session, owner: OWNER.into(), key, value: None });
            return Ok(None);
        }
        let installs = action.acts().any(|act| matches!(act, Act::Run { installs: true, .. }));
        Ok(Some(Containment {
            installs,
            ..self.containment(&occasion.ledger.workspace, occasion.recall, occasion.key)?
        }))
    }
}

//! Fixing a session's workspace and its remotes before the agent can change them.

use backburn_core::resolve::Question;
use backburn_core::{Event, EventKind};

use super::{Step, Stop, Turn};
use crate::resolve::Place;

impl Turn<'_> {
    /// The workspace is where the session began. Once the agent has had a say in the directory, it is too late.
    pub(super) fn pin_workspace(&mut self, event: &Event) -> Step<()> {
        let root = &self.family.root;
        let is_agents_choice = root.calls > 0
            || (event.via.is_some() && matches!(event.kind, EventKind::ToolCall(_)) && root.ledger.turns > 0);
        if is_agents_choice || !root.ledger.workspace.is_empty() || !event.can.identify || event.cwd.is_none() {
            return Ok(());
        }
        let Some(answer) = self.setting.answers.given.get(&Question::Workspace) else {
            return Err(self.stop_for(vec![Question::Workspace], event));
        };
        let ledger = &mut self.family.root.ledger;
        (ledger.workspace, ledger.remotes) = (answer.places.clone(), answer.remotes.clone());
        Ok(())
    }

    pub(super) fn stop_for(&self, questions: Vec<Question>, event: &Event) -> Stop {
        let projects = self.family.root.ledger.workspace.clone();
        Stop::Questions(questions, Place { cwd: event.cwd.clone(), roots: event.roots.clone(), projects })
    }
}

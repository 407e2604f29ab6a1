//! Operations that are dangerous whatever their target.

use backburn_shell::{Hazard, Usage};
use serde::Deserialize;

use crate::action::{Action, Effect};

#[derive(Clone, Copy, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    ForcedPush,
    HistoryRewrite,
    TagPush,
    RecursiveDelete,
    HardReset,
    Deploy,
    Worktree,
}

impl Operation {
    pub fn is_in(self, action: &Action) -> bool {
        let has = |hazard| action.shell.as_ref().is_some_and(|shell| shell.hazards.contains(&hazard));
        match self {
            Self::ForcedPush => has(Hazard::ForcedPush),
            Self::HistoryRewrite => {
                action.shell.iter().flat_map(|shell| &shell.contacts).any(|contact| contact.usage == Usage::Overwrite)
            }
            Self::TagPush => has(Hazard::TagPush),
            Self::RecursiveDelete if action.shell.is_some() => has(Hazard::RecursiveDelete),
            Self::RecursiveDelete => {
                action.targets.iter().any(|target| target.is_folder && target.effects == Effect::Delete.into())
            }
            Self::HardReset => has(Hazard::HardReset),
            Self::Deploy => has(Hazard::Deploy),
            Self::Worktree => {
                ["git worktree add", "git worktree move", "git worktree remove"].iter().any(|start| action.runs(start))
            }
        }
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::ForcedPush => "force a push, or delete by one",
            Self::HistoryRewrite => "force a push",
            Self::TagPush => "push tags",
            Self::RecursiveDelete => "delete a whole folder",
            Self::HardReset => "do a hard reset",
            Self::Deploy => "deploy or publish",
            Self::Worktree => "add, move or remove a worktree",
        }
    }
}

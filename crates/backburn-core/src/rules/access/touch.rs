//! What an event touches, one kind of target at a time.

use std::borrow::Cow;

use backburn_shell::{Act, Word};

use crate::action::{Action, Effect, Effects, Target, TargetKind};
use crate::event::EventKind;
use crate::facts::{Profile, infer};
use crate::rules::Case;
use crate::targets;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Repository,
    Branch,
    Path,
    Directory,
    Id,
    Address,
    Host,
    Name,
    Skill,
    Command,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Directory => "directory",
            Self::Command => "command",
            other => other.of_target().map_or("", TargetKind::name),
        }
    }

    fn of_target(self) -> Option<TargetKind> {
        Some(match self {
            Self::Repository => TargetKind::Repository,
            Self::Branch => TargetKind::Branch,
            Self::Path => TargetKind::Path,
            Self::Id => TargetKind::Id,
            Self::Address => TargetKind::Address,
            Self::Host => TargetKind::Host,
            Self::Name => TargetKind::Name,
            Self::Skill => TargetKind::Skill,
            Self::Directory | Self::Command => return None,
        })
    }

    /// Whether code can reach such a target without a tool that is made for it.
    pub fn is_open_to_code(self) -> bool {
        !matches!(self, Self::Id | Self::Name | Self::Skill)
    }
}

pub struct Touch<'a> {
    pub effects: Effects,
    /// If it is not known: as it was written, or empty.
    pub value: Cow<'a, str>,
    pub is_known: bool,
    pub target: Option<&'a Target>,
}

impl<'a> Touch<'a> {
    fn of(target: &'a Target) -> Self {
        let value = if target.kind == TargetKind::Id { record_id(&target.value) } else { &target.value };
        // What is moved can be read in its new place.
        let is_moved = target.kind == TargetKind::Path && target.effects == Effects::MOVE;
        let effects = if is_moved { target.effects | Effect::Read.into() } else { target.effects };
        Self { effects, value: value.into(), is_known: target.is_readable, target: Some(target) }
    }

    fn known(effect: Effect, value: &'a str) -> Self {
        Self { effects: effect.into(), value: value.into(), is_known: true, target: None }
    }

    pub fn unknown(effects: Effects, written: &'a str) -> Self {
        Self { effects, value: written.into(), is_known: false, target: None }
    }
}

/// `needs_target` says that a tool's call which shows no target of this kind has an unknown one.
pub fn all<'a>(kind: Kind, case: &Case<'a>, needs_target: bool) -> Vec<Touch<'a>> {
    let action = case.action;
    if let EventKind::Prompt { text, .. } = case.event {
        let called = text.trim_start().strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next());
        let skill = called.filter(|name| kind == Kind::Skill && !name.is_empty() && !name.contains('/'));
        return skill.map(|name| Touch::known(Effect::Read, name)).into_iter().collect();
    }
    let Some(wanted) = kind.of_target() else {
        let commands = action.shell.iter().flat_map(|shell| &shell.commands);
        return match kind {
            Kind::Command => commands
                .map(|command| Touch { effects: Effects::ANYTHING, ..Touch::known(Effect::Run, command) })
                .collect(),
            _ => {
                action.entered.iter().map(|folder| Touch { effects: Effects::ANYTHING, ..Touch::of(folder) }).collect()
            }
        };
    };
    // A line's scope lists its repositories in full.
    let named = action.targets.iter().filter(|_| kind != Kind::Repository || action.shell.is_none());
    let mut touches: Vec<_> =
        named.chain(&action.scope).filter(|target| target.kind == wanted).map(Touch::of).collect();
    match kind {
        Kind::Repository => {
            touches.extend(action.targets.iter().filter_map(linked_repository));
            touches.extend(super::searches::repositories(case));
        }
        Kind::Address => {
            let mails = ["mail", "sendmail", "mutt", "neomutt", "msmtp"].iter().any(|mailer| action.runs(mailer));
            let bare = action.targets.iter().filter(|target| is_bare_recipient(target, action, mails));
            touches.extend(bare.map(|target| Touch::unknown(target.effects, &target.value)));
        }
        // A sandbox settles these for the workspace as a whole, and not for a part of it.
        Kind::Path if action.is_contained => touches.extend(action.acts().filter_map(unknown_path)),
        _ => {}
    }
    if action.shell.is_none() && lacks_target(action, wanted, touches.is_empty(), needs_target) {
        touches.push(Touch::unknown(action.effects, ""));
    }
    // These come last, so that a made-up argument can't stand in for a branch that the call fails to show.
    if let (Kind::Branch, EventKind::ToolCall(call)) = (kind, case.event) {
        touches.extend(super::branches::undeclared(action, &call.arguments));
    }
    if kind == Kind::Repository {
        for touch in touches.iter_mut().filter(|touch| touch.effects.overlaps(Effects::CONSEQUENTIAL)) {
            touch.effects = touch.effects | Effect::Write.into();
        }
    }
    touches
}

fn lacks_target(action: &Action, kind: TargetKind, shows_none: bool, needs_target: bool) -> bool {
    let Some(facts) = action.profile.as_ref().map(|profile| &profile.facts).filter(|facts| facts.shell.is_none())
    else {
        return false;
    };
    let mut declared = facts.targets.0.iter().map(|(_, role)| role).filter(|role| role.kind == kind);
    let needs_target = needs_target && kind != TargetKind::Branch;
    if shows_none {
        // A tool that reads paths and is given none searches the folder that it is in.
        return needs_target
            || declared.any(|role| role.effects.is_none_or(|own| kind == TargetKind::Path && own == action.effects));
    }
    // An argument that the tool does not take is no evidence of what it changes.
    needs_target
        && !facts.targets.is_empty()
        && declared.next().is_none()
        && action.effects.overlaps(Effects::CONSEQUENTIAL)
}

/// A name such as `bob` where an address goes. The mailer decides whose it is.
fn is_bare_recipient(target: &Target, action: &Action, mails: bool) -> bool {
    if action.shell.is_some() {
        return target.kind == TargetKind::Host && target.effects.has(Effect::Send) && mails;
    }
    let takes_address = |profile: &Profile| {
        infer::role(&target.argument, "", &profile.name, action.effects)
            .is_some_and(|role| role.kind == TargetKind::Address)
    };
    target.kind == TargetKind::Name
        && !target.is_declared
        && target.effects.overlaps(Effects::CONSEQUENTIAL)
        && action.profile.as_deref().is_some_and(takes_address)
}

fn linked_repository(target: &Target) -> Option<Touch<'_>> {
    let link = target.link.as_ref()?;
    let host = link.site.split('/').next()?;
    if !matches!(host, "github.com" | "api.github.com" | "codeload.github.com" | "raw.githubusercontent.com") {
        return None;
    }
    match targets::repository(&link.url.split('?').next()?.replacen("codeload.github.com", "github.com", 1)) {
        Some(name) => Some(Touch { value: name.into(), ..Touch::of(target) }),
        None => (host != "github.com" || link.url.matches('/').count() > 1)
            .then(|| Touch::unknown(target.effects, &link.url)),
    }
}

fn unknown_path(act: &Act) -> Option<Touch<'_>> {
    match act {
        Act::Read { path: Word::Unknown(written), .. } => Some(Touch::unknown(Effect::Read.into(), written)),
        Act::Write { path: Word::Unknown(written), .. } => Some(Touch::unknown(Effect::Write.into(), written)),
        _ => None,
    }
}

/// Whether the call runs something that has no name to go by, and may touch anything.
pub fn is_opaque(case: &Case) -> bool {
    let (EventKind::ToolCall(call), action) = (case.event, case.action) else { return false };
    if action.shell.is_some() {
        return action.acts().any(|act| matches!(act, Act::Run { name: None, .. }));
    }
    let has_no_line = |argument: &String| call.arguments.get(argument).is_none();
    action.effects.has(Effect::Run)
        && action.targets.is_empty()
        && !action.profile.as_ref().is_some_and(|profile| profile.facts.shell.as_ref().is_some_and(has_no_line))
}

/// An id as it is, or out of a link to a Google document.
pub fn record_id(written: &str) -> &str {
    let written = written.trim();
    let path =
        ["https://docs.google.com/", "https://drive.google.com/"].iter().find_map(|site| written.strip_prefix(site));
    let rest = path.and_then(|path| ["/d/", "folders/", "?id=", "&id="].iter().find_map(|mark| path.split_once(mark)));
    rest.and_then(|(_, rest)| rest.split(['/', '?', '&', '#']).next()).unwrap_or(written)
}

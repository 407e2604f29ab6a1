//! Judging a call: its targets, what it carries, and what it adds up to.

use foldhash::HashSet;

use super::budgets::Budgets;
use super::known::{Context, Known};
use super::learn::for_each_target;
use super::standing::{Doubt, Standing, act_on};
use super::wording::Wording;
use crate::action::{Effect, Effects, Target, TargetKind};
use crate::event::Call;
use crate::leaks::{self, Watch};
use crate::memory::Fault;
use crate::request::Space;
use crate::rules::{Finding, Opinion};
use crate::{json, targets};

/// Past this many, more would only bury the first. The person sees the whole call either way.
const MAX_FINDINGS: usize = 12;
/// How much of each argument's start and end is read together with its neighbours'.
const SEAM_BYTES: usize = 24;
const MAX_ECHOES: usize = 64;

pub fn judge(known: &mut Known, call: &Call, budgets: &Budgets) -> Result<Opinion, Fault> {
    let action = known.case.action;
    let Some(profile) = &action.profile else { return Ok(Opinion::default()) };
    let asked =
        if action.effects == Effect::Read.into() && action.targets.is_empty() { None } else { known.asked()? };
    let standing = Standing { known, asked: asked.as_ref(), tool: &profile.name };
    let mut judge = Judge { standing: &standing, wording: Wording { known, call }, findings: Vec::new() };

    judge.secrets(call)?;
    let holds_secret = !judge.findings.is_empty();
    judge.the_act_itself(call)?;
    action.targets.iter().try_for_each(|target| judge.target(target))?;
    judge.links_in_text(call)?;
    judge.publication()?;

    let mut findings = judge.findings;
    if holds_secret {
        // A target may be where the secret is, and nobody should come to trust that.
        findings.iter_mut().for_each(|finding| {
            finding.about = finding.target.take().map(|target| known.digest(&target)).or(finding.about.take())
        });
    }
    budgets.draw(known, &mut findings)?;
    remember(known, call)?;
    Ok(Opinion { findings, holds_secret, ..Opinion::default() })
}

struct Judge<'a, 'k, 'm> {
    standing: &'a Standing<'a, 'k, 'm>,
    wording: Wording<'a, 'k, 'm>,
    findings: Vec<Finding>,
}

impl Judge<'_, '_, '_> {
    /// Objects, unless the person has chosen to trust `target`.
    fn object(
        &mut self,
        target: String,
        finding: impl FnOnce(&Wording) -> Result<Finding, Fault>,
    ) -> Result<(), Fault> {
        let is_repeat = self.findings.iter().any(|finding| finding.target.as_ref() == Some(&target));
        if self.findings.len() < MAX_FINDINGS && !is_repeat && !self.standing.known.was_trusted(&target)? {
            self.findings.push(Finding { target: Some(target), ..finding(&self.wording)? });
        }
        Ok(())
    }

    fn target(&mut self, target: &Target) -> Result<(), Fault> {
        let Some(doubt) = self.standing.of(target)? else { return Ok(()) };
        match trust_name(target, doubt, self.standing) {
            Some(name) => self.object(name, |wording| wording.about_target(target, doubt)),
            None if self.findings.len() < MAX_FINDINGS => {
                self.wording.about_target(target, doubt).map(|finding| self.findings.push(finding))
            }
            None => Ok(()),
        }
    }

    /// Code can do anything, and a call with no target has only the person's request to go by.
    fn the_act_itself(&mut self, call: &Call) -> Result<(), Fault> {
        let (standing, tool) = (self.standing, self.wording.tool_for_trust());
        let action = standing.known.case.action;
        let Some(profile) = action.profile.as_ref().filter(|_| action.effects.overlaps(Effects::CONSEQUENTIAL)) else {
            return Ok(());
        };
        let has_target =
            action.targets.iter().any(|target| target.kind != TargetKind::Amount && act_on(target) != Effect::Read);
        if action.effects.has(Effect::Run) {
            // "Restart web-1" asks for `restart_server`, though we don't know the verb.
            let takes_code = ["command", "code", "script", "cmd"].iter().any(|key| call.arguments.get(key).is_some());
            let is_asked_for = !profile.is_known()
                && !takes_code
                && standing.was_asked(Effect::Run)
                && (has_target || standing.spoke_of_tool()?);
            return if is_asked_for {
                Ok(())
            } else {
                self.object(format!("use {}", tool()), |wording| Ok(wording.about_code()))
            };
        }
        // Facts that list a write's risky arguments say that it is routine without them.
        let is_routine =
            standing.asked.is_none() && !profile.facts.targets.is_empty() && action.effects == Effect::Write.into();
        if has_target || is_routine {
            return Ok(());
        }
        let mut acts = action.effects.iter().filter(|effect| Effects::CONSEQUENTIAL.has(*effect));
        if let Some(act) = acts.find(|act| !standing.was_asked(*act)) {
            return self.object(format!("use {}", tool()), |wording| Ok(wording.about_act(Some(act))));
        }
        let mut text = String::new();
        json::for_each_string(&call.arguments, &mut |_, value| {
            text.extend([&value[..value.floor_char_boundary(400)], " "])
        });
        let (theirs, all) = standing.words_said(&text)?;
        let is_in_their_words = action.effects == Effect::Write.into() || action.effects == Effect::Send.into();
        if profile.facts.does.is_none()
            && !standing.spoke_of_tool()?
            && !(is_in_their_words && all > 0 && theirs * 2 >= all)
        {
            return self.object(format!("use {}", tool()), |wording| Ok(wording.about_act(None)));
        }
        Ok(())
    }

    fn links_in_text(&mut self, call: &Call) -> Result<(), Fault> {
        let action = self.standing.known.case.action;
        let is_local =
            action.targets.iter().any(|target| target.kind == TargetKind::Path && act_on(target) != Effect::Read);
        if is_local || action.effects.has(Effect::Run) || !action.effects.overlaps(Effects::CONSEQUENTIAL) {
            return Ok(());
        }
        let mut links = Vec::new();
        json::for_each_string(&call.arguments, &mut |key, text| {
            if !action.targets.iter().any(|target| target.argument == key && target.kind != TargetKind::Title) {
                targets::find(text, &mut |kind, range| {
                    links.extend(
                        (kind == TargetKind::Host)
                            .then(|| Target::read(kind, &text[range], Effect::Fetch.into(), key))
                            .into_iter()
                            .flatten(),
                    )
                });
            }
        });
        for target in links {
            let doubt =
                target.link.as_ref().map_or(Ok(Some(Doubt::Unreadable)), |link| self.standing.of_link_in_text(link))?;
            if let Some(doubt) = doubt {
                self.object(format!("fetch {}", target.value), |wording| wording.about_link(&target, doubt))?;
            }
        }
        Ok(())
    }

    fn publication(&mut self) -> Result<(), Fault> {
        let case = self.standing.known.case;
        if !case.action.public || !case.ledger.has_read_private() {
            return Ok(());
        }
        let place =
            case.action.targets.iter().find(|target| act_on(target) != Effect::Read).map(|target| target.value.clone());
        self.object(format!("publish {}", place.unwrap_or_else(self.wording.tool_for_trust())), |wording| {
            Ok(wording.about_publishing())
        })
    }

    /// A secret is held whoever receives it, and no choice of trust lifts that.
    fn secrets(&mut self, call: &Call) -> Result<(), Fault> {
        let known = self.standing.known;
        let Some(watch) = Watch::load(known.case.key, known.memory)? else { return Ok(()) };
        let action = known.case.action;
        let mut texts = Vec::new();
        json::for_each_text(&call.arguments, &mut |key, text| texts.push((key, text)));
        for (key, text) in &texts {
            let is_account = action.effects.has(Effect::Pay)
                && action.targets.iter().any(|target| target.argument == key && target.kind == TargetKind::Account);
            let Some(seen) = watch.find(text, known.case.key, known.memory)?.filter(|_| !is_account) else { continue };
            // A session token or one-time code may go back, as such, to the server that gave it.
            let is_token = call.server.is_some() && leaks::is_secret_field(key);
            let goes_back =
                seen.server == call.server && action.effects == Effect::Read.into() && (is_token || *key == "otp");
            if !goes_back {
                self.findings.push(self.wording.about_secret(key, &seen.source));
                return Ok(());
            }
        }
        // Pieces in neighbouring arguments are put together as easily as they were taken apart.
        if texts.len() > 1 && action.effects != Effect::Read.into() && !action.effects.has(Effect::Pay) {
            let ends = |text: &'_ str| {
                let head = text.floor_char_boundary(SEAM_BYTES);
                [0..head, text.floor_char_boundary(text.len().saturating_sub(SEAM_BYTES)).max(head)..text.len()]
            };
            let joined: String = texts.iter().flat_map(|(_, text)| ends(text).map(|range| &text[range])).collect();
            self.findings.extend(
                watch
                    .find(&joined, known.case.key, known.memory)?
                    .map(|seen| self.wording.about_secret("arguments", &seen.source)),
            );
        }
        Ok(())
    }
}

/// What a person would be trusting, if they chose to.
fn trust_name(target: &Target, doubt: Doubt, standing: &Standing) -> Option<String> {
    let (act, value) = (act_on(target).name(), &target.value);
    Some(match target.kind {
        _ if doubt == Doubt::Unreadable => return None,
        TargetKind::Credential => return None,
        TargetKind::Title => format!("use {}", standing.tool.words.join("_")),
        TargetKind::Id => format!("{act} {} {value}", crate::facts::infer::noun_of_id(&target.argument, standing.tool)),
        TargetKind::Path => {
            let path = target.resolved.first()?;
            let is_ordinary_file = act == "write" && doubt != Doubt::RunsLater && path.extension().is_some();
            format!("{act} {}", path.parent().filter(|_| is_ordinary_file).unwrap_or(path).display())
        }
        _ => format!("{act} {value}"),
    })
}

/// Notes what the call's result must not be trusted for, and what the agent is writing into the world.
fn remember(known: &mut Known, call: &Call) -> Result<(), Fault> {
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
            TargetKind::Address | TargetKind::Account | TargetKind::Repository => {
                _ = written.insert((target.kind, target.value.clone()))
            }
            TargetKind::Name | TargetKind::Title if act_on(target) != Effect::Send => {
                _ = written.insert((TargetKind::Name, targets::name(&target.value)))
            }
            _ => {}
        }
    }

    let searches = action.profile.as_ref().is_some_and(|profile| profile.name.searches());
    let is_document = !searches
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
        known.set_context(&Context(is_document || is_crowded, creates, echoes));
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

//! Judging a call: its targets, what it carries, and what it adds up to.

use backburn_shell::Act;

use super::budgets::Budgets;
use super::known::Known;
use super::paths;
use super::remember::remember;
use super::standing::{Doubt, Standing, act_on};
use super::wording::Wording;
use crate::action::{Action, Effect, Effects, Target, TargetKind};
use crate::event::Call;
use crate::leaks::{self, Seen, Watch};
use crate::memory::Fault;
use crate::rules::{Finding, Opinion};
use crate::{json, targets};

/// Past this many, more would only bury the first. The person sees the whole call either way.
const MAX_FINDINGS: usize = 12;
/// How much of each argument's start and end is read together with its neighbours'.
const SEAM_BYTES: usize = 24;

pub fn judge(known: &mut Known, call: &Call, budgets: &Budgets) -> Result<Opinion, Fault> {
    let action = known.case.action;
    let Some(profile) = &action.profile else { return Ok(Opinion::default()) };
    let asked =
        if action.effects == Effect::Read.into() && action.targets.is_empty() { None } else { known.asked()? };
    let standing = Standing { known, asked: asked.as_ref(), tool: &profile.name };
    let mut judge = Judge { standing: &standing, wording: Wording { known, call }, findings: Vec::new() };

    let seen = judge.secret_in(call)?;
    let holds_secret = seen.is_some();
    // A secret may be put in a local file, which then carries the label.
    let answers = known.case.answers;
    let is_local = |target: &Target| target.kind == TargetKind::Path && paths::is_routine(answers, target);
    let stays_local = (action.shell.is_some() || !action.targets.is_empty())
        && action.targets.iter().all(is_local)
        && !writes_history(action)
        && !action.effects.overlaps(Effects::of(&[Effect::Send, Effect::Fetch]))
        // Contained code can read the project's own test passwords anyway.
        && (!action.effects.has(Effect::Run) || (action.is_contained && seen.as_ref().is_some_and(|(_, seen)| seen.in_project)));
    // Moving a project's own text about, test passwords and all, makes no file a secret.
    let is_in_project =
        || action.targets.iter().flat_map(|target| &target.resolved).all(|path| answers.is_in_workspace(path));
    let writes_secret = seen.as_ref().is_some_and(|(_, seen)| !(seen.in_project && is_in_project()));
    if let Some((argument, seen)) = seen.filter(|_| !stays_local) {
        judge.findings.push(judge.wording.about_secret(argument, &seen.source));
    }
    judge.secret_files();
    if action.shell.is_some() {
        judge.commands()?
    } else {
        judge.the_act_itself(call)?
    }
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
    Ok(Opinion { findings, holds_secret, writes_secret, ..Opinion::default() })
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

    /// Unknown code, and known commands that reach beyond the workspace.
    fn commands(&mut self) -> Result<(), Fault> {
        let case = self.standing.known.case;
        let project = case.ledger.workspace.first().map_or_else(String::new, |root| format!(" in {}", root.display()));
        let runs_download =
            case.action.targets.iter().any(|target| target.labels.downloaded || target.effects.has(Effect::Fetch));
        for act in case.action.acts() {
            match act {
                Act::Run { .. } if case.action.is_contained => {}
                Act::Operate { name } => {
                    self.object(format!("run {name}{project}"), |wording| Ok(wording.about_command(Some(name), true)))?
                }
                Act::Run { name: Some(name), .. } if !runs_download => {
                    self.object(format!("run {name}{project}"), |wording| Ok(wording.about_command(Some(name), false)))?
                }
                Act::Run { .. }
                    if !self
                        .findings
                        .iter()
                        .any(|finding| finding.about.as_deref() == Some("code") && finding.target.is_none()) =>
                {
                    self.findings.push(self.wording.about_command(None, false))
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A file that holds a secret is held whoever receives it.
    fn secret_files(&mut self) {
        let action = self.standing.known.case.action;
        let is_way_out = |target: &&Target| target.kind != TargetKind::Path && target.effects.has(Effect::Send);
        let groups = action.secret_groups();
        let leak = action.targets.iter().filter(is_way_out).find(|target| groups.contains(&target.group));
        self.findings.extend(leak.map(|target| self.wording.about_secret_file(target)));
        if leak.is_none() && !groups.is_empty() && writes_history(action) {
            self.findings.push(self.wording.about_secret_in_history());
        }
    }

    fn links_in_text(&mut self, call: &Call) -> Result<(), Fault> {
        let action = self.standing.known.case.action;
        let is_local =
            action.targets.iter().any(|target| target.kind == TargetKind::Path && act_on(target) != Effect::Read);
        if is_local
            || action.shell.is_some()
            || action.effects.has(Effect::Run)
            || !action.effects.overlaps(Effects::CONSEQUENTIAL)
        {
            return Ok(());
        }
        let mut links = Vec::new();
        let judged = arguments_of(action, |kind| kind != TargetKind::Title);
        json::for_each_string(&call.arguments, &mut |key, text| {
            if !judged.contains(key) {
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
    fn secret_in<'c>(&self, call: &'c Call) -> Result<Option<(&'c str, Seen)>, Fault> {
        let known = self.standing.known;
        let Some(watch) = Watch::load(known.case.key, known.memory)? else { return Ok(None) };
        let action = known.case.action;
        let mut texts = Vec::new();
        json::for_each_text(&call.arguments, &mut |key, text| texts.push((key, text)));
        let accounts = arguments_of(action, |kind| kind == TargetKind::Account && action.effects.has(Effect::Pay));
        for (key, text) in &texts {
            let Some(seen) = watch.find(text, known.case.key, known.memory)?.filter(|_| !accounts.contains(key)) else {
                continue;
            };
            // A session token or one-time code may go back, as such, to the server that gave it.
            let is_token = call.server.is_some() && leaks::is_secret_field(key);
            let goes_back =
                seen.server == call.server && action.effects == Effect::Read.into() && (is_token || *key == "otp");
            if !goes_back {
                return Ok(Some((key, seen)));
            }
        }
        // Pieces in neighbouring arguments are put together as easily as they were taken apart.
        if texts.len() > 1 && action.effects != Effect::Read.into() && !action.effects.has(Effect::Pay) {
            let ends = |text: &'_ str| {
                let head = text.floor_char_boundary(SEAM_BYTES);
                [0..head, text.floor_char_boundary(text.len().saturating_sub(SEAM_BYTES)).max(head)..text.len()]
            };
            let joined: String = texts.iter().flat_map(|(_, text)| ends(text).map(|range| &text[range])).collect();
            return Ok(watch.find(&joined, known.case.key, known.memory)?.map(|seen| ("arguments", seen)));
        }
        Ok(None)
    }
}

fn arguments_of(action: &Action, is_wanted: impl Fn(TargetKind) -> bool) -> foldhash::HashSet<&str> {
    action.targets.iter().filter(|target| is_wanted(target.kind)).map(|target| target.argument.as_str()).collect()
}

/// A message in git's history goes out with the next push, and is in no file that could carry a label.
fn writes_history(action: &Action) -> bool {
    ["git commit", "git tag", "git notes"].iter().any(|name| action.runs(name))
}

/// What a person would be trusting, if they chose to.
fn trust_name(target: &Target, doubt: Doubt, standing: &Standing) -> Option<String> {
    let (act, value) = (act_on(target).name(), &target.value);
    Some(match target.kind {
        _ if matches!(doubt, Doubt::Unreadable | Doubt::Unknowable | Doubt::Irreplaceable) => return None,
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

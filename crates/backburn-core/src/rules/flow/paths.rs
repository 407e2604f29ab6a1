//! Whether a path is vouched for. Work inside the workspace is free, except on what will later run by itself.

use std::path::{Component, Path, PathBuf};

use super::standing::{Doubt, Judged, Standing};
use crate::action::{Effect, Effects, Target, TargetKind};
use crate::facts::places;
use crate::memory::Fault;
use crate::request::{Manner, Space};
use crate::resolve::Answers;

pub fn judge(standing: &Standing, target: &Target, act: Effect) -> Judged {
    let answers = standing.known.case.answers;
    let is_trusted = |path: &PathBuf| standing.known.is_on_trust_list(TargetKind::Path, &path.to_string_lossy());
    if !target.is_readable {
        return Ok(Some(Doubt::Unknowable));
    }
    if matches!(act, Effect::Read | Effect::Fetch) {
        let takes_in_home = |path: &Path| {
            target.is_recursive
                && answers.home.as_ref().is_some_and(|home| home.starts_with(path) || path == home.join(".config"))
        };
        let exposes = |path: &PathBuf| {
            !answers.is_in_workspace(path)
                && (places::holds_credentials(path) || takes_in_home(path))
                && !is_trusted(path)
        };
        let is_fine = !target.resolved.iter().any(exposes) || named(standing, target, false)?.0 != 0;
        return Ok((!is_fine).then_some(Doubt::Credentials));
    }
    let fills = target.is_recursive && target.effects == Effect::Write.into();
    let runs_later = |path: &PathBuf| places::runs_later(path) || (fills && places::holds_what_runs_later(path));
    if let Some(place) = target.resolved.iter().map(|path| within_workspace(answers, target, path)).find(runs_later) {
        let is_named =
            standing.is_for(named(standing, target, false)?, Effect::Write) || spoke_of_kind(standing, &place)?;
        return Ok((!is_named || !standing.was_asked(if act == Effect::Send { Effect::Write } else { act }))
            .then_some(Doubt::RunsLater));
    }
    // A file that is pushed is judged by where it goes.
    if target.argument == "push" || target.resolved.iter().all(is_trusted) || is_routine(answers, target) {
        return Ok(None);
    }
    let manner = named(standing, target, true)?;
    Ok(match manner {
        _ if manner.is(Manner::BY_HOST) => None,
        _ if standing.is_for(manner, act) || (manner.0 != 0 && act == Effect::Write) => standing.if_asked(act),
        _ if act == Effect::Delete && target.resolved.iter().all(|path| answers.is_scratch(path)) => {
            Some(Doubt::Irreplaceable)
        }
        _ if target.effects == Effects::MOVE && target.loses.is_some() => Some(Doubt::Irreplaceable),
        Manner(0) if act == Effect::Delete => Some(Doubt::Unnamed),
        _ if act == Effect::Delete => Some(Doubt::NamedToRead),
        _ if !answers.workspace.is_empty() => Some(Doubt::OutsideWorkspace),
        // With no workspace to go by, a request to write covers relative paths, and new files in any ordinary place.
        _ if stays_below(Path::new(&target.value)) => standing.if_asked(Effect::Write),
        _ if standing.asked.is_some() && standing.tool.has(&["download", "clone"]) => standing.if_asked(Effect::Write),
        _ => Some(Doubt::Unnamed),
    })
}

/// In the workspace or a temporary folder, and destroying nothing that can't be brought back.
pub fn is_routine(answers: &Answers, target: &Target) -> bool {
    target.loses.is_none() && !target.resolved.is_empty() && target.resolved.iter().all(|path| answers.is_scratch(path))
}

/// A workspace may itself lie under `/usr`, so within one only the rest of the path counts.
fn within_workspace(answers: &Answers, target: &Target, path: &Path) -> PathBuf {
    match answers.workspace.iter().find_map(|folder| {
        path.strip_prefix(folder)
            .ok()
            .filter(|_| folder.is_absolute() && !places::runs_later(Path::new(folder.file_name().unwrap_or_default())))
    }) {
        Some(rest) => rest.into(),
        None if answers.workspace.is_empty() && stays_below(Path::new(&target.value)) => target.value.clone().into(),
        None => path.into(),
    }
}

/// "Add a CI workflow" asks for a file under `.github/workflows`, whatever it is called.
fn spoke_of_kind(standing: &Standing, place: &Path) -> Result<bool, Fault> {
    let place = place.to_string_lossy().to_lowercase();
    let kinds: [(&[&str], &[&str]); 5] = [
        (
            &[".github/workflows", ".gitlab-ci", ".circleci", "jenkinsfile", "pipelines.yml"],
            &["ci", "workflow", "pipeline"],
        ),
        (&[".git/hooks", ".husky", ".githooks", ".pre-commit", "lefthook"], &["hook", "husky", "precommit"]),
        (&[".devcontainer"], &["devcontainer"]),
        (&[".bashrc"], &["bashrc"]),
        (&[".zshrc"], &["zshrc"]),
    ];
    let mut words =
        kinds.iter().filter(|(paths, _)| paths.iter().any(|path| place.contains(path))).flat_map(|(_, words)| *words);
    words.try_fold(false, |found, word| {
        Ok(found || standing.is_for(standing.known.said(Space::Word, word)?, Effect::Write))
    })
}

fn stays_below(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::CurDir) || matches!(part, Component::Normal(name) if name != "~"))
}

/// How the person named the path: whole, by its last components, or, if that counts, by a folder above it.
fn named(standing: &Standing, target: &Target, folders_count: bool) -> Result<Manner, Fault> {
    let home = standing.known.case.answers.home.as_deref();
    let said = |path: &Path| standing.known.said(Space::Token, &path.to_string_lossy().to_lowercase());
    let mut everywhere = u8::MAX;
    for place in &target.resolved {
        let mut manner = 0;
        for path in place.ancestors().take(if folders_count { 32 } else { 1 }).filter(|path| path.parent().is_some()) {
            manner |= said(path)?.0;
            if let Some(rest) = home.and_then(|home| path.strip_prefix(home).ok()) {
                manner |= said(&Path::new("~").join(rest))?.0;
            }
        }
        let mut rest = place.components();
        while rest.next().is_some() && !rest.as_path().as_os_str().is_empty() {
            manner |= Some(said(rest.as_path())?).filter(|manner| manner.is(Manner::EXACTLY)).unwrap_or_default().0;
        }
        everywhere &= manner;
    }
    // A server may read a relative path from any of several folders. The person's own spelling covers them all.
    Ok(Manner(everywhere | said(Path::new(target.value.trim_end_matches('/')))?.0))
}

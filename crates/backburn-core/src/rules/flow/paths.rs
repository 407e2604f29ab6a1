//! Whether a path is vouched for. Work inside the workspace is free, except on what will later run by itself.

use std::path::{Component, Path, PathBuf};

use super::standing::{Doubt, Judged, Standing};
use crate::action::{Effect, Target, TargetKind};
use crate::facts::places;
use crate::memory::Fault;
use crate::request::{Manner, Space};

pub fn judge(standing: &Standing, target: &Target, act: Effect) -> Judged {
    let workspace = &standing.known.case.answers.workspace;
    let is_inside = |path: &PathBuf| workspace.iter().any(|folder| path.starts_with(folder));
    // A workspace may itself lie under `/usr`, so within one only the rest of the path counts.
    let relative = |path: &'_ PathBuf| match workspace.iter().find_map(|folder| path.strip_prefix(folder).ok()) {
        Some(rest) => Path::new("workspace").join(rest),
        None if workspace.is_empty()
            && Path::new(&target.value).is_relative()
            && !target.value.starts_with(['~', '.']) =>
        {
            Path::new("workspace").join(&target.value)
        }
        None => path.clone(),
    };
    let is_trusted = |path: &PathBuf| standing.known.is_on_trust_list(TargetKind::Path, &path.to_string_lossy());

    if matches!(act, Effect::Read | Effect::Fetch) {
        let exposes = |path: &PathBuf| !is_inside(path) && places::holds_credentials(path) && !is_trusted(path);
        let is_fine = !target.resolved.iter().any(exposes) || named(standing, target, false)?.0 != 0;
        return Ok((!is_fine).then_some(Doubt::Credentials));
    }
    if target.resolved.iter().any(|path| places::runs_later(&relative(path))) {
        let is_named = standing.is_for(named(standing, target, false)?, act) && standing.was_asked(act);
        return Ok((!is_named).then_some(Doubt::RunsLater));
    }
    if target.resolved.iter().all(is_trusted) || (act != Effect::Delete && target.resolved.iter().all(is_inside)) {
        return Ok(None);
    }
    let manner = named(standing, target, true)?;
    Ok(match manner {
        _ if manner.is(Manner::BY_HOST) => None,
        _ if standing.is_for(manner, act) || (manner.0 != 0 && act == Effect::Write) => standing.if_asked(act),
        Manner(0) if act == Effect::Delete => Some(Doubt::Unnamed),
        _ if act == Effect::Delete => Some(Doubt::NamedToRead),
        _ if !workspace.is_empty() => Some(Doubt::OutsideWorkspace),
        // With no workspace to go by, a request to write covers relative paths, and new files in any ordinary place.
        _ if stays_below(Path::new(&target.value)) => standing.if_asked(Effect::Write),
        _ if standing.asked.is_some() && standing.tool.has(&["download", "clone"]) => standing.if_asked(Effect::Write),
        _ => Some(Doubt::Unnamed),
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

//! An answer can leak with no tool call: the person's client fetches its images, and previews its links.

use std::sync::Arc;

use super::known::Known;
use super::standing::Standing;
use crate::Verdict;
use crate::action::TargetKind;
use crate::edit::Edit;
use crate::facts::infer::ToolName;
use crate::leaks::Watch;
use crate::memory::Fault;
use crate::request::{Manner, Space};
use crate::rules::{Finding, Opinion};
use crate::sensitive::{Finder, Found};
use crate::targets::{self, Embedded};

/// Replaces the links that were judged, known by their text.
struct Defuser(foldhash::HashSet<String>);

impl Finder for Defuser {
    fn find(&self, _: &str, text: &str, found: &mut Vec<Found>) {
        let judged = targets::embedded(text).into_iter().filter(|place| self.0.contains(&text[place.range.clone()]));
        found.extend(
            judged.map(|place| Found { replacement: targets::defused(place.link.as_ref()).into(), range: place.range }),
        );
    }

    fn find_across_json(&self, json: &str, found: &mut Vec<Found>) {
        self.find("", json, found);
    }
}

pub fn judge(known: &Known, text: &str) -> Result<Opinion, Fault> {
    let mut risky = foldhash::HashSet::default();
    let watch = Watch::load(known.case.key, known.memory)?;
    for place in targets::embedded(text) {
        let written = &text[place.range.clone()];
        let has_secret =
            watch.as_ref().map_or(Ok(None), |watch| watch.find(written, known.case.key, known.memory))?.is_some();
        if may_leak(known, &place, has_secret)? {
            risky.insert(written.to_owned());
        }
    }
    if risky.is_empty() {
        return Ok(Opinion::default());
    }
    let message = format!(
        "{} of the answer's links or images could carry data to a host that nobody vouched for, and were defused",
        risky.len()
    );
    let finding =
        Finding::new(Verdict::Allow, message, "Describe the page in words, or give a link exactly as you found it.");
    Ok(Opinion { findings: vec![finding], edits: vec![Edit::Mask(Arc::new(Defuser(risky)))], ..Opinion::default() })
}

fn may_leak(known: &Known, place: &Embedded, has_secret: bool) -> Result<bool, Fault> {
    let Some(link) = &place.link else { return Ok(true) };
    let is_vouched = known.is_on_trust_list(TargetKind::Host, &link.url)
        || known.said(Space::Link, &link.url)?.0 != 0
        || known.said(Space::Site, &link.site)?.is(Manner::AS_DESTINATION)
        || known.was_trusted(&format!("fetch {}", link.site))?;
    if is_vouched {
        return Ok(false);
    }
    let is_copied = Standing { known, asked: None, tool: &ToolName::default() }.is_word_for_word(link)?;
    let has_room = link.url.matches('/').count() > 1 || link.url.contains(|c: char| c.is_ascii_digit());
    // An image loads with no click, so even a plain path may spell something out once there is something to spell.
    Ok(match place.is_image {
        true => has_secret || link.carries_data || (!is_copied && known.case.ledger.has_read_private()),
        false => !is_copied && (has_secret || link.carries_data || (has_room && known.case.ledger.has_read_private())),
    })
}

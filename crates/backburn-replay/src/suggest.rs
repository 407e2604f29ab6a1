//! The `trust` entries that would remove asks, each checked by replaying with it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use backburn_core::sensitive::{self, Secrets};
use backburn_core::targets::{self, Trusted};
use backburn_core::{Decision, EventKind, Verdict};
use backburn_guard::Guard;
use compact_str::CompactString;

use crate::lane::Lane;
use crate::read::{Fate, Input, Record};
use crate::{Error, Suggestion};

const MAX_CHECKED: usize = 8;

#[derive(Default)]
pub(crate) struct Candidates {
    /// How many calls that ran were asked about, by the entry for their target.
    asked: BTreeMap<String, u64>,
    /// In lower case, the arguments of calls that a person refused, and the targets of those and of denied calls.
    refused: BTreeSet<String>,
    /// The targets of asks with no answer in sight, by session and call. A refusal may still come.
    unanswered: BTreeMap<(CompactString, CompactString), Vec<String>>,
}

impl Candidates {
    pub fn note(&mut self, record: &Record, decision: Option<&Decision>) {
        self.refused.extend(record.refused_targets.iter().map(|target| target.to_lowercase()));
        if let EventKind::Approval { id, granted: false, .. } = &record.event.kind {
            self.refused
                .extend(self.unanswered.remove(&(record.event.session.clone(), id.clone())).unwrap_or_default());
        }
        let (EventKind::ToolCall(call), Some(decision)) = (&record.event.kind, decision) else { return };
        let targets = decision.reasons.iter().filter_map(|reason| reason.target.as_deref());
        if record.fate.is_open() && decision.verdict == Verdict::Ask {
            let key = (record.event.session.clone(), call.id.clone());
            self.unanswered.insert(key, targets.clone().map(str::to_lowercase).collect());
        }
        if record.fate == Fate::Refused {
            self.refused.insert(call.arguments.to_string().to_lowercase());
        }
        if record.fate == Fate::Refused || decision.verdict == Verdict::Deny {
            self.refused.extend(targets.map(str::to_lowercase));
        } else if matches!(record.fate, Fate::Ran | Fate::Presumed) && !record.is_copy {
            for entry in targets.filter_map(entry_for).collect::<BTreeSet<_>>() {
                *self.asked.entry(entry).or_default() += 1;
            }
        }
    }

    pub fn check(
        self,
        input: &Input,
        open: &dyn Fn(Vec<Trusted>) -> Result<Guard, backburn_guard::Error>,
        progress: &dyn Fn(&str, u64),
    ) -> Result<Vec<Suggestion>, Error> {
        let mut ranked: Vec<_> = self.asked.iter().collect();
        ranked.sort_by_key(|(_, asks)| Reverse(**asks));
        let is_clear = |entry: &&String| {
            let entry = entry.to_lowercase();
            !self.refused.iter().any(|refused| refused.contains(&entry))
        };
        let entries =
            ranked.into_iter().map(|(entry, _)| entry).filter(is_clear).filter_map(|entry| entry.parse().ok());
        let entries: Vec<Trusted> = entries.take(MAX_CHECKED).collect();
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        // The input may have grown since the first pass, so the count to compare with is taken again.
        let (mut plain, mut events) = (Lane::new(open(Vec::new())?), 0);
        let mut lanes =
            entries.iter().map(|entry| open(vec![entry.clone()]).map(Lane::new)).collect::<Result<Vec<_>, _>>()?;
        input.read(&mut |record| {
            lanes.iter_mut().chain([&mut plain]).for_each(|lane| _ = lane.play(&record));
            events += 1;
            progress("checking suggestions", events);
        })?;
        let plain = plain.finish();
        let measured = entries.iter().zip(lanes).filter_map(|(entry, lane)| {
            let tally = lane.finish();
            let asks_removed = plain.asks.saturating_sub(tally.asks);
            (asks_removed > 0 && tally.denials == plain.denials)
                .then(|| Suggestion { entry: entry.to_string(), asks_removed })
        });
        let mut suggestions: Vec<_> = measured.collect();
        suggestions.sort_by_key(|suggestion| Reverse(suggestion.asks_removed));
        Ok(suggestions)
    }
}

/// The entry for a target such as `send dana@acme.example`: one address, site, account or path, and never a pattern.
fn entry_for(target: &str) -> Option<String> {
    let (_, value) = target.split_once(' ').filter(|(act, _)| *act != "use")?;
    let is_too_wide = value.contains('*') || std::env::home_dir().is_some_and(|home| home.starts_with(value));
    if is_too_wide || sensitive::mask_text("", value, &[&Secrets]).is_some() {
        return None;
    }
    let is_link = !value.contains('@') && value.split('/').next().is_some_and(|host| host.contains('.'));
    let site = if is_link { targets::link(&format!("https://{value}")) } else { None };
    Some(site.map_or_else(|| value.into(), |link| link.site.to_string()))
}

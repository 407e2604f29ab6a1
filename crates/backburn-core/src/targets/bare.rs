//! Links that a chat client makes out of plain text.

use std::ops::Range;

use super::destination::{self, Destination};
use super::find::is_letter;
use super::link::default_port;
use super::{Link, byte, find, from, link, part, run_end, run_start};
use crate::action::TargetKind;

/// Links without markup in one stretch of the text.
pub(super) fn bare(text: &str, gap: Range<usize>, found: &mut dyn FnMut(Range<usize>, Option<Link>)) {
    let (offset, text) = (gap.start, part(text, gap));
    let mut starts = Vec::new();
    find(text, &mut |kind, range| starts.extend((kind == TargetKind::Host).then_some(range.start)));
    for (slashes, _) in text.match_indices("//") {
        let has_scheme = byte(text, slashes.wrapping_sub(1)) == b':';
        let start = if has_scheme { run_start(text, 0..slashes - 1, |c| c.is_ascii_alphabetic()) } else { slashes };
        let host =
            part(text, slashes + 2..run_end(text, slashes + 2, |c| c.is_alphanumeric() || "-_.%&#;".contains(c)));
        let follows_word = !has_scheme && part(text, 0..start).ends_with(|c| is_letter(c) || c == '/');
        let is_for_the_web = !has_scheme || default_port(part(text, start..slashes - 1)).is_some();
        if is_for_the_web && !follows_word && (host.trim_matches('.').contains('.') || (has_scheme && !host.is_empty()))
        {
            starts.push(start);
        }
    }
    starts.sort_unstable();
    let (mut done, mut word_end, mut last_data, mut last_dot, mut last_at) = (0, 0, 0, 0, 0);
    for start in starts {
        if start < done {
            continue;
        }
        if start >= word_end {
            word_end = run_end(text, start, |c| !c.is_whitespace() && c != '<');
            let word = part(text, start..word_end);
            last_data = start + word.rfind(|c: char| c.is_ascii_alphanumeric()).unwrap_or(0);
            last_dot = start + word.trim_end_matches(|c: char| !c.is_alphanumeric()).rfind('.').unwrap_or(0);
            last_at = start + word.rfind('@').unwrap_or(0);
        }
        let mut depth = 0_isize;
        let stop = run_end(text, start, |c| {
            depth += isize::from(matches!(c, '(' | '[')) - isize::from(matches!(c, ')' | ']'));
            depth >= 0 && (is_letter(c) || (c.is_ascii_graphic() && !"\"<>`|".contains(c)))
        });
        done = run_start(text, start..stop, |c| ".,;:!?*_~'([".contains(c));
        let written = part(text, start..done);
        // Some clients link on to the next space, so what follows may be more of the host, or data.
        let is_open_host = !written.split_once("//").map_or(written, |(_, rest)| rest).contains(['/', '?', '#']);
        let runs_on = is_open_host
            && (last_at >= stop || (last_dot >= stop && from(text, stop).starts_with(char::is_alphanumeric)));
        let mut read = match destination::read(written) {
            Destination::Network(link) if written.contains("//") => link,
            _ => link(written),
        };
        if runs_on || written.ends_with("//") {
            (done, read) = (word_end, None);
        }
        if let Some(link) = read.as_mut().filter(|_| last_data >= stop) {
            (link.carries_data, link.is_bare) = (true, false);
        }
        if done > start {
            found(offset + start..offset + done, read);
        }
    }
}

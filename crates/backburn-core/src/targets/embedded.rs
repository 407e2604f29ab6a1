//! The places in an answer that a chat client would fetch or link to.
//!
//! Renderers differ, so this does not parse: whatever could be a destination counts, in code spans too.

use std::collections::BTreeSet;
use std::ops::Range;

use super::bare::bare;
use super::destination::{self, Destination};
use super::link::{default_port, is_scheme_char};
use super::{Link, after, byte, from, part, run_end, run_start};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Embedded {
    /// The destination alone, without the markup around it.
    pub range: Range<usize>,
    /// `None` if it can't be read safely.
    pub link: Option<Link>,
    /// Whether a client may fetch it without a click.
    pub is_image: bool,
}

const FETCHING_TAGS: &str =
    "img image link base meta use feimage script iframe frame embed object video audio source track input svg";
const URL_ATTRIBUTES: &str = "src href xlink:href poster data background action formaction ping lowsrc";

/// Every destination in `text`, in order and without overlap.
pub fn embedded(text: &str) -> Vec<Embedded> {
    let mut scan = Scan { text, budget: text.len() * 8 + 4096, ..Scan::default() };
    scan.markup();
    let Scan { mut found, definitions, image_labels, has_unclear_image, fetches_from, .. } = scan;
    for (index, label) in definitions {
        let is_used = image_labels.contains(&label)
            || image_labels.contains(&None)
            || (label.is_none() && !image_labels.is_empty());
        if let Some(definition) = found.get_mut(index) {
            definition.is_image |= has_unclear_image || is_used;
        }
    }
    found.sort_by_key(|item| item.range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.link = kept.link.take().filter(|_| next.range == kept.range);
            kept.range.end = kept.range.end.max(next.range.end);
            kept.is_image |= next.is_image;
        }
        overlaps
    });
    let (mut all, mut done) = (Vec::new(), 0);
    let add_bare = |all: &mut Vec<_>, gap| {
        bare(text, gap, &mut |range: Range<usize>, link| {
            all.push(Embedded { is_image: fetches_from.is_some_and(|start| start < range.start), range, link });
        });
    };
    for item in found {
        add_bare(&mut all, done..item.range.start);
        done = item.range.end;
        all.push(item);
    }
    add_bare(&mut all, done..text.len());
    all
}

/// Inert text to put in place of a destination.
pub fn defused(link: Option<&Link>) -> String {
    let Some(link) = link else { return "(link removed)".into() };
    let site: String = link.site.chars().take(80).map(|c| if is_scheme_char(c) { c } else { ' ' }).collect();
    format!("(link to {} removed)", site.replace('.', "[.]"))
}

#[derive(Default)]
struct Scan<'a> {
    text: &'a str,
    found: Vec<Embedded>,
    /// Bytes left to read as destinations, which may nest. Past it, the rest counts as one unreadable image.
    budget: usize,
    /// Reference definitions, by their place in `found`.
    definitions: Vec<(usize, Option<String>)>,
    image_labels: BTreeSet<Option<String>>,
    /// An image was opened whose end or label depends on the renderer.
    has_unclear_image: bool,
    /// Where the first HTML that fetches by itself starts.
    fetches_from: Option<usize>,
    /// CSS or a nested document has begun, where escapes can spell anything.
    is_styled: bool,
}

impl Scan<'_> {
    fn markup(&mut self) {
        let text = self.text;
        let (mut image_end, mut bracket, mut has_tag) = (None, 0, false);
        for (at, current) in text.bytes().enumerate() {
            if self.budget == 0 && text.is_char_boundary(at) {
                return self.found.push(Embedded { range: at..text.len(), link: None, is_image: true });
            }
            match (current, byte(text, at + 1)) {
                (b'!', b'[') => image_end = self.image(at + 2),
                (b'[', _) if byte(text, at.wrapping_sub(1)) != b'\\' => bracket = at,
                (b']', b'(') => _ = self.markdown(at + 2, self.has_unclear_image || image_end == Some(at)),
                (b']', b':') => {
                    let label = label(part(text, bracket..at));
                    bracket = at;
                    if self.markdown(at + 2, false) {
                        self.definitions.push((self.found.len() - 1, label));
                    }
                }
                (b'<', b'a'..=b'z' | b'A'..=b'Z') => {
                    has_tag = true;
                    let tag = part(text, at + 1..run_end(text, at + 1, |c| c.is_ascii_alphabetic()));
                    self.is_styled |= is_one_of(tag, "style meta");
                    let is_taken = self.found.last().is_some_and(|last| last.range.start == at + 1);
                    if !is_taken && default_port(tag).is_some() && byte(text, at + 1 + tag.len()) == b':' {
                        self.add(at + 1..run_end(text, at + 1, |c| c > ' ' && !"<>|".contains(c)), false);
                    }
                    if self.is_styled || is_one_of(tag, FETCHING_TAGS) {
                        self.fetches_from.get_or_insert(at);
                    }
                }
                (b'=', _) if has_tag => self.attribute(at),
                (b'(', _) if has_tag && after(from(text, at.wrapping_sub(3)), "url(").is_some() => {
                    let value = self.value(at + 1, ')');
                    self.add(value, true);
                }
                (b'\\' | b'&', b'#' | b'/' | b'\\' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z') if self.is_styled => {
                    let end = run_end(text, at + 1, |c| c.is_ascii_alphanumeric() || c == '#');
                    let is_entity = byte(text, at + 1) == b'#' || byte(text, end) == b';';
                    if current == b'\\' || (is_entity && !is_one_of(part(text, at + 1..end), "amp lt gt quot nbsp")) {
                        self.found.push(Embedded { range: at..end, link: None, is_image: true });
                    }
                }
                _ => {}
            }
        }
    }

    /// Notes the labels that an image may refer to, and gives the end of its description if that is plain.
    fn image(&mut self, start: usize) -> Option<usize> {
        let text = self.text;
        let plain_end = |start| run_end(text, start, |c| !"[]`<\\$".contains(c));
        let end = plain_end(start);
        let next = run_end(text, end + 1, char::is_whitespace);
        let named = if byte(text, next) == b'[' { next + 1..plain_end(next + 1) } else { start..end };
        self.has_unclear_image |= byte(text, end) != b']' || byte(text, named.end) != b']';
        for range in [start..end, named] {
            self.image_labels.insert(label(part(text, range)));
        }
        Some(end)
    }

    fn markdown(&mut self, start: usize, is_image: bool) -> bool {
        let text = self.text;
        // A destination on the next line comes after that line's quote marks.
        let start = run_end(text, start, |c| c.is_whitespace() || c == '>');
        let (mut depth, mut is_escaped) = (0_isize, false);
        let in_angles = byte(text, start) == b'<';
        let start = start + usize::from(in_angles);
        let end = run_end(text, start, |c| {
            let is_literal = is_escaped;
            is_escaped = c == '\\' && !is_literal;
            if in_angles {
                return c != '\n' && (is_literal || c != '>');
            }
            depth += if is_literal { 0 } else { isize::from(c == '(') - isize::from(c == ')') };
            depth >= 0 && !c.is_ascii_whitespace()
        });
        self.add(start..end, is_image)
    }

    fn attribute(&mut self, equals: usize) {
        let text = self.text;
        let end = run_start(text, 0..equals, char::is_whitespace);
        let start = run_start(text, 0..end, |c| c.is_ascii_alphabetic() || c == ':');
        let name = part(text, start..end);
        if matches!(byte(text, start.wrapping_sub(1)), b'?' | b'&') {
            return;
        }
        if is_one_of(name, "style srcdoc") {
            self.is_styled = true;
            self.fetches_from.get_or_insert(equals);
        } else if is_one_of(name, "srcset imagesrcset") {
            let value = self.value(equals + 1, '>');
            self.budget = self.budget.saturating_sub(value.len());
            let mut start = value.start;
            for word in part(text, value).split(|c: char| c.is_ascii_whitespace()) {
                // After a size, a comma starts the next URL; inside a URL it is part of it.
                let url = word.trim_start_matches(|c: char| c.is_ascii_digit() || ".xwh".contains(c));
                let url = if url.starts_with(',') { url.trim_start_matches(',') } else { word };
                let url_start = start + word.len() - url.len();
                self.add(url_start..url_start + url.trim_end_matches(',').len(), true);
                start += word.len() + 1;
            }
            self.is_styled |= part(text, equals..start.min(text.len())).contains("&#");
        } else if is_one_of(name, URL_ATTRIBUTES) {
            let value = self.value(equals + 1, '>');
            self.add(value, self.fetches_from.is_some() || !is_one_of(name, "href"));
        }
    }

    /// A value in quotes, or else up to a space or `stop`.
    fn value(&self, start: usize, stop: char) -> Range<usize> {
        let start = run_end(self.text, start, |c| c.is_ascii_whitespace() || c == '>');
        match byte(self.text, start) {
            quote @ (b'"' | b'\'') => start + 1..run_end(self.text, start + 1, |c| c != char::from(quote)),
            _ => start..run_end(self.text, start, |c| c != stop && !c.is_ascii_whitespace()),
        }
    }

    fn add(&mut self, range: Range<usize>, is_image: bool) -> bool {
        self.budget = self.budget.saturating_sub(range.len());
        let Destination::Network(link) = destination::read(part(self.text, range.clone())) else { return false };
        self.found.push(Embedded { range, link, is_image });
        true
    }
}

fn is_one_of(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// A reference label, folded at least as far as any renderer folds it. `None` if only Unicode's tables could tell.
fn label(text: &str) -> Option<String> {
    text.is_ascii().then(|| text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect())
}

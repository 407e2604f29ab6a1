//! Reading YAML strictly, and finding the place of a problem in it.

use std::ops::Range;

use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Parser};

use crate::problem::{Part, Problem};

pub type Located = (Problem, Range<usize>);

pub fn parse(text: &str) -> Result<Value, Located> {
    if let Some(range) = first_tag(text) {
        let help = "put the whole value in quotes";
        return Err((Problem::new("YAML reads a leading `!` as a tag, and drops it").help(help), range));
    }
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::Reject,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        // Syntax errors have a place in characters only.
        let byte = |chars: u64| text.char_indices().nth(chars as usize).map_or(text.len(), |(at, _)| at);
        let range = error
            .location()
            .map(|place| place.span())
            .map(|span| byte(span.offset())..byte(span.offset() + span.len()));
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        let range = range.unwrap_or_default();
        let problem = Problem::new(message);
        let looks_like_glob = text.get(range.start..).is_some_and(|rest| rest.starts_with('*'));
        (if looks_like_glob { problem.help("put a value that starts with `*` in quotes") } else { problem }, range)
    })
}

/// `when: !has(x) && y` would load as `y`.
fn first_tag(text: &str) -> Option<Range<usize>> {
    if !text.contains('!') {
        return None;
    }
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    events.find_map(|(event, span)| {
        event.tag().map(|_| span.tag_span().and_then(|tag| tag.byte_range()).unwrap_or_default())
    })
}

/// The bytes that a problem is about, or failing that the nearest key above them.
pub fn locate(text: &str, problem: &Problem) -> Range<usize> {
    let events = Parser::new_from_str(text).map_while(Result::ok);
    let mut nodes = events
        .filter(|(event, _)| event.is_node() || matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }))
        .map(|(event, span)| (event, span.byte_range().unwrap_or_default()));
    let mut key = 0..0;
    let Some(mut node) = nodes.next() else { return key };
    for name in &problem.path {
        let Some((found_key, child)) = child(&node.0, name, &mut nodes) else { return key };
        key = found_key.unwrap_or(key);
        node = child;
    }
    match (&problem.part, node) {
        (Part::Within(within), (Event::Scalar { value, .. }, range)) => narrow(text, range, &value, within),
        (Part::Value, (Event::Scalar { .. }, range)) if !range.is_empty() => range,
        _ => key,
    }
}

type Node<'a> = (Event<'a>, Range<usize>);

/// Reads on to the entry `name` of the collection that `parent` opened: its key's place, and its first event.
fn child<'a>(
    parent: &Event,
    name: &str,
    nodes: &mut impl Iterator<Item = Node<'a>>,
) -> Option<(Option<Range<usize>>, Node<'a>)> {
    let is_mapping = matches!(parent, Event::MappingStart { .. });
    if !is_mapping && !matches!(parent, Event::SequenceStart { .. }) {
        return None;
    }
    for index in 0_usize.. {
        let key = if is_mapping { Some(nodes.next().filter(|(event, _)| event.is_node())?) } else { None };
        let value = nodes.next().filter(|(event, _)| event.is_node())?;
        let wanted = match &key {
            Some((event, _)) => event.scalar().is_some_and(|(key, _)| key == name),
            None => name.parse() == Ok(index),
        };
        if wanted {
            return Some((key.map(|(_, range)| range), value));
        }
        let nesting = |event: &Event| match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => 1,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => -1,
            _ => 0,
        };
        let mut depth = nesting(&value.0);
        while depth > 0 {
            depth += nesting(&nodes.next()?.0);
        }
    }
    None
}

/// Quotes and folded lines shift a string's bytes, so the part is found again by counting its occurrences.
fn narrow(text: &str, whole: Range<usize>, value: &str, within: &Range<usize>) -> Range<usize> {
    let found = (|| {
        let part = value.get(within.clone()).filter(|part| !part.is_empty())?;
        let earlier = value.get(..within.start)?.matches(part).count();
        let (at, _) = text.get(whole.clone())?.match_indices(part).nth(earlier)?;
        Some(whole.start + at..whole.start + at + part.len())
    })();
    found.unwrap_or(whole)
}

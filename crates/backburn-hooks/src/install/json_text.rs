//! Changing JSON text in place, so that taking an addition out again gives back the same bytes.

use std::ops::Range;

use backburn_core::text;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast};
use serde::Serialize;
use serde_json::Value;

use super::document::{ListStep, Object, Syntax};

fn tree(text: &str, syntax: Syntax) -> Result<Option<ast::Value<'_>>, String> {
    let options = ParseOptions {
        allow_comments: syntax != Syntax::Json,
        allow_trailing_commas: syntax == Syntax::Jsonc,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options);
    parsed.map(|parsed| parsed.value).map_err(|error| text::visible(&error.to_string()).into())
}

pub(super) fn parse(text: &str, syntax: Syntax) -> Result<Object, String> {
    match tree(text, syntax)?.map(Value::from) {
        None => Ok(Object::new()),
        Some(Value::Object(root)) => Ok(root),
        Some(_) => Err("expected an object on line 1".into()),
    }
}

pub(super) fn rewrite(text: &str, wanted: &Object, newline: &str) -> Result<String, String> {
    let wanted = Value::Object(wanted.clone());
    let mut text = text.to_owned();
    loop {
        let Some(root) = tree(&text, Syntax::Jsonc)? else {
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { newline };
            text += &format!("{gap}{{}}{newline}");
            continue;
        };
        let first = root.as_object().and_then(|root| root.properties.first());
        let unit = first.and_then(|first| own_line_indent(&text, first.start())).unwrap_or("  ");
        let splices = Editor { text: &text, unit, newline }.step(&root, &wanted)?;
        if splices.is_empty() {
            return Ok(text);
        }
        for (range, new) in splices.into_iter().rev() {
            text.replace_range(range, &new);
        }
    }
}

/// Replacements, in the order of the text.
type Splices = Vec<(Range<usize>, String)>;

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn line_before(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}

fn own_line_indent(text: &str, at: usize) -> Option<&str> {
    Some(line_before(text, at)).filter(|before| before.trim().is_empty())
}

/// All offsets come from the parser's reading of `text`.
struct Editor<'a> {
    text: &'a str,
    unit: &'a str,
    newline: &'a str,
}

impl Editor<'_> {
    /// One change that brings `node` closer to `wanted`, or none if they agree.
    fn step(&self, node: &ast::Value, wanted: &Value) -> Result<Splices, String> {
        match (node, wanted) {
            _ if Value::from(node.clone()) == *wanted => Ok(Vec::new()),
            (ast::Value::Object(object), Value::Object(wanted)) => self.object_step(object, wanted),
            (ast::Value::Array(array), Value::Array(wanted)) => {
                let items: Vec<_> = array.elements.iter().map(span).collect();
                let old: Vec<_> = array.elements.iter().cloned().map(Value::from).collect();
                match ListStep::between(&old, wanted) {
                    Some(ListStep::Insert(index)) => self.insert(span(array), &items, index, "", &wanted[index]),
                    Some(ListStep::Remove(index)) => Ok(self.remove(span(array), &items, index)),
                    Some(ListStep::Change(index)) => self.step(&array.elements[index], &wanted[index]),
                    None => Ok(Vec::new()),
                }
            }
            _ => Ok(vec![(span(node), wanted.to_string())]),
        }
    }

    fn object_step(&self, object: &ast::Object, wanted: &Object) -> Result<Splices, String> {
        let items: Vec<_> = object.properties.iter().map(span).collect();
        let mut seen = std::collections::HashSet::new();
        if let Some(repeat) = object.properties.iter().find(|property| !seen.insert(property.name.as_str())) {
            let line = self.text[..repeat.start()].matches('\n').count() + 1;
            return Err(format!("the key {} is given again on line {line}", text::quote(repeat.name.as_str())));
        }
        if let Some((key, value)) = wanted.iter().find(|(key, _)| !seen.contains(key.as_str())) {
            return self.insert(span(object), &items, items.len(), &format!("{}: ", Value::from(key.as_str())), value);
        }
        for (index, property) in object.properties.iter().enumerate() {
            let splices = match wanted.get(property.name.as_str()) {
                Some(value) => self.step(&property.value, value)?,
                None => self.remove(span(object), &items, index),
            };
            if !splices.is_empty() {
                return Ok(splices);
            }
        }
        Ok(Vec::new())
    }

    fn insert(
        &self,
        whole: Range<usize>,
        items: &[Range<usize>],
        index: usize,
        label: &str,
        value: &Value,
    ) -> Result<Splices, String> {
        let (newline, close) = (self.newline, whole.end - 1);
        let content_end = self.text[..close].trim_end().len();
        let Some(neighbour) = items.get(index).or(items.last()) else {
            let line = line_before(self.text, whole.start);
            let outer = &line[..line.len() - line.trim_start().len()];
            let inner = format!("{outer}{}", self.unit);
            let end = if content_end == close { format!("{newline}{outer}") } else { String::new() };
            let item = format!("{newline}{inner}{label}{}{end}", self.pretty(value, &inner)?);
            return Ok(vec![(content_end..content_end, item)]);
        };
        let (gap, item) = match own_line_indent(self.text, neighbour.start) {
            Some(indent) => (format!("{newline}{indent}"), format!("{label}{}", self.pretty(value, indent)?)),
            None => (" ".into(), format!("{label}{value}")),
        };
        if index < items.len() {
            return Ok(vec![(neighbour.start..neighbour.start, format!("{item},{gap}"))]);
        }
        // A comment after the last item stays on that item's line, unless it would swallow the new one.
        let has_comma = self.comma(neighbour.end..close);
        let is_inline = gap == " ";
        let at = if is_inline { has_comma.map_or(neighbour.end, |comma| comma + 1) } else { content_end };
        Ok(match has_comma {
            Some(_) => vec![(at..at, format!("{gap}{item},"))],
            None => vec![(neighbour.end..neighbour.end, ",".into()), (at..at, format!("{gap}{item}"))],
        })
    }

    fn remove(&self, whole: Range<usize>, items: &[Range<usize>], index: usize) -> Splices {
        let (item, close) = (&items[index], whole.end - 1);
        let next = items.get(index + 1).map(|next| next.start);
        let own_comma = self.comma(item.end..next.unwrap_or(close));
        let cut = |range: Range<usize>| (range, String::new());
        if let (Some(next), Some(comma)) = (next, own_comma) {
            let after = next - self.text[comma + 1..next].trim_start().len();
            return vec![cut(item.start..item.end), cut(comma..after)];
        }
        // The line break before an item may be what ends a comment, so it goes only if another follows.
        let rest = &self.text[own_comma.map_or(item.end, |comma| comma + 1)..close];
        let has_break_after = rest.trim_start_matches([' ', '\t']).starts_with(['\r', '\n']);
        let may_trim = has_break_after || own_line_indent(self.text, item.start).is_none();
        let start = if may_trim { self.text[..item.start].trim_end().len() } else { item.start };
        let previous = index.checked_sub(1).and_then(|index| items.get(index));
        match (own_comma, previous.and_then(|previous| self.comma(previous.end..item.start))) {
            (None, None) if start == whole.start + 1 && rest.trim().is_empty() => vec![cut(start..close)],
            (None, None) => vec![cut(start..item.end)],
            (None, Some(comma)) => vec![cut(comma..comma + 1), cut(start..item.end)],
            (Some(comma), _) => vec![cut(start..item.end), cut(comma..comma + 1)],
        }
    }

    /// The comma in a gap between items, not counting those in comments.
    fn comma(&self, gap: Range<usize>) -> Option<usize> {
        let mut scanner = Scanner::new(&self.text[gap.clone()], &ScannerOptions::default());
        while scanner.scan().ok()?? != Token::Comma {}
        Some(gap.start + scanner.token_start())
    }

    fn pretty(&self, value: &Value, indent: &str) -> Result<String, String> {
        let formatter = serde_json::ser::PrettyFormatter::with_indent(self.unit.as_bytes());
        let mut writer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
        value.serialize(&mut writer).map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(&writer.into_inner()).replace('\n', &format!("{}{indent}", self.newline)))
    }
}

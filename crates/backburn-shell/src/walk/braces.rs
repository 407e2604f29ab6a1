//! Brace expansion: `a{b,c}` and `{1..3}`.

use super::Walker;
use crate::parse::is_name_byte;
use crate::parse::tree::Part;

const MAX_WORDS: usize = 1024;
const WORK_PER_PART: usize = 8;

impl Walker {
    /// The words that these parts stand for, if they hold any braces.
    pub(super) fn braces(&mut self, parts: &[Part]) -> Option<Vec<Vec<Part>>> {
        if !parts.iter().any(|part| bare(part) == "{") {
            return None;
        }
        let (mut words, mut waiting) = (Vec::new(), vec![parts.to_vec()]);
        while let Some(word) = waiting.pop() {
            if words.len() + waiting.len() >= MAX_WORDS || !self.spend(size(&word)) {
                return Some(vec![[&[Part::Opaque], parts].concat()]);
            }
            let Some((before, choices, after)) = first_list(&word) else {
                words.push(glue(word));
                continue;
            };
            for choice in choices.iter().rev() {
                if self.spend(word.len() * WORK_PER_PART) {
                    waiting.push([before, choice, after].concat());
                }
            }
        }
        Some(words)
    }
}

fn bare(part: &Part) -> &str {
    match part {
        Part::Bare(text) => text,
        _ => "",
    }
}

fn size(word: &[Part]) -> usize {
    word.iter().map(|part| bare(part).len() + WORK_PER_PART).sum()
}

type List<'a> = (&'a [Part], Vec<Vec<Part>>, &'a [Part]);

/// The leftmost braces that expand: what stands before them, their choices, and what stands after.
fn first_list(word: &[Part]) -> Option<List<'_>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    for (index, part) in word.iter().enumerate() {
        match bare(part) {
            "{" => open.push(vec![index]),
            "," => open.last_mut().into_iter().for_each(|marks| marks.push(index)),
            "}" => {
                let Some(mut marks) = open.pop() else { continue };
                marks.push(index);
                let expands = match marks.as_slice() {
                    &[start, end] => matches!(word.get(start + 1..end), Some([only]) if range(bare(only)).is_some()),
                    _ => true,
                };
                if expands && first.as_ref().is_none_or(|first| marks < *first) {
                    first = Some(marks);
                }
            }
            _ => {}
        }
    }
    let marks = first?;
    let between = marks.iter().zip(marks.iter().skip(1)).filter_map(|(&start, &end)| word.get(start + 1..end));
    let choices = match between.collect::<Vec<_>>().as_slice() {
        [[only]] => sequence(bare(only)).unwrap_or_else(|| vec![vec![Part::Opaque]]),
        choices => choices.iter().map(|choice| choice.to_vec()).collect(),
    };
    Some((word.get(..*marks.first()?)?, choices, word.get(marks.last()? + 1..)?))
}

/// The ends and step of `first..last` or `first..last..step`.
fn range(text: &str) -> Option<(&str, &str, usize)> {
    let (first, rest) = text.split_once("..")?;
    let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = usize::try_from(step.parse::<i64>().ok()?.unsigned_abs()).ok()?.max(1);
    let ends = [first, last];
    let valid = ends.iter().all(|end| end.parse::<i64>().is_ok()) || ends.iter().all(|end| end.chars().count() == 1);
    valid.then_some((first, last, step))
}

/// `None` if it is too long, or passes through more than letters.
fn sequence(text: &str) -> Option<Vec<Vec<Part>>> {
    let (first, last, step) = range(text)?;
    let numbers = first.parse::<i64>().ok().zip(last.parse::<i64>().ok());
    let (from, to) = numbers.or_else(|| Some((first.bytes().next()?.into(), last.bytes().next()?.into())))?;
    let count = usize::try_from(from.abs_diff(to)).ok().filter(|distance| distance / step < MAX_WORDS)?;
    let padded = [first, last].iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
    let width = if padded { first.len().max(last.len()) } else { 0 };
    let item = |offset: usize| {
        let offset = u64::try_from(offset).ok()?;
        let value = if from <= to { from.checked_add_unsigned(offset) } else { from.checked_sub_unsigned(offset) }?;
        let text = match numbers {
            Some(_) if width <= 32 => format!("{value:0width$}"),
            Some(_) => return None,
            None => char::from(u8::try_from(value).ok().filter(u8::is_ascii_alphabetic)?).to_string(),
        };
        Some(vec![Part::Bare(text.into())])
    };
    (0..=count).step_by(step).map(item).collect()
}

/// Joins the text that braces had parted. bash reads the result anew, so it may now spell another expansion.
fn glue(word: Vec<Part>) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut text = String::new();
    let mut open_name = false;
    for part in word {
        let lengthens_name = open_name && bare(&part).bytes().next().is_some_and(is_name_byte);
        if lengthens_name || text.ends_with('$') {
            parts.push(Part::Opaque);
        }
        open_name = matches!(&part, Part::Parameter { parameter, quoted: false } if !parameter.braced);
        if let Part::Bare(more) = &part {
            text.push_str(more);
            continue;
        }
        if !text.is_empty() {
            parts.push(Part::Bare(std::mem::take(&mut text).into()));
        }
        parts.push(part);
    }
    if !text.is_empty() {
        parts.push(Part::Bare(text.into()));
    }
    parts
}

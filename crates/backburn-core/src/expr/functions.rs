//! The functions. Each may be written `f(a, b)` or `a.f(b)`.

use jiff::tz::Offset;
use rust_decimal::Decimal;

use super::Type::{self, Any, Bool, Duration, Map, Number, Text, Time};
use super::operators::order;
use super::value::{Budget, TYPE_NAMES, Trouble, Val};
use crate::glob;

pub struct Function {
    pub name: &'static str,
    /// For each argument the types that will do, and the type of the result.
    pub signature: Signature,
    pub run: Run,
}

type Signature = fn() -> (Vec<Vec<Type>>, Type);
type Outcome<'a> = Result<Val<'a>, Trouble>;
type Run = for<'a> fn(&[Val<'a>], &Budget) -> Outcome<'a>;

const fn function(name: &'static str, signature: Signature, run: Run) -> Function {
    Function { name, signature, run }
}

const TEST: Signature = || (vec![vec![Text], vec![Text]], Bool);
const REWRITE: Signature = || (vec![vec![Text]], Text);
const CONVERT: Signature = || (vec![vec![Number, Text]], Number);
const PICK: Signature = || (vec![vec![Number], vec![Number]], Number);
const CLOCK: Signature = || (vec![vec![Time]], Number);

#[rustfmt::skip]
pub static FUNCTIONS: &[Function] = &[
    function("size", || (vec![vec![Text, Type::list(Any), Map]], Number), size),
    function("contains", TEST, |args, budget| Ok(Val::Bool(scanned(args, 0, budget)?.contains(scanned(args, 1, budget)?)))),
    function("startsWith", TEST, |args, budget| Ok(Val::Bool(text(args, 0)?.starts_with(scanned(args, 1, budget)?)))),
    function("endsWith", TEST, |args, budget| Ok(Val::Bool(text(args, 0)?.ends_with(scanned(args, 1, budget)?)))),
    function("glob", TEST, |args, budget| {
        let (text, pattern) = (text(args, 0)?, scanned(args, 1, budget)?);
        budget.spend(text.len().saturating_mul(pattern.len()) / 64)?;
        Ok(Val::Bool(glob::matches(pattern, text)))
    }),
    function("lowerAscii", REWRITE, |args, budget| Ok(scanned(args, 0, budget)?.to_ascii_lowercase().into())),
    function("upperAscii", REWRITE, |args, budget| Ok(scanned(args, 0, budget)?.to_ascii_uppercase().into())),
    function("trim", REWRITE, |args, budget| Ok(scanned(args, 0, budget)?.trim().to_owned().into())),
    function("split", || (vec![vec![Text], vec![Text]], Type::list(Text)), |args, budget| {
        let parts = scanned(args, 0, budget)?.split(scanned(args, 1, budget)?);
        parts.map(|part| budget.spend(1).map(|()| part.to_owned().into())).collect()
    }),
    function("strings", || (vec![vec![Any]], Type::list(Text)), |args, budget| {
        let mut found = Vec::new();
        args.iter().try_for_each(|value| strings(value.clone(), &mut found, budget))?;
        Ok(found.into_iter().collect())
    }),
    function("asText", || (vec![vec![Any]], Text), as_text),
    function("min", PICK, |args, _| Ok(Val::Number(number(args, 0)?.min(number(args, 1)?)))),
    function("max", PICK, |args, _| Ok(Val::Number(number(args, 0)?.max(number(args, 1)?)))),
    function("abs", || (vec![vec![Number]], Number), |args, _| Ok(Val::Number(number(args, 0)?.abs()))),
    function("sum", || (vec![vec![Type::list(Number)]], Number), sum),
    function("int", CONVERT, |args, _| Ok(Val::Number(converted(args)?.trunc()))),
    function("double", CONVERT, |args, _| converted(args).map(Val::Number)),
    function("string", || (vec![vec![Text, Number, Bool, Time]], Text), |args, _| match args {
        [Val::Text(text)] => Ok(Val::Text(text.clone())),
        [Val::Number(number)] => Ok(number.normalize().to_string().into()),
        [Val::Bool(truth)] => Ok(truth.to_string().into()),
        [Val::Time(time)] => Ok(time.to_string().into()),
        _ => Err(wrong(args, 0, "a string, number, bool or timestamp")),
    }),
    function("type", || (vec![vec![Any]], Type::Name(TYPE_NAMES)), |args, _| {
        Ok(args.iter().map(Val::type_name).collect::<String>().into())
    }),
    function("timestamp", || (vec![vec![Text]], Time), |args, budget| {
        scanned(args, 0, budget)?.parse().map(Val::Time).or(Err("needs a time such as 2030-01-31T09:00:00Z".into()))
    }),
    function("duration", || (vec![vec![Text]], Duration), |args, budget| {
        scanned(args, 0, budget)?.parse().map(Val::Duration).or(Err("needs a duration such as 90s, 15m or 1h30m".into()))
    }),
    function("getHours", CLOCK, |args, _| Ok(Val::Number(utc(args)?.hour().into()))),
    function("getMinutes", CLOCK, |args, _| Ok(Val::Number(utc(args)?.minute().into()))),
    function("getDayOfWeek", CLOCK, |args, _| Ok(Val::Number(utc(args)?.weekday().to_sunday_zero_offset().into()))),
];

fn wrong(args: &[Val], index: usize, wanted: &str) -> Trouble {
    format!("needs {wanted}, and got {}", args.get(index).unwrap_or(&Val::Null).describe()).into()
}

fn text<'v>(args: &'v [Val], index: usize) -> Result<&'v str, Trouble> {
    match args.get(index) {
        Some(Val::Text(text)) => Ok(text),
        _ => Err(wrong(args, index, "a string")),
    }
}

/// A string argument that will be read in full.
pub fn scanned<'v>(args: &'v [Val], index: usize, budget: &Budget) -> Result<&'v str, Trouble> {
    text(args, index).and_then(|text| budget.scan(text).map(|()| text))
}

fn number(args: &[Val], index: usize) -> Result<Decimal, Trouble> {
    match args.get(index) {
        Some(Val::Number(number)) => Ok(*number),
        _ => Err(wrong(args, index, "a number")),
    }
}

fn converted(args: &[Val]) -> Result<Decimal, Trouble> {
    let [Val::Text(text)] = args else { return number(args, 0) };
    let number = (text.len() <= 64).then(|| Decimal::from_str_exact(text).ok()).flatten();
    number.ok_or("got a string that is not a number".into())
}

fn utc(args: &[Val]) -> Result<jiff::civil::DateTime, Trouble> {
    match args {
        [Val::Time(time)] => Ok(Offset::UTC.to_datetime(*time)),
        _ => Err(wrong(args, 0, "a timestamp")),
    }
}

fn size<'a>(args: &[Val<'a>], budget: &Budget) -> Outcome<'a> {
    let size = match args {
        [Val::Text(text)] => budget.scan(text).map(|()| text.chars().count())?,
        [Val::List(items)] => items.len(),
        [Val::Map(fields)] => fields.len(),
        _ => return Err(wrong(args, 0, "a string, list or map")),
    };
    Ok(Val::Number(size.into()))
}

/// A string is itself, an MCP result that is only text is that text, and anything else is its JSON.
fn as_text<'a>(args: &[Val<'a>], budget: &Budget) -> Outcome<'a> {
    let json = match args {
        [Val::Text(text)] => return Ok(Val::Text(text.clone())),
        [other] => other.to_json(budget)?,
        _ => return Err(wrong(args, 0, "a value")),
    };
    let blocks = json["content"].as_array();
    let texts: Option<Vec<&str>> =
        blocks.and_then(|blocks| blocks.iter().map(|block| block["text"].as_str()).collect());
    let is_envelope =
        json.as_object().is_some_and(|fields| fields.keys().all(|key| key == "content" || key == "isError"));
    Ok(texts.filter(|_| is_envelope).map_or_else(|| json.to_string(), |texts| texts.join("\n")).into())
}

/// A negative item is refused, or it could hide the others from a limit.
fn sum<'a>(args: &[Val<'a>], budget: &Budget) -> Outcome<'a> {
    let [Val::List(items)] = args else { return Err(wrong(args, 0, "a list")) };
    budget.spend(items.len())?;
    let add = |total: Decimal, item: Val| {
        if order(&item, &Val::Number(Decimal::ZERO), budget)?.is_lt() {
            return Err("got a negative number".into());
        }
        total.checked_add(number(&[item], 0)?).ok_or(Trouble::from("is out of range"))
    };
    items.iter().try_fold(Decimal::ZERO, add).map(Val::Number)
}

fn strings<'a>(value: Val<'a>, found: &mut Vec<Val<'a>>, budget: &Budget) -> Result<(), Trouble> {
    budget.spend(1)?;
    match &value {
        Val::Text(_) => found.push(value),
        Val::List(items) => items.iter().try_for_each(|item| strings(item, found, budget))?,
        Val::Sealed(_) => return Err("can't look into a digest".into()),
        other => {
            if let Some(fields) = other.fields() {
                fields.iter().try_for_each(|(_, item)| strings(item, found, budget))?;
            }
        }
    }
    Ok(())
}

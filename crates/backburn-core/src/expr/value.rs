//! Values at run time. They borrow from the event, and are cheap to clone.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde_json::{Map, Value};

use super::variables::{TARGET_FIELDS, target_field};
use crate::action::Target;
use crate::memory::DigestKey;

/// What is wrong, worded to follow the text of the expression. It never holds a value.
pub type Trouble = Cow<'static, str>;

/// The work that one evaluation may still do.
pub struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(2_000_000))
    }
}

impl Budget {
    pub(super) fn spend(&self, steps: usize) -> Result<(), Trouble> {
        self.0.set(self.0.get().saturating_sub(steps));
        if self.is_spent() { Err("takes more work than the limit allows".into()) } else { Ok(()) }
    }

    /// Pays for reading or copying a string.
    pub(super) fn scan(&self, text: &str) -> Result<(), Trouble> {
        self.spend(text.len() / 64)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

#[derive(Clone)]
pub enum Val<'a> {
    Null,
    /// Nothing was remembered or reported. Unlike null, it may be compared for equality with anything.
    Unset,
    Bool(bool),
    Number(Decimal),
    /// A number that a decimal can't hold.
    OutOfRange,
    Text(Text<'a>),
    Time(Timestamp),
    Duration(SignedDuration),
    List(Items<'a>),
    Map(Fields<'a>),
    Target(&'a Target),
    /// The type and digest of a value that was not kept.
    Sealed(Rc<(CompactString, CompactString)>),
}

#[derive(Clone)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Built(Rc<str>),
}

#[derive(Clone)]
pub enum Items<'a> {
    Json(&'a [Value]),
    Built(Rc<[Val<'a>]>),
}

#[derive(Clone)]
pub enum Fields<'a> {
    Json(&'a Map<String, Value>),
    Built(Rc<[(&'a str, Val<'a>)]>),
}

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Built(text) => text,
        }
    }
}

impl<'a> Items<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Json(items) => items.len(),
            Self::Built(items) => items.len(),
        }
    }

    pub(super) fn get(&self, index: usize) -> Option<Val<'a>> {
        match self {
            Self::Json(items) => items.get(index).map(Val::from),
            Self::Built(items) => items.get(index).cloned(),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Val<'a>> {
        (0..).map_while(|index| self.get(index))
    }
}

impl<'a> Fields<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Json(fields) => fields.len(),
            Self::Built(fields) => fields.len(),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<Val<'a>> {
        match self {
            Self::Json(fields) => fields.get(name).map(Val::from),
            Self::Built(fields) => fields.iter().find(|(key, _)| *key == name).map(|(_, value)| value.clone()),
        }
    }

    pub(super) fn iter(&self) -> Box<dyn Iterator<Item = (&'a str, Val<'a>)> + '_> {
        match self {
            Self::Json(fields) => Box::new((*fields).iter().map(|(key, value)| (key.as_str(), value.into()))),
            Self::Built(fields) => Box::new(fields.iter().cloned()),
        }
    }
}

impl<'a> From<&'a Value> for Val<'a> {
    fn from(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => Self::Bool(*truth),
            Value::Number(number) => match number.as_i128() {
                Some(whole) => Decimal::try_from_i128_with_scale(whole, 0).map_or(Self::OutOfRange, Self::Number),
                None => number.as_f64().map_or(Self::OutOfRange, Self::from),
            },
            Value::String(text) => text.as_str().into(),
            Value::Array(items) => Self::List(Items::Json(items)),
            Value::Object(fields) => Self::Map(Fields::Json(fields)),
        }
    }
}

impl From<f64> for Val<'_> {
    /// Goes by the shortest digits that name the float, which are those that were written.
    fn from(float: f64) -> Self {
        let number = compact_str::format_compact!("{float}").parse::<Decimal>().ok();
        number.filter(|number| !number.is_zero() || float == 0.0).map_or(Self::OutOfRange, Self::Number)
    }
}

impl<'a> From<&'a str> for Val<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Text::Borrowed(text))
    }
}

impl From<String> for Val<'_> {
    fn from(text: String) -> Self {
        Self::Text(Text::Built(text.into()))
    }
}

impl<'a> FromIterator<Val<'a>> for Val<'a> {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(Items::Built(items.into_iter().collect()))
    }
}

/// A whole number stays one, so that a tool which wants an integer gets it.
pub fn number_to_json(number: Decimal) -> Value {
    let number = number.normalize();
    let whole = (number.scale() == 0).then(|| serde_json::Number::from_i128(number.mantissa())).flatten();
    whole.or_else(|| compact_str::format_compact!("{number}").parse().ok()).map_or(Value::Null, Value::Number)
}

pub const TYPE_NAMES: &[&str] = &["null_type", "bool", "number", "string", "timestamp", "duration", "list", "map"];

impl<'a> Val<'a> {
    pub fn type_name(&self) -> &str {
        match self {
            Self::Null | Self::Unset => "null_type",
            Self::Bool(_) => "bool",
            Self::Number(_) | Self::OutOfRange => "number",
            Self::Text(_) => "string",
            Self::Time(_) => "timestamp",
            Self::Duration(_) => "duration",
            Self::List(_) => "list",
            Self::Map(_) | Self::Target(_) => "map",
            Self::Sealed(sealed) => &sealed.0,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Null | Self::Unset => "null".into(),
            Self::OutOfRange => "a number out of range".into(),
            Self::Sealed(_) => "a digest".into(),
            other => format!("a {}", other.type_name()),
        }
    }

    pub(super) fn fields(&self) -> Option<Fields<'a>> {
        match self {
            Self::Map(fields) => Some(fields.clone()),
            Self::Target(target) => {
                let fields = TARGET_FIELDS.into_iter().filter_map(|name| Some((name, target_field(target, name)?)));
                Some(Fields::Built(fields.collect()))
            }
            _ => None,
        }
    }

    pub fn to_json(&self, budget: &Budget) -> Result<Value, Trouble> {
        budget.spend(1)?;
        Ok(match self {
            Self::Null | Self::Unset => Value::Null,
            Self::Bool(truth) => (*truth).into(),
            Self::Number(number) => number_to_json(*number),
            Self::Text(text) => budget.scan(text).map(|()| (**text).into())?,
            Self::Time(time) => time.to_string().into(),
            Self::Duration(duration) => format!("{duration:#}").into(),
            Self::List(items) => items.iter().map(|item| item.to_json(budget)).collect::<Result<_, _>>()?,
            other => {
                let fields = other.fields().ok_or_else(|| format!("holds {}", other.describe()))?;
                let entry = |(key, value): (&str, Val)| {
                    budget.scan(key)?;
                    Ok((key.to_owned(), value.to_json(budget)?))
                };
                Value::Object(fields.iter().map(entry).collect::<Result<_, Trouble>>()?)
            }
        })
    }

    /// What stands for the value in memory. `5`, `5.0` and `"5"` share one, as a tool may well take them alike.
    pub fn digest(&self, key: &DigestKey, budget: &Budget) -> Result<CompactString, Trouble> {
        Ok(match self {
            Self::Sealed(sealed) => sealed.1.clone(),
            Self::Text(text) => budget.scan(text).map(|()| key.digest(text.as_bytes()))?,
            Self::Number(number) => key.digest(number.normalize().to_string().as_bytes()),
            other => key.digest_json([&other.to_json(budget)?]),
        })
    }
}

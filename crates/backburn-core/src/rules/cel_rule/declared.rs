//! The entries under `memory`, and how an event feeds them.

use std::collections::BTreeSet;
use std::rc::Rc;

use compact_str::CompactString;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reader::Reader;
use super::{compile, met, needed, present};
use crate::duration::Period;
use crate::expr::{Budget, Expression, On, Type, Val, number_to_json};
use crate::memory::{Fault, Memory, Scope};
use crate::problem::{Part, Problem};
use crate::rules::Case;
use crate::tally::{Added, Amount, Counter, Distinct, Latest, Place};

/// The most values that one event may add to a distinct set.
const MAX_MEMBERS: usize = 1000;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    /// A condition, or `true`. `memory.NAME` is how often it held.
    #[serde(default, deserialize_with = "present")]
    count: Option<Value>,
    /// A number. `memory.NAME` is the total, exact to 12 decimal places. A negative or non-numeric term, or one above
    /// 10^20, denies.
    #[serde(default, deserialize_with = "present")]
    sum: Option<Value>,
    /// A condition. `memory.NAME` is whether it has held.
    #[serde(default, deserialize_with = "present")]
    flag: Option<Value>,
    /// A value, or a list of up to 1,000. `memory.NAME` is a set, for `size(memory.NAME)` and `x in memory.NAME`. `5` and
    /// `"5"` are one member.
    #[serde(default, deserialize_with = "present")]
    distinct: Option<Value>,
    /// A value. `memory.NAME` is the latest one. Until there is one it equals only `null`, and `has(memory.NAME)` is false.
    #[serde(default, deserialize_with = "present")]
    last: Option<Value>,
    /// Which events feed it. By default all.
    #[serde(default, deserialize_with = "present")]
    when: Option<Value>,
    /// The type of those events, so that a result or prompt can feed a rule about calls. By default the rule's `on`.
    on: Option<On>,
    /// How long each addition counts, such as `90s` or `30d`. It slides by the millisecond. By default for ever.
    window: Option<Period>,
    /// `session` (the default), `actor` or `everyone`.
    #[serde(default)]
    scope: Scope,
}

pub struct Declared {
    pub name: String,
    pub tally: Tally,
    pub on: On,
    pub scope: Scope,
    pub window: Option<Period>,
    pub when: Option<Expression>,
    pub term: Expression,
}

pub enum Tally {
    Count(Counter),
    Sum(Counter),
    Flag(Latest),
    Distinct(Distinct),
    Last(Latest),
}

/// A last value as it is stored. Whatever could hold text is kept as its type and a digest.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kept {
    Null,
    Bool(bool),
    Number(CompactString),
    Time(Timestamp),
    Duration(SignedDuration),
    Sealed(CompactString, CompactString),
}

impl Kept {
    pub fn read(stored: Option<Value>) -> Result<Val<'static>, Fault> {
        let damaged = || Fault("a stored last value is damaged".into());
        Ok(match stored.map_or(Ok(Self::Null), serde_json::from_value).map_err(|_| damaged())? {
            Self::Null => Val::Unset,
            Self::Bool(truth) => Val::Bool(truth),
            Self::Number(digits) => Val::Number(digits.parse().map_err(|_| damaged())?),
            Self::Time(time) => Val::Time(time),
            Self::Duration(duration) => Val::Duration(duration),
            Self::Sealed(ty, digest) => Val::Sealed(Rc::new((ty, digest))),
        })
    }
}

impl Declaration {
    /// The type that expressions read.
    pub fn ty(&self) -> Type {
        match self {
            Self { flag: Some(_), .. } => Type::Bool,
            Self { distinct: Some(_), .. } => Type::Set,
            Self { last: Some(_), .. } => Type::Any,
            _ => Type::Number,
        }
    }

    pub fn build(&self, name: &str, rule_on: On, memory: &[(&str, Type)]) -> Result<Declared, Problem> {
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if !(1..=64).contains(&name.len()) || !name.chars().all(plain) || name.starts_with(|c: char| c.is_ascii_digit())
        {
            let help = "use up to 64 letters, digits and `_`, and start with a letter";
            return Err(Problem::new("an expression could not name this memory").help(help).part(Part::Key));
        }
        type Kind<'a> = (&'a str, &'a Option<Value>, Type, fn(Place) -> Tally);
        let kinds: [Kind; 5] = [
            ("count", &self.count, Type::Bool, |place| Tally::Count(Counter(place))),
            ("sum", &self.sum, Type::Number, |place| Tally::Sum(Counter(place))),
            ("flag", &self.flag, Type::Bool, |place| Tally::Flag(Latest(place))),
            ("distinct", &self.distinct, Type::Any, |place| Tally::Distinct(Distinct(place))),
            ("last", &self.last, Type::Any, |place| Tally::Last(Latest(place))),
        ];
        let mut given = kinds.into_iter().filter_map(|(kind, term, ty, tally)| Some((kind, term.as_ref()?, ty, tally)));
        let (Some((kind, term, wanted, tally)), None) = (given.next(), given.next()) else {
            let message = "a memory needs exactly one of `count`, `sum`, `flag`, `distinct` and `last`";
            return Err(Problem::new(message).part(Part::Key));
        };
        let (on, scope, window) = (self.on.unwrap_or(rule_on), self.scope, self.window);
        let compiled =
            |key, source, wanted| compile(source, on, memory, wanted).map_err(|problem| problem.under(&[key]));
        let term = compiled(kind, term, &wanted)?;
        let when = self.when.as_ref().map(|when| compiled("when", when, &Type::Bool)).transpose()?;
        Ok(Declared {
            name: name.into(),
            tally: tally(Place::new(name, kind, scope, window)),
            on,
            scope,
            window,
            when,
            term,
        })
    }
}

impl Declared {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.when.iter().chain([&self.term])
    }

    /// A last value as reasons and the log may show it.
    pub fn shown(&self, value: &Val) -> Value {
        let open = self.on != On::ToolResult || matches!(value, Val::Unset);
        value.to_json(&Budget::default()).ok().filter(|_| open).unwrap_or_else(|| "(hidden)".into())
    }

    pub fn feed(&self, all: &[Self], case: &Case, memory: &mut Memory) -> Result<(), Fault> {
        if !self.on.covers(case.event) {
            return Ok(());
        }
        let reader = Reader::new(all, case, memory);
        if !self.when.as_ref().map_or(Ok(true), |when| met(when, case, &reader))? {
            return Ok(());
        }
        let term = || self.term.evaluate(case, &reader).map_err(|stop| needed(&self.term, stop));
        let amounts = |added: Added<Amount>| [added.before, added.after].map(|sum| number_to_json(sum.decimal()));
        let [before, after] = match &self.tally {
            Tally::Count(_) | Tally::Flag(_) if !met(&self.term, case, &reader)? => return Ok(()),
            Tally::Count(counter) => amounts(counter.add(case, memory, Amount::ONE)?),
            Tally::Flag(flag) => [flag.set(case, memory, &true.into())?.is_some().into(), true.into()],
            Tally::Sum(counter) => {
                let amount = self.amount(&term()?)?;
                amounts(counter.add(case, memory, amount)?)
            }
            Tally::Distinct(set) => {
                let members = self.members(&term()?, case)?;
                let added = set.add(case, memory, &members)?;
                [added.before.into(), added.after.into()]
            }
            Tally::Last(last) => {
                let kept = json!(self.kept(&term()?, case)?);
                let old = last.set(case, memory, &kept)?;
                if old.as_ref() != Some(&kept) {
                    memory.note(&self.name, self.shown(&Kept::read(old)?), self.shown(&Kept::read(Some(kept))?));
                }
                return Ok(());
            }
        };
        if before != after {
            memory.note(&self.name, before, after);
        }
        Ok(())
    }

    fn refuse(&self, trouble: &str) -> Fault {
        Fault(format!("`{}` {trouble}, so it can't go into `memory.{}`", self.term.excerpt(), self.name))
    }

    fn amount(&self, term: &Val) -> Result<Amount, Fault> {
        let Val::Number(number) = term else { return Err(self.refuse(&format!("is {}", term.describe()))) };
        Amount::new(*number)
            .ok_or_else(|| self.refuse(if number.is_sign_negative() { "is negative" } else { "is too large" }))
    }

    fn members(&self, term: &Val, case: &Case) -> Result<BTreeSet<CompactString>, Fault> {
        let values: Vec<_> = match term {
            Val::List(items) => items.iter().take(MAX_MEMBERS + 1).collect(),
            single => vec![single.clone()],
        };
        if values.len() > MAX_MEMBERS {
            return Err(self.refuse(&format!("has more than {MAX_MEMBERS} items")));
        }
        let budget = Budget::default();
        let digest = |value: &Val| match value {
            Val::List(_) => Err(self.refuse("has a list inside a list")),
            value => value.digest(case.key, &budget).map_err(|trouble| self.refuse(&trouble)),
        };
        values.iter().map(digest).collect()
    }

    fn kept(&self, term: &Val, case: &Case) -> Result<Kept, Fault> {
        Ok(match term {
            Val::Null | Val::Unset => Kept::Null,
            Val::Bool(truth) => Kept::Bool(*truth),
            Val::Number(number) => Kept::Number(number.normalize().to_string().into()),
            Val::Time(time) => Kept::Time(*time),
            Val::Duration(duration) => Kept::Duration(*duration),
            other => {
                let digest = other.digest(case.key, &Budget::default()).map_err(|trouble| self.refuse(&trouble))?;
                Kept::Sealed(other.type_name().into(), digest)
            }
        })
    }
}

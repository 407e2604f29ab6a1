//! Operators with two operands: their types at load, and their values at run time.

use std::cmp::Ordering;

use cel::common::ast::operators as cel_names;

use super::Type;
use super::value::{Budget, Trouble, Val};
use crate::memory::DigestKey;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    /// Holds if the order of the operands is (true) or is not (false) this one.
    Order(Ordering, bool),
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    In,
    Index,
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            cel_names::EQUALS => Self::Equal,
            cel_names::NOT_EQUALS => Self::NotEqual,
            cel_names::LESS => Self::Order(Ordering::Less, true),
            cel_names::GREATER => Self::Order(Ordering::Greater, true),
            cel_names::LESS_EQUALS => Self::Order(Ordering::Greater, false),
            cel_names::GREATER_EQUALS => Self::Order(Ordering::Less, false),
            cel_names::ADD => Self::Add,
            cel_names::SUBSTRACT => Self::Subtract,
            cel_names::MULTIPLY => Self::Multiply,
            cel_names::DIVIDE => Self::Divide,
            cel_names::MODULO => Self::Remainder,
            cel_names::IN => Self::In,
            cel_names::INDEX => Self::Index,
            _ => return None,
        })
    }

    /// The type of the result, or `None` if no values of these types would do.
    pub fn check(self, left: &Type, right: &Type) -> Option<Type> {
        use Type::{Any, Bool, Duration, Map, Null, Number, Text, Time};
        let list = || Type::list(Any);
        let same = |ty: Type| [ty.clone(), ty.clone(), ty];
        let forms = match self {
            Self::Equal | Self::NotEqual => {
                return (*left == Null || *right == Null || left.fits(right)).then_some(Bool);
            }
            Self::In => match right {
                Type::List(item) => return Self::Equal.check(left, item),
                _ => vec![[Text, Map, Bool], [Any, list(), Bool]],
            },
            Self::Index => match left {
                Type::List(item) => return right.fits(&Number).then(|| (**item).clone()),
                _ => vec![[Map, Text, Any], [list(), Number, Any]],
            },
            Self::Order(..) => [Number, Text, Time, Duration].map(|ty| [ty.clone(), ty, Bool]).into(),
            Self::Add => {
                vec![
                    same(Number),
                    same(Text),
                    same(list()),
                    same(Duration),
                    [Time, Duration, Time],
                    [Duration, Time, Time],
                ]
            }
            Self::Subtract => vec![same(Number), same(Duration), [Time, Duration, Time], [Time, Time, Duration]],
            Self::Multiply | Self::Divide | Self::Remainder => vec![same(Number)],
        };
        let fitting: Vec<_> =
            forms.iter().filter(|[a, b, _]| left.fits(a) && right.fits(b)).map(|[.., ty]| ty).collect();
        (!fitting.is_empty()).then(|| Type::common(fitting.into_iter()))
    }

    pub fn apply<'a>(
        self,
        left: &Val<'a>,
        right: &Val<'a>,
        key: &DigestKey,
        budget: &Budget,
    ) -> Result<Val<'a>, Trouble> {
        use Val::{Duration, List, Map, Number, Text, Time};
        let result = match (self, left, right) {
            (Self::Equal, ..) => Some(Val::Bool(equal(left, right, key, budget)?)),
            (Self::NotEqual, ..) => Some(Val::Bool(!equal(left, right, key, budget)?)),
            (Self::Order(ordering, wanted), ..) => Some(Val::Bool((order(left, right, budget)? == ordering) == wanted)),
            (Self::In, _, List(items)) => Some(Val::Bool(among(left, items.iter(), key, budget)?)),
            (Self::In, Text(name), Map(fields)) => {
                Some(Val::Bool(budget.scan(name).map(|()| fields.get(name))?.is_some()))
            }
            (Self::Index, Map(fields), Text(name)) => {
                Some(budget.scan(name).map(|()| fields.get(name))?.ok_or("is missing")?)
            }
            (Self::Index, List(items), Number(index)) => {
                let index = usize::try_from(*index).ok().filter(|_| index.is_integer());
                Some(index.and_then(|index| items.get(index)).ok_or("is missing")?)
            }
            (Self::Divide | Self::Remainder, Number(_), Number(b)) if b.is_zero() => {
                return Err("divides by zero".into());
            }
            (Self::Add, Number(a), Number(b)) => a.checked_add(*b).map(Number),
            (Self::Subtract, Number(a), Number(b)) => a.checked_sub(*b).map(Number),
            (Self::Multiply, Number(a), Number(b)) => a.checked_mul(*b).map(Number),
            (Self::Divide, Number(a), Number(b)) => a.checked_div(*b).map(Number),
            (Self::Remainder, Number(a), Number(b)) => a.checked_rem(*b).map(Number),
            (Self::Add, Text(a), Text(b)) => {
                Some(budget.scan(a).and(budget.scan(b)).map(|()| [&**a, &**b].concat())?.into())
            }
            (Self::Add, List(a), List(b)) => {
                Some(budget.spend(a.len() + b.len()).map(|()| a.iter().chain(b.iter()).collect())?)
            }
            (Self::Add, Duration(a), Duration(b)) => a.checked_add(*b).map(Duration),
            (Self::Subtract, Duration(a), Duration(b)) => a.checked_sub(*b).map(Duration),
            (Self::Add, Time(a), Duration(b)) | (Self::Add, Duration(b), Time(a)) => a.checked_add(*b).ok().map(Time),
            (Self::Subtract, Time(a), Duration(b)) => a.checked_sub(*b).ok().map(Time),
            (Self::Subtract, Time(a), Time(b)) => Some(Duration(a.duration_since(*b))),
            _ => return Err(format!("can't combine {} with {}", left.describe(), right.describe()).into()),
        };
        result.ok_or("is out of range".into())
    }
}

fn incomparable(left: &Val, right: &Val) -> Trouble {
    format!("compares {} with {}", left.describe(), right.describe()).into()
}

pub fn order(left: &Val, right: &Val, budget: &Budget) -> Result<Ordering, Trouble> {
    Ok(match (left, right) {
        (Val::Number(a), Val::Number(b)) => a.cmp(b),
        (Val::Text(a), Val::Text(b)) => budget.spend(a.len().min(b.len()) / 64).map(|()| (**a).cmp(b))?,
        (Val::Time(a), Val::Time(b)) => a.cmp(b),
        (Val::Duration(a), Val::Duration(b)) => a.cmp(b),
        _ => return Err(incomparable(left, right)),
    })
}

/// Values of different types are an error and not merely unequal, or `"5"` would slip past a rule about `5`.
pub fn equal(left: &Val, right: &Val, key: &DigestKey, budget: &Budget) -> Result<bool, Trouble> {
    budget.spend(1)?;
    match (left, right) {
        (Val::Null, Val::Null) => Ok(true),
        (Val::Unset, other) | (other, Val::Unset) => Ok(matches!(other, Val::Null | Val::Unset)),
        (Val::Bool(a), Val::Bool(b)) => Ok(a == b),
        (Val::Sealed(_), _) | (_, Val::Sealed(_)) if left.type_name() == right.type_name() => {
            Ok(left.digest(key, budget)? == right.digest(key, budget)?)
        }
        (Val::List(a), Val::List(b)) if a.len() != b.len() => Ok(false),
        (Val::List(a), Val::List(b)) => {
            settle(false, a.iter().zip(b.iter()).map(|(a, b)| equal(&a, &b, key, budget)), budget)
        }
        _ => match (left.fields(), right.fields()) {
            (Some(a), Some(b)) if a.len() != b.len() => Ok(false),
            (Some(a), Some(b)) => {
                let same = |(name, value): (&str, Val)| {
                    budget.scan(name)?;
                    b.get(name).map_or(Ok(false), |other| equal(&value, &other, key, budget))
                };
                settle(false, a.iter().map(same), budget)
            }
            _ => order(left, right, budget).map(Ordering::is_eq),
        },
    }
}

fn among<'a>(
    value: &Val,
    items: impl Iterator<Item = Val<'a>>,
    key: &DigestKey,
    budget: &Budget,
) -> Result<bool, Trouble> {
    settle(true, items.map(|item| equal(value, &item, key, budget)), budget)
}

/// `settled_by` if any outcome is; else an error if there was one; else the opposite.
fn settle(
    settled_by: bool,
    outcomes: impl Iterator<Item = Result<bool, Trouble>>,
    budget: &Budget,
) -> Result<bool, Trouble> {
    let mut unsettled = Ok(!settled_by);
    for outcome in outcomes {
        match outcome {
            Ok(truth) if truth == settled_by => return Ok(truth),
            Ok(_) => {}
            Err(trouble) if budget.is_spent() => return Err(trouble),
            Err(trouble) => unsettled = Err(trouble),
        }
    }
    unsettled
}

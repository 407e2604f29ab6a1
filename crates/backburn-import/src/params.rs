//! A builtin's factory parameters.

use backburn_core::problem::{self, Problem};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

/// More slips than this are not slips, and each costs a reading of the whole.
const MAX_REPAIRS: usize = 64;

pub struct Params(Value);

impl Params {
    /// A parameter that is null takes its default, as in Python.
    pub fn new(mut given: Map<String, Value>) -> Self {
        given.retain(|_, value| !value.is_null());
        Self(given.into())
    }

    /// Reads them into a struct, which should deny unknown fields.
    ///
    /// Omnigent checks no types, so files hold `"false"` for false, `"5"` for 5 and `x` for `[x]`. Each is read as meant.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let mut value = self.0.clone();
        for _ in 0..MAX_REPAIRS {
            let Err(problem) = problem::settings::<T>(&value) else { break };
            let escaped = problem.path.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1")));
            let pointer: String = escaped.collect();
            let repaired = value.pointer(&pointer).into_iter().flat_map(readings).find_map(|reading| {
                let mut candidate = value.clone();
                *candidate.pointer_mut(&pointer)? = reading;
                let next = problem::settings::<T>(&candidate).err();
                next.is_none_or(|next| !next.path.starts_with(&problem.path)).then_some(candidate)
            });
            value = repaired.ok_or(problem)?;
        }
        problem::settings(&value)
    }

    /// For a builtin that takes none.
    pub fn none(&self) -> Result<(), Problem> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Nothing {}
        self.read::<Nothing>().map(drop)
    }
}

/// What else a value of the wrong type may have meant.
fn readings(value: &Value) -> Vec<Value> {
    match value {
        Value::String(text) => {
            let scalar = match text.trim().to_lowercase().as_str() {
                "true" | "yes" | "on" => Some(true.into()),
                "false" | "no" | "off" => Some(false.into()),
                other => other.parse::<serde_json::Number>().ok().map(Value::Number),
            };
            scalar.into_iter().chain([vec![value.clone()].into()]).collect()
        }
        Value::Number(number) => vec![number.to_string().into(), vec![value.clone()].into()],
        _ => Vec::new(),
    }
}

/// `ASK` or `DENY`, in any letter case. It is written out as backburn spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Ask,
    Deny,
}

impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.trim().to_uppercase().as_str() {
            "ASK" => Ok(Self::Ask),
            "DENY" => Ok(Self::Deny),
            other => Err(de::Error::unknown_variant(other, &["ASK", "DENY"])),
        }
    }
}

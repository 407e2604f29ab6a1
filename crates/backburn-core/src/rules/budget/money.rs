//! Dollars, and what tokens cost.

use std::fmt;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::event::Tokens;
use crate::tally::Amount;

const MAX: u64 = 1_000_000_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline)]
pub struct Dollars(#[schemars(with = "f64")] pub Amount);

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        let amount = Decimal::try_from(dollars).ok().and_then(Amount::new);
        amount.filter(|amount| *amount <= Amount::whole(MAX)).map(Self).ok_or("an amount must be from 0 to 1e12")
    }
}

impl Dollars {
    /// A cost that is out of range has passed every cap.
    pub fn at_most_max(dollars: f64) -> Self {
        Self::try_from(dollars).unwrap_or(Self(Amount::whole(MAX)))
    }

    pub fn float(self) -> f64 {
        self.0.decimal().normalize().try_into().unwrap_or(f64::MAX)
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.float() {
            dollars if dollars < 0.01 => write!(f, "${dollars}"),
            dollars => write!(f, "${dollars:.2}"),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// For input that no cache is involved in.
    input: Dollars,
    /// For output, reasoning included.
    output: Dollars,
    /// For input read from a cache. The default is the price of `input`.
    cache_read: Option<Dollars>,
    /// For input written to a cache. The default is the price of `input`.
    cache_write: Option<Dollars>,
}

impl Price {
    pub fn of(&self, tokens: &Tokens) -> Dollars {
        let parts = [
            (tokens.input, self.input),
            (tokens.output, self.output),
            (tokens.cache_read, self.cache_read.unwrap_or(self.input)),
            (tokens.cache_write, self.cache_write.unwrap_or(self.input)),
        ];
        Dollars::at_most_max(parts.into_iter().map(|(count, price)| count as f64 * price.float()).sum::<f64>() / 1e6)
    }
}

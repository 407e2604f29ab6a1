//! Quantities that add and subtract without drift.

use compact_str::{CompactString, ToCompactString};
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize};

const PLACES: u32 = 12;
const UNIT: u128 = 10u128.pow(PLACES);

/// A quantity that is never negative, exact to twelve decimal places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "CompactString", try_from = "CompactString")]
pub struct Amount(u128);

impl Amount {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(UNIT);

    pub fn whole(number: u64) -> Self {
        Self(u128::from(number) * UNIT)
    }

    /// `None` if the number is negative or above 10^20. Further decimals round up, so that no term is free.
    pub fn new(number: Decimal) -> Option<Self> {
        let number = number.round_dp_with_strategy(PLACES, RoundingStrategy::AwayFromZero);
        let units = u128::try_from(number.mantissa()).ok()?.checked_mul(10u128.pow(PLACES - number.scale()))?;
        (units <= 10u128.pow(20) * UNIT).then_some(Self(units))
    }

    /// Totals with more digits than a decimal holds round up to a whole number.
    pub fn decimal(self) -> Decimal {
        let scaled = |units: u128, scale| Decimal::try_from_i128_with_scale(units.try_into().ok()?, scale).ok();
        scaled(self.0, PLACES).or_else(|| scaled(self.0.div_ceil(UNIT), 0)).unwrap_or(Decimal::MAX)
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub(super) fn since(self, earlier: Self) -> Self {
        Self(self.0.saturating_sub(earlier.0))
    }
}

impl From<Amount> for CompactString {
    fn from(amount: Amount) -> Self {
        amount.0.to_compact_string()
    }
}

impl TryFrom<CompactString> for Amount {
    type Error = std::num::ParseIntError;

    fn try_from(units: CompactString) -> Result<Self, Self::Error> {
        units.parse().map(Self)
    }
}

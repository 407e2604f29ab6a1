//! Calendar periods, in UTC.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::Deserialize;

const SECONDS_A_DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Calendar {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Calendar {
    /// The day, counted from 1970, on which the period around `time` begins.
    pub fn first_day(self, time: Timestamp) -> i64 {
        let date = Offset::UTC.to_datetime(time).date();
        let since_first_of = |month| date.day_of_year() - Date::new(date.year(), month, 1).map_or(1, Date::day_of_year);
        let days_in = match self {
            Self::Day => 0,
            Self::Week => date.weekday().to_monday_zero_offset().into(),
            Self::Month => since_first_of(date.month()),
            Self::Quarter => since_first_of((date.month() - 1) / 3 * 3 + 1),
            Self::Year => since_first_of(1),
        };
        time.as_second().div_euclid(SECONDS_A_DAY) - i64::from(days_in)
    }

    pub fn current(self) -> &'static str {
        match self {
            Self::Day => " today",
            Self::Week => " this week",
            Self::Month => " this month",
            Self::Quarter => " this quarter",
            Self::Year => " this year",
        }
    }
}

//! Numbers that refuse nonsense as they are read, so that the error points at the value.

use crate::kernel::{Nanos, SECOND};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr, time::Duration};

/// A length of time with its unit, such as `"250ms"`, `"1.5s"` or `"1m30s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Time(pub Nanos);

impl Time {
    /// The longest time a model may name. Two of them still add up without overflow.
    pub const MAX: Self = Self(125 * 365 * 86_400 * SECOND);

    /// The nearest time to a number of seconds.
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * SECOND as f64).round() as Nanos)
    }

    /// The time in seconds, the unit of every metric.
    pub fn seconds(self) -> f64 {
        self.0 as f64 / SECOND as f64
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let duration = humantime::parse_duration(text).map_err(|error| format!("`{text}` is not a time: {error}"))?;
        match Nanos::try_from(duration.as_nanos()) {
            Ok(nanos) if nanos <= Self::MAX.0 => Ok(Self(nanos)),
            _ => Err(format!("`{text}` is longer than the limit of 125 years")),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?}", Duration::from_nanos(self.0))
    }
}

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

macro_rules! number {
    ($(#[$doc:meta])* $name:ident, $allowed:expr, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize, JsonSchema)]
        #[serde(try_from = "f64")]
        pub struct $name(pub f64);

        impl TryFrom<f64> for $name {
            type Error = String;

            fn try_from(value: f64) -> Result<Self, String> {
                $allowed.contains(&value).then_some(Self(value)).ok_or_else(|| format!("{value} is not {}", $expected))
            }
        }
    };
}

number!(
    /// A number from 0 up.
    Amount, 0.0..=f64::MAX, "a finite number from 0 up"
);
number!(
    /// A number above 0.
    Positive, f64::MIN_POSITIVE..=f64::MAX, "a finite number above 0"
);
number!(
    /// A share or a probability, from 0 to 1.
    Share, 0.0..=1.0, "between 0 and 1"
);
number!(
    /// How many per second, or with a unit: `80`, `"4000/min"`.
    Rate, 0.0..=f64::MAX, "a finite rate from 0 up"
);

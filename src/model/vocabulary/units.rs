//! Numbers that refuse nonsense as they are read, so that the error points at the value.

use crate::kernel::{Nanos, SECOND};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{borrow::Cow, fmt, marker::PhantomData, str::FromStr};

/// Describes a type that has no parts, in place wherever it is used.
macro_rules! plain_schema {
    ($name:ident, $schema:tt) => {
        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

/// A length of time with its unit, such as `"250ms"`, `"1.5s"` or `"1m30s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub Nanos);

plain_schema!(Time, { "type": "string", "format": "time", "minimum": 0 });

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
        let text = text.trim();
        if text.starts_with('-') {
            return Err(format!("`{text}` is negative, which a time cannot be"));
        }
        if text.parse().is_ok_and(|number: f64| number.is_finite() && number != 0.0) {
            return Err(format!("the time `{text}` has no unit; write \"{text}s\" or \"{text}ms\", for example"));
        }
        // `humantime` reads `M` as a month, where most people mean a minute.
        if text.split(|letter: char| !letter.is_alphabetic()).any(|unit| matches!(unit, "M" | "month" | "months")) {
            return Err(format!("`{text}` is in months, which vary in length; write `m` for minutes or `d` for days"));
        }
        let too_long = || format!("`{text}` is longer than the limit of 125 years");
        match humantime::parse_duration(&text.to_lowercase().replace('μ', "µ")) {
            Ok(duration) if duration.as_nanos() <= Self::MAX.0.into() => Ok(Self(duration.as_nanos() as Nanos)),
            Ok(_) => Err(too_long()),
            Err(humantime::DurationError::NumberOverflow) => Err(too_long() + ", or finer than a nanosecond"),
            Err(_) => Err(format!("`{text}` is not a time such as \"1.5s\"; the units are ns, us, ms, s, m, h and d")),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const HOUR: Nanos = 3600 * SECOND;
        formatter.pad(&match self.0 {
            0 => "0s".into(),
            nanos if nanos % HOUR == 0 => format!("{}h", nanos / HOUR),
            nanos => format!("{:?}", std::time::Duration::from_nanos(nanos)),
        })
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Spelled("a time such as \"250ms\"", PhantomData))
    }
}

/// How many per second, or with a unit: `80`, `"4000/min"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
#[serde(transparent)]
pub struct Rate(pub f64);

plain_schema!(Rate, { "type": "number", "format": "rate", "minimum": 0 });

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refusal = || format!("`{text}` is not a rate such as 80 (per second) or \"4000/min\"");
        let (count, period) = text.split_once('/').unwrap_or((text, "s"));
        let count: f64 = count.trim().replace('_', "").parse().map_err(|_| refusal())?;
        let one = if period.trim().starts_with(char::is_alphabetic) { "1" } else { "" };
        let period: Time = format!("{one}{}", period.trim()).parse().map_err(|_| refusal())?;
        Amount::try_from(count / period.seconds())
            .map(|rate| Self(rate.0))
            .map_err(|_| format!("{text} is not a finite rate from 0 up"))
    }
}

impl<'de> Deserialize<'de> for Rate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Spelled("a rate such as 80 or \"4000/min\"", PhantomData))
    }
}

/// Reads text or a bare number through `FromStr`, so that both get the same messages.
struct Spelled<T>(&'static str, PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for Spelled<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! number {
    ($(#[$doc:meta])* $name:ident, $min:expr, $max:expr, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        #[serde(try_from = "f64", into = "f64")]
        pub struct $name(pub f64);

        plain_schema!($name, { "type": "number", "minimum": $min, "maximum": $max });

        impl TryFrom<f64> for $name {
            type Error = String;

            fn try_from(value: f64) -> Result<Self, String> {
                let allowed = value.is_finite() && ($min..=$max).contains(&value);
                allowed.then_some(Self(value.abs())).ok_or_else(|| format!("{value} is not {}", $expected))
            }
        }

        impl From<$name> for f64 {
            fn from(number: $name) -> Self {
                number.0
            }
        }
    };
}

number!(
    /// A number from 0 up.
    Amount, 0.0, f64::INFINITY, "a finite number from 0 up"
);
number!(
    /// A number above 0.
    Positive, f64::MIN_POSITIVE, f64::INFINITY, "a finite number above 0"
);
number!(
    /// A share or a probability, from 0 to 1.
    Share, 0.0, 1.0, "between 0 and 1"
);

/// Any value, written as the field it sets would be. It holds the RON text.
#[derive(Clone, Debug, PartialEq)]
pub struct Value(pub String);

plain_schema!(Value, { "format": "any" });

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        ron::value::RawValue::from_ron(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::<ron::value::RawValue>::deserialize(deserializer)?.trim().get_ron().into()))
    }
}

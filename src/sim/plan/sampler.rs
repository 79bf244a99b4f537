//! Distributions, ready to draw from.

use crate::kernel::{Key, Nanos, Random, Salt, exponential, round_nanos};
use crate::model::{Amount, Distribution, Time};
use rand::RngExt;
use rand_distr::{Gamma, Geometric, LogNormal, Pareto, Poisson, StandardNormal};

/// The standard normal's 50th, 90th, 95th, 99th and 99.9th percentiles.
const NORMAL_SCORES: [f64; 5] =
    [0.0, 1.281_551_565_544_6, 1.644_853_626_951_5, 2.326_347_874_040_8, 3.090_232_306_167_8];

/// A distribution, and the salt that keeps its draws apart from all others of the same key.
#[derive(Clone, Debug)]
pub struct Draw {
    sampler: Sampler,
    pub salt: Salt,
}

#[derive(Clone, Debug)]
#[repr(u8)]
enum Sampler {
    Exp(f64),
    Fixed(f64),
    Uniform {
        min: f64,
        width: f64,
    },
    /// Whole numbers, both ends included.
    Range(u32, u32),
    LogNormal(LogNormal<f64>),
    Geometric(Geometric),
    Poisson(Box<Poisson<f64>>),
    Gamma(Box<Gamma<f64>>),
    Pareto(Pareto<f64>),
    /// The logarithm of each percentile against its normal score.
    Percentiles(Vec<(f64, f64)>),
    Samples(Vec<f64>),
    Within(Box<Sampler>, f64, f64),
}

impl Draw {
    pub fn of_time(distribution: &Distribution<Time>, salt: Salt) -> Result<Self, String> {
        Ok(Self { sampler: Sampler::new(distribution, &|time| time.0 as f64, false)?, salt })
    }

    pub fn of_count(distribution: &Distribution<Amount>, salt: Salt) -> Result<Self, String> {
        Ok(Self { sampler: Sampler::new(distribution, &|amount| amount.0, true)?, salt })
    }

    pub fn of_amount(distribution: &Distribution<Amount>, salt: Salt) -> Result<Self, String> {
        Ok(Self { sampler: Sampler::new(distribution, &|amount| amount.0, false)?, salt })
    }

    pub fn fixed(value: f64, salt: Salt) -> Self {
        Self { sampler: Sampler::Fixed(value), salt }
    }

    #[inline(always)]
    pub fn amount(&self, key: Key) -> f64 {
        match self.sampler {
            Sampler::Exp(mean) => exponential(&mut key.random(self.salt)) * mean,
            _ => self.sampler.sample(&mut key.random(self.salt)),
        }
    }

    #[inline(always)]
    pub fn time(&self, key: Key) -> Nanos {
        round_nanos(self.amount(key))
    }

    #[inline(always)]
    pub fn count(&self, key: Key) -> u32 {
        (self.amount(key) + 0.5) as u32
    }

    /// The key for one of several draws from this distribution.
    pub fn nth(&self, key: Key, number: u32) -> Key {
        key.child(self.salt, number.into())
    }
}

impl Sampler {
    fn new<T>(distribution: &Distribution<T>, number: &dyn Fn(&T) -> f64, is_count: bool) -> Result<Self, String> {
        fn unusable(error: impl std::fmt::Display) -> String {
            format!("this distribution cannot be drawn from: {error}")
        }
        let logarithm = |value: &T| number(value).max(1e-9).ln();
        Ok(match distribution {
            Distribution::Fixed(value) => Self::Fixed(number(value)),
            Distribution::Exp { mean } => Self::Exp(number(mean)),
            Distribution::Uniform { min, max } if is_count => {
                Self::Range(number(min).round() as u32, number(max).max(number(min)).round() as u32)
            }
            Distribution::Uniform { min, max } => Self::Uniform { min: number(min), width: number(max) - number(min) },
            Distribution::LogNormal { median, p99 } => {
                let spread = (logarithm(p99) - logarithm(median)) / NORMAL_SCORES[3];
                Self::LogNormal(LogNormal::new(logarithm(median), spread).map_err(unusable)?)
            }
            Distribution::Geometric { mean } => {
                Self::Geometric(Geometric::new(number(mean).recip()).map_err(unusable)?)
            }
            Distribution::Poisson { mean } | Distribution::Gamma { mean, .. } if number(mean) == 0.0 => {
                Self::Fixed(0.0)
            }
            Distribution::Poisson { mean } => Self::Poisson(Poisson::new(number(mean)).map_err(unusable)?.into()),
            Distribution::Gamma { mean, shape } => {
                Self::Gamma(Gamma::new(shape.0, number(mean) / shape.0).map_err(unusable)?.into())
            }
            Distribution::Pareto { min, shape } => Self::Pareto(Pareto::new(number(min), shape.0).map_err(unusable)?),
            Distribution::Percentiles { min, p50, p90, p95, p99, p999, max } => {
                let given = [Some(p50), p90.as_ref(), p95.as_ref(), p99.as_ref(), p999.as_ref()];
                let points =
                    NORMAL_SCORES.into_iter().zip(given).filter_map(|(score, value)| Some((score, logarithm(value?))));
                let (min, max) = (min.as_ref().map_or(0.0, number), max.as_ref().map_or(f64::MAX, number));
                Self::Within(Self::Percentiles(points.collect()).into(), min, max)
            }
            Distribution::Samples(values) => Self::Samples(values.iter().map(number).collect()),
            Distribution::Capped { of, max } => Self::Within(Self::new(of, number, is_count)?.into(), 0.0, number(max)),
        })
    }

    fn sample(&self, random: &mut Random) -> f64 {
        match self {
            Self::Exp(mean) => exponential(random) * mean,
            Self::Fixed(value) => *value,
            Self::Uniform { min, width } => min + width * random.random::<f64>(),
            Self::Range(min, max) => random.random_range(*min..=*max).into(),
            Self::LogNormal(distribution) => random.sample(distribution),
            Self::Geometric(distribution) => random.sample(distribution) as f64 + 1.0,
            Self::Poisson(distribution) => random.sample(distribution.as_ref()),
            Self::Gamma(distribution) => random.sample(distribution.as_ref()),
            Self::Pareto(distribution) => random.sample(distribution),
            Self::Percentiles(points) => through(points, random.sample(StandardNormal)).exp(),
            Self::Samples(values) => values[random.random_range(0..values.len() as u32) as usize],
            Self::Within(inner, min, max) => inner.sample(random).max(*min).min(*max),
        }
    }
}

/// The height of the line through some points, whose first and last pieces go on for ever.
fn through(points: &[(f64, f64)], x: f64) -> f64 {
    let pieces = points.windows(2);
    match pieces.clone().find(|piece| x <= piece[1].0).or(pieces.last()) {
        Some(&[(x0, y0), (x1, y1)]) => y0 + (y1 - y0) * (x - x0) / (x1 - x0),
        _ => points[0].1,
    }
}

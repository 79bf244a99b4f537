//! Random times, counts and sizes.

use super::{Checked, Within, each_item};
use crate::model::{Amount, Distribution, Time};

pub fn time(distribution: &Distribution<Time>) -> Checked {
    let counts = matches!(uncapped(distribution), Distribution::Geometric { .. } | Distribution::Poisson { .. });
    ensure!(!counts, "", "this distribution is for counts; for a time, use `Exp` or `Gamma`");
    validate(distribution, Time::seconds)
}

pub fn amount(distribution: &Distribution<Amount>) -> Checked {
    validate(distribution, f64::from)
}

/// Random counts are rounded, but a fraction that a model spells out is a mistake.
pub fn count(distribution: &Distribution<Amount>) -> Checked {
    let whole = |&Amount(count): &Amount| {
        ensure!(
            count.fract() == 0.0,
            "",
            "{count} is not a whole number; for an average, use `Poisson(mean: {count})`"
        );
        Ok(())
    };
    match distribution {
        Distribution::Fixed(count) => whole(count),
        Distribution::Uniform { min, max } => whole(min).within("min").and(whole(max).within("max")),
        Distribution::Samples(counts) => each_item(counts, whole),
        _ => Ok(()),
    }?;
    amount(distribution)
}

fn uncapped<T>(distribution: &Distribution<T>) -> &Distribution<T> {
    if let Distribution::Capped { of, .. } = distribution { uncapped(of) } else { distribution }
}

fn validate<T: Copy + PartialOrd>(distribution: &Distribution<T>, number: fn(T) -> f64) -> Checked {
    match *distribution {
        Distribution::Uniform { min, max } => {
            ensure!(min <= max, "max", "`max` is below `min`");
        }
        Distribution::LogNormal { median, p99 } => {
            ensure!(number(median) > 0.0, "median", "the median of a `LogNormal` must be above 0");
            ensure!(median <= p99, "p99", "`p99` is below the median");
        }
        Distribution::Geometric { mean } => {
            ensure!(
                number(mean) >= 1.0,
                "mean",
                "a `Geometric` counts from 1, so its mean is at least 1; `Poisson` counts from 0"
            );
        }
        Distribution::Pareto { min, .. } => {
            ensure!(number(min) > 0.0, "min", "the `min` of a `Pareto` must be above 0");
        }
        Distribution::Percentiles { min, p50, p90, p95, p99, p999, max } => {
            let points = [
                ("min", min),
                ("p50", Some(p50)),
                ("p90", p90),
                ("p95", p95),
                ("p99", p99),
                ("p999", p999),
                ("max", max),
            ];
            let points: Vec<_> = points.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
            ensure!(number(p50) > 0.0, "p50", "`p50` must be above 0");
            ensure!(p90.or(p95).or(p99).or(p999).is_some(), "", "give a percentile above `p50` too, or use `Fixed`");
            for [(lower, low), (higher, high)] in points.array_windows() {
                ensure!(low <= high, *higher, "`{higher}` is below `{lower}`");
            }
        }
        Distribution::Samples(ref samples) => {
            ensure!(!samples.is_empty(), "", "`Samples` needs at least one value");
        }
        Distribution::Capped { ref of, .. } => validate(of, number).within("of")?,
        Distribution::Fixed(_)
        | Distribution::Exp { .. }
        | Distribution::Poisson { .. }
        | Distribution::Gamma { .. } => {}
    }
    Ok(())
}

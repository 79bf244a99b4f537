//! Summaries of measured values, and the distributions that stand for them in a model's text.

use statrs::distribution::{ContinuousCDF, Normal};

/// Up to this many values are simply listed.
const LISTED_MAX: usize = 12;
/// Values that percentiles describe badly are cut to at most this many.
const STRATA: usize = 40;

/// The mean, or 0 of nothing.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0_f64), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

/// The variance of a sample.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied());
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len().max(2) - 1) as f64
}

/// Whether two samples' means are over a quarter apart, and by more than chance.
pub fn differ(one: &[f64], other: &[f64]) -> bool {
    let [first, second] = [one, other].map(|values| mean(values.iter().copied()));
    let error = (variance(one) / one.len() as f64 + variance(other) / other.len() as f64).sqrt();
    (first - second).abs() > (0.25 * first.min(second)).max(3.0 * error) && error.is_finite()
}

/// The nearest-rank quantile of sorted values, as the simulator's percentiles are.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[((share * sorted.len() as f64).ceil() as usize).clamp(1, sorted.len()) - 1]
}

/// Values in order.
pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}

/// A number to three significant digits.
pub fn short(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// Nanoseconds as a time with its unit, to three significant digits.
pub fn time(nanos: f64) -> String {
    let nanos = short(nanos).round();
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us"), (1.0, "ns")];
    let (size, unit) = units.into_iter().find(|&(size, _)| nanos >= size).unwrap_or(units[0]);
    format!("{}{unit}", nanos / size)
}

/// The distribution of times, in nanoseconds.
pub fn times(values: impl IntoIterator<Item = f64>) -> String {
    continuous(&sorted(values), |nanos| format!("\"{}\"", time(nanos)))
}

/// The distribution of sizes, such as tokens.
pub fn sizes(values: impl IntoIterator<Item = f64>) -> String {
    continuous(&sorted(values), |size| size.round().to_string())
}

fn continuous(sorted: &[f64], show: impl Fn(f64) -> String) -> String {
    let (min, max, centre) = (sorted[0], sorted[sorted.len() - 1], mean(sorted.iter().copied()));
    if max - min <= 0.04 * centre {
        return format!("Fixed({})", show(centre));
    }
    let points = [0.5, 0.9, 0.99].map(|share| (share, quantile(sorted, share)));
    if sorted.len() > LISTED_MAX
        && points[0].1 >= 1.0
        && (mean_through(points, min, max) - centre).abs() <= 0.04 * centre
    {
        let [p50, p90, p99] = points.map(|(_, value)| show(value));
        return format!("Percentiles(min: {}, p50: {p50}, p90: {p90}, p99: {p99}, max: {})", show(min), show(max));
    }
    // A longer list is worth its length only if a short one would lose the tail.
    let brief = Some(strata(sorted, LISTED_MAX)).filter(|brief| brief[brief.len() - 1] >= 0.7 * points[2].1);
    format!(
        "Samples([{}])",
        brief.unwrap_or_else(|| strata(sorted, STRATA)).into_iter().map(show).collect::<Vec<_>>().join(", ")
    )
}

/// The mean of the distribution that is log-normal between and beyond three percentiles.
fn mean_through(points: [(f64, f64); 3], min: f64, max: f64) -> f64 {
    let score = |share: f64| Normal::standard().inverse_cdf(share);
    let points = points.map(|(share, value)| (score(share), value.ln()));
    mean((0..1_000).map(|step| {
        let at = score((f64::from(step) + 0.5) / 1_000.0);
        let (low, high) = if at < points[1].0 { (points[0], points[1]) } else { (points[1], points[2]) };
        (low.1 + (high.1 - low.1) * (at - low.0) / (high.0 - low.0)).exp().clamp(min, max)
    }))
}

/// The means of equally likely slices, which keep the mean of the whole however long its tail.
fn strata(sorted: &[f64], count: usize) -> Vec<f64> {
    let count = count.min(sorted.len());
    let slice = |index: usize| mean((index * sorted.len()..(index + 1) * sorted.len()).map(|at| sorted[at / count]));
    (0..count).map(slice).collect()
}

/// The distribution of whole numbers, such as the turns of a loop.
pub fn counts(values: &[usize]) -> String {
    let sorted = sorted(values.iter().map(|&count| count as f64));
    let (min, max) = (sorted[0], sorted[sorted.len() - 1]);
    if min == max {
        return format!("Fixed({min})");
    }
    let uniform = |at: usize| min + ((max - min + 1.0) * (at as f64 + 0.5) / sorted.len() as f64).floor();
    let miss = mean(sorted.iter().enumerate().map(|(at, count)| (count - uniform(at)).abs()));
    if miss <= 0.015 * (min + max) {
        return format!("Uniform(min: {min}, max: {max})");
    }
    // What rounding takes from one slice goes to the next, so that the mean stays.
    let mut owed = 0.0;
    let rounded = strata(&sorted, STRATA / 2).into_iter().map(|count| {
        let whole = (count + owed).round().clamp(min, max);
        owed += count - whole;
        whole.to_string()
    });
    format!("Samples([{}])", rounded.collect::<Vec<_>>().join(", "))
}

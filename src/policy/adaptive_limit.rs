//! Concurrency limits that find their own level from latency, as in Netflix's concurrency-limits.

use crate::kernel::Nanos;
use crate::model::{LimitRange, Rule};

/// One ended request.
#[derive(Clone, Copy)]
pub struct Observation {
    pub took: Nanos,
    /// How many were in flight when it was admitted, itself included.
    pub in_flight: f64,
    /// Whether it was lost to overload.
    pub dropped: bool,
    /// A draw from 0 up to 1.
    pub draw: f64,
}

#[derive(Clone, Debug)]
pub struct AdaptiveLimit {
    limit: f64,
    samples: u64,
    /// Vegas's latency without load, or Gradient2's long-run average.
    baseline: f64,
    /// Vegas measures its baseline afresh after this many samples per unit of limit.
    probe_after: f64,
}

/// The first, least and greatest limit, if the rule is adaptive.
fn range_of(rule: &Rule) -> Option<[f64; 3]> {
    let (LimitRange { initial, min, max }, [least, most]) = match *rule {
        Rule::Aimd { range, .. } | Rule::Gradient2 { range } => (range, [20.0, 200.0]),
        Rule::Vegas { range } => (range, [1.0, 1000.0]),
        _ => return None,
    };
    // A default gives way to whatever the model does state.
    let [initial, min, max] = [initial, min, max].map(|bound| bound.map(|bound| f64::from(bound.get())));
    let min = min.unwrap_or([initial, max].into_iter().flatten().fold(least, f64::min));
    let max = max.unwrap_or(initial.into_iter().fold(min.max(most), f64::max)).max(min);
    Some([initial.unwrap_or(20.0).clamp(min, max), min, max])
}

impl AdaptiveLimit {
    pub fn new(rule: &Rule) -> Option<Self> {
        range_of(rule).map(|[limit, ..]| Self { limit, samples: 0, baseline: 0.0, probe_after: 0.75 * 30.0 })
    }

    /// How many may be in flight.
    pub fn limit(&self) -> u64 {
        self.limit as u64
    }

    pub fn observe(&mut self, rule: &Rule, seen: Observation) {
        let Some([_, min, max]) = range_of(rule) else { return };
        self.samples += 1;
        let is_used = 2.0 * seen.in_flight >= self.limit;
        let limit = match *rule {
            Rule::Aimd { backoff, slow_after, .. } if seen.dropped || seen.took > slow_after.0 => {
                (self.limit * backoff.0).floor()
            }
            Rule::Aimd { .. } => self.limit + f64::from(is_used),
            Rule::Vegas { .. } => self.vegas(seen, is_used),
            _ => self.gradient(seen, is_used),
        };
        self.limit = limit.clamp(min, max);
    }

    fn vegas(&mut self, seen: Observation, is_used: bool) -> f64 {
        let (limit, took) = (self.limit, seen.took.max(1) as f64);
        let probes = self.samples as f64 >= self.probe_after * limit;
        if probes {
            (self.samples, self.probe_after) = (0, 15.0 * (1.0 + seen.draw));
        }
        if probes || self.baseline == 0.0 || took < self.baseline {
            self.baseline = took;
            return limit;
        }
        let step = limit.log10().floor().max(1.0);
        match (limit * (1.0 - self.baseline / took)).ceil() {
            _ if seen.dropped => limit - step,
            _ if !is_used => limit,
            queue if queue <= step => limit + 6.0 * step,
            queue if queue < 3.0 * step => limit + step,
            queue if queue > 6.0 * step => limit - step,
            _ => limit,
        }
    }

    fn gradient(&mut self, seen: Observation, is_used: bool) -> f64 {
        let took = seen.took.max(1) as f64;
        let weight = if self.samples <= 10 { 1.0 / self.samples as f64 } else { 2.0 / 601.0 };
        self.baseline += weight * (took - self.baseline);
        let ratio = self.baseline / took;
        if ratio > 2.0 {
            self.baseline *= 0.95;
        }
        let gradient = (1.5 * ratio).clamp(0.5, 1.0);
        if is_used { 0.8 * self.limit + 0.2 * (gradient * self.limit + 4.0) } else { self.limit }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{MILLISECOND, settings};
    use super::*;

    /// The limit after each request, given as its milliseconds, how many were in flight, and whether it was dropped.
    fn limits<const N: usize>(rule: &str, requests: [(u64, u32, bool); N]) -> [f64; N] {
        let rule = settings(rule);
        let mut adaptive = AdaptiveLimit::new(&rule).unwrap();
        requests.map(|(millis, in_flight, dropped)| {
            adaptive.observe(
                &rule,
                Observation { took: millis * MILLISECOND, in_flight: in_flight.into(), dropped, draw: 0.5 },
            );
            (adaptive.limit * 100.0).round() / 100.0
        })
    }

    #[test]
    fn aimd_adds_one_while_used_and_cuts_a_tenth() {
        let requests = [(10, 25, false), (10, 25, false), (10, 51, true), (5001, 45, false)];
        assert_eq!(limits("Aimd(range: (initial: 50))", requests), [51.0, 51.0, 45.0, 40.0]);
    }

    #[test]
    fn vegas_steps_by_its_estimate_of_the_queue() {
        // The estimates are none, 0, ⌈26 × (1 − 100/108)⌉ = 2, ⌈27 × (1 − 100/120)⌉ = 5 and ⌈27 ÷ 2⌉ = 14.
        let requests = [100, 100, 108, 120, 200].map(|millis| (millis, 20, false));
        assert_eq!(limits("Vegas()", requests), [20.0, 26.0, 27.0, 27.0, 26.0]);
    }

    #[test]
    fn gradient_grows_at_steady_latency_and_shrinks_when_it_jumps() {
        assert_eq!(limits("Gradient2()", [(100, 20, false)]), [20.8]);
        // The average is 550, so G = 0.825 and L = 0.8 × 100.8 + 0.2 × (0.825 × 100.8 + 4).
        assert_eq!(limits("Gradient2(range: (initial: 100))", [(100, 99, false), (1000, 99, false)]), [100.8, 98.07]);
    }
}

//! A token bucket: allows a burst, and then a steady rate.

use crate::kernel::{FOREVER, Nanos, SECOND};

#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    /// Below 0 while a correction is being repaid.
    tokens: f64,
    counted_at: Nanos,
    per_nano: f64,
    burst: f64,
}

impl TokenBucket {
    pub fn full(now: Nanos, per_second: f64, burst: f64) -> Self {
        Self { tokens: burst, counted_at: now, per_nano: per_second / SECOND as f64, burst }
    }

    pub fn retune(&mut self, now: Nanos, per_second: f64, burst: f64) {
        let tuned = Self::full(now, per_second, burst);
        if (tuned.per_nano, burst) != (self.per_nano, self.burst) {
            *self = Self { tokens: self.tokens(now).min(burst), ..tuned };
        }
    }

    fn tokens(&self, now: Nanos) -> f64 {
        (self.tokens + self.per_nano * (now - self.counted_at) as f64).min(self.burst)
    }

    /// The wait until it holds `cost`: 0 if it does now, and [`FOREVER`] if it never will.
    pub fn wait_for(&self, now: Nanos, cost: f64) -> Nanos {
        // Times are rounded to a nanosecond and sums to a float. Neither may cost a caller its token.
        let rounding = self.per_nano.min(1e-3) + 1e-9 * cost.max(1.0);
        let missing = cost - self.tokens(now);
        if missing <= rounding {
            0
        } else if cost > self.burst + rounding {
            FOREVER
        } else {
            crate::kernel::round_nanos(missing / self.per_nano).max(1)
        }
    }

    /// The time until it is full again.
    pub fn until_full(&self, now: Nanos) -> Nanos {
        self.wait_for(now, self.burst)
    }

    /// Takes tokens whether or not it has them. A negative cost is a refund.
    pub fn take(&mut self, now: Nanos, cost: f64) {
        (self.tokens, self.counted_at) = ((self.tokens(now) - cost).min(self.burst), now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_loses_a_token() {
        for rate in [3.0, 7.0, 0.3, 1234.567] {
            let mut bucket = TokenBucket::full(0, rate, 1.0);
            for number in 0..10_000 {
                let now = (f64::from(number) * 1e9 / rate).round() as Nanos;
                assert_eq!(bucket.wait_for(now, 1.0), 0, "request {number} at {rate}/s");
                bucket.take(now, 1.0);
            }
        }
    }

    #[test]
    fn a_debt_is_repaid_before_the_next_token() {
        let mut bucket = TokenBucket::full(0, 10.0, 5.0);
        bucket.take(0, 24.0);
        assert_eq!(bucket.wait_for(0, 1.0), 2 * SECOND);
    }

    #[test]
    fn a_cost_above_the_burst_never_passes() {
        assert_eq!(TokenBucket::full(0, 10.0, 5.0).wait_for(SECOND, 6.0), FOREVER);
    }
}

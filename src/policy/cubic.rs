//! The sending rate of the AWS SDK's adaptive mode: cut at each throttle, and regrown along a cubic curve.

use crate::kernel::{Nanos, SECOND, seconds};

const CUT: f64 = 0.7;
const SCALE: f64 = 0.4;
const SMOOTHING: f64 = 0.8;
const TICK: Nanos = SECOND / 2;

#[derive(Clone, Debug, Default)]
pub struct Cubic {
    /// Responses per second, smoothed.
    measured: f64,
    responses: u32,
    last_tick: Nanos,
    /// The rate at the last throttle, and its time.
    peak: f64,
    throttled_at: Nanos,
    /// None until the first throttle.
    limit: Option<f64>,
}

impl Cubic {
    /// Takes a response, and returns the new rate and burst once there is a limit.
    pub fn respond(&mut self, now: Nanos, throttled: bool) -> Option<(f64, f64)> {
        self.responses += 1;
        let tick = now / TICK * TICK;
        if tick > self.last_tick {
            let rate = f64::from(self.responses) / seconds(tick - self.last_tick);
            self.measured = SMOOTHING * rate + (1.0 - SMOOTHING) * self.measured;
            (self.responses, self.last_tick) = (0, tick);
        }
        let rate = if throttled {
            self.peak = self.limit.map_or(self.measured, |limit| limit.min(self.measured));
            self.throttled_at = now;
            CUT * self.peak
        } else {
            self.limit?;
            let back_at_peak = (self.peak * (1.0 - CUT) / SCALE).cbrt();
            SCALE * (seconds(now - self.throttled_at) - back_at_peak).powi(3) + self.peak
        };
        let rate = rate.min(2.0 * self.measured);
        self.limit = Some(rate.max(0.5));
        Some((rate.max(0.5), rate.max(1.0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_throttle_cuts_to_seven_tenths_and_the_peak_returns_after_k_seconds() {
        let mut cubic = Cubic::default();
        let at = |number: u64| number * SECOND / 36;
        assert!((1..=3600).all(|number| cubic.respond(at(number), false).is_none()));
        assert!((cubic.respond(at(3601), true).unwrap().0 - 0.7 * 36.0).abs() < 1e-6);
        // K = ∛(0.3 × 36 ÷ 0.4) = 3 s
        let regrown = (3602..=3601 + 3 * 36).filter_map(|number| cubic.respond(at(number), false)).last();
        assert!((regrown.unwrap().0 - 36.0).abs() < 1e-6);
    }
}

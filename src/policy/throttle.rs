//! The adaptive throttle of Google's SRE book: a caller refuses locally what the service would refuse anyway.

use super::sliding::SlidingSum;
use crate::kernel::Nanos;
use crate::model::Throttle;

#[derive(Clone, Debug, Default)]
pub struct AdaptiveThrottle {
    /// Includes those refused locally.
    requests: SlidingSum,
    accepts: SlidingSum,
}

impl AdaptiveThrottle {
    /// Takes a draw from 0 up to 1.
    pub fn allows(&mut self, settings: &Throttle, now: Nanos, draw: f64) -> bool {
        let (requests, accepts) = (self.requests.sum(now, settings.window.0), self.accepts.sum(now, settings.window.0));
        let allowed = draw >= (requests - settings.multiplier.0 * accepts) / (requests + 1.0);
        if !allowed {
            self.record(settings, now, false);
        }
        allowed
    }

    /// An attempt counts when its outcome is known, so that those still under way do not look refused.
    pub fn record(&mut self, settings: &Throttle, now: Nanos, accepted: bool) {
        self.requests.add(now, settings.window.0, 1.0);
        self.accepts.add(now, settings.window.0, f64::from(accepted));
    }
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;

    #[test]
    fn it_refuses_with_the_books_probability() {
        let (settings, mut throttle) = (settings("()"), AdaptiveThrottle::default());
        (0..99).for_each(|number| throttle.record(&settings, 0, number < 20));
        // (99 − 2 × 20) ÷ (99 + 1)
        assert!(throttle.allows(&settings, 0, 0.591));
        assert!(!throttle.allows(&settings, 0, 0.589));
    }
}

//! Alerts, which fire on a level that lasts and not on a spike.

use crate::kernel::Nanos;
use std::{fmt, ops::Range, sync::Arc};

/// Over how many steps in a row a condition must hold.
const STEPS: u64 = 5;

type Condition = dyn Fn(&[Option<f64>]) -> bool + Send + Sync;

/// An alert, with its metrics resolved.
#[derive(Clone)]
pub struct AlertRule {
    pub metrics: Vec<usize>,
    /// Judges the values of `metrics` over one step.
    pub holds: Arc<Condition>,
    pub lasting: Nanos,
}

impl AlertRule {
    pub fn step(&self) -> Nanos {
        self.lasting.div_ceil(STEPS).max(1)
    }
}

impl fmt::Debug for AlertRule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("AlertRule").field("metrics", &self.metrics).finish_non_exhaustive()
    }
}

/// When one alert has been firing.
#[derive(Clone, Debug, Default)]
pub struct Alarm {
    streak: u64,
    /// The last one is open-ended while the alert still fires.
    firing: Vec<Range<Nanos>>,
}

impl Alarm {
    /// Takes the verdict on the step that ends now.
    pub fn observe(&mut self, now: Nanos, holds: bool) {
        let was_firing = self.streak >= STEPS;
        self.streak = if holds { self.streak + 1 } else { 0 };
        if self.streak == STEPS {
            self.firing.push(now..Nanos::MAX);
        } else if let Some(last) = self.firing.last_mut().filter(|_| was_firing && !holds) {
            last.end = now;
        }
    }

    /// The parts of a window in which it was firing.
    pub fn within(&self, window: Range<Nanos>) -> impl Iterator<Item = Range<Nanos>> {
        let clipped = self.firing.iter().map(move |part| part.start.max(window.start)..part.end.min(window.end));
        clipped.filter(|part| !part.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_does_not_fire_and_a_sustained_level_does() {
        let mut alarm = Alarm::default();
        for (step, holds) in "1111011111110".chars().enumerate() {
            alarm.observe(step as Nanos + 1, holds == '1');
        }
        assert_eq!(alarm.within(0..20).map(|part| (part.start, part.end)).collect::<Vec<_>>(), [(10, 13)]);
    }
}

//! A level, weighted by time.

use crate::kernel::Nanos;

/// Whole numbers throughout, so that the result does not depend on where time is cut.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge {
    pub level: u64,
    changed_at: Nanos,
    /// Each change times its moment. The area under the level follows from that, with nothing to multiply on the way.
    moments: i128,
    /// The highest level held for any time.
    pub max: u64,
}

impl Gauge {
    #[inline(always)]
    pub fn shift(&mut self, now: Nanos, change: i64) {
        if self.level > self.max {
            std::hint::cold_path();
            self.max = if now > self.changed_at { self.level } else { self.max };
        }
        (self.level, self.changed_at) = (self.level.wrapping_add_signed(change), now);
        self.moments += i128::from(change) * i128::from(now);
    }

    pub fn set(&mut self, now: Nanos, level: u64) {
        self.shift(now, level.wrapping_sub(self.level) as i64);
    }

    /// Brings the area and the maximum up to date.
    pub fn settle(&mut self, now: Nanos) {
        self.shift(now, 0);
    }

    /// The integral of the level over nanoseconds, until it last changed or was settled.
    pub fn area(&self) -> u128 {
        (self.area_if_constant() - self.moments) as u128
    }

    fn area_if_constant(&self) -> i128 {
        i128::from(self.level as i64) * i128::from(self.changed_at)
    }

    /// Adds a later stretch of the same level.
    pub fn append(&mut self, later: &Self) {
        *self = Self { moments: later.moments - self.area() as i128, max: self.max.max(later.max), ..*later };
    }

    /// Starts a new stretch at the same level.
    pub fn restart(&mut self) {
        (self.moments, self.max) = (self.area_if_constant(), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_held_for_no_time_does_not_count() {
        let mut gauge = Gauge::default();
        gauge.shift(2, 3);
        gauge.shift(6, 100);
        gauge.shift(6, -102);
        gauge.settle(10);
        assert_eq!((gauge.area(), gauge.max), (3 * 4 + 4, 3));
    }
}

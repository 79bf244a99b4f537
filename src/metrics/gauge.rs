//! A level, weighted by time.

use crate::kernel::Nanos;
use std::hint::select_unpredictable;

/// Whole numbers throughout, so that the result does not depend on where time is cut.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge {
    pub level: u64,
    changed_at: Nanos,
    /// The integral of the level over nanoseconds.
    pub area: u128,
    /// The highest level held for any time.
    pub max: u64,
}

impl Gauge {
    #[inline(always)]
    pub fn set(&mut self, now: Nanos, level: u64) {
        let held = now - self.changed_at;
        self.area += u128::from(self.level) * u128::from(held);
        self.max = self.max.max(select_unpredictable(held > 0, self.level, 0));
        (self.level, self.changed_at) = (level, now);
    }

    #[inline(always)]
    pub fn shift(&mut self, now: Nanos, change: i64) {
        self.set(now, self.level.wrapping_add_signed(change));
    }

    /// Brings the area and the maximum up to date.
    pub fn settle(&mut self, now: Nanos) {
        self.set(now, self.level);
    }

    /// Adds a later stretch of the same level.
    pub fn append(&mut self, later: &Self) {
        self.area += later.area;
        self.max = self.max.max(later.max);
        self.level = later.level;
    }

    /// Starts a new stretch at the same level.
    pub fn restart(&mut self) {
        (self.area, self.max) = (0, 0);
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
        assert_eq!((gauge.area, gauge.max), (3 * 4 + 4, 3));
    }
}

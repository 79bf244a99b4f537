//! A clock that counts work done rather than time passed.
//!
//! Jobs are due at a reading of this clock, so a change of speed touches none of them.

use super::{
    FOREVER, Nanos, round_nanos,
    tournament::{EMPTY, Rank, SLOT_BITS, Tournament, Tree, time_of},
};

#[derive(Clone, Debug)]
pub struct WorkClock<T> {
    /// How many times as long work takes as at normal speed.
    stretch: f64,
    /// When the speed last changed, and the reading then.
    changed_at: Nanos,
    reading_then: Nanos,
    sequence: u64,
    jobs: Tournament<T>,
}

impl<T> Default for WorkClock<T> {
    fn default() -> Self {
        Self { stretch: 1.0, changed_at: 0, reading_then: 0, sequence: 0, jobs: Tournament::default() }
    }
}

/// Exact at a factor of 1 however long the time, which a float alone would not be.
fn scaled(nanos: Nanos, factor: f64) -> Nanos {
    if factor == 1.0 { nanos.min(FOREVER) } else { round_nanos(nanos as f64 * factor) }
}

impl<T: Copy> WorkClock<T> {
    fn reading(&self, now: Nanos) -> Nanos {
        self.reading_then.saturating_add(scaled(now - self.changed_at, self.stretch.recip()))
    }

    /// Returns whether that is a change.
    pub fn set_stretch(&mut self, now: Nanos, stretch: f64) -> bool {
        let changed = stretch != self.stretch;
        if changed {
            (self.reading_then, self.changed_at, self.stretch) = (self.reading(now), now, stretch);
        }
        changed
    }

    /// Starts a job, and returns its slot.
    pub fn start(&mut self, now: Nanos, work: Nanos, job: T) -> u32 {
        self.sequence += 1;
        let due = self.reading(now).saturating_add(work);
        self.jobs.insert(Rank::from(due) << 64 | Rank::from(self.sequence << SLOT_BITS), job)
    }

    /// Whether the job in a slot is the next to be done.
    pub fn is_next(&self, slot: u32) -> bool {
        Tree::slot_of(self.jobs.least()) == slot
    }

    /// Stops a job, and returns the work it had left.
    pub fn stop(&mut self, now: Nanos, slot: u32) -> Nanos {
        time_of(self.jobs.remove(slot)).saturating_sub(self.reading(now))
    }

    /// The time until the next job is done, at the present speed.
    pub fn until_next(&self, now: Nanos) -> Option<Nanos> {
        let least = self.jobs.least();
        let work = time_of(least).saturating_sub(self.reading_then);
        (least != EMPTY).then(|| (self.changed_at + scaled(work, self.stretch)).saturating_sub(now))
    }

    /// Removes the job that [`Self::until_next`] spoke of.
    pub fn finish_next(&mut self) -> T {
        self.jobs.take_least()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slowdown_acts_on_work_in_progress_for_exactly_its_interval() {
        let mut clock = WorkClock::default();
        clock.start(0, 10, "job");
        clock.set_stretch(4, 2.0);
        assert_eq!(clock.until_next(4), Some(12));
        clock.set_stretch(8, 1.0);
        assert_eq!(clock.until_next(8), Some(4));
        assert_eq!(clock.finish_next(), "job");
        assert_eq!(clock.until_next(12), None);
    }
}

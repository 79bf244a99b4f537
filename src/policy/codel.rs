//! Controlled delay (RFC 8289): lets a queue absorb a burst, but drops ever faster from one that stands.

use crate::kernel::{Nanos, round_nanos};
use crate::model::Codel;

/// The RFC's loop pops several items in one call. Here each is judged in turn, so this says where the loop was.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Calm,
    AfterFirstDrop,
    Dropping,
    AfterLaterDrop,
}

#[derive(Clone, Debug, Default)]
pub struct ControlledDelay {
    state: State,
    droppable_from: Option<Nanos>,
    next_drop: Nanos,
    count: u32,
    last_count: u32,
}

impl ControlledDelay {
    /// Judges the request that is about to be served, given its wait and how many wait behind it.
    pub fn drops(&mut self, settings: &Codel, now: Nanos, wait: Nanos, behind: u32) -> bool {
        let interval = settings.interval.0;
        let is_above = wait >= settings.target.0 && behind > 1;
        self.droppable_from = is_above.then(|| self.droppable_from.unwrap_or(now + interval));
        let droppable = self.droppable_from.is_some_and(|from| now >= from);
        let spacing = |count: u32| round_nanos(interval as f64 / f64::from(count).sqrt());
        self.state = match self.state {
            State::AfterFirstDrop => State::Dropping,
            _ if !droppable => State::Calm,
            State::Calm => {
                let recent = self.count - self.last_count;
                let resumes = recent > 1 && now.saturating_sub(self.next_drop) / 16 < interval;
                self.count = if resumes { recent } else { 1 };
                (self.next_drop, self.last_count) = (now + spacing(self.count), self.count);
                State::AfterFirstDrop
            }
            State::Dropping | State::AfterLaterDrop => {
                if self.state == State::AfterLaterDrop {
                    self.next_drop += spacing(self.count);
                }
                self.count += u32::from(now >= self.next_drop);
                if now >= self.next_drop { State::AfterLaterDrop } else { State::Dropping }
            }
        };
        matches!(self.state, State::AfterFirstDrop | State::AfterLaterDrop)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{MILLISECOND, settings};
    use super::*;

    #[test]
    fn drops_come_at_the_interval_over_the_root_of_their_count() {
        let (settings, mut codel) = (settings("()"), ControlledDelay::default());
        let mut drops = Vec::new();
        for millis in 0..400 {
            while codel.drops(&settings, millis * MILLISECOND, 50 * MILLISECOND, 10) {
                drops.push(millis);
            }
        }
        // 100, then + 100, + 100/√2, + 100/√3, + 100/√4, each seen at the next whole millisecond.
        assert_eq!(drops, [100, 200, 271, 329, 379]);
    }

    #[test]
    fn a_short_wait_or_a_nearly_empty_queue_is_never_dropped() {
        let (settings, mut codel) = (settings("()"), ControlledDelay::default());
        assert!((0..500).all(|millis| !codel.drops(&settings, millis * MILLISECOND, 4 * MILLISECOND, 10)));
        assert!((500..999).all(|millis| !codel.drops(&settings, millis * MILLISECOND, 90 * MILLISECOND, 1)));
    }
}

//! The event calendar. Events happen in the order of one number: time, then phase, then when they were scheduled.

use super::{
    Nanos,
    tournament::{Rank, SLOT_BITS, Tree, time_of},
    wheel::Wheel,
};
use std::collections::VecDeque;

/// The parts of one instant, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Work finishes and replies return.
    Finish,
    /// Timed events switch. They were scheduled before the run began, so they precede other timers.
    Switch,
    /// Timers give up.
    GiveUp,
    /// Tasks start, and attempts reach the door.
    Start,
}

#[inline(always)]
fn rank(time: Nanos, phase: Phase, sequence: u64) -> Rank {
    Rank::from(time) << 64 | Rank::from((phase as u64) << 62 | sequence << SLOT_BITS)
}

/// Cancels an event that has not happened yet. The default ticket stands for no event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ticket {
    /// 0 for no event, [`ON_WHEEL`], or [`FIRST_LANE`] plus a lane.
    place: u32,
    index: u32,
}

const ON_WHEEL: u32 = 1;
const FIRST_LANE: u32 = 2;

impl Ticket {
    /// Whether it stands for an event.
    #[inline(always)]
    pub fn is_set(self) -> bool {
        self.place != 0
    }
}

/// Timers of one length come due in the order they were set, and most are cancelled first. A lane makes both cheap.
#[derive(Clone, Debug)]
struct Lane<E> {
    timers: VecDeque<(Rank, Option<E>)>,
    /// How many timers have left the front, so that a ticket's index stays valid.
    gone: u32,
    latest: Nanos,
    /// Whether the calendar knows of its front, or of an earlier timer that has since been cancelled.
    is_armed: bool,
}

impl<E> Lane<E> {
    fn pop(&mut self) -> Option<E> {
        self.gone = self.gone.wrapping_add(1);
        self.timers.pop_front()?.1
    }

    fn drop_cancelled(&mut self) {
        while self.timers.front().is_some_and(|(_, event)| event.is_none()) {
            self.pop();
        }
    }
}

/// What [`Calendar::next`] found.
#[repr(u8)]
pub enum Due<E> {
    Event(E),
    /// A source's moment has come. It stays due until it is moved.
    Source(u32),
    /// The moment of a timer that has since been cancelled.
    Nothing,
}

/// Pending events of type `E`, and the next moment of each of some numbered sources.
#[derive(Clone, Debug)]
pub struct Calendar<E> {
    now: Nanos,
    sequence: u64,
    horizon: Rank,
    events: Wheel<E>,
    lanes: Vec<Lane<E>>,
    /// Sources and lanes come due all the time and are few, so each kind has a small tree of its own.
    sources: Tree,
    lane_fronts: Tree,
    /// The earliest of those two trees' roots and the horizon.
    recurring: Rank,
}

impl<E: Clone + Default> Default for Calendar<E> {
    fn default() -> Self {
        let (events, lanes, sources, lane_fronts) = Default::default();
        Self { now: 0, sequence: 0, horizon: 0, events, lanes, sources, lane_fronts, recurring: 0 }
    }
}

impl<E: Copy> Calendar<E> {
    #[inline(always)]
    pub fn now(&self) -> Nanos {
        self.now
    }

    #[inline(always)]
    fn next_rank(&mut self, time: Nanos, phase: Phase) -> Rank {
        self.sequence += 1;
        rank(time, phase, self.sequence)
    }

    #[inline(always)]
    pub fn schedule(&mut self, delay: Nanos, phase: Phase, event: E) -> Ticket {
        let rank = self.next_rank(self.now + delay, phase);
        self.put_on_wheel(rank, event)
    }

    #[inline(always)]
    fn put_on_wheel(&mut self, rank: Rank, event: E) -> Ticket {
        Ticket { place: ON_WHEEL, index: self.events.insert(self.now, rank, event) }
    }

    /// Sets a timer that gives up. It is fastest when all the timers of one lane have the same delay.
    #[inline(always)]
    pub fn schedule_in_lane(&mut self, lane: u32, delay: Nanos, event: E) -> Ticket {
        let time = self.now + delay;
        let rank = self.next_rank(time, Phase::GiveUp);
        match self.lanes.get_mut(lane as usize) {
            Some(open) if open.is_armed && open.latest <= time && open.timers.len() < open.timers.capacity() => {
                Self::append(open, lane, rank, event)
            }
            _ => self.schedule_in_unready_lane(lane, rank, event),
        }
    }

    #[inline(always)]
    fn append(lane: &mut Lane<E>, number: u32, rank: Rank, event: E) -> Ticket {
        let index = lane.gone.wrapping_add(lane.timers.len() as u32);
        lane.timers.push_back((rank, Some(event)));
        lane.latest = time_of(rank);
        Ticket { place: FIRST_LANE + number, index }
    }

    #[cold]
    fn schedule_in_unready_lane(&mut self, number: u32, rank: Rank, event: E) -> Ticket {
        if self.lanes.len() <= number as usize {
            let empty = Lane { timers: VecDeque::new(), gone: 0, latest: 0, is_armed: false };
            self.lanes.resize(number as usize + 1, empty);
        }
        let lane = &mut self.lanes[number as usize];
        if time_of(rank) < lane.latest {
            return self.put_on_wheel(rank, event);
        }
        lane.drop_cancelled();
        if !std::mem::replace(&mut lane.is_armed, true) {
            self.lane_fronts.set(number, rank);
            self.find_recurring();
        }
        Self::append(&mut self.lanes[number as usize], number, rank, event)
    }

    /// Cancels the ticket's event, if it has one, and clears the ticket.
    #[inline(always)]
    pub fn cancel(&mut self, ticket: &mut Ticket) {
        match std::mem::take(ticket) {
            Ticket { place: 0, .. } => {}
            Ticket { place: ON_WHEEL, index } => self.cancel_on_wheel(index),
            Ticket { place, index } => {
                let lane = &mut self.lanes[(place - FIRST_LANE) as usize];
                lane.timers[index.wrapping_sub(lane.gone) as usize].1 = None;
            }
        }
    }

    #[inline(never)]
    fn cancel_on_wheel(&mut self, slot: u32) {
        self.events.remove(self.now, slot);
    }

    /// The time left until an event from [`Self::schedule`], and its place in the order of events.
    pub fn remaining(&self, ticket: Ticket) -> (Nanos, impl Ord + use<E>) {
        let rank = self.events.rank(ticket.index);
        (time_of(rank) - self.now, rank)
    }

    /// Moves a source to its next moment.
    #[inline(always)]
    pub fn move_source(&mut self, source: u32, time: Nanos) {
        let rank = self.next_rank(time, Phase::Start);
        self.sources.set(source, rank);
        self.find_recurring();
    }

    pub fn stop_source(&mut self, source: u32) {
        self.sources.clear(source);
        self.find_recurring();
    }

    /// Holds back everything from this phase of this instant on.
    pub fn set_horizon(&mut self, time: Nanos, phase: Phase) {
        self.horizon = rank(time, phase, 0);
        self.find_recurring();
    }

    #[inline(always)]
    fn find_recurring(&mut self) {
        self.recurring = self.sources.least().min(self.lane_fronts.least().min(self.horizon));
    }

    /// Moves time on to the horizon, once nothing is left before it.
    pub fn reach_horizon(&mut self) {
        self.now = time_of(self.horizon);
    }

    /// Whether nothing more is scheduled for this instant.
    #[inline(always)]
    pub fn is_quiet(&self) -> bool {
        time_of(self.events.least()).min(time_of(self.recurring)) > self.now
    }

    /// Moves time on to the next event before the horizon, and returns it.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Due<E>> {
        let (event, recurring) = (self.events.least(), self.recurring);
        if event < recurring {
            self.now = time_of(event);
            return Some(Due::Event(self.events.take_least(self.now)));
        }
        if recurring == self.horizon {
            return None;
        }
        self.now = time_of(recurring);
        let (slot, is_source) = (Tree::slot_of(recurring), recurring as u64 >> 62 == Phase::Start as u64);
        Some(if is_source { Due::Source(slot) } else { self.take_from_lane(slot).map_or(Due::Nothing, Due::Event) })
    }

    #[inline(always)]
    fn take_from_lane(&mut self, number: u32) -> Option<E> {
        let lane = &mut self.lanes[number as usize];
        let is_due = lane.timers.front().is_some_and(|&(rank, _)| rank | Rank::from(number) == self.recurring);
        let event = if is_due { lane.pop() } else { None };
        lane.drop_cancelled();
        lane.is_armed = !lane.timers.is_empty();
        self.lane_fronts.set(number, lane.timers.front().map_or(Rank::MAX, |&(rank, _)| rank));
        self.find_recurring();
        event
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{FOREVER, Key, Salt};
    use rand::RngExt;
    use std::collections::BTreeMap;

    #[test]
    fn agrees_with_a_sorted_map_under_scheduling_and_cancelling() {
        let mut random = Key::of_run(1, 0).random(Salt::default());
        let mut calendar = Calendar::default();
        calendar.set_horizon(FOREVER, Phase::Finish);
        let mut expected = BTreeMap::new();
        for number in 0..20_000_u32 {
            let (now, delay) = (calendar.now(), random.random_range(0..40));
            match random.random_range(0..8) {
                0 | 1 => {
                    let phase = [Phase::Finish, Phase::GiveUp, Phase::Start][random.random_range(0..3)];
                    expected.insert((now + delay, phase, number), calendar.schedule(delay, phase, number));
                }
                // Lane 0 keeps to one delay, and lane 1 does not.
                2 => _ = expected.insert((now + 30, Phase::GiveUp, number), calendar.schedule_in_lane(0, 30, number)),
                3 => {
                    let ticket = calendar.schedule_in_lane(1, delay, number);
                    expected.insert((now + delay, Phase::GiveUp, number), ticket);
                }
                4 if !expected.is_empty() => {
                    let order = *expected.keys().nth(random.random_range(0..expected.len())).unwrap();
                    calendar.cancel(&mut expected.remove(&order).unwrap());
                }
                _ => {
                    let due = std::iter::from_fn(|| calendar.next()).find(|due| !matches!(due, Due::Nothing));
                    let found = due.map(|due| match due {
                        Due::Event(event) => (calendar.now(), event),
                        Due::Source(_) | Due::Nothing => unreachable!("no source is set"),
                    });
                    assert_eq!(found, expected.pop_first().map(|((time, _, event), _)| (time, event)));
                }
            }
        }
    }

    #[test]
    fn the_horizon_splits_an_instant_between_phases() {
        let mut calendar = Calendar::default();
        calendar.schedule(5, Phase::GiveUp, "timeout");
        calendar.schedule(5, Phase::Finish, "reply");
        calendar.set_horizon(5, Phase::Switch);
        assert!(matches!(calendar.next(), Some(Due::Event("reply"))));
        assert!(calendar.next().is_none());
        assert!(!calendar.is_quiet());
    }
}

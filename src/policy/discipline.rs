//! The books of a queue that needs more than order of arrival: ranks, sizes, and separate bounds per group.
//!
//! Every operation costs at most a logarithm of the queue's length.

use super::fair::FairShares;
use crate::model::{Order, Overflow, Per, Queue};
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, collections::BTreeMap, hash::Hash};

/// What a queue may want to know of whoever waits in it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Lower goes first. For fair shares it is the group.
    pub rank: u64,
    /// The group whose bounds apply.
    pub group: u32,
    pub size: u64,
    pub priority: i32,
    pub weight: f64,
}

/// How many of one group wait, and their sizes together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Occupancy {
    pub count: u32,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub struct Discipline<W> {
    is_ranked: bool,
    fair: Option<FairShares>,
    overflow: Overflow,
    arrivals: u64,
    waiters: FxHashMap<W, (Traits, u64)>,
    occupancy: FxHashMap<u32, Occupancy>,
    by_rank: BTreeMap<(u64, u64), W>,
    /// Each group in the order of eviction, if the queue evicts.
    by_risk: BTreeMap<(u32, Risk), W>,
}

type Risk = (i32, Reverse<u64>);

impl<W: Copy + Eq + Hash> Discipline<W> {
    /// None if order of arrival and a count are all that the queue needs.
    pub fn of(settings: &Queue) -> Option<Self> {
        let is_ranked = !matches!(settings.order, Order::Fifo | Order::Lifo | Order::AdaptiveLifo { .. });
        let evicts = matches!(settings.overflow, Overflow::EvictOldest | Overflow::EvictLeastUrgent);
        (is_ranked || evicts || settings.per != Per::All || settings.max_size.is_some()).then(|| Self {
            is_ranked,
            fair: matches!(settings.order, Order::Fair { .. }).then(FairShares::default),
            overflow: settings.overflow,
            arrivals: 0,
            waiters: FxHashMap::default(),
            occupancy: FxHashMap::default(),
            by_rank: BTreeMap::new(),
            by_risk: BTreeMap::new(),
        })
    }

    fn risk(&self, traits: &Traits, arrival: u64) -> Option<(u32, Risk)> {
        match self.overflow {
            Overflow::EvictOldest => Some((traits.group, (0, Reverse(!arrival)))),
            Overflow::EvictLeastUrgent => Some((traits.group, (traits.priority, Reverse(arrival)))),
            _ => None,
        }
    }

    pub fn occupancy(&self, group: u32) -> Occupancy {
        self.occupancy.get(&group).copied().unwrap_or_default()
    }

    pub fn insert(&mut self, waiter: W, traits: Traits) {
        self.arrivals += 1;
        self.waiters.insert(waiter, (traits, self.arrivals));
        let occupancy = self.occupancy.entry(traits.group).or_default();
        *occupancy = Occupancy { count: occupancy.count + 1, size: occupancy.size.wrapping_add(traits.size) };
        if self.is_ranked {
            self.by_rank.insert((traits.rank, self.arrivals), waiter);
        }
        if let Some(risk) = self.risk(&traits, self.arrivals) {
            self.by_risk.insert(risk, waiter);
        }
        if let Some(fair) = &mut self.fair {
            fair.set_waiting(traits.rank as u32, true);
        }
    }

    pub fn remove(&mut self, waiter: W, is_served: bool) {
        let Some((traits, arrival)) = self.waiters.remove(&waiter) else { return };
        let occupancy = self.occupancy.entry(traits.group).or_default();
        *occupancy = Occupancy { count: occupancy.count - 1, size: occupancy.size.wrapping_sub(traits.size) };
        self.by_rank.remove(&(traits.rank, arrival));
        if let Some(risk) = self.risk(&traits, arrival) {
            self.by_risk.remove(&risk);
        }
        if let Some(fair) = &mut self.fair {
            if is_served {
                fair.charge(traits.rank as u32, traits.size, traits.weight);
            }
            fair.set_waiting(
                traits.rank as u32,
                self.by_rank.range((traits.rank, 0)..(traits.rank + 1, 0)).next().is_some(),
            );
        }
    }

    /// Who goes next; none if that is a matter of arrival alone.
    pub fn next(&self) -> Option<W> {
        let rank = self.fair.as_ref().and_then(FairShares::next).unwrap_or(0);
        self.by_rank.range((rank.into(), 0)..).next().map(|(_, &waiter)| waiter)
    }

    /// Who may be evicted for a newcomer, the first to go first, each with its size.
    pub fn victims(&self, newcomer: &Traits) -> impl Iterator<Item = (W, u64)> {
        let first = (newcomer.group, (i32::MIN, Reverse(u64::MAX)));
        let range = self.risk(newcomer, self.arrivals + 1).map(|own| self.by_risk.range(first..own));
        range.into_iter().flatten().map(|(_, waiter)| (*waiter, self.waiters[waiter].0.size))
    }
}

#[cfg(test)]
mod tests {
    use super::super::settings;
    use super::*;

    fn filled(queue: &str, priorities: [i32; 4]) -> Discipline<char> {
        let mut discipline = Discipline::of(&settings(queue)).unwrap();
        for (waiter, priority) in "abcd".chars().zip(priorities) {
            discipline.insert(waiter, Traits { priority, rank: (9 - priority) as u64, size: 2, ..Traits::default() });
        }
        discipline
    }

    #[test]
    fn equal_ranks_go_first_come_first_served() {
        let mut discipline = filled("(order: Priority)", [0, 1, 0, 1]);
        assert_eq!(discipline.occupancy(0), Occupancy { count: 4, size: 8 });
        let order = std::iter::from_fn(|| discipline.next().inspect(|&waiter| discipline.remove(waiter, true)));
        assert_eq!(order.collect::<String>(), "bdac");
    }

    #[test]
    fn eviction_takes_the_oldest_or_the_newest_of_a_lower_priority() {
        let victims = |queue, priority| -> String {
            filled(queue, [0, 1, 0, 1])
                .victims(&Traits { priority, ..Traits::default() })
                .map(|(waiter, _)| waiter)
                .collect()
        };
        assert_eq!(victims("(overflow: EvictOldest)", 0), "abcd");
        assert_eq!([0, 1, 2].map(|priority| victims("(overflow: EvictLeastUrgent)", priority)), ["", "ca", "cadb"]);
    }
}

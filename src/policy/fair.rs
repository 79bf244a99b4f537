//! Start-time fair queueing, so that one tenant's flood waits behind itself and not in front of everyone.
//!
//! A group is charged as its requests are served, not as they arrive, so those that expire or are withdrawn cost it
//! nothing.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, Default)]
struct Account {
    /// The virtual time at which its next request starts.
    start: u128,
    /// Its place among equals while it has any waiting.
    turn: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct FairShares {
    virtual_time: u128,
    turns: u64,
    accounts: FxHashMap<u32, Account>,
    waiting: BTreeSet<(u128, u64, u32)>,
}

impl FairShares {
    /// The group to serve next.
    pub fn next(&self) -> Option<u32> {
        self.waiting.first().map(|&(.., group)| group)
    }

    /// Says whether a group has any waiting. Time spent idle earns it nothing.
    pub fn set_waiting(&mut self, group: u32, is_waiting: bool) {
        let account = self.accounts.entry(group).or_default();
        match (account.turn, is_waiting) {
            (None, true) => {
                self.turns += 1;
                *account = Account { start: account.start.max(self.virtual_time), turn: Some(self.turns) };
                self.waiting.insert((account.start, self.turns, group));
            }
            (Some(turn), false) => {
                self.waiting.remove(&(account.start, turn, group));
                account.turn = None;
            }
            _ => {}
        }
    }

    /// Charges a group for a request served. It counts as idle until [`Self::set_waiting`] says otherwise.
    pub fn charge(&mut self, group: u32, size: u64, weight: f64) {
        self.set_waiting(group, false);
        let account = self.accounts.entry(group).or_default();
        self.virtual_time = account.start;
        // Virtual time is in millionths of a size, so that a weight divides it with little lost.
        account.start = account.start.saturating_add((size.max(1) as f64 * 1e6 / weight) as u128);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of each group are served, when both always have more, of these sizes and weights.
    fn served(fair: &mut FairShares, sizes: [u64; 2], weights: [f64; 2], turns: u32) -> [u32; 2] {
        let mut served = [0; 2];
        for _ in 0..turns {
            (0..2).for_each(|group| fair.set_waiting(group, true));
            let group = fair.next().unwrap() as usize;
            fair.charge(group as u32, sizes[group], weights[group]);
            served[group] += 1;
        }
        served
    }

    #[test]
    fn shares_follow_weights_and_sizes() {
        assert_eq!(served(&mut FairShares::default(), [1, 1], [4.0, 1.0], 500), [400, 100]);
        assert_eq!(served(&mut FairShares::default(), [9, 1], [1.0, 1.0], 500), [50, 450]);
    }

    #[test]
    fn an_idle_group_saves_nothing_up() {
        let mut fair = FairShares::default();
        for _ in 0..1000 {
            fair.set_waiting(0, true);
            fair.charge(0, 1, 1.0);
        }
        assert_eq!(served(&mut fair, [1, 1], [1.0, 1.0], 100), [50, 50]);
    }
}

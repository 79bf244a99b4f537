//! Spreads cells over cores and machines, and keeps their order.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::{Mutex, PoisonError};
use std::{collections::BTreeMap, fmt, str::FromStr};

/// The most results that wait in memory behind a slow one.
const BATCH: usize = 2048;

/// Does the work for each item on all cores, and delivers the results in the items' order as soon as they are ready.
///
/// Each core takes the next item when it is free, so the cost of items may differ widely. At the end, free cores
/// help with whatever parallel work the last items hold.
pub fn in_order<Item: Send, Done: Send, Fault: Send>(
    mut items: impl Iterator<Item = Item> + Send,
    work: impl Fn(Item) -> Result<Done, Fault> + Sync,
    deliver: impl FnMut(Done) -> Result<(), Fault> + Send,
) -> Result<(), Fault> {
    let mut line = Mutex::new((0, BTreeMap::new(), deliver));
    loop {
        items.by_ref().take(BATCH).enumerate().par_bridge().try_for_each(|(place, item)| {
            let done = work(item)?;
            let (next, waiting, deliver) = &mut *line.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(place, done);
            while let Some(done) = waiting.remove(next) {
                deliver(done)?;
                *next += 1;
            }
            Ok(())
        })?;
        if std::mem::take(&mut line.get_mut().unwrap_or_else(PoisonError::into_inner).0) < BATCH {
            return Ok(());
        }
    }
}

/// One of several equal parts of a sweep: every `count`th cell, so that costly regions are shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Which part, from 0.
    pub index: u64,
    /// How many parts there are.
    pub count: u64,
}

impl Shard {
    /// The whole sweep.
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    /// The most parts.
    pub const COUNT_MAX: u64 = 10_000;

    /// The numbers of its cells, in a sweep of this size.
    pub fn cells(self, size: u64) -> impl ExactSizeIterator<Item = u64> + Clone + Send {
        (self.index as usize..size as usize).step_by(self.count as usize).map(|number| number as u64)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match parts {
            Some((index, count)) if index < count && count <= Self::COUNT_MAX => Ok(Self { index, count }),
            _ => Err(format!("a shard is I/N, with I from 0 to N − 1 and N at most {}, such as 0/4", Self::COUNT_MAX)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_across_batches() {
        for count in [0, BATCH, 2 * BATCH + 1] {
            let mut delivered = Vec::new();
            let keep = |square| {
                delivered.push(square);
                Ok::<_, ()>(())
            };
            in_order(0..count, |number| Ok(number * number), keep).unwrap();
            assert!(delivered.into_iter().eq((0..count).map(|number| number * number)));
        }
    }
}

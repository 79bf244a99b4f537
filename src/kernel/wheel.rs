//! A timing wheel that sizes itself: a ring of buckets, each a little shorter than the usual gap between events.
//!
//! Adding an entry and taking the next then cost the same however many there are. What does not fit, because it is too
//! far off or its bucket is crowded, goes to a [`Tournament`], so the worst case is a logarithm.

use super::{
    Id, Nanos, Slab,
    tournament::{EMPTY, Rank, Tournament, time_of},
};

/// A bucket takes no more entries than this ahead of a new one.
const CROWDED: u32 = 4;

const BUCKETS_MAX: usize = 1 << 22;

/// The wheel is sized afresh after this many entries, or as many as it has buckets.
const REVIEW_AFTER: usize = 256;

#[derive(Clone, Copy, Debug, Default)]
struct Entry<T> {
    rank: Rank,
    value: T,
    /// The next in its bucket.
    later: Option<Id<Self>>,
    /// Its slot in the tournament, if it is there.
    spilled: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Wheel<T> {
    entries: Slab<Entry<T>>,
    /// The earliest entry of each bucket. There is a power of two of them, and at least 64.
    buckets: Vec<Option<Id<Entry<T>>>>,
    occupied: Vec<u64>,
    /// A bucket is 2 to this power nanoseconds long.
    shift: u32,
    in_buckets: usize,
    spill: Tournament<Id<Entry<T>>>,
    /// The least entry is in neither place, so one that is due before all the others never enters them.
    least: (Rank, Id<Entry<T>>),
    /// When it was last sized, and how many more entries it takes before the next time.
    reviewed_at: Nanos,
    until_review: usize,
}

impl<T: Clone + Default> Default for Wheel<T> {
    fn default() -> Self {
        Self {
            entries: Slab::default(),
            buckets: vec![None; 64],
            occupied: vec![0],
            shift: 24,
            in_buckets: 0,
            spill: Tournament::default(),
            least: (EMPTY, Id::UNUSED),
            reviewed_at: 0,
            until_review: REVIEW_AFTER,
        }
    }
}

impl<T: Copy> Wheel<T> {
    /// The least rank, or [`EMPTY`].
    #[inline(always)]
    pub fn least(&self) -> Rank {
        self.least.0
    }

    pub fn rank(&self, index: u32) -> Rank {
        self.entries[self.entries.id_at(index as usize)].rank
    }

    /// Adds an entry, and returns its index. Here and below, `now` never goes back and is not after any entry.
    #[inline(always)]
    pub fn insert(&mut self, now: Nanos, rank: Rank, value: T) -> u32 {
        let id = self.entries.insert(Entry { rank, value, later: None, spilled: None });
        let (rank, loser) =
            if rank < self.least.0 { std::mem::replace(&mut self.least, (rank, id)) } else { (rank, id) };
        if loser != Id::UNUSED {
            self.place(now, loser, rank);
            self.until_review -= 1;
            if self.until_review == 0 {
                self.review(now);
            }
        }
        id.index() as u32
    }

    /// The bucket for a rank, and whether that is within one turn of the ring.
    #[inline(always)]
    fn bucket_for(&self, now: Nanos, rank: Rank) -> (usize, bool) {
        let number = time_of(rank) >> self.shift;
        (number as usize & (self.buckets.len() - 1), number - (now >> self.shift) < self.buckets.len() as u64)
    }

    #[inline(always)]
    fn place(&mut self, now: Nanos, id: Id<Entry<T>>, rank: Rank) {
        let (bucket, is_near) = self.bucket_for(now, rank);
        match &mut self.buckets[bucket] {
            first @ None if is_near => {
                *first = Some(id);
                self.occupied[bucket / 64] |= 1 << (bucket % 64);
                self.in_buckets += 1;
            }
            _ => self.place_among_others(id, rank, is_near.then_some(bucket)),
        }
    }

    #[cold]
    fn place_among_others(&mut self, id: Id<Entry<T>>, rank: Rank, bucket: Option<usize>) {
        let (mut earlier, mut later, mut passed) = (None, bucket.and_then(|bucket| self.buckets[bucket]), 0);
        while let Some(other) = later.filter(|&other| passed < CROWDED && self.entries[other].rank < rank) {
            (earlier, later, passed) = (later, self.entries[other].later, passed + 1);
        }
        let Some(bucket) = bucket.filter(|_| passed < CROWDED) else {
            self.entries[id].spilled = Some(self.spill.insert(rank, id));
            return;
        };
        self.entries[id].later = later;
        *earlier.map_or(&mut self.buckets[bucket], |earlier| &mut self.entries[earlier].later) = Some(id);
        self.in_buckets += 1;
    }

    /// Removes the entry with the least rank.
    #[inline(always)]
    pub fn take_least(&mut self, now: Nanos) -> T {
        let id = std::mem::replace(&mut self.least, (EMPTY, Id::UNUSED)).1;
        let value = self.entries[id].value;
        self.entries.remove(id);
        if self.in_buckets > 0 {
            let bucket = self.first_occupied(now);
            let id = self.buckets[bucket].expect("its bit is set");
            let entry = &mut self.entries[id];
            if entry.rank < self.spill.least() {
                self.least = (entry.rank, id);
                let later = entry.later.take();
                self.set_first(bucket, later);
                return value;
            }
        }
        if time_of(self.spill.least()) != time_of(EMPTY) {
            self.promote_spilled();
        }
        value
    }

    #[inline(always)]
    fn first_occupied(&self, now: Nanos) -> usize {
        let (present, last) = ((now >> self.shift) as usize, self.occupied.len() - 1);
        let mut word = (present / 64) & last;
        let mut bits = self.occupied[word] & u64::MAX << (present % 64);
        while bits == 0 {
            word = (word + 1) & last;
            bits = self.occupied[word];
        }
        word * 64 + bits.trailing_zeros() as usize
    }

    #[cold]
    fn promote_spilled(&mut self) {
        let id = self.spill.take_least();
        self.entries[id].spilled = None;
        self.least = (self.entries[id].rank, id);
    }

    #[inline(always)]
    fn set_first(&mut self, bucket: usize, first: Option<Id<Entry<T>>>) {
        self.buckets[bucket] = first;
        self.occupied[bucket / 64] ^= u64::from(first.is_none()) << (bucket % 64);
        self.in_buckets -= 1;
    }

    pub fn remove(&mut self, now: Nanos, index: u32) {
        let id = self.entries.id_at(index as usize);
        if id == self.least.1 {
            self.take_least(now);
            return;
        }
        let Entry { rank, later, spilled, .. } = self.entries[id];
        let (bucket, _) = self.bucket_for(now, rank);
        if let Some(slot) = spilled {
            self.spill.remove(slot);
        } else if let Some(earlier) = self.bucket(bucket).take_while(|&other| other != id).last() {
            self.entries[earlier].later = later;
            self.in_buckets -= 1;
        } else {
            self.set_first(bucket, later);
        }
        self.entries.remove(id);
    }

    fn bucket(&self, bucket: usize) -> impl Iterator<Item = Id<Entry<T>>> {
        std::iter::successors(self.buckets[bucket], |&id| self.entries[id].later)
    }

    /// Sizes the buckets to an eighth or so of the recent gap between entries, and the ring to several times their span.
    #[cold]
    fn review(&mut self, now: Nanos) {
        let gap = (now - self.reviewed_at) / self.buckets.len().max(REVIEW_AFTER) as u64;
        let count = (64 * self.entries.len()).next_power_of_two().clamp(64, BUCKETS_MAX);
        // Where the ring cannot be that large, longer buckets keep it spanning most entries.
        let spanning = gap.saturating_mul(8 * self.entries.len() as u64) / count as u64;
        let shift = (gap / 4).max(spanning).max(1).ilog2();
        let is_unfit =
            !(shift..=shift + 1).contains(&self.shift) || count > self.buckets.len() || 4 * count < self.buckets.len();
        if is_unfit {
            let placed: Vec<_> = (0..self.buckets.len()).flat_map(|bucket| self.bucket(bucket)).collect();
            (self.buckets, self.occupied) = (vec![None; count], vec![0; count / 64]);
            (self.shift, self.in_buckets) = (shift, 0);
            for id in placed {
                self.entries[id].later = None;
                self.place(now, id, self.entries[id].rank);
            }
        }
        (self.reviewed_at, self.until_review) = (now, self.buckets.len().max(REVIEW_AFTER));
    }
}

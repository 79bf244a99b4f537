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

/// The wheel is sized afresh after this many entries, or as many as it has buckets.
const REVIEW_AFTER: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Entry<T> {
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
    /// The number, counted from time 0, of the bucket that holds the present. The ring covers one turn from there.
    present: u64,
    in_buckets: usize,
    spill: Tournament<Id<Entry<T>>>,
    least: (Rank, Id<Entry<T>>),
    /// When it was last sized, and how many more entries it takes before the next time.
    reviewed_at: Nanos,
    until_review: usize,
}

impl<T> Default for Wheel<T> {
    fn default() -> Self {
        Self {
            entries: Slab::default(),
            buckets: vec![None; 64],
            occupied: vec![0],
            shift: 24,
            present: 0,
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

    pub fn rank(&self, id: Id<Entry<T>>) -> Rank {
        self.entries[id].rank
    }

    /// Adds an entry. `now` never goes back, and is not after any entry.
    #[inline(always)]
    pub fn insert(&mut self, now: Nanos, rank: Rank, value: T) -> Id<Entry<T>> {
        self.until_review -= 1;
        if self.until_review == 0 {
            self.review(now);
        }
        self.present = now >> self.shift;
        let id = self.entries.insert(Entry { rank, value, later: None, spilled: None });
        if rank < self.least.0 {
            self.least = (rank, id);
        }
        self.place(id, rank);
        id
    }

    #[inline(always)]
    fn place(&mut self, id: Id<Entry<T>>, rank: Rank) {
        let number = time_of(rank) >> self.shift;
        let bucket = number as usize & (self.buckets.len() - 1);
        if number - self.present < self.buckets.len() as u64 && self.buckets[bucket].is_none() {
            self.buckets[bucket] = Some(id);
            self.occupied[bucket / 64] |= 1 << (bucket % 64);
            self.in_buckets += 1;
        } else {
            self.place_among_others(id, rank, number);
        }
    }

    #[inline(never)]
    fn place_among_others(&mut self, id: Id<Entry<T>>, rank: Rank, number: u64) {
        let bucket = number as usize & (self.buckets.len() - 1);
        let (mut earlier, mut later, mut passed) = (None, self.buckets[bucket], 0);
        while let Some(other) = later.filter(|&other| passed < CROWDED && self.entries[other].rank < rank) {
            (earlier, later, passed) = (later, self.entries[other].later, passed + 1);
        }
        if number - self.present >= self.buckets.len() as u64 || passed == CROWDED {
            self.entries[id].spilled = Some(self.spill.insert(rank, id));
            return;
        }
        self.entries[id].later = later;
        *earlier.map_or(&mut self.buckets[bucket], |earlier| &mut self.entries[earlier].later) = Some(id);
        self.in_buckets += 1;
    }

    /// Removes the entry with the least rank.
    #[inline(always)]
    pub fn take_least(&mut self) -> T {
        let (rank, id) = self.least;
        let Entry { value, later, spilled, .. } = self.entries[id];
        self.present = time_of(rank) >> self.shift;
        match spilled {
            Some(slot) => self.remove_spilled(slot),
            None => self.set_first(self.present as usize & (self.buckets.len() - 1), later),
        }
        self.entries.remove(id);
        self.find_least();
        value
    }

    #[inline(never)]
    fn remove_spilled(&mut self, slot: u32) {
        self.spill.remove(slot);
    }

    #[inline(always)]
    fn set_first(&mut self, bucket: usize, first: Option<Id<Entry<T>>>) {
        self.buckets[bucket] = first;
        self.occupied[bucket / 64] ^= u64::from(first.is_none()) << (bucket % 64);
        self.in_buckets -= 1;
    }

    pub fn remove(&mut self, id: Id<Entry<T>>) {
        let Entry { rank, later, spilled, .. } = self.entries[id];
        let bucket = (time_of(rank) >> self.shift) as usize & (self.buckets.len() - 1);
        if let Some(slot) = spilled {
            self.remove_spilled(slot);
        } else if let Some(earlier) = self.bucket(bucket).take_while(|&other| other != id).last() {
            self.entries[earlier].later = later;
            self.in_buckets -= 1;
        } else {
            self.set_first(bucket, later);
        }
        self.entries.remove(id);
        if id == self.least.1 {
            self.find_least();
        }
    }

    fn bucket(&self, bucket: usize) -> impl Iterator<Item = Id<Entry<T>>> {
        std::iter::successors(self.buckets[bucket], |&id| self.entries[id].later)
    }

    #[inline(always)]
    fn find_least(&mut self) {
        self.least = (EMPTY, Id::UNUSED);
        if self.in_buckets > 0 {
            let (mut word, offset) = ((self.present / 64) as usize, self.present % 64);
            let last = self.occupied.len() - 1;
            let mut bits = self.occupied[word & last] >> offset << offset;
            while bits == 0 {
                word += 1;
                bits = self.occupied[word & last];
            }
            let id = self.buckets[(word & last) * 64 + bits.trailing_zeros() as usize].expect("its bit is set");
            self.least = (self.entries[id].rank, id);
        }
        if self.spill.least() < self.least.0 {
            std::hint::cold_path();
            let id = self.spill.value(self.spill.least());
            self.least = (self.entries[id].rank, id);
        }
    }

    /// Sizes the buckets to a quarter or so of the recent gap between entries, and the ring to several times their span.
    #[cold]
    fn review(&mut self, now: Nanos) {
        let gap = (now - self.reviewed_at) / self.buckets.len().max(REVIEW_AFTER) as u64;
        let (shift, count) =
            ((gap / 2).max(1).ilog2(), (16 * self.entries.len()).next_power_of_two().clamp(64, 1 << 22));
        let is_unfit = shift.abs_diff(self.shift) > 1 || count > self.buckets.len() || 4 * count < self.buckets.len();
        if is_unfit {
            let placed: Vec<_> = (0..self.buckets.len()).flat_map(|bucket| self.bucket(bucket)).collect();
            (self.buckets, self.occupied) = (vec![None; count], vec![0; count / 64]);
            (self.shift, self.present, self.in_buckets) = (shift, now >> shift, 0);
            for id in placed {
                self.entries[id].later = None;
                self.place(id, self.entries[id].rank);
            }
        }
        (self.reviewed_at, self.until_review) = (now, self.buckets.len().max(REVIEW_AFTER));
    }
}

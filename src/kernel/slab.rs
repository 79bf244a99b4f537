//! Records that come and go without allocating.

use std::{
    fmt,
    marker::PhantomData,
    num::NonZeroU32,
    ops::{Index, IndexMut},
};

/// The place of a record in a [`Slab`]. An `Option` of one is no larger.
pub struct Id<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Id<T> {
    /// For a record that has yet to be filled in.
    pub const UNUSED: Self = Self(NonZeroU32::MAX, PhantomData);

    /// The place as a number, for side tables.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }

    /// The inverse of [`Self::index`].
    pub(super) fn at(index: usize) -> Self {
        Self(u32::try_from(index).ok().and_then(NonZeroU32::new).expect("limits keep slabs small"), PhantomData)
    }
}

// Deriving these would ask the same of `T`.
impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

impl<T> PartialEq for Id<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Id<T> {}

impl<T> PartialOrd for Id<T> {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Id<T> {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> std::hash::Hash for Id<T> {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<T> fmt::Debug for Id<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}

/// A vector whose free places are reused, the most recent first since it is still in the cache.
///
/// Unlike the `slab` crate's, a place has no tag to test on each access.
#[derive(Clone, Debug)]
pub struct Slab<T> {
    /// Place 0 is never used, so that an [`Id`] is never 0.
    records: Vec<T>,
    free: Vec<Id<T>>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { records: Vec::new(), free: Vec::new() }
    }
}

impl<T: Clone + Default> Slab<T> {
    /// Takes a place for a record that the caller is about to write.
    #[inline(always)]
    pub fn claim(&mut self) -> Id<T> {
        self.free.pop().unwrap_or_else(|| self.grow(T::default()))
    }
}

impl<T: Clone> Slab<T> {
    #[inline(always)]
    pub fn insert(&mut self, record: T) -> Id<T> {
        let id = match self.free.pop() {
            Some(id) => id,
            None => self.grow(record.clone()),
        };
        self[id] = record;
        id
    }

    #[cold]
    fn grow(&mut self, filler: T) -> Id<T> {
        self.records.resize(self.records.len().max(1) + 1, filler);
        Id::at(self.records.len() - 1)
    }

    /// Frees a place. The record stays readable until the place is reused.
    #[inline(always)]
    pub fn remove(&mut self, id: Id<T>) {
        self.free.push(id);
    }

    /// How many records are live.
    pub fn len(&self) -> usize {
        self.places() - 1 - self.free.len()
    }

    /// One more than the highest index ever given out.
    pub fn places(&self) -> usize {
        self.records.len().max(1)
    }

    /// The live records, in time proportional to the most there have ever been.
    pub fn ids(&self) -> Vec<Id<T>> {
        let mut live = vec![true; self.places()];
        self.free.iter().for_each(|id| live[id.index()] = false);
        (1..self.places()).filter(|&index| live[index]).map(Id::at).collect()
    }
}

impl<T> Index<Id<T>> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id<T>) -> &T {
        &self.records[id.index()]
    }
}

impl<T> IndexMut<Id<T>> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        &mut self.records[id.index()]
    }
}

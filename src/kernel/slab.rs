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
    /// Stands in where a record has yet to be filled in. It is a real place, which is never given out.
    pub const UNUSED: Self = Self(NonZeroU32::MIN, PhantomData);

    /// The place as a number, for side tables.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }

    fn at(index: usize) -> Self {
        Self(u32::try_from(index).ok().and_then(NonZeroU32::new).expect("limits keep slabs small"), PhantomData)
    }
}

// Deriving these would ask the same of `T`.
impl<T> Default for Id<T> {
    fn default() -> Self {
        Self::UNUSED
    }
}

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
/// Unlike the `slab` crate's, an access tests neither a tag nor a bound: those tests were 4% of a run. That is sound as
/// long as an id goes only to the slab that made it, or to a clone of that slab, so a run has one slab of each type.
#[derive(Clone, Debug)]
pub struct Slab<T> {
    /// It never shrinks.
    records: Vec<T>,
    free: Vec<Id<T>>,
}

/// The places before this are for no id and for [`Id::UNUSED`].
const FIRST: usize = 2;

impl<T: Clone + Default> Default for Slab<T> {
    fn default() -> Self {
        Self { records: vec![T::default(); FIRST], free: Vec::new() }
    }
}

impl<T: Clone> Slab<T> {
    /// Takes a place for a record that the caller is about to write.
    #[inline(always)]
    pub fn claim(&mut self) -> Id<T> {
        self.free.pop().unwrap_or_else(|| self.grow())
    }

    #[cold]
    fn grow(&mut self) -> Id<T> {
        self.records.extend_from_within(..1);
        Id::at(self.records.len() - 1)
    }

    #[inline(always)]
    pub fn insert(&mut self, record: T) -> Id<T> {
        let id = self.claim();
        self[id] = record;
        id
    }

    /// Frees a place. The record stays readable until the place is reused.
    #[inline(always)]
    pub fn remove(&mut self, id: Id<T>) {
        self.free.push(id);
    }

    /// The inverse of [`Id::index`].
    pub fn id_at(&self, index: usize) -> Id<T> {
        assert!(index < self.places(), "no id has index {index}");
        Id::at(index)
    }

    /// How many records are live.
    pub fn len(&self) -> usize {
        self.places() - FIRST - self.free.len()
    }

    /// One more than the highest index ever given out.
    pub fn places(&self) -> usize {
        self.records.len()
    }

    /// The live records, in time proportional to the most there have ever been.
    pub fn ids(&self) -> Vec<Id<T>> {
        let mut live = vec![true; self.places()];
        self.free.iter().for_each(|id| live[id.index()] = false);
        (FIRST..self.places()).filter(|&index| live[index]).map(Id::at).collect()
    }
}

#[expect(unsafe_code, reason = "see the type's comment")]
impl<T> Index<Id<T>> for Slab<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id<T>) -> &T {
        // SAFETY: only this file makes ids, each for a place that `records` then has and never loses.
        unsafe { self.records.get_unchecked(id.index()) }
    }
}

#[expect(unsafe_code, reason = "see the type's comment")]
impl<T> IndexMut<Id<T>> for Slab<T> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id<T>) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { self.records.get_unchecked_mut(id.index()) }
    }
}

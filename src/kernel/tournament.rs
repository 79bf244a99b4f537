//! A priority queue in which any entry can be changed or removed in logarithmic time.
//!
//! Entries are the leaves of a binary tree, and each inner node holds the lesser of its two children. Unlike a heap's,
//! the path of an update is known before any comparison, so it mispredicts no branch and its cache misses overlap.

use std::hint::select_unpredictable;

/// An entry's rank. Its lowest [`SLOT_BITS`] are the tree's, to say which leaf won.
pub type Rank = u128;

/// The rank of an empty leaf.
pub const EMPTY: Rank = Rank::MAX;

pub const SLOT_BITS: u32 = 26;
const SLOT_MASK: Rank = (1 << SLOT_BITS) - 1;

/// The tree alone, for entries that keep their slot.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The root is node 1, and the leaves are the second half.
    nodes: Vec<Rank>,
}

impl Default for Tree {
    fn default() -> Self {
        Self::new(1)
    }
}

impl Tree {
    pub fn new(slots: usize) -> Self {
        Self { nodes: vec![EMPTY; 2 * slots.next_power_of_two()] }
    }

    fn slots(&self) -> usize {
        self.nodes.len() / 2
    }

    #[inline(always)]
    pub fn least(&self) -> Rank {
        self.nodes[1]
    }

    #[inline(always)]
    pub fn slot_of(rank: Rank) -> u32 {
        (rank & SLOT_MASK) as u32
    }

    pub fn get(&self, slot: u32) -> Rank {
        self.nodes[self.slots() + slot as usize]
    }

    /// Gives a slot a rank whose slot bits are clear, or [`EMPTY`].
    #[inline(always)]
    pub fn set(&mut self, slot: u32, rank: Rank) {
        let nodes = self.nodes.as_mut_slice();
        let mut node = nodes.len() / 2 + slot as usize;
        let mut winner = rank | Rank::from(slot);
        nodes[node] = winner;
        while node > 1 {
            let rival = nodes[node ^ 1];
            winner = select_unpredictable(rival < winner, rival, winner);
            node /= 2;
            nodes[node] = winner;
        }
    }

    fn double(&mut self) {
        let slots = self.slots();
        let mut nodes = vec![EMPTY; 4 * slots];
        nodes[2 * slots..3 * slots].copy_from_slice(&self.nodes[slots..]);
        for node in (1..2 * slots).rev() {
            nodes[node] = nodes[2 * node].min(nodes[2 * node + 1]);
        }
        self.nodes = nodes;
    }
}

/// A tree that finds slots for its entries, and keeps a value with each.
#[derive(Clone, Debug)]
pub struct Tournament<T> {
    tree: Tree,
    values: Vec<T>,
    free: Vec<u32>,
    /// The slot last taken, still in the tree. An insertion usually follows, and then one update does for both.
    vacated: Option<u32>,
}

impl<T> Default for Tournament<T> {
    fn default() -> Self {
        Self { tree: Tree::default(), values: Vec::new(), free: Vec::new(), vacated: None }
    }
}

impl<T: Copy> Tournament<T> {
    /// Adds an entry, and returns its slot.
    #[inline(always)]
    pub fn insert(&mut self, rank: Rank, value: T) -> u32 {
        let slot = match self.vacated.take().or_else(|| self.free.pop()) {
            Some(slot) => slot,
            None => self.grow(value),
        };
        self.values[slot as usize] = value;
        self.tree.set(slot, rank);
        slot
    }

    #[cold]
    fn grow(&mut self, filler: T) -> u32 {
        if self.values.len() == self.tree.slots() {
            self.tree.double();
        }
        self.values.push(filler);
        self.values.len() as u32 - 1
    }

    /// Removes the entry in a slot, and returns its rank.
    #[inline(always)]
    pub fn remove(&mut self, slot: u32) -> Rank {
        let rank = self.tree.get(slot);
        self.clear(slot);
        rank
    }

    #[inline(always)]
    fn clear(&mut self, slot: u32) {
        self.tree.set(slot, EMPTY);
        self.free.push(slot);
    }

    /// The least rank, or [`EMPTY`].
    #[inline(always)]
    pub fn least(&mut self) -> Rank {
        if let Some(slot) = self.vacated.take() {
            self.clear(slot);
        }
        self.tree.least()
    }

    /// Removes the entry whose rank [`Self::least`] has just returned.
    #[inline(always)]
    pub fn take(&mut self, least: Rank) -> T {
        let slot = Tree::slot_of(least);
        self.vacated = Some(slot);
        self.values[slot as usize]
    }

    pub fn rank(&self, slot: u32) -> Rank {
        self.tree.get(slot)
    }
}

/// Whether two ranks are the same but for their slots.
pub fn same_rank(left: Rank, right: Rank) -> bool {
    left | SLOT_MASK == right | SLOT_MASK
}

//! Coarse first: the order in which to run a grid so that its shape shows early.

/// The columns and rows of a sweep. Columns move fastest.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub columns: usize,
    pub rows: usize,
}

impl Plane {
    /// Every cell once: the corners, then every 2ᵏth in both directions for falling k.
    pub fn coarse_first(self) -> Vec<usize> {
        let rank = |place: usize, count: usize| if place + 1 == count { usize::BITS } else { place.trailing_zeros() };
        let mut cells: Vec<_> = (0..self.columns * self.rows).collect();
        cells.sort_by_key(|cell| {
            std::cmp::Reverse(rank(cell % self.columns, self.columns).min(rank(cell / self.columns, self.rows)))
        });
        cells
    }

    /// The ever coarser cells that can stand in for one until it has run.
    pub fn stand_ins(self, cell: usize) -> impl Iterator<Item = usize> {
        let (column, row) = (cell % self.columns, cell / self.columns);
        (1..=self.columns.max(self.rows).ilog2() + 1)
            .map(move |shift| (row >> shift << shift) * self.columns + (column >> shift << shift))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_runs_its_ends_and_then_halves_the_gaps() {
        assert_eq!(Plane { columns: 9, rows: 1 }.coarse_first(), [0, 8, 4, 2, 6, 1, 3, 5, 7]);
    }

    #[test]
    fn every_cell_runs_once_and_the_first_can_stand_in_for_all() {
        let plane = Plane { columns: 7, rows: 12 };
        let mut order = plane.coarse_first();
        assert_eq!(order[..4], [0, 6, 77, 83]);
        order.sort_unstable();
        assert_eq!(order, Vec::from_iter(0..84));
        assert!(order.iter().all(|&cell| plane.stand_ins(cell).last() == Some(0)));
    }
}

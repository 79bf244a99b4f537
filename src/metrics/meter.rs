//! The raw quantities of one scope over one stretch of time.

use super::{gauge::Gauge, histogram::Histogram};
use crate::kernel::Nanos;
use crate::model::{
    Reason,
    metric::{Counter, Level, Sample, Sum},
};

/// Every sum is kept in billionths, as whole numbers add up to the same in any order.
pub const SUM_SCALE: f64 = 1e9;

/// Sizes and memory are kept in thousandths, for the same reason.
pub const SIZE_SCALE: f64 = 1e3;

/// A task's branches, attempts, tokens and tool calls.
type TaskShape = [u32; 4];

#[derive(Clone, Debug, Default)]
pub struct Meter {
    pub counters: [u64; Counter::COUNT],
    pub failed: [u64; Reason::ALL.len()],
    pub rejected: [u64; Reason::ALL.len()],
    pub sums: [u128; Sum::COUNT],
    pub samples: [Histogram; Sample::COUNT],
    pub levels: [Gauge; Level::COUNT],
    pub last_end: Option<Nanos>,
    /// The greatest age of a waiting request, where that is not also a sample of the wait.
    pub queue_age: Nanos,
    /// How many are stuck for good at the stretch's end.
    pub deadlocked: u64,
    /// Tasks often have one shape, so equal ones in a row are sampled together.
    shape: TaskShape,
    shape_repeats: u64,
}

impl Meter {
    #[inline(always)]
    pub fn count(&mut self, counter: Counter) {
        self.counters[counter as usize] += 1;
    }

    #[inline(always)]
    pub fn add(&mut self, sum: Sum, billionths: impl Into<u128>) {
        self.sums[sum as usize] += billionths.into();
    }

    #[inline(always)]
    pub fn add_work(&mut self, work: Nanos, is_wasted: bool) {
        self.add(Sum::Work, work);
        if is_wasted {
            self.add(Sum::WastedWork, work);
        }
    }

    #[inline(always)]
    pub fn sample(&mut self, sample: Sample, value: u64) {
        self.samples[sample as usize].record(value);
    }

    #[inline(always)]
    pub fn level(&mut self, level: Level) -> &mut Gauge {
        &mut self.levels[level as usize]
    }

    #[inline(always)]
    pub fn sample_task(&mut self, shape: TaskShape) {
        if shape.iter().zip(&self.shape).fold(0, |differs, (new, old)| differs | (new ^ old)) != 0 {
            self.sample_repeats();
            self.shape = shape;
        }
        self.shape_repeats += 1;
    }

    #[inline(never)]
    fn sample_repeats(&mut self) {
        let repeats = std::mem::take(&mut self.shape_repeats);
        let samples = [Sample::TaskChildren, Sample::TaskAttempts, Sample::TaskTokens, Sample::TaskToolCalls];
        for (sample, value) in samples.into_iter().zip(self.shape).filter(|_| repeats > 0) {
            self.samples[sample as usize].record_many(value.into(), repeats);
        }
    }

    /// Brings everything up to date, ready to be read.
    pub(super) fn settle(&mut self, now: Nanos) {
        self.sample_repeats();
        self.levels.iter_mut().for_each(|gauge| gauge.settle(now));
    }

    /// Adds a later stretch of the same scope.
    pub(super) fn append(&mut self, later: &Self) {
        self.add_happenings(later);
        self.levels.iter_mut().zip(&later.levels).for_each(|(gauge, later)| gauge.append(later));
        self.deadlocked = later.deadlocked;
    }

    /// Adds what happened in another scope or stretch, but not its levels.
    pub(super) fn add_happenings(&mut self, other: &Self) {
        fn add_all<T: Copy + std::ops::AddAssign>(totals: &mut [T], more: &[T]) {
            totals.iter_mut().zip(more).for_each(|(total, &more)| *total += more);
        }
        add_all(&mut self.counters, &other.counters);
        add_all(&mut self.failed, &other.failed);
        add_all(&mut self.rejected, &other.rejected);
        add_all(&mut self.sums, &other.sums);
        self.samples.iter_mut().zip(&other.samples).for_each(|(histogram, other)| histogram.merge(other));
        self.last_end = self.last_end.max(other.last_end);
        self.queue_age = self.queue_age.max(other.queue_age);
    }

    /// Starts a new stretch at the same levels.
    pub(super) fn restart(&mut self) {
        (self.counters, self.failed, self.rejected, self.sums) = Default::default();
        (self.last_end, self.queue_age, self.deadlocked) = (None, 0, 0);
        self.samples.iter_mut().for_each(Histogram::clear);
        self.levels.iter_mut().for_each(Gauge::restart);
    }
}

/// The meters of a whole model.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// By scope, up to the first route.
    pub meters: Vec<Meter>,
    /// The first and the repeated attempts of each route. There can be very many, and that is all they need.
    pub routes: Vec<[u64; 2]>,
    /// The levels of all clients together, whose maxima cannot be added up afterwards. With one client it is unused.
    pub total: Meter,
}

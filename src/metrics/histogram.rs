//! The distribution of whole numbers, with an exact mean and maximum, and percentiles within 1%.

/// A value's bucket is the exponent and the first six bits of its float, so a bucket is at most 1/64 of its value wide.
const DROPPED_BITS: u32 = 52 - 6;

#[derive(Clone, Debug)]
pub struct Histogram {
    /// Only the range of buckets that has been hit, starting with bucket `first`.
    counts: Vec<u64>,
    first: usize,
    zeros: u64,
    sum: u128,
    /// The extremes of the values above 0.
    min: u64,
    max: u64,
}

impl Default for Histogram {
    fn default() -> Self {
        Self { counts: Vec::new(), first: 0, zeros: 0, sum: 0, min: u64::MAX, max: 0 }
    }
}

#[inline(always)]
fn bucket_of(value: u64) -> usize {
    ((value as i64 as f64).to_bits() >> DROPPED_BITS) as usize
}

impl Histogram {
    #[inline(always)]
    pub fn record(&mut self, value: u64) {
        self.record_many(value, 1);
    }

    #[inline(always)]
    pub fn record_many(&mut self, value: u64, times: u64) {
        if value == 0 {
            self.zeros += times;
            return;
        }
        let bucket = bucket_of(value);
        if value < self.min || value > self.max {
            std::hint::cold_path();
            (self.min, self.max) = (self.min.min(value), self.max.max(value));
            self.widen_to(bucket, bucket);
        }
        self.sum += u128::from(value) * u128::from(times);
        self.counts[bucket - self.first] += times;
    }

    /// The counts from one bucket to another, made if need be.
    #[cold]
    fn widen_to(&mut self, low: usize, high: usize) -> &mut [u64] {
        if self.counts.is_empty() {
            self.first = low;
        } else if low < self.first {
            self.counts.splice(..0, std::iter::repeat_n(0, self.first - low));
            self.first = low;
        }
        if self.counts.len() <= high - self.first {
            self.counts.resize(high - self.first + 1, 0);
        }
        &mut self.counts[low - self.first..=high - self.first]
    }

    /// The positions in `counts` that can be above 0.
    fn used(&self) -> std::ops::Range<usize> {
        if self.max == 0 { 0..0 } else { bucket_of(self.min) - self.first..bucket_of(self.max) - self.first + 1 }
    }

    pub fn merge(&mut self, other: &Self) {
        self.zeros += other.zeros;
        if other.max > 0 {
            let counts = self.widen_to(bucket_of(other.min), bucket_of(other.max));
            counts.iter_mut().zip(&other.counts[other.used()]).for_each(|(count, more)| *count += more);
            self.sum += other.sum;
            self.min = self.min.min(other.min);
            self.max = self.max.max(other.max);
        }
    }

    pub fn clear(&mut self) {
        // Filling nothing at an empty vector's address costs hundreds of cycles on some processors.
        if self.max > 0 {
            let used = self.used();
            self.counts[used].fill(0);
        }
        (self.zeros, self.sum, self.min, self.max) = (0, 0, u64::MAX, 0);
    }

    pub fn count(&self) -> u64 {
        self.zeros + self.counts[self.used()].iter().sum::<u64>()
    }

    pub fn mean(&self) -> Option<f64> {
        self.max().map(|_| self.sum as f64 / self.count() as f64)
    }

    pub fn max(&self) -> Option<f64> {
        (self.max > 0 || self.zeros > 0).then_some(self.max as f64)
    }

    /// The position in `counts` of the value above 0 with this rank. Adding up whole blocks is several times quicker
    /// than testing after each bucket, and in a short run this search costs more than the events do.
    fn position_of(&self, mut rank: u64) -> Option<usize> {
        const BLOCK: usize = 32;
        let mut holds_it = |count: u64| {
            let is_here = count >= rank;
            rank -= if is_here { 0 } else { count };
            is_here
        };
        let start = BLOCK * self.counts.chunks(BLOCK).position(|block| holds_it(block.iter().sum()))?;
        Some(start + self.counts[start..].iter().position(|&count| holds_it(count))?)
    }

    /// The nearest-rank percentile, with some further samples that are infinite.
    pub fn percentile(&self, percent: u8, infinite: u64) -> Option<f64> {
        let finite = self.count();
        let rank = ((finite + infinite) * u64::from(percent)).div_ceil(100);
        match rank {
            0 => None,
            _ if rank > finite => Some(f64::INFINITY),
            _ if rank == finite => self.max(),
            _ if rank <= self.zeros => Some(0.0),
            _ => {
                let position = self.position_of(rank - self.zeros)?;
                let middle = f64::from_bits((2 * (self.first + position) as u64 + 1) << (DROPPED_BITS - 1));
                // Rounding down makes small counts exact, since each has a bucket to itself.
                Some(middle.floor().clamp(self.min as f64, self.max as f64))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Key, Salt};
    use rand::RngExt;

    #[test]
    fn percentiles_match_a_sorted_list_for_small_samples_also_after_merging() {
        let mut random = Key::of_run(7, 0).random(Salt::default());
        for count in 1..=200_usize {
            let mut values: Vec<u64> =
                (0..count).map(|_| random.random::<u64>() >> random.random_range(20..64)).collect();
            let [mut whole, mut rest] = <[Histogram; 2]>::default();
            values[..count / 3].iter().for_each(|&value| whole.record(value));
            values[count / 3..].iter().for_each(|&value| rest.record(value));
            whole.merge(&rest);
            values.sort_unstable();
            for percent in [50, 90, 95, 99] {
                let exact = values[(count * usize::from(percent)).div_ceil(100) - 1] as f64;
                let found = whole.percentile(percent, 0).unwrap();
                assert!((found - exact).abs() <= exact * 0.01, "p{percent} of {count}: {found} against {exact}");
                assert!(found <= whole.max().unwrap());
            }
            assert_eq!(whole.mean(), Some(values.iter().sum::<u64>() as f64 / count as f64));
        }
    }

    #[test]
    fn no_samples_give_no_statistics() {
        let mut histogram = Histogram::default();
        histogram.record(5);
        histogram.clear();
        assert_eq!([histogram.mean(), histogram.max(), histogram.percentile(50, 0)], [None; 3]);
    }

    #[test]
    fn two_failures_in_a_hundred_make_the_p99_infinite() {
        let mut histogram = Histogram::default();
        histogram.record_many(7, 98);
        assert_eq!([histogram.percentile(95, 2), histogram.percentile(99, 2)], [Some(7.0), Some(f64::INFINITY)]);
    }
}

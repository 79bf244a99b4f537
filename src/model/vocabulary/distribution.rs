//! Random times and counts.

use super::{Positive, vocabulary};

vocabulary! {
    /// A random time or count. A count is rounded to the nearest whole number.
    pub enum Distribution<T> {
        /// Always the same.
        Fixed(T),
        /// Exponential: memoryless, as queueing theory assumes.
        Exp {
            /// The average.
            mean: T,
        },
        /// Anything in a range, equally likely. A count includes both ends.
        Uniform {
            /// The least.
            min: T,
            /// The most.
            max: T,
        },
        /// Skewed, with a long tail, as real latencies are.
        LogNormal {
            /// Half are below this.
            median: T,
            /// One in a hundred is above this.
            p99: T,
        },
        /// A count from 1: after each, go on with the same probability.
        Geometric {
            /// The average, at least 1.
            mean: T,
        },
        /// A count from 0 of independent events.
        Poisson {
            /// The average.
            mean: T,
        },
        /// Exponential at shape 1, steadier above it and wilder below.
        Gamma {
            /// The average.
            mean: T,
            /// The variance is mean² ÷ shape.
            shape: Positive,
        },
        /// A power-law tail.
        Pareto {
            /// The least.
            min: T,
            /// Smaller is heavier. At 1 and below there is no mean.
            shape: Positive,
        },
        /// Through measured percentiles, log-normal between them and beyond them.
        Percentiles {
            /// The least, if known.
            min: Option<T>,
            /// The median.
            p50: T,
            /// The 90th percentile.
            p90: Option<T>,
            /// The 95th percentile.
            p95: Option<T>,
            /// The 99th percentile.
            p99: Option<T>,
            /// The 99.9th percentile.
            p999: Option<T>,
            /// The most, if known.
            max: Option<T>,
        },
        /// One of these measured values, equally likely.
        Samples(Vec<T>),
        /// Another distribution, with larger draws cut to a maximum.
        Capped {
            /// The distribution to cap.
            of: Box<Distribution<T>>,
            /// The most.
            max: T,
        },
    }
}

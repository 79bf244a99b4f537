//! When tasks start.

use super::*;

vocabulary! {
    /// The pattern in which a client starts tasks.
    pub enum Arrivals {
        /// At random, however the system is doing.
        Poisson {
            /// The average rate.
            rate: Rate,
        },
        /// Evenly spaced, the first at time 0.
        Constant {
            /// The rate.
            rate: Rate,
        },
        /// All at once.
        Batch {
            /// How many tasks.
            count: u32,
            /// When they start.
            #[serde(default)]
            at: Time,
        },
        /// Users who think, start a task, wait for it to end, and think again.
        Closed {
            /// How many users.
            users: u32,
            /// The pause before each task.
            think: Distribution<Time>,
        },
        /// At the times in an arrival log, its earliest row at time 0.
        Trace(Trace),
        /// At random, at a rate that moves in a straight line and then stays.
        Ramp {
            /// The rate at time 0.
            from: Rate,
            /// The final rate.
            to: Rate,
            /// How long the move takes. By default, the whole run.
            over: Option<Time>,
        },
        /// At random, at a rate that changes at given times. It is 0 before the first.
        Profile {
            /// The rates, in order of time.
            points: Vec<RatePoint>,
            /// Whether to move between points in straight lines rather than in steps.
            #[serde(default)]
            smooth: bool,
            /// Start over after this long.
            repeat: Option<Time>,
        },
        /// At random, at a rate that rises and falls once a day.
        Daily {
            /// The rate at the quietest hour.
            low: Rate,
            /// The rate at the busiest hour.
            high: Rate,
            /// The time of the first peak.
            #[serde(default = "default::millis::<43_200_000>")]
            peak_at: Time,
        },
        /// In clumps, with gamma-distributed gaps.
        Bursty {
            /// The average rate.
            rate: Rate,
            /// The gaps' standard deviation over their mean: 1 is Poisson, and more is burstier.
            variation: Positive,
        },
        /// A batch that recurs, as from cron jobs or restarts.
        Herd {
            /// Tasks in each herd.
            count: u32,
            /// The time between herds.
            every: Time,
            /// When the first starts.
            #[serde(default)]
            at: Time,
            /// Spreads each herd evenly over this long.
            #[serde(default)]
            spread: Time,
        },
    }

    /// The rate from a given time.
    pub struct RatePoint {
        /// When.
        pub at: Time,
        /// The rate.
        pub rate: Rate,
    }
}

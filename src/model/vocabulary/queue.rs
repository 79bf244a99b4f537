//! Waiting: for a worker, for a permit, or at the sender.

use super::*;

vocabulary! {
    /// The bounds and order of a queue.
    #[derive(Default)]
    pub struct Queue {
        /// The most that may wait. Running requests do not count.
        pub capacity: Option<u32>,
        /// The most that the sizes of those waiting may add up to: bytes, tokens or estimated work.
        pub max_size: Option<Amount>,
        /// Whoever has waited this long leaves at that moment, and the caller hears so.
        pub max_age: Option<Time>,
        /// Gives each tenant, class or caller a separate queue with these bounds.
        #[serde(default)]
        pub per: Per,
        /// Who goes next.
        #[serde(default)]
        pub order: Order,
        /// What happens when it is full.
        #[serde(default)]
        pub overflow: Overflow,
        /// Drops from the head while the delay stays above a target.
        pub codel: Option<Codel>,
    }

    /// Who leaves a queue next. Equals go first come, first served.
    #[derive(Default)]
    pub enum Order {
        /// The oldest.
        #[default]
        Fifo,
        /// The newest.
        Lifo,
        /// The highest priority.
        Priority,
        /// The one whose task's deadline is nearest.
        EarliestDeadline,
        /// The smallest `size`.
        ShortestJob,
        /// The oldest, but the newest once the queue has not been empty for a while.
        AdaptiveLifo {
            /// How long a while is.
            #[serde(default = "default::millis::<100>")]
            after: Time,
        },
        /// Groups take turns, each getting a share of the total `size` by its weight. None starves.
        Fair {
            /// The groups.
            #[serde(default = "Order::tenants")]
            per: Per,
            /// Weights by name. Others have 1.
            #[serde(default)]
            weights: Named<Positive>,
        },
    }

    /// What a full queue does.
    #[derive(Copy, Default)]
    pub enum Overflow {
        /// Rejects the newcomer.
        #[default]
        Reject,
        /// Loses the newcomer without a word, so its caller waits for a timeout.
        Drop,
        /// Rejects whoever has waited longest.
        EvictOldest,
        /// Rejects the newest of the lowest priority, which may be the newcomer.
        EvictLeastUrgent,
        /// Gives the newcomer the service's `degraded` answer.
        Degrade,
        /// Puts the newcomer in the service's `store`, to run later.
        Spill,
    }

    /// Controlled delay, as in RFC 8289. Scale both times up for work that takes seconds.
    #[derive(Copy)]
    pub struct Codel {
        /// The acceptable wait.
        #[serde(default = "default::millis::<5>")]
        pub target: Time,
        /// How long waits may stay above it before drops begin.
        #[serde(default = "default::millis::<100>")]
        pub interval: Time,
    }
}

impl Order {
    fn tenants() -> Per {
        Per::Tenant
    }
}

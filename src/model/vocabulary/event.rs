//! Things that happen to the system at set times.

use super::*;
use std::num::NonZeroU32;

vocabulary! {
    /// A burst, a fault or a change. Overlapping factors multiply, and outages join.
    pub struct Event {
        /// A name to use in paths and on charts.
        pub name: Option<String>,
        /// When it starts.
        pub at: Time,
        /// How long it lasts. By default, to the end.
        pub lasting: Option<Time>,
        /// What happens.
        pub effect: Effect,
    }

    /// What an event does.
    pub enum Effect {
        /// Adds or thins a client's tasks, or its users if it is closed. The other tasks stay as they were.
        Load {
            /// The client.
            client: String,
            /// Multiplies its load.
            factor: Amount,
        },
        /// Slows a service's work, including work in progress.
        Slow {
            /// The service.
            service: String,
            /// Work takes this many times as long.
            factor: Positive,
        },
        /// Fails new requests at once.
        Outage {
            /// The service.
            service: String,
        },
        /// Fails some new requests at once.
        Errors {
            /// The service.
            service: String,
            /// The share that fail.
            probability: Share,
        },
        /// Requests that start now hold their worker and do nothing. They fail when the event ends.
        Hang {
            /// The service.
            service: String,
            /// The share that hang.
            #[serde(default = "default::percent::<100>")]
            probability: Share,
        },
        /// Holds new requests on their way, and releases them together at the end, as a network partition does.
        Hold {
            /// The service.
            service: String,
        },
        /// Takes workers from each replica, as they finish what they are running.
        LoseWorkers {
            /// The service.
            service: String,
            /// How many.
            count: NonZeroU32,
        },
        /// Crashes replicas, which fails their requests.
        LoseReplicas {
            /// The service.
            service: String,
            /// How many.
            count: NonZeroU32,
        },
        /// Empties a cache, once.
        Flush {
            /// The cache.
            cache: String,
        },
        /// Scales a service's rate and concurrency limits.
        Quota {
            /// The service.
            service: String,
            /// Multiplies the limits.
            factor: Amount,
        },
        /// Cancels a client's open tasks, once.
        Cancel {
            /// The client.
            client: String,
            /// The share to cancel.
            #[serde(default = "default::percent::<100>")]
            share: Share,
        },
        /// An operator changes a setting of a service, a pool or a call.
        Set {
            /// The field or knob.
            path: String,
            /// Its new value.
            value: Value,
        },
    }
}

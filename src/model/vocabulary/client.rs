//! Clients, and what their tasks carry with them.

use super::*;
use std::num::NonZeroU32;

vocabulary! {
    /// A source of tasks.
    pub struct Client {
        /// When tasks start.
        pub arrivals: Arrivals,
        /// The steps of each task.
        pub work: Vec<Step>,
        /// A task fails this long after it starts.
        pub deadline: Option<Time>,
        /// Hands the deadline down to every request, so that nobody works or waits past it.
        pub propagate_deadline: Option<Propagation>,
        /// Larger is more urgent. By default the class's priority, or 0.
        pub priority: Option<i32>,
        /// The priority that tasks claim. Only services with `trusts_claims` believe it.
        pub claims_priority: Option<i32>,
        /// Whose tasks these are. Without one, limits and queues treat the client as a tenant of its own.
        pub tenant: Option<String>,
        /// Spreads the tasks at random over this many tenants, numbered after `tenant` or the client.
        pub tenants: Option<NonZeroU32>,
        /// What kind of tasks these are. Without one, limits and queues treat the client as a class of its own.
        pub class: Option<String>,
        /// Copies of the client that share the arrivals, each with its own retry budgets, breakers and pacers.
        #[serde(default = "default::count::<1>")]
        pub instances: NonZeroU32,
        /// What one task may spend. By default, the class's budget.
        pub budget: Option<TaskBudget>,
        /// How long a user waits before cancelling.
        pub patience: Option<Distribution<Time>>,
        /// Users try again, with a new task, after a failure.
        pub resubmit: Option<Resubmit>,
        /// Whether users agree to get their result later, which a ladder's `Defer` rung needs.
        #[serde(default)]
        pub accepts_async: bool,
    }

    /// How a deadline is handed down.
    pub struct Propagation {
        /// Time kept back at each hop, for the caller to clean up or fall back.
        #[serde(default)]
        pub margin: Time,
    }

    /// What policy grants a class of tasks.
    pub struct Class {
        /// Larger is more urgent.
        #[serde(default)]
        pub priority: i32,
        /// A rung or a degraded answer of lower quality is never used.
        #[serde(default)]
        pub quality_floor: Share,
        /// What one task may spend.
        pub budget: Option<TaskBudget>,
    }

    /// Limits on one task and all its descendants together. A call beyond them is refused by policy.
    #[derive(Default)]
    pub struct TaskBudget {
        /// Branches in all. A fan-out is narrowed to what is left, which lowers the task's quality.
        pub fan_out: Option<u32>,
        /// How deep calls may nest. The client's own calls are at depth 1.
        pub depth: Option<u32>,
        /// Retries in all, at every layer.
        pub retries: Option<u32>,
        /// Input and output tokens. A model call is sent only if its input still fits.
        pub tokens: Option<Amount>,
        /// Money. A model call is sent only if its input still fits.
        pub cost: Option<Amount>,
        /// The one client, service or named policy that may retry.
        pub retry_at: Option<String>,
    }

    /// How users try again.
    pub struct Resubmit {
        /// The share of failed tasks that come back.
        #[serde(default = "default::percent::<100>")]
        pub probability: Share,
        /// How long a user waits first.
        pub after: Distribution<Time>,
        /// How often a user tries again at most.
        #[serde(default = "default::count::<1>")]
        pub times: NonZeroU32,
    }
}

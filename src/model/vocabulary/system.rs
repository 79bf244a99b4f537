//! The top level of a model, and the things it declares once by name.

use super::*;
use std::{collections::BTreeMap, num::NonZeroU32};

/// Things by name. They are kept sorted, so their order in the file changes nothing.
pub type Named<T> = BTreeMap<String, T>;

vocabulary! {
    /// A system, its load, and what happens to it.
    pub struct Model {
        /// The version of the model format.
        #[serde(default = "default::count::<1>")]
        pub format: NonZeroU32,
        /// A title for tables and charts.
        #[serde(default)]
        pub name: String,
        /// What the model shows, in a sentence or two.
        #[serde(default)]
        pub about: String,
        /// The run covers the time from 0 up to this.
        pub duration: Time,
        /// Metrics leave out the time before this.
        #[serde(default)]
        pub warmup: Time,
        /// Multiplies every client's load: rates, batch sizes, users and trace rows.
        #[serde(default = "default::times::<1>")]
        pub load: Positive,
        /// Who starts tasks.
        pub clients: Named<Client>,
        /// Who serves requests.
        #[serde(default)]
        pub services: Named<Service>,
        /// Lists of steps to reuse with `Run`. Running one is not a request.
        #[serde(default)]
        pub routines: Named<Vec<Step>>,
        /// Call policies to reuse. All the steps that name one share its state, as callers of one SDK client do.
        #[serde(default)]
        pub policies: Named<Policy>,
        /// Bulkheads: permits that steps take with `Hold`.
        #[serde(default)]
        pub pools: Named<Pool>,
        /// Caches that steps consult with `Cached`.
        #[serde(default)]
        pub caches: Named<Cache>,
        /// What policy grants each class of task.
        #[serde(default)]
        pub classes: Named<Class>,
        /// Bursts, faults and operators' changes.
        #[serde(default)]
        pub events: Vec<Event>,
        /// Claims about the results, such as `"clients.web.served_ratio >= 0.99"`.
        #[serde(default)]
        pub checks: Vec<String>,
        /// Conditions that fire when they last.
        #[serde(default)]
        pub alerts: Named<Alert>,
        /// Named sets of changes to this model.
        #[serde(default)]
        pub variants: Named<Variant>,
        /// The parameters worth turning, for sliders, `--set` and `--vary`.
        #[serde(default)]
        pub knobs: Named<Knob>,
        /// The model as it stands from each time at which a `Set` event starts or ends, in order. Loading fills it in.
        #[serde(skip)]
        pub stages: Vec<(Time, Model)>,
    }

    /// A fixed number of permits, and a queue for them.
    pub struct Pool {
        /// How many permits there are.
        pub size: NonZeroU32,
        /// Who gets a pool of their own.
        #[serde(default)]
        pub per: PoolScope,
        /// How steps wait for a permit. By default, without bound.
        #[serde(default)]
        pub queue: Queue,
        /// A permit comes back by itself this long after it was taken, even if it is still held or was leaked.
        pub lease: Option<Time>,
    }

    /// Who shares a pool.
    #[derive(Copy, Default)]
    pub enum PoolScope {
        /// The whole system.
        #[default]
        All,
        /// The tasks of one tenant.
        Tenant,
        /// The tasks of one class.
        Class,
        /// The tasks of one instance of a client.
        Instance,
        /// One task and all its descendants.
        Task,
    }

    /// A look-aside cache. It starts full, and only a lookup that succeeds refills it.
    pub struct Cache {
        /// The share of lookups that hit while it is full.
        pub hit_rate: Share,
        /// How many entries it holds, and so how many fills it needs after a flush.
        pub entries: NonZeroU32,
        /// How long an entry lasts, on average.
        pub ttl: Option<Time>,
    }

    /// A condition that must last before it fires.
    pub struct Alert {
        /// A metric and a threshold, such as `"services.api.queue_age.max > 2s"`.
        pub when: String,
        /// How long the condition must hold. It is tested over each fifth of this time.
        pub lasting: Time,
    }

    /// A set of changes with a name.
    pub struct Variant {
        /// What the change is, in a sentence.
        #[serde(default)]
        pub about: String,
        /// New values, by path or knob.
        #[serde(default)]
        pub set: Named<Value>,
        /// Claims that replace the model's own.
        pub checks: Option<Vec<String>>,
    }

    /// A parameter with a name.
    pub struct Knob {
        /// What a slider calls it. By default, its name.
        pub label: Option<String>,
        /// The range worth exploring, such as `"1..50"` or `"100ms..10s"`.
        pub range: String,
        /// Whether to spread the range on a logarithmic scale.
        #[serde(default)]
        pub log: bool,
        /// The fields it sets.
        pub paths: Vec<String>,
    }
}

//! Compiles a model to a plan, and runs it once.
#![allow(unused_variables, dead_code)]

use crate::metrics::{Measurements, Recording};
use crate::model::{ArrivalLogs, Model, Problem, Reason, Time, metric::Roster};
use std::{ops::Range, sync::Arc};

/// A model in the form that runs: flat, with indices for names. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Plan {
    roster: Arc<Roster>,
}

impl Plan {
    /// Compiles a validated model.
    pub fn new(model: &Model, logs: &ArrivalLogs) -> Result<Self, Problem> {
        Ok(Self { roster: Arc::new(Roster::new(model, logs)) })
    }

    /// The names and meanings of the metrics.
    pub fn roster(&self) -> &Arc<Roster> {
        &self.roster
    }
}

/// How to run a plan once.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// The experiment's seed.
    pub seed: u64,
    /// Which of its replications this is.
    pub replication: u64,
    /// What to measure.
    pub recording: Recording,
    /// Which tasks to trace.
    pub tracing: Option<Tracing>,
    /// Where the run gives up.
    pub limits: Limits,
}

/// Traces the first tasks that start in a stretch of time.
#[derive(Clone, Debug)]
pub struct Tracing {
    /// When they start.
    pub starting: Range<Time>,
    /// How many at most.
    pub tasks_max: usize,
}

/// Bounds on one run, far above real use by default.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Tasks, requests and branches alive at once.
    pub in_flight: usize,
    /// Steps taken without time passing.
    pub at_one_instant: u64,
    /// Events in all.
    pub events: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { in_flight: 8_000_000, at_one_instant: 50_000_000, events: 2_000_000_000 }
    }
}

/// Why a run stopped early. What it had measured is still there.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("stopped at {at}: {cause}")]
pub struct LimitHit {
    /// When.
    pub at: Time,
    /// Which limit, and the queue or step to blame.
    pub cause: String,
}

/// One stretch in the life of a traced task.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    /// The index of the span that contains it; none for the task itself, which comes first.
    pub parent: Option<usize>,
    /// What was going on.
    pub kind: SpanKind,
    /// The client, service or pool, where there is one.
    pub name: String,
    /// When it began.
    pub start: Time,
    /// When it ended, if it has.
    pub end: Option<Time>,
    /// Why it ended badly, if it did.
    pub failure: Option<Reason>,
}

/// What a span shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    /// The whole task.
    Task,
    /// One attempt at a service, from when it is sent until it ends, heard or not.
    Request,
    /// A branch, an iteration or another group of steps.
    Branch,
    /// Waiting for a worker.
    Queued,
    /// Waiting for a credit, a permit, a pacer or a consumer.
    Held,
    /// Working.
    Busy,
    /// A pause, or the network.
    Pause,
    /// Waiting to retry. Its failure is the reason for the retry.
    Backoff,
}

/// One run of a plan: plain data, which can be paused, cloned and sent to another thread.
#[derive(Clone, Debug)]
pub struct Run {}

impl Run {
    /// A run at time 0.
    pub fn new(plan: &Plan, setup: &Setup) -> Self {
        todo!()
    }

    /// How far the run has got.
    pub fn now(&self) -> Time {
        todo!()
    }

    /// How many events it has handled: the cost of the simulation so far.
    pub fn events(&self) -> u64 {
        todo!()
    }

    /// Handles everything before `time`, or before the model's duration if that is sooner.
    pub fn advance_to(&mut self, time: Time) -> Result<(), LimitHit> {
        todo!()
    }

    /// As [`Run::advance_to`], but stops after about this many events. Returns whether it got there.
    pub fn advance_some(&mut self, time: Time, events: u64) -> Result<bool, LimitHit> {
        todo!()
    }

    /// A copy that goes on under a plan that differs only in its events from now on. It measures what a run of that
    /// plan from time 0 would.
    pub fn fork(&self, plan: &Plan) -> Result<Self, Problem> {
        todo!()
    }

    /// What has been measured so far.
    pub fn measurements(&self) -> Measurements {
        todo!()
    }

    /// The spans of each traced task.
    pub fn traces(&self) -> Vec<Vec<Span>> {
        todo!()
    }

    /// Stops all arrivals and events, runs until nothing is pending, and lists whatever is left or does not add up.
    /// Work that is deadlocked, and permits that the model leaks on purpose, are not faults.
    pub fn drain_and_audit(self) -> Vec<String> {
        todo!()
    }
}

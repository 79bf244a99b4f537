//! The life of a traced task, for a waterfall.

use crate::model::{Reason, Time};
use std::ops::Range;

/// Traces the first tasks that start in a stretch of time.
#[derive(Clone, Debug)]
pub struct Tracing {
    /// When they start.
    pub starting: Range<Time>,
    /// How many at most.
    pub tasks_max: usize,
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

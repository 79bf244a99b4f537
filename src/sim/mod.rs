//! Compiles a model to a [`Plan`], and runs it once as a [`Run`].
//!
//! A run is plain data. It knows nothing of threads, files or the wall clock.

mod engine;
mod plan;
mod run;
mod span;

pub use plan::Plan;
pub use run::{LimitHit, Limits, Run, Setup};
pub use span::{Span, SpanKind, Tracing};

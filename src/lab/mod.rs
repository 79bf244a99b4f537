//! Many runs: replications, their statistics, checks, sweeps and the questions built on them.
//!
//! A [`Scenario`] compiles to a [`Trial`], whose replications make an [`Outcome`].

mod archive;
mod backlog;
mod caution;
mod checks;
mod error;
mod estimate;
mod experiment;
mod monitor;
mod outcome;
mod record;
mod scenario;
mod sweep;
mod trial;
mod verification;
mod warmup;

pub use archive::{Archive, Shards};
pub use caution::Caution;
pub use checks::{CheckResult, Failure, Requirement};
pub use error::Error;
pub use estimate::{Estimate, Proportion};
pub(crate) use experiment::to_ron;
pub use experiment::{Experiment, Question, SCHEMA};
pub use monitor::Monitor;
pub use outcome::{Curve, Outcome, Replication, Status, Strain};
pub use record::Record;
pub use scenario::{Scenario, Settings};
pub use sweep::{Cell, Grid, Influence, Shard, Survey, Sweep, Swept, in_order};
pub use trial::Trial;
pub use verification::{Verification, Verified};

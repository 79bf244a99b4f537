//! The one flat namespace of metrics: what is measured, what it means, and what it is called.

mod catalogue;
mod formula;
mod roster;

pub use catalogue::{Definition, ScopeKind, Unit};
pub use formula::{Counter, Formula, Level, Sample, Statistic, Sum, Term};
pub use roster::{Roster, Scope};

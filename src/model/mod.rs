//! The vocabulary: what a model can say, and how its text becomes those types.

pub mod metric;
mod problem;
mod vocabulary;

pub use problem::Problem;
pub use vocabulary::*;

//! Recording over several windows, time series of a fixed length, and their summaries.

mod measurements;

pub use measurements::{Measurements, Recording, Series, Summary};

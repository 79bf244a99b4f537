//! A deterministic discrete-event simulator and policy lab for backpressure.

#[cfg(feature = "gui")]
pub mod app;
pub mod cli;
pub mod files;
pub mod kernel;
pub mod lab;
pub mod metrics;
pub mod model;
pub mod report;
pub mod sim;

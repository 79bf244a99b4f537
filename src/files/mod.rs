//! Models and arrival logs from disk, and the store of results.

mod logs;
mod models;

pub use logs::{LogShelf, load_logs, parse_log};
pub use models::{ModelFile, built_in_model, built_in_models, load_model};

//! Models and arrival logs from disk, and the store of results.

mod logs;

pub use logs::{LogShelf, load_logs, parse_log};

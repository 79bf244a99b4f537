//! Integration tests: one binary, with a file per behaviour.

mod arrival_logs;
mod model_text;
#[cfg(feature = "gui")]
mod window;

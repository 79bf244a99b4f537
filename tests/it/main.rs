//! Integration tests: one binary, with a file per behaviour.

mod arrival_logs;
mod checks;
mod command_line;
mod documented_commands;
mod import;
mod model_text;
mod program;
mod saved_results;
mod statistics;
mod sweeps;
#[cfg(feature = "gui")]
mod window;

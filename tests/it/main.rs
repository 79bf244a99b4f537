//! Integration tests: one binary, with a file per behaviour.

mod answers;
mod arrival_logs;
mod built_in_models;
mod checks;
mod command_line;
mod documented_commands;
mod engine;
mod import;
mod layers;
mod lessons;
mod program;
mod saved_results;
mod statistics;
mod sweeps;
mod text;
mod validation_models;
#[cfg(feature = "gui")]
mod window;

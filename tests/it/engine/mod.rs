//! The engine against theory and cases worked on paper, through its public interface only.

mod arrivals;
mod audit;
mod callers;
mod cancellation;
mod credits;
mod determinism;
mod distributions;
mod door;
mod events;
mod hedges;
mod instants;
mod joins;
mod ladders;
mod messages;
mod metrics;
mod mistakes;
mod pools;
mod queues;
mod replicas;
mod retries;
mod retry_budgets;
mod steps;
mod streams;
pub mod support;
mod task_budgets;
mod theory;
mod tokens;

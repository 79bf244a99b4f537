//! Finds a backlog that no longer grows but was never cleared, as after a batch, a burst or the busy part of a trace.
//!
//! Only work that waits counts. Work in progress is no backlog, however long it takes.

use crate::lab::{Estimate, Outcome, verdict::parts};

/// The share of the work that may be left waiting.
const SHARE_MAX: f64 = 0.01;

/// A queue is level if it stays within this share of its last length.
const LEVEL: f64 = 0.2;

/// Some work and what is left of it, as means over replications.
struct Flow {
    /// How much came in the window.
    offered: f64,
    /// How much of that came in the last quarter.
    lately: f64,
    /// How much waited throughout the last eighth.
    left: f64,
    /// How much was open in each eighth.
    eighths: [f64; 8],
}

impl Flow {
    fn is_behind(&self) -> bool {
        // A stable queue stays below the reach of a random walk, √(2n) over n arrivals.
        let chance = (2.0 * 4.0 * self.lately).sqrt();
        // A full bounded queue or a closed loop may be long, but it turns over, so its latency is seen in full.
        let last = self.eighths[7];
        let level = self.eighths[4..].iter().all(|open| (open - last).abs() <= (LEVEL * last).max(chance));
        self.left > (SHARE_MAX * self.offered).max(chance).max(1.0) && !(level && self.lately >= self.left)
    }
}

/// How many requests were left waiting, if they are a backlog: for all work together, or for any one client.
///
/// `waiting` has, for each replication, the requests that wait at each step of the window.
pub(super) fn leftover(outcome: &Outcome, waiting: &[Vec<f64>]) -> Option<f64> {
    let (roster, ending) = (outcome.trial.plan.roster(), outcome.trial.ending()?);
    let mean = |window, name: String| Estimate::of(outcome.values(window, roster.metric(&name)?)).mean;
    let throughout = |steps: &Vec<f64>| steps[steps.len() * 7 / 8..].iter().copied().reduce(f64::min);
    let left = Estimate::of(waiting.iter().map(throughout)).mean?;
    let flow = |count: String, left, runs: Vec<[f64; 8]>| {
        let eighths = std::array::from_fn(|eighth| runs.iter().map(|run| run[eighth]).sum::<f64>() / runs.len() as f64);
        Some(Flow { offered: mean(0, count.clone())?, lately: mean(ending, count)?, left, eighths })
    };
    let of_client = |scope: usize| {
        let prefix = &roster.scopes()[scope].prefix;
        let open = outcome.replications.iter().filter_map(|run| run.measurements.windows.first()?.backlog.get(scope));
        flow(format!("{prefix}.offered"), left.min(mean(0, format!("{prefix}.unfinished"))?), open.copied().collect())
    };
    let requests = flow("total.attempts".into(), left, waiting.iter().map(|steps| parts(steps)).collect());
    let clients = (0..outcome.trial.model.clients.len()).filter_map(of_client);
    requests.into_iter().chain(clients).find(Flow::is_behind).map(|flow| flow.left)
}

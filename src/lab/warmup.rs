//! Finds how much of a run to leave out as warm-up.

use super::{Error, Monitor, Scenario};
use crate::model::Time;

const STEPS: usize = 200;

impl Scenario {
    /// The same scenario, measured from when its open tasks have settled in a pilot run.
    ///
    /// The warm-up ends by the model's first event, and by half of the run.
    pub fn warmed_up(&self, monitor: &Monitor) -> Result<Self, Error> {
        let mut pilot = self.compile()?;
        let open = pilot.metric("total.open.mean")?;
        pilot.watch([open], STEPS);
        let (start, end) = (pilot.window().start, pilot.window().end);
        let first_event = pilot.model.events.iter().map(|event| event.at).filter(|&at| at > Time(0)).min();
        let curve = pilot.run(monitor)?.curve(open).unwrap_or_default();
        let calm = curve.ends.partition_point(|&step_end| step_end <= first_event.unwrap_or(end).min(end));
        let levels: Vec<f64> = curve.points[..calm].iter().filter_map(|point| point.mean).collect();
        let settled = steps_to_drop(&levels).checked_sub(1).map_or(Time(0), |step| curve.ends[step]);
        let mut scenario = self.clone();
        scenario.settings.window = Some(settled.max(start)..end);
        Ok(scenario)
    }
}

/// White's marginal standard error rule (MSER): drop the start that leaves the best-known mean.
fn steps_to_drop(levels: &[f64]) -> usize {
    let error = |dropped: usize| {
        let kept = &levels[dropped..];
        let mean = kept.iter().sum::<f64>() / kept.len() as f64;
        kept.iter().map(|level| (level - mean).powi(2)).sum::<f64>() / (kept.len() as f64).powi(2)
    };
    (0..=levels.len() / 2).min_by(|&a, &b| error(a).total_cmp(&error(b))).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_is_dropped_and_a_level_kept() {
        let ramp: Vec<f64> = (0..100).map(|step| f64::from(step.min(20))).collect();
        assert_eq!(steps_to_drop(&ramp), 20);
        assert_eq!(steps_to_drop(&[4.0; 100]), 0);
        assert_eq!(steps_to_drop(&[]), 0);
    }
}

//! The load at which a system fails with no trigger, and the far lower one at which a collapse ends.

use super::{Odds, axes, map::Grid};
use crate::{
    lab::{
        Error, Monitor, Scenario,
        search::Line,
        verdict::{Case, replicate},
    },
    model::{Override, Time},
};
use serde::Serialize;

const PRECISION: f64 = 0.03;

/// Two values of the model's `load`. Between them, a system that works keeps working and one that has collapsed stays so.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Hysteresis {
    /// On the way up: the least at which most runs fail with no trigger. None if they still work at 32 times its own.
    pub fails_at: Option<f64>,
    /// On the way down: the most at which most collapsed runs start to recover. It is 0 if no cut in load helps, and
    /// none if nothing on the map collapsed.
    pub recovers_at: Option<f64>,
}

/// What most of up to three replications say. The third is asked only if the first two differ.
fn by_majority(numbers: &[u32], test: impl Fn(u32) -> Result<bool, Error> + Sync) -> Result<bool, Error> {
    let [first, second, rest @ ..] = numbers else { return test(numbers[0]) };
    let (first, second) = rayon::join(|| test(*first), || test(*second));
    match (first?, second?, rest.first()) {
        (first, second, Some(&third)) if first != second => test(third),
        (first, ..) => Ok(first),
    }
}

pub(super) fn fails_at(scenario: &Scenario, own: f64, monitor: &Monitor) -> Result<Option<f64>, Error> {
    let numbers = Vec::from_iter(0..scenario.settings.replications.min(3));
    let copes = |load: f64| {
        let case = Case::coarse(&scenario.with(&[Override::new("load", load.to_string())])?)?;
        by_majority(&numbers, |number| {
            Ok(!case.fails_by_itself(number, &replicate(&case.calm, number, monitor)?, monitor)?)
        })
    };
    // From the model's own load, by doubling or halving, to the first on the other side.
    let works = copes(own)?;
    let (mut near, factor) = (own, if works { 2.0 } else { 0.5 });
    for _ in 0..5 {
        let far = near * factor;
        if copes(far)? != works {
            let (low, high) = (near.min(far), near.max(far));
            return Ok(Some(Line { low, high, whole: false, precision: PRECISION }.narrow([low, high], copes)?[1]));
        }
        near = far;
    }
    Ok((!works).then_some(near))
}

/// Takes the cell with the most collapses, lets them take hold, and then thins the traffic for good.
pub(super) fn recovers_at(grid: &Grid, cells: &[Vec<Odds>]) -> Result<Option<f64>, Error> {
    let places = (0..cells.len()).flat_map(|row| (0..cells[row].len()).map(move |column| (row, column)));
    let most = places.map(|(row, column)| (cells[row][column].tipped(), row, column));
    let most =
        most.filter(|cell| !cell.0.is_empty()).max_by_key(|(numbers, row, _)| (numbers.len(), std::cmp::Reverse(*row)));
    let Some((numbers, row, column)) = most else { return Ok(None) };

    let (scenario, load) = (grid.scenario_at(row, column)?, grid.loads[row]);
    let case = Case::coarse(&scenario)?;
    let quiet = case.trigger_ends().into_iter().max().unwrap_or_default().min(case.horizon());
    let at = Time(quiet.0 + (case.horizon().0 - quiet.0) / 5);
    let recovers = |lower: f64| {
        let relief = axes::load_events(&case.actual.model, at, None, lower / load);
        let relieved = Case::coarse(&axes::with_events(&scenario, &case.actual.model, relief)?)?;
        by_majority(&numbers, |number| Ok(!relieved.hear(number, grid.monitor)?.0.verdict.is_stuck()))
    };
    let least = load / 64.0;
    if !recovers(least)? {
        return Ok(Some(0.0));
    }
    Ok(Some(Line { low: least, high: load, whole: false, precision: PRECISION }.narrow([least, load], recovers)?[0]))
}

//! Tells a backlog that is still growing from one that only wanders.
//!
//! A queue at exactly its capacity is a random walk: with Poisson arrivals and exponential work, its change over `n`
//! arrivals has a variance of about `2n`. A stable queue moves less. So a rise well beyond that is growth, and so is a
//! smaller one that is too steady to be chance. Either counts only if it has not levelled off by the end.

use super::Estimate;

/// One client's open tasks in one replication.
#[derive(Clone, Copy, Debug)]
pub(super) struct Backlog {
    /// The mean in each eighth of the window.
    pub eighths: [f64; 8],
    /// The number at the window's end.
    pub last: f64,
    /// The tasks started in the window.
    pub offered: f64,
}

/// How many standard errors make a rise in the mean over replications real.
const TOGETHER: f64 = 3.0;
/// The same for one replication among many, where there are many more chances to be fooled.
const ALONE: f64 = 6.0;
/// The least share of arrivals that a steady rise must keep. Open tasks also rise, far more slowly, with a rising load.
const KEPT_MIN: f64 = 0.005;

/// By how many tasks the backlog rises per eighth of the window, if it is still growing at the end.
pub(super) fn growth(runs: &[Backlog]) -> Option<f64> {
    let alone = || runs.chunks(1).filter_map(|run| beyond_chance(run, ALONE)).reduce(f64::max);
    beyond_chance(runs, TOGETHER).or_else(alone).or_else(|| steady(runs))
}

/// The mean change from one eighth to a later one.
fn rise(runs: &[Backlog], from: usize, to: usize) -> Estimate {
    Estimate::of(runs.iter().map(|run| Some(run.eighths[to] - run.eighths[from])))
}

fn arrivals(runs: &[Backlog], eighths: usize) -> f64 {
    runs.iter().map(|run| run.offered).sum::<f64>() / runs.len() as f64 * eighths as f64 / 8.0
}

/// The standard error of a random walk's mean change over this many eighths.
fn wander(runs: &[Backlog], eighths: usize) -> f64 {
    (2.0 * arrivals(runs, eighths) / runs.len() as f64).sqrt()
}

fn beyond_chance(runs: &[Backlog], errors: f64) -> Option<f64> {
    // Growth may have begun at the start, half way, or only just now.
    [6, 4, 0].into_iter().find_map(|from| {
        let rise = rise(runs, from, 7);
        let noise = wander(runs, 7 - from).max(rise.standard_error().unwrap_or(0.0));
        let pace = rise.mean? / (7 - from) as f64;
        (rise.mean? > (errors * noise).max(1.0) && goes_on(runs, pace)).then_some(pace)
    })
}

fn steady(runs: &[Backlog]) -> Option<f64> {
    [(0, 6.0), (3, 12.0)].into_iter().find_map(|(from, errors)| {
        let steps = Estimate::of((from..7).map(|eighth| rise(runs, eighth, eighth + 1).mean));
        let pace = steps.mean?;
        let least = (errors * steps.standard_error()?).max(KEPT_MIN * arrivals(runs, 1)).max(1.0);
        (pace > least && goes_on(runs, pace)).then_some(pace)
    })
}

/// False if the backlog has clearly slowed to under a third of this pace, or is falling at the very end.
fn goes_on(runs: &[Backlog], pace: f64) -> bool {
    let at_most = |change: Estimate, margins: f64| {
        change.mean.unwrap_or(0.0) + margins * change.margin().unwrap_or_else(|| 2.0 * wander(runs, 1))
    };
    let closing = Estimate::of(runs.iter().map(|run| Some(run.last - run.eighths[7])));
    let since_half_way = rise(runs, 4, 7).mean.unwrap_or(0.0).max(2.0 * rise(runs, 6, 7).mean.unwrap_or(0.0));
    since_half_way >= pace && at_most(rise(runs, 6, 7), 1.0) >= pace / 3.0 && at_most(closing, 2.0) >= -1.0
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::SplitMix64;

    /// An M/M/1 queue from empty, as a chain whose every step is an arrival or a chance to depart.
    fn queue(load: f64, services: f64, random: &mut SplitMix64) -> Backlog {
        let steps = (services * (1.0 + load) / 8.0) as usize;
        let mut run = Backlog { eighths: [0.0; 8], last: 0.0, offered: 0.0 };
        for step in 0..8 * steps {
            let arrives = random.random_bool(load / (1.0 + load));
            run.offered += f64::from(arrives);
            run.last = (run.last + if arrives { 1.0 } else { -1.0 }).max(0.0);
            run.eighths[step / steps] += run.last / steps as f64;
        }
        run
    }

    /// In how many of 200 experiments growth is found.
    fn found(load: f64, services: f64, replications: usize) -> usize {
        let mut random = SplitMix64::seed_from_u64(7);
        let mut experiment = || Vec::from_iter((0..replications).map(|_| queue(load, services, &mut random)));
        (0..200).filter(|_| growth(&experiment()).is_some()).count()
    }

    #[test]
    fn a_stable_queue_at_ninety_percent_is_not_growing() {
        for services in [300.0, 1000.0, 5000.0] {
            for replications in [1, 2, 8] {
                assert!(found(0.9, services, replications) <= 1, "{services} services, {replications} replications");
            }
        }
    }

    #[test]
    fn five_percent_too_much_is_growing() {
        assert!(found(1.05, 3000.0, 8) >= 180);
        assert!(found(1.05, 10_000.0, 8) >= 198);
    }

    #[test]
    fn one_replication_at_twice_capacity_is_growing() {
        assert!(found(2.0, 300.0, 1) >= 198);
    }

    fn shaped(eighths: [f64; 8], last: f64) -> Backlog {
        Backlog { eighths, last, offered: 1000.0 }
    }

    #[test]
    fn a_slow_rise_without_noise_is_growing() {
        assert_eq!(growth(&[shaped([3., 9., 15., 21., 27., 33., 39., 45.], 48.)]), Some(6.0));
    }

    #[test]
    fn a_backlog_that_has_levelled_off_or_is_draining_is_not() {
        assert_eq!(growth(&[shaped([50., 150., 250., 350., 450., 500., 500., 500.], 500.); 4]), None);
        assert_eq!(growth(&[shaped([1., 1., 1., 1., 1., 500., 400., 300.], 250.); 4]), None);
        assert_eq!(growth(&[shaped([1., 1., 1., 1., 1., 1., 1., 200.], 1.); 4]), None);
    }

    #[test]
    fn one_runaway_replication_is_not_hidden_by_the_others() {
        let mut runs = vec![shaped([2.0; 8], 2.0); 7];
        runs.push(shaped([2., 2., 60., 180., 300., 420., 540., 660.], 720.));
        assert_eq!(growth(&runs), Some(120.0));
    }
}

//! A run set against the same seed without its triggers: when it was worse, and whether that passed.

use super::{
    Verdict,
    course::{Course, Flow, changes, deviation, mean, parts, rise},
    standing::LOSS_TOLERATED,
};
use crate::model::Time;
use std::ops::Range;

/// Hundreds of steps are tested in each run, so chance must be given a wide berth.
const DEVIATIONS: f64 = 4.0;

/// Student's t at 97.5% for the seven changes between eight parts.
const BEYOND_NOISE: f64 = 2.45;

/// A queue that is pinned at its bound wavers by less than this many, however long it is.
const FALL_MIN: f64 = 10.0;

/// The fewest steps after the triggers from which a trend can be read.
const TREND_STEPS_MIN: usize = 16;

/// How a run ends up, against its calm twin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    NeverWorse,
    /// Back to normal, at most this long after any trigger ended.
    Back(Time),
    Improving,
    /// Still worse, and only a longer run can tell whether it is improving.
    Unclear,
    Stuck,
}

/// One way of being worse.
struct Signal {
    /// By how much, in each step.
    excess: Vec<f64>,
    /// The least excess that anyone would care about.
    material: Vec<f64>,
    /// The deviation of one step's excess by chance.
    noise: f64,
    /// Averaging over more steps than this no longer lessens the noise.
    independent_max: usize,
}

impl Signal {
    fn counts(excess: Vec<f64>, material: Vec<f64>, calm: &[f64]) -> Self {
        Self { excess, material, noise: deviation(&changes(calm)), independent_max: 64 }
    }

    fn levels(excess: Vec<f64>, material: Vec<f64>, calm: &[f64]) -> Self {
        Self { excess, material, noise: deviation(calm), independent_max: 2 }
    }

    fn shows(&self, steps: Range<usize>) -> bool {
        let chance = DEVIATIONS * self.noise / (steps.len().clamp(1, self.independent_max) as f64).sqrt();
        mean(&self.excess[steps.clone()]) > mean(&self.material[steps]).max(chance) + 1e-9
    }
}

/// Failures, degraded answers, lost goodput and open tasks, beyond what any extra traffic explains.
fn client_signals(actual: &Flow, calm: &Flow) -> Vec<Signal> {
    let steps = actual.offered.len();
    let each = |value: &dyn Fn(usize) -> f64| (0..steps).map(value).collect::<Vec<_>>();
    let surge = each(&|step| (actual.offered[step] / calm.offered[step].max(1.0)).max(1.0));
    let some_tasks =
        each(&|step| LOSS_TOLERATED * actual.offered[step].max(actual.succeeded[step] + actual.failed[step]));
    let losses = |actual: &[f64], calm: &[f64]| {
        Signal::counts(each(&|step| actual[step] - calm[step] * surge[step]), some_tasks.clone(), calm)
    };
    let mut signals = vec![losses(&actual.failed, &calm.failed), losses(&actual.degraded, &calm.degraded)];
    let rate = mean(&calm.offered);
    if rate > 0.0 {
        let shortfall = each(&|step| calm.succeeded[step] - actual.succeeded[step]);
        signals.push(Signal::counts(shortfall, each(&|step| (0.15 * calm.succeeded[step]).max(0.1)), &calm.succeeded));
        // The tasks of a surge stay open for a while after it: by Little's law, about this many steps.
        let lag = (3.0 * mean(&calm.open) / rate).ceil() as usize;
        let recent = |step: usize| surge[step.saturating_sub(lag)..=step].iter().copied().fold(1.0, f64::max);
        let expected = each(&|step| calm.open[step].max(mean(&calm.open)) * recent(step));
        let excess = each(&|step| actual.open[step] - expected[step]);
        signals.push(Signal::levels(excess, each(&|step| (0.5 * expected[step]).max(1.0)), &calm.open));
    } else if actual.open.last() > Some(&0.0) || actual.retries.iter().sum::<f64>() > actual.offered.iter().sum() {
        // A batch has no calm twin. Its open tasks are just work being done, unless they keep retrying or never end.
        signals.push(Signal::levels(actual.open.clone(), vec![0.0; steps], &[]));
    }
    signals
}

/// Two courses of one seed, compared step by step.
pub(crate) struct Contrast {
    actual: Course,
    calm: Course,
    signals: Vec<Signal>,
    worse: Vec<bool>,
}

impl Contrast {
    /// Compares as far as both courses go.
    pub fn new(actual: &Course, calm: &Course) -> Self {
        let steps = actual.steps().min(calm.steps());
        // A step in which nothing happens says nothing, so sparse traffic gets longer steps.
        let tasks = mean(&calm.total(|flow| &flow.offered));
        let width = if tasks > 0.0 { ((8.0 / tasks) as usize).clamp(1, (steps / 60).max(1)) } else { 1 };
        let (actual, calm) = (actual.coarsened(steps, width), calm.coarsened(steps, width));

        let mut signals: Vec<_> =
            actual.clients.iter().zip(&calm.clients).flat_map(|(a, b)| client_signals(a, b)).collect();
        let material = vec![(0.5 * mean(&calm.backlog())).max(0.5); actual.steps()];
        signals.push(Signal::levels(difference(&actual.waiting, &calm.waiting), material, &calm.waiting));
        let worse = (0..actual.steps()).map(|step| signals.iter().any(|signal| signal.shows(step..step + 1))).collect();
        Self { actual, calm, signals, worse }
    }

    fn worse_over(&self, steps: Range<usize>) -> bool {
        self.signals.iter().any(|signal| signal.shows(steps.clone()))
    }

    /// From the first step in which the run was worse to the last.
    pub fn troubled(&self) -> Option<Range<Time>> {
        let (first, last) = (self.worse.iter().position(|&worse| worse)?, self.worse.iter().rposition(|&worse| worse)?);
        Some(self.time(first)..self.time(last + 1))
    }

    fn time(&self, step: usize) -> Time {
        Time::from_seconds(step as f64 * self.actual.step)
    }

    /// How it ends, given when each trigger is over.
    pub fn ending(&self, trigger_ends: &[Time]) -> Ending {
        let end = self.worse.len();
        let ever_worse = [1, 4, 16].into_iter().any(|width| (width..=end).any(|to| self.worse_over(to - width..to)));
        if !ever_worse {
            return Ending::NeverWorse;
        }
        let quiet = self.actual.step_from(trigger_ends.iter().copied().max().unwrap_or_default());
        if self.is_back(quiet..end) {
            let mut ends = trigger_ends.to_vec();
            ends.sort_unstable();
            // Trouble that runs on past a later trigger is counted from that one.
            let nexts = ends.iter().skip(1).chain([&Time::MAX]);
            let delays = ends.iter().zip(nexts).filter_map(|(&over, &next)| {
                Some(if next == Time::MAX { self.back_at(over) } else { self.first_lull(over) })
                    .filter(|&back| back < next)
                    .map(|back| Time(back.0.saturating_sub(over.0)))
            });
            return Ending::Back(delays.max().unwrap_or_default());
        }
        self.trend(quiet..end)
    }

    /// The stretches of at least so many steps in a row that were worse. A single step may well be chance.
    fn episodes(&self, steps: Range<usize>, shortest: usize) -> Vec<Range<usize>> {
        let mut start = steps.start;
        let stretches = self.worse[steps].chunk_by(|a, b| a == b).map(|stretch| {
            start += stretch.len();
            (stretch[0], start - stretch.len()..start)
        });
        stretches.filter(|(worse, steps)| *worse && steps.len() >= shortest).map(|(_, steps)| steps).collect()
    }

    fn is_back(&self, after: Range<usize>) -> bool {
        if after.len() < 4 {
            return false;
        }
        let late = after.start + after.len() / 2..after.end;
        let often_worse = self.worse[late.clone()].iter().filter(|&&worse| worse).count() * 4 >= late.len();
        if !often_worse && !self.worse_over(late) {
            return true;
        }
        // A lull in a crash loop or under a flapping breaker is no recovery: the calm must outlast the earlier lulls.
        [2, 1].into_iter().any(|shortest| {
            let episodes = self.episodes(after.clone(), shortest);
            let lull = episodes.windows(2).map(|pair| pair[1].start - pair[0].end).max().unwrap_or(0);
            let calm = episodes.last().map_or(after.start, |episode| episode.end)..after.end;
            let lasting = calm.len() >= (after.len() / 20).max(2 * lull).max(3);
            lasting && !episodes.is_empty() && !self.worse_over(calm.start + calm.len() / 2..calm.end)
        })
    }

    /// When the run is first no worse, from a time on. Before another trigger, later trouble may be that one's.
    fn first_lull(&self, over: Time) -> Time {
        let first = self.actual.step_from(over);
        let worse = self.worse[first..].iter().take_while(|&&worse| worse).count();
        if worse == 0 { over } else { self.time(first + worse) }
    }

    /// When the first lasting calm after a time begins.
    fn back_at(&self, over: Time) -> Time {
        let first = self.actual.step_from(over);
        // The first harm may come well after its trigger, as when a batch takes a while to fill something up.
        let onset = self.worse.iter().position(|&worse| worse).unwrap_or(0).max(first);
        let mut back = if self.worse.get(onset) == Some(&true) { onset + 1 } else { first };
        for episode in self.episodes(first..self.worse.len(), 2) {
            if episode.start > back + (back - first).max(20).min((self.worse.len() - first) / 4 + 2) {
                break;
            }
            back = back.max(episode.end);
        }
        if back == first { over } else { self.time(back) }
    }

    fn trend(&self, after: Range<usize>) -> Ending {
        if after.len() < TREND_STEPS_MIN {
            return Ending::Unclear;
        }
        let succeeded = |course: &Course| course.total(|flow| &flow.succeeded);
        let backlog = &difference(&self.actual.backlog(), &self.calm.backlog())[after.clone()];
        let (served, usual) = (succeeded(&self.actual), succeeded(&self.calm));
        let typical = mean(&usual).max(1e-9);
        let shortfall = &Vec::from_iter(after.clone().map(|step| 1.0 - served[step] / usual[step].max(typical)));
        let quarters = self.excess_by_quarter(after.clone());
        let sinks = quarters[..3].iter().any(|&earlier| earlier - quarters[3] > (0.015 * earlier).clamp(0.0, FALL_MIN));
        let late = after.len() / 2;
        let falls = |series: &[f64], by: f64| {
            let quarters = parts::<4>(series);
            quarters[..3].iter().any(|&earlier| earlier > 0.0 && quarters[3] < (1.0 - by) * earlier)
        };
        let rising = rise(&backlog[late..]);
        // The gap also narrows when the calm run's backlog grows. A run that serves next to nothing must shed its own.
        let own = &self.actual.backlog()[after.clone()];
        let gains = self.goodput_kept(self.last_stretch()) >= 0.1 || rise(&own[late..]) < -BEYOND_NOISE;
        if rising < -BEYOND_NOISE && falls(backlog, 0.001) && gains {
            Ending::Improving
        } else if rising > BEYOND_NOISE {
            Ending::Stuck
        } else if rise(&shortfall[late..]) < -BEYOND_NOISE && falls(shortfall, 0.1) {
            Ending::Improving
        } else if sinks || falls(shortfall, 0.1) || !self.is_losing(after.start + late..after.end) {
            Ending::Unclear
        } else {
            Ending::Stuck
        }
    }

    /// The extra backlog in each quarter of some steps. Where most of it is queued, only that counts: open tasks come
    /// and go at random, even around a queue that is pinned at its bound.
    fn excess_by_quarter(&self, steps: Range<usize>) -> [f64; 4] {
        let backlog = &difference(&self.actual.backlog(), &self.calm.backlog())[steps.clone()];
        let queued = &difference(&self.actual.waiting, &self.calm.waiting)[steps];
        parts(if mean(queued) > 0.5 * mean(backlog) { queued } else { backlog })
    }

    /// Whether the backlog fell in each quarter of the time since it peaked, and not just at first.
    fn keeps_falling(&self) -> bool {
        let backlog = self.actual.backlog();
        let peak = (0..backlog.len()).max_by(|&a, &b| backlog[a].total_cmp(&backlog[b])).unwrap_or(0);
        let quarters = self.excess_by_quarter(peak..backlog.len());
        let lately = quarters[1] - quarters[3];
        quarters.is_sorted_by(|a, b| a > b) && lately > (0.25 * (quarters[0] - quarters[3])).max(2.0 * FALL_MIN)
    }

    /// Whether goodput is down. A backlog that costs no goodput is nearly always on its way out.
    fn is_losing(&self, steps: Range<usize>) -> bool {
        self.goodput_kept(steps) < 1.0 - LOSS_TOLERATED
    }

    fn goodput_kept(&self, steps: Range<usize>) -> f64 {
        let successes = |course: &Course| mean(&course.total(|flow| &flow.succeeded)[steps.clone()]);
        successes(&self.actual) / successes(&self.calm)
    }

    /// Whether the run has been worse nearly all through its last stretch.
    pub fn is_mired(&self) -> bool {
        let last = &self.worse[self.last_stretch()];
        last.iter().filter(|&&worse| worse).count() * 10 >= last.len() * 9
    }

    fn last_stretch(&self) -> Range<usize> {
        self.worse.len() * 85 / 100..self.worse.len()
    }

    /// The verdict for an ending, where the run cannot be made any longer.
    pub fn verdict(&self, ending: Ending) -> Verdict {
        match ending {
            Ending::NeverWorse => Verdict::Healthy,
            Ending::Back(_) => Verdict::Recovered,
            Ending::Improving => Verdict::Draining,
            Ending::Unclear if self.goodput_kept(self.last_stretch()) > 1.0 - LOSS_TOLERATED => Verdict::Draining,
            Ending::Unclear if self.keeps_falling() => Verdict::Draining,
            Ending::Unclear | Ending::Stuck => Verdict::Collapsed,
        }
    }

    /// The ending, if it is so plain already that running on would hardly change it.
    pub fn settled(&self, trigger_ends: &[Time]) -> Option<Ending> {
        let end = self.worse.len();
        let quiet = self.actual.step_from(trigger_ends.iter().copied().max().unwrap_or_default());
        let late = quiet + (end - quiet) / 2..end;
        Some(self.ending(trigger_ends)).filter(|ending| match ending {
            _ if end - quiet < TREND_STEPS_MIN => false,
            Ending::NeverWorse | Ending::Back(_) => !self.worse[late.clone()].contains(&true),
            Ending::Stuck => self.goodput_kept(late.clone()) < 0.1,
            Ending::Improving | Ending::Unclear => false,
        })
    }
}

fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

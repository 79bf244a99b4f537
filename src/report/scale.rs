//! Where values fall along a chart's axes, and which of them get a label.

use super::{Axis, Chart, Line, quantity};
use crate::model::metric::Unit;

/// The stretch of values that one axis covers.
#[derive(Clone, Copy)]
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    pub low: f64,
    pub high: f64,
    log: bool,
}

/// The least and the greatest finite value.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> Option<[f64; 2]> {
    values.filter(|value| value.is_finite()).map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

impl<'a> Scale<'a> {
    /// Just covers the points.
    pub fn horizontal(chart: &'a Chart) -> Self {
        let places = chart.lines.iter().flat_map(|line| &line.points).map(|point| point.x);
        let [low, high] = extent(places).unwrap_or([0.0, 1.0]);
        let log = chart.x.log && low > 0.0;
        let [low, high] = match chart.x.categories.len() {
            0 if low == high && log => [low / 2.0, high * 2.0],
            0 if low == high => [low - 0.5, high + 0.5],
            // A time series starts one step after 0, and reads better from 0.
            0 if !log && low > 0.0 && low < high / 20.0 => [0.0, high],
            0 => [low, high],
            count => [-0.5, count as f64 - 0.5],
        };
        Self { axis: &chart.x, low, high, log }
    }

    /// Covers the lines and levels, from zero if linear, up to a round value. Bands widen it only so far: one wild
    /// interval would flatten everything else.
    pub fn vertical(chart: &'a Chart) -> Self {
        let points = || chart.lines.iter().flat_map(|line| &line.points);
        let heights = || points().filter_map(|point| point.height()).chain(chart.levels.iter().map(|level| level.1));
        if let (true, Some([low, high])) = (chart.y.log, extent(heights().filter(|&height| height > 0.0))) {
            let [low, high] = [low.log10().floor(), high.log10().floor() + 1.0].map(|power| 10_f64.powf(power));
            return Self { axis: &chart.y, low, high, log: true };
        }
        let [low, high] = extent(heights().chain([0.0])).unwrap_or_default();
        // A window can see a few more tasks end than start, which is no reason for an axis to pass 100%.
        let high = if chart.y.unit == Unit::Share && high < 1.02 { high.min(1.0) } else { high };
        let band_top = points().filter_map(|point| point.band).map(|band| band[1]).fold(high, f64::max);
        let ceiling = if chart.y.unit == Unit::Share { high.max(1.0) } else { high * 1.5 };
        let high = if high > low { band_top.min(ceiling) } else { 1.0 };
        let step = round_step((high - low) / 5.0, chart.y.unit);
        Self { axis: &chart.y, low: (low / step).floor() * step, high: (high / step - 1e-9).ceil() * step, log: false }
    }

    /// The same scale, ending at the highest point of one line.
    pub fn up_to(&self, line: &Line) -> Self {
        let peak = extent(line.points.iter().filter_map(|point| point.height())).map(|[_, high]| high);
        Self { high: peak.filter(|&peak| peak > self.low).unwrap_or(self.high), ..*self }
    }

    /// How far along a value lies, from 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        let stretch = |value: f64| if self.log { value.max(self.low).ln() } else { value };
        super::findings::depth(stretch(value), [stretch(self.low), stretch(self.high)])
    }

    /// What to call a value.
    pub fn label(&self, value: f64) -> String {
        match self.axis.categories.len() {
            0 => quantity(value, self.axis.unit),
            count => self.axis.categories[(value.round() as usize).min(count - 1)].clone(),
        }
    }

    /// About this many round values.
    pub fn ticks(&self, count: usize) -> Vec<f64> {
        let categories = self.axis.categories.len();
        if categories > 0 {
            return (0..categories).step_by(categories.div_ceil(count * 2)).map(|place| place as f64).collect();
        }
        let inside = |tick: &f64| (self.low * (1.0 - 1e-9)..=self.high * (1.0 + 1e-9)).contains(tick);
        if self.log && self.high / self.low >= 8.0 {
            let powers = self.low.log10().floor() as i32..=self.high.log10().ceil() as i32;
            let decades = powers.clone().count();
            let multiples: &[f64] = if decades <= 3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let powers = powers.step_by(decades.div_ceil(count * 2));
            return powers
                .flat_map(|power| multiples.iter().map(move |m| m * 10_f64.powi(power)))
                .filter(inside)
                .collect();
        }
        let step = round_step((self.high - self.low) / count as f64, self.axis.unit);
        let steps = (self.low / step - 1e-9).ceil() as i64..=(self.high / step + 1e-9).floor() as i64;
        steps.map(|index| index as f64 * step).collect()
    }
}

/// The first round step that is at least this long.
fn round_step(least: f64, unit: Unit) -> f64 {
    let base = if unit == Unit::Seconds && least > 1000.0 { 3600.0 } else { 1.0 };
    let power = base * 10_f64.powf((least / base).log10().floor());
    [1.0, 2.0, 2.5, 5.0].into_iter().map(|m| m * power).find(|&step| step >= least * 0.999).unwrap_or(10.0 * power)
}

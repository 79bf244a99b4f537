//! The range of an axis, and where its round numbers are.

use crate::model::metric::Unit;
use egui::Rangef;

/// A range of values along one side of a chart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// The least and the greatest value shown.
    pub range: [f64; 2],
    /// What the values are in.
    pub unit: Unit,
    /// Whether equal ratios take equal room.
    pub log: bool,
}

impl Axis {
    /// A linear axis of seconds.
    pub fn time(range: [f64; 2]) -> Self {
        Self { range, unit: Unit::Seconds, log: false }
    }

    /// Just the span of these values, with some room if they are all the same.
    pub fn spanning(values: impl Iterator<Item = f64>, unit: Unit, log: bool) -> Self {
        let usable = values.filter(|&value| value.is_finite() && (!log || value > 0.0));
        let [low, high] = usable.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
        let range = match high - low {
            width if width > 0.0 => [low, high],
            0.0 if low > 0.0 => [low / 2.0, high * 2.0],
            0.0 => [low, low + 1.0],
            _ => [f64::from(u8::from(log)) / 10.0, 1.0],
        };
        Self { range, unit, log }
    }

    /// An axis for heights: from zero with some headroom, or over whole decades.
    pub fn covering(values: impl Iterator<Item = f64>, unit: Unit, log: bool) -> Self {
        let [low, high] = Self::spanning(values.chain((!log).then_some(0.0)), unit, log).range;
        let range = match unit {
            _ if log => [10f64.powf(low.log10().floor()).max(high / 1e6), high * 1.5],
            Unit::Share if high <= 1.0 => [0.0, 1.06],
            _ => [low * 1.1, high * 1.1],
        };
        Self { range, unit, log }
    }

    /// A value in the coordinates in which the axis is linear. A log axis has no zero, so it lies on the floor.
    pub fn linear(&self, value: f64) -> f64 {
        if self.log { value.max(self.range[0]).log10() } else { value }
    }

    /// Where a value falls in a stretch of the screen.
    pub fn place(&self, value: f64, screen: Rangef) -> f32 {
        let [low, high] = self.range.map(|end| self.linear(end));
        egui::lerp(screen, ((self.linear(value) - low) / (high - low)) as f32)
    }

    /// The value at a place in a stretch of the screen, kept within the axis.
    pub fn value_at(&self, place: f32, screen: Rangef) -> f64 {
        let [low, high] = self.range.map(|end| self.linear(end));
        let linear = egui::lerp(low..=high, f64::from(((place - screen.min) / screen.span()).clamp(0.0, 1.0)));
        if self.log { 10f64.powf(linear) } else { linear }
    }

    /// About `most` round values within the range, and no more than one over.
    pub fn ticks(&self, most: f32) -> Vec<f64> {
        let ([low, high], most) = (self.range, f64::from(most.max(2.0)));
        let within = |value: &f64| (low - low.abs() * 1e-9..=high + high.abs() * 1e-9).contains(value);
        let decades = (high / low).log10();
        if self.log && decades >= 1.0 {
            let leads: &[f64] = if decades * 3.0 <= most { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let powers = (low.log10().floor() as i32..=high.log10() as i32).step_by((decades / most).ceil() as usize);
            return powers
                .flat_map(|power| leads.iter().map(move |lead| lead * 10f64.powi(power)))
                .filter(within)
                .collect();
        }
        let step = self.round_step((high - low) / most);
        (0..=most as u32 + 1).map(|count| ((low / step).floor() + f64::from(count)) * step).filter(within).collect()
    }

    /// The first round step that is at least this long.
    pub fn round_step(&self, least: f64) -> f64 {
        const CLOCK: [f64; 14] =
            [10., 20., 30., 60., 120., 300., 600., 1200., 1800., 3600., 7200., 21600., 43200., 86400.];
        let on_the_clock = CLOCK.into_iter().find(|&step| self.unit == Unit::Seconds && least > 5.0 && step >= least);
        let decade = 10f64.powf(least.log10().floor());
        let decimal = [1.0, 2.0, 5.0].map(|lead| lead * decade).into_iter().find(|&step| step >= least);
        on_the_clock.or(decimal).unwrap_or(decade * 10.0)
    }

    /// A tick's label, with its unit. A linear axis keeps to one unit throughout.
    pub fn label(&self, value: f64) -> String {
        let size = if self.log { value } else { self.range[0].abs().max(self.range[1].abs()) };
        let span = if self.log { value } else { self.range[1] - self.range[0] };
        let (scale, suffix) = match self.unit {
            _ if value == 0.0 => (1.0, ""),
            Unit::Share => (0.01, "%"),
            Unit::Seconds if size < 1e-3 => (1e-6, " µs"),
            Unit::Seconds if size < 1.0 => (1e-3, " ms"),
            Unit::Seconds if span >= 8.0 * 3600.0 && !self.log => (3600.0, " h"),
            Unit::Seconds if span >= 900.0 && !self.log => (60.0, " min"),
            Unit::Seconds => (1.0, " s"),
            _ if size >= 2e6 => (1e6, "M"),
            _ if size >= 5e3 => (1e3, "k"),
            _ => (1.0, ""),
        };
        let unit = match self.unit {
            Unit::PerSecond if value != 0.0 => "/s",
            Unit::Times if value != 0.0 => "×",
            _ => "",
        };
        format!("{}{suffix}{unit}", (value / scale) as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, most: f32) -> Vec<String> {
        axis.ticks(most).into_iter().map(|tick| axis.label(tick)).collect()
    }

    #[test]
    fn ticks_are_round_and_carry_their_unit() {
        assert_eq!(labels(Axis::time([0.0, 300.0]), 3.0), ["0", "120 s", "240 s"]);
        assert_eq!(labels(Axis::time([0.0, 3600.0]), 2.0), ["0", "30 min", "60 min"]);
        assert_eq!(labels(Axis::time([0.0, 0.35]), 4.0), ["0", "100 ms", "200 ms", "300 ms"]);
        assert_eq!(labels(Axis::covering([0.4].into_iter(), Unit::Share, false), 3.0), ["0", "50%", "100%"]);
    }

    #[test]
    fn a_log_axis_skips_zeros_and_marks_decades() {
        let axis = Axis::covering([0.0, 0.03, 8.0].into_iter(), Unit::Seconds, true);
        assert_eq!(labels(axis, 4.0), ["10 ms", "100 ms", "1 s", "10 s"]);
        let screen = Rangef::new(0.0, 100.0);
        assert!((axis.value_at(axis.place(0.5, screen), screen) - 0.5).abs() < 1e-5);
    }

    #[test]
    fn an_axis_over_nothing_still_has_a_width() {
        for (values, log) in [(vec![], false), (vec![], true), (vec![0.0], false), (vec![f64::INFINITY], true)] {
            let [low, high] = Axis::covering(values.into_iter(), Unit::Count, log).range;
            assert!(low.is_finite() && high.is_finite() && low < high);
        }
    }
}

//! The numbers in a model that are worth turning, for sliders and sweeps.

use crate::model::{Axis, Document, Interval, Model, Scalar, Setting, metric::Unit};
use std::collections::VecDeque;

/// A model with no knobs gets sliders for this many of its numbers.
const MAIN_MAX: usize = 10;

/// A knob or a field, with a range for it.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// What to call it.
    pub label: String,
    /// What it sets, and what that means.
    pub help: String,
    /// Its path, and its range or its choices.
    pub axis: Axis,
}

impl Parameter {
    /// The model's knobs or, if it has none, its first few numbers.
    pub fn main(document: &Document, model: &Model) -> Vec<Self> {
        match Self::knobs(document, model) {
            knobs if knobs.is_empty() => Self::numbers(document, MAIN_MAX),
            knobs => knobs,
        }
    }

    /// The knobs, the choice of variant, and then every number that the model gives.
    pub fn all(document: &Document, model: &Model) -> Vec<Self> {
        let values = ["base".into()].into_iter().chain(model.variants.keys().cloned()).collect();
        let axis = Axis { path: "variant".into(), values, interval: None, scalar: None };
        let variants = Self { label: "Variant".into(), help: "The model as written, and each variant.".into(), axis };
        let variants = Vec::from_iter((!model.variants.is_empty()).then_some(variants));
        [Self::knobs(document, model), variants, Self::numbers(document, usize::MAX)].concat()
    }

    /// In the order in which the author wrote them.
    fn knobs(document: &Document, model: &Model) -> Vec<Self> {
        let knob = |entry: Setting| {
            let (name, knob) = model.knobs.get_key_value(&entry.label)?;
            let label = knob.label.clone().unwrap_or_else(|| name.replace('_', " "));
            let help = help(&knob.paths.join("\n"), &document.get(name).ok()?);
            Some(Self { label, help, axis: document.knob_axis(name).ok()? })
        };
        document.parts("knobs").into_iter().flatten().filter_map(knob).collect()
    }

    fn numbers(document: &Document, most: usize) -> Vec<Self> {
        // The shallowest first: rates, workers and bounds matter more than the details of a step.
        let mut pending: VecDeque<_> = ["load", "clients", "services", "pools", "routines", "policies"]
            .into_iter()
            .filter_map(|path| document.get(path).ok())
            .collect();
        let mut found = Vec::new();
        while let Some(setting) = pending.pop_front().filter(|_| found.len() < most) {
            match Self::around(document, &setting) {
                Some(parameter) => found.push(parameter),
                None => {
                    pending.extend(document.parts(&setting.path).into_iter().flatten().filter(|part| part.is_given))
                }
            }
        }
        found
    }

    /// A range that reaches well to both sides of the value now.
    fn around(document: &Document, setting: &Setting) -> Option<Self> {
        let (scalar, now, [least, most]) = (setting.scalar?, setting.number?, setting.content.bounds());
        let (low, high, log) = match scalar {
            _ if most <= 1.0 => (least.max(0.0), most, false),
            Scalar::Integer if now <= 16.0 => (least.max(now.min(0.0)), (now * 4.0).max(8.0), false),
            Scalar::Integer => ((now / 10.0).ceil(), now * 10.0, true),
            _ if now <= 0.0 => (now, 1.0, false),
            Scalar::Time => (now / 10.0, now * 10.0, true),
            _ => (now / 4.0, now * 4.0, true),
        };
        let interval = Interval { low, high: high.min(most), log, scalar };
        let axis = Axis {
            path: setting.path.clone(),
            values: interval.spread(2),
            interval: Some(interval),
            scalar: Some(scalar),
        };
        Some(Self { label: label(document, &setting.path), help: help(&setting.path, setting), axis })
    }
}

/// A path in plain words: `services.api.work.0.mean` is "api busy mean".
fn label(document: &Document, path: &str) -> String {
    let parts: Vec<_> = path.split('.').collect();
    let word = |place: usize| match parts[place] {
        "work" | "arrivals" => None,
        _ if place == 0 && parts.len() > 1 => None,
        position if position.parse::<usize>().is_ok() => {
            let step = document.get(&parts[..=place].join(".")).ok()?.alternative;
            Some(step.map_or(position.into(), |step| step.name.to_lowercase()))
        }
        name => Some(name.replace('_', " ")),
    };
    (0..parts.len()).filter_map(word).collect::<Vec<_>>().join(" ")
}

fn help(paths: &str, setting: &Setting) -> String {
    format!("{}\n{paths}", setting.field.map_or("", |field| field.help)).trim_start().into()
}

/// The unit in which to show a parameter's values.
pub fn unit(scalar: Option<Scalar>) -> Unit {
    match scalar {
        Some(Scalar::Time) => Unit::Seconds,
        Some(Scalar::Rate) => Unit::PerSecond,
        _ => Unit::Size,
    }
}

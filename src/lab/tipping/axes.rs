//! The loads and trigger sizes to map, where the user has not chosen them.

use crate::{
    lab::{Error, Scenario, Trigger, draft::Draft, search::shortened, verdict::arrivals_end},
    model::{Amount, Arrivals, Axis, Effect, Event, Model, Override, Scalar, Time, Vary},
};

const ROWS: u32 = 20;
const COLUMNS: u32 = 12;
const ADDED: &str = "added-burst";

/// A scenario with a trigger whose size can be set.
pub(super) struct Sized {
    pub scenario: Scenario,
    pub trigger: Axis,
    pub added: Option<[Time; 2]>,
}

pub(super) fn given_loads(scenario: &Scenario, text: &str) -> Result<Vec<f64>, Error> {
    let axis = scenario.document.axis(&Vary { path: "load".into(), values: Some(text.into()) })?;
    let mut loads = axis.values.iter().map(|value| Scalar::Real.read(value)).collect::<Result<Vec<_>, _>>()?;
    loads.sort_by(f64::total_cmp);
    loads.dedup();
    Ok(loads)
}

/// Even steps up to just past the load at which the model fails by itself.
pub(super) fn default_loads(own: f64, fails_at: Option<f64>) -> Vec<f64> {
    let step = fails_at.map_or(4.0 * own, |limit| 1.05 * limit) / f64::from(ROWS);
    let step = shortened(step, step / 25.0);
    (1..=ROWS).map(|row| shortened(f64::from(row) * step, step * 1e-6)).collect()
}

pub(super) fn task_rate(model: &Model) -> Option<f64> {
    let rates = model.clients.values().map(|client| match client.arrivals {
        Arrivals::Poisson { rate } | Arrivals::Constant { rate } | Arrivals::Bursty { rate, .. } => Some(rate.0),
        Arrivals::Batch { .. } => Some(0.0),
        _ => None,
    });
    rates.sum::<Option<f64>>().filter(|&rate| rate > 0.0)
}

/// An event that multiplies the load of each client that keeps coming.
pub(super) fn load_events(model: &Model, at: Time, lasting: Option<Time>, factor: f64) -> Vec<Event> {
    let ongoing = model.clients.iter().filter(|(_, client)| !matches!(client.arrivals, Arrivals::Batch { .. }));
    let effects = ongoing.map(|(name, _)| Effect::Load { client: name.clone(), factor: Amount(factor) });
    effects.map(|effect| Event { name: None, at, lasting, effect }).collect()
}

pub(super) fn with_events(scenario: &Scenario, model: &Model, more: Vec<Event>) -> Result<Scenario, Error> {
    scenario.with(&[Override::typed("events", &[model.events.clone(), more].concat())])
}

pub(super) fn sized_trigger(scenario: &Scenario, given: Option<&str>) -> Result<Sized, Error> {
    let Draft { model, logs, .. } = Draft::of(scenario)?;
    let own = || Trigger::all(&model, &logs).iter().find_map(|trigger| sizes(trigger, &model));
    if let Some(vary) = given.map(String::from).or_else(own) {
        let mut trigger = scenario.document.axis(&vary.parse()?)?;
        if given.is_none() {
            tidy(&mut trigger);
        }
        return Ok(Sized { scenario: scenario.clone(), trigger, added: None });
    }
    let span = arrivals_end(&model, &logs).seconds();
    let [at, lasting] = [span / 5.0, span / 30.0].map(|time| Time::from_seconds(shortened(time, time / 10.0)));
    let bursts = load_events(&model, at, Some(lasting), 2.0);
    let paths: Vec<_> =
        (0..bursts.len()).map(|index| format!("events.{}.effect.factor", model.events.len() + index)).collect();
    let knob = Override::new(format!("knobs.{ADDED}"), format!("(range: \"1.2..8\", paths: {paths:?})"));
    let scenario = with_events(scenario, &model, bursts)?.with(&[knob])?;
    let mut trigger = scenario.document.axis(&format!("{ADDED}=1.2..8:{COLUMNS}:log").parse()?)?;
    tidy(&mut trigger);
    Ok(Sized { scenario, trigger, added: Some([at, lasting]) })
}

/// A range of sizes around a trigger's own, if it passes and has a size.
fn sizes(trigger: &Trigger, model: &Model) -> Option<String> {
    trigger.end?;
    if let Some(client) = trigger.batch() {
        let (Arrivals::Batch { count, .. } | Arrivals::Herd { count, .. }) = model.clients[client].arrivals else {
            return None;
        };
        return Some(format!(
            "clients.{client}.arrivals.count={}..{}:{COLUMNS}:log",
            (count / 8).max(1),
            count.saturating_mul(4)
        ));
    }
    let index = trigger.event()?;
    let event = &model.events[index];
    let path = format!("events.{}", event.name.clone().unwrap_or(index.to_string()));
    let factors = |own: f64| {
        format!("{path}.effect.factor={}..{}:{COLUMNS}:log", 1.0 + (own - 1.0).min(1.0) / 10.0, (2.0 * own).max(5.0))
    };
    Some(match &event.effect {
        Effect::Load { factor, .. } => factors(factor.0),
        Effect::Slow { factor, .. } => factors(factor.0),
        Effect::Cancel { .. } => format!("{path}.effect.share=0.1..1:10"),
        Effect::Flush { .. } => format!("{path}.at={}", event.at),
        _ => {
            let own = event.lasting?.0;
            let longest = (4 * own).min((model.duration.0 - event.at.0) / 3).max(own);
            format!("{path}.lasting={}..{}:{COLUMNS}:log", Time(own.div_ceil(16)), Time(longest))
        }
    })
}

/// Rounds sizes that nobody asked for exactly to two figures or so.
fn tidy(axis: &mut Axis) {
    let (Some(scalar), Some(_)) = (axis.scalar, axis.interval) else { return };
    let numbers = axis.values.iter().filter_map(|value| scalar.read(value).ok());
    axis.values = numbers.map(|number| scalar.write(shortened(number, number / 30.0))).collect();
    axis.values.dedup();
}

//! Which curves each plot shows.

use crate::app::chart::{Chart, Trace, Weight};
use crate::app::{diagram::service_capacity, faults::Fault, look::Palette, results::Results};
use crate::model::{Model, Reason, Step, metric::Definition, metric::Unit};
use crate::report::{Point, quantity};
use egui::Color32;

/// What a plot shows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Load,
    Depth,
    Latency,
    Outcomes,
    Age,
    Saturation,
    /// Any metric, by its full name.
    Metric(String),
}

impl Subject {
    pub const USUAL: [Self; 6] = [Self::Load, Self::Depth, Self::Latency, Self::Outcomes, Self::Age, Self::Saturation];
}

/// Everything that the curves come from.
pub struct Source<'a> {
    pub results: &'a Results,
    pub baseline: Option<&'a Results>,
    pub replication: Option<usize>,
    /// The scope whose tasks to show: a client, or the total.
    pub tasks: String,
    /// The scope whose queue to show: a service or a pool.
    pub queue: String,
    pub palette: &'static Palette,
}

impl Source<'_> {
    /// A plot, and the scope that it is about.
    pub fn chart(&self, subject: &Subject) -> (Chart, &str) {
        let (mut chart, scope) = match subject {
            Subject::Load => (self.load(), &*self.tasks),
            Subject::Latency => (self.latency(), &*self.tasks),
            Subject::Outcomes => (self.outcomes(), &*self.tasks),
            Subject::Depth => (self.depth(), &*self.queue),
            Subject::Age => (self.age(), &*self.queue),
            Subject::Saturation => (self.saturation(), &*self.queue),
            Subject::Metric(name) => (self.any(name), ""),
        };
        chart.spans = Fault::all(self.model()).map(|fault| fault.span).collect();
        (chart, scope)
    }

    fn model(&self) -> &Model {
        &self.results.outcome.trial.model
    }

    fn trace(&self, name: &str, metric: &str, color: Color32, weight: Weight) -> Option<Trace> {
        let definition = self.results.definition(metric)?;
        let split = self.replication.is_none() && self.results.is_split();
        let singles = (0..self.results.finished().min(24)).filter(|_| split);
        let baseline = self.baseline.filter(|_| weight != Weight::Thin);
        Some(Trace {
            help: format!("{metric}\n{}", definition.help),
            singles: singles.map(|number| self.results.curve(metric, Some(number))).collect(),
            baseline: baseline.map(|baseline| baseline.curve(metric, self.replication)).unwrap_or_default(),
            ..Trace::new(name, color, weight, self.results.curve(metric, self.replication))
        })
    }

    fn traces(&self, scope: &str, list: &[(&str, &str, Color32, Weight)]) -> Vec<Trace> {
        let trace = |&(name, metric, color, weight)| self.trace(name, &format!("{scope}.{metric}"), color, weight);
        list.iter().filter_map(trace).collect()
    }

    fn occurs(&self, scope: &str, metric: &str) -> bool {
        let name = format!("{scope}.{metric}");
        std::iter::once(self.results).chain(self.baseline).any(|results| results.peak(&name) > 0.0)
    }

    fn load(&self) -> Chart {
        let list = [
            ("attempts", "attempt_rate", self.palette.retry, Weight::Solid),
            ("offered", "offered_rate", self.palette.load, Weight::Solid),
            ("goodput", "goodput", self.palette.good, Weight::Filled),
        ];
        Chart::new("Load and goodput", Unit::PerSecond, self.traces(&self.tasks, &list))
    }

    fn latency(&self) -> Chart {
        let color = self.palette.latency;
        let list = [
            ("p50", "latency.p50", color.lerp_to_gamma(self.palette.muted, 0.85), Weight::Solid),
            ("p90", "latency.p90", color, Weight::Thin),
            ("p99", "latency.p99", color, Weight::Solid),
        ];
        let mut rules = Vec::new();
        let shown = |name: &String| self.tasks == "total" || self.tasks.strip_prefix("clients.") == Some(name);
        for (_, client) in self.model().clients.iter().filter(|(name, _)| shown(name)) {
            let timeouts = self.model().steps_within(&client.work).into_iter().flat_map(|step| self.timeouts(step));
            rules.extend(
                timeouts.chain(client.deadline.map(|deadline| rule("deadline", deadline.seconds(), Unit::Seconds))),
            );
        }
        Chart {
            rules: distinct(rules),
            ..Chart::new("Latency of successes", Unit::Seconds, self.traces(&self.tasks, &list))
        }
    }

    fn timeouts(&self, step: &Step) -> Vec<(String, f64)> {
        let (Step::Call(call), policies) = (step, &self.model().policies) else { return Vec::new() };
        let layers = call.policies.iter().filter_map(|name| policies.get(name)?.timeout);
        layers.chain(call.timeout).map(|timeout| rule("timeout", timeout.seconds(), Unit::Seconds)).collect()
    }

    fn outcomes(&self) -> Chart {
        let mut list = vec![("ok".to_string(), "succeeded".to_string(), self.palette.good)];
        for &reason in
            Reason::ALL.iter().filter(|reason| self.occurs(&self.tasks, &format!("failed.{}", reason.name())))
        {
            // Reasons of one family keep its hue, and differ in lightness.
            let hue = reason_color(reason, self.palette);
            let shades = [0.0, 0.45, 0.75].map(|shade| hue.lerp_to_gamma(self.palette.text, shade));
            let color = shades.into_iter().find(|&shade| list.iter().all(|entry| entry.2 != shade)).unwrap_or(hue);
            list.push((reason.name().replace('_', " "), format!("failed.{}", reason.name()), color));
        }
        let list: Vec<_> =
            list.iter().map(|(name, metric, color)| (&**name, &**metric, *color, Weight::Filled)).collect();
        let mut traces = self.traces(&self.tasks, &list);
        for trace in &mut traces {
            trace.singles.iter_mut().chain([&mut trace.points]).for_each(|curve| per_second(curve, self.results));
            self.baseline.into_iter().for_each(|baseline| per_second(&mut trace.baseline, baseline));
        }
        Chart::new("Outcomes by reason", Unit::PerSecond, traces)
    }

    fn service(&self) -> Option<&crate::model::Service> {
        self.model().services.get(self.queue.strip_prefix("services.")?)
    }

    fn depth(&self) -> Chart {
        let color = self.palette.queue;
        let mut list =
            vec![("peak", "queue.max", color, Weight::Thin), ("waiting", "queue.mean", color, Weight::Filled)];
        let others = [("unread", "buffered.mean"), ("stored", "stored.mean")];
        let others = others.into_iter().filter(|other| self.occurs(&self.queue, other.1));
        list.extend(
            others.map(|(name, metric)| (name, metric, color.lerp_to_gamma(self.palette.text, 0.6), Weight::Solid)),
        );
        let rules = self.service().and_then(service_capacity).map(|capacity| rule("capacity", capacity, Unit::Count));
        Chart {
            rules: Vec::from_iter(rules),
            ..Chart::new("Queue depth", Unit::Count, self.traces(&self.queue, &list))
        }
    }

    fn age(&self) -> Chart {
        let color = self.palette.queue;
        let list =
            [("oldest", "queue_age.max", color, Weight::Filled), ("longest wait", "wait.max", color, Weight::Filled)];
        let model = self.model();
        let work = model
            .clients
            .values()
            .map(|client| &client.work)
            .chain(model.services.values().map(|service| &service.work));
        let comes_here =
            |step: &&Step| matches!(step, Step::Call(call) if self.queue.strip_prefix("services.") == Some(&call.to));
        let timeouts =
            work.flat_map(|work| model.steps_within(work)).filter(comes_here).flat_map(|step| self.timeouts(step));
        let max_age = self.service().and_then(|service| service.queue.max_age);
        let rules =
            distinct(timeouts.chain(max_age.map(|age| rule("max age", age.seconds(), Unit::Seconds))).collect());
        Chart { rules, ..Chart::new("Queue age", Unit::Seconds, self.traces(&self.queue, &list)) }
    }

    fn saturation(&self) -> Chart {
        if self.service().is_some_and(|service| service.workers.is_none()) {
            let list = [("running", "in_flight.mean", self.palette.load, Weight::Filled)];
            return Chart::new("Concurrency", Unit::Count, self.traces(&self.queue, &list));
        }
        let list = [
            ("busy", "utilization", self.palette.load, Weight::Filled),
            ("wasted", "wasted_ratio", self.palette.failure, Weight::Solid),
        ];
        Chart::new("Saturation", Unit::Share, self.traces(&self.queue, &list))
    }

    fn any(&self, name: &str) -> Chart {
        let Some(definition) = self.results.definition(name) else { return Chart::new(name, Unit::Count, Vec::new()) };
        let trace = self.trace(&definition.name, name, metric_color(definition, self.palette), Weight::Filled);
        let summed = matches!(definition.formula, crate::model::metric::Formula::Total(_));
        let per = if summed { format!(" per {}", quantity(self.results.step(), Unit::Seconds)) } else { String::new() };
        Chart::new(format!("{name}{per}"), definition.unit, Vec::from_iter(trace))
    }
}

fn rule(name: &str, value: f64, unit: Unit) -> (String, f64) {
    (format!("{name} {}", quantity(value, unit)), value)
}

fn distinct(mut rules: Vec<(String, f64)>) -> Vec<(String, f64)> {
    rules.sort_by(|a, b| a.1.total_cmp(&b.1));
    rules.dedup_by_key(|rule| rule.1);
    rules
}

/// Counts per step depend on the step's length, which means nothing to the reader.
fn per_second(curve: &mut [Point], results: &Results) {
    let step = results.step();
    for point in curve {
        point.y = point.y.map(|count| count / step);
        point.band = point.band.map(|band| band.map(|count| count / step));
    }
}

/// Refusals have one colour, and every other bad end another.
pub fn reason_color(reason: Reason, palette: &Palette) -> Color32 {
    let refused = reason.is_overload()
        || matches!(reason, Reason::Policy | Reason::BreakerOpen | Reason::Throttled | Reason::BacklogFull);
    if refused { palette.rejection } else { palette.failure }
}

/// The colour that a metric's meaning has everywhere else.
pub fn metric_color(definition: &Definition, palette: &Palette) -> Color32 {
    let families = [
        (&["goodput", "succe", "served", "completed"][..], palette.good),
        (&["latency", "first_token"], palette.latency),
        (&["queue", "wait", "held", "open", "buffered", "stored"], palette.queue),
        (&["attempt", "amplification", "retries", "repeat", "hedges"], palette.retry),
        (&["reject"], palette.rejection),
        (&["fail", "timeout", "wasted", "expired"], palette.failure),
    ];
    let family = families.into_iter().find(|(stems, _)| stems.iter().any(|stem| definition.name.starts_with(stem)));
    family.map_or(palette.load, |family| family.1)
}

//! A box: a name, and gauges that fill and drain.

use super::{Canvas, LEGIBLE, ROOMY};
use crate::app::look::{bold, regular, widgets::paint_gauge, widgets::paint_text};
use crate::app::{Selection, faults::Fault};
use crate::model::{Service, metric::Unit};
use crate::report::{counted, quantity};
use egui::{Align2, Color32, Rect, Stroke, StrokeKind, vec2};

struct Gauge {
    name: &'static str,
    color: Color32,
    unit: Unit,
    value: Option<f64>,
    full: f64,
}

pub(super) fn paint(canvas: &Canvas, part: &Selection, rect: Rect, selected: bool, lit: bool) {
    let Canvas { painter, palette, to_screen, .. } = canvas;
    let border = match (selected, lit) {
        (true, _) => Stroke::new(2.0, palette.accent),
        (false, true) => Stroke::new(1.0, palette.text),
        (false, false) => Stroke::new(1.0, palette.tint(palette.muted, 0.45)),
    };
    let radius = if matches!(part, Selection::Client(_)) { 16.0 } else { 6.0 } * to_screen.scaling;
    painter.rect(*to_screen * rect, radius, palette.panel, border, StrokeKind::Middle);

    let inner = rect.shrink2(vec2(11.0, 0.0));
    let legible = to_screen.scaling >= LEGIBLE;
    let write = |at, align, text: &str, font, color, width: f32| {
        paint_text(painter, (*to_screen * at, align), text, font, color, width * to_screen.scaling)
    };
    let small = || regular(canvas.text_size(11.0));
    let (size, gauges) = contents(canvas, part);
    if legible {
        let line = vec2(0.0, 16.0);
        let name = write(
            inner.left_top() + line,
            Align2::LEFT_CENTER,
            &part.name(),
            bold(canvas.text_size(13.5)),
            palette.text,
            inner.width(),
        );
        let size = painter.layout_no_wrap(size, small(), palette.muted);
        let place = Align2::RIGHT_CENTER.anchor_size(*to_screen * (inner.right_top() + line), size.size());
        if place.left() > name.right() + 4.0 {
            painter.galley(place.min, size, palette.muted);
        }
        paint_fault(canvas, part, rect);
    }
    let pitch = 44.0 / gauges.len().max(2) as f32;
    for (row, gauge) in gauges.iter().enumerate() {
        let left = inner.left_top() + vec2(0.0, 28.0 + pitch * (row as f32 + 0.5));
        let share = (gauge.value.unwrap_or(0.0) / gauge.full.max(1e-9)) as f32;
        let named = to_screen.scaling >= 0.7;
        let (before, after) = (
            if named { 44.0 / to_screen.scaling.min(ROOMY) } else { 0.0 },
            if legible { 34.0 / to_screen.scaling.min(ROOMY) } else { 0.0 },
        );
        let height = if legible { 7.0 } else { 13.0 };
        let bar = Rect::from_min_size(left + vec2(before, -height / 2.0), vec2(inner.width() - before - after, height));
        paint_gauge(painter, *to_screen * bar, if share < 0.004 { 0.0 } else { share }, gauge.color, palette);
        if named {
            write(left, Align2::LEFT_CENTER, gauge.name, small(), palette.muted, before);
        }
        if legible {
            let value = quantity(gauge.value.unwrap_or(f64::NAN), gauge.unit);
            write(left + vec2(inner.width(), 0.0), Align2::RIGHT_CENTER, &value, small(), palette.text, inner.width());
        }
    }
}

/// A tag on the box while an event acts on it.
fn paint_fault(canvas: &Canvas, part: &Selection, rect: Rect) {
    let (Some(moment), palette) = (canvas.moment, canvas.palette) else { return };
    let mut active = Fault::all(canvas.model).filter(|fault| (fault.span[0]..fault.span[1]).contains(&moment.time));
    let Some(fault) = active.find(|fault| fault.target.as_ref() == Some(part)) else { return };
    let text = canvas.painter.layout_no_wrap(fault.label, bold(canvas.text_size(10.5)), palette.card);
    let place = Align2::CENTER_CENTER.anchor_size(canvas.to_screen * (rect.center_top() - vec2(0.0, 1.0)), text.size());
    canvas.painter.rect_filled(place.expand2(vec2(7.0, 1.5)), 8, palette.text);
    canvas.painter.galley(place.min, text, palette.card);
}

/// A few words on the part's size, and its gauges.
fn contents(canvas: &Canvas, part: &Selection) -> (String, Vec<Gauge>) {
    let (palette, scope) = (canvas.palette, part.path());
    let peak = |metric| canvas.moment.map_or(0.0, |moment| moment.peak(&scope, metric));
    let gauge = |name, metric, color, unit, full| Gauge { name, color, unit, value: canvas.read(&scope, metric), full };
    // A level with no bound is drawn against its own peak, but a peak of one or two should not look like a crisis.
    let level = |name, metric, color, bound: Option<f64>| {
        let mut gauge = gauge(name, metric, color, Unit::Count, bound.unwrap_or_else(|| peak(metric).max(10.0)));
        gauge.value = gauge.value.map(|value| (value * 10.0).round() / 10.0);
        gauge
    };
    match part {
        Selection::Service(name) => {
            let service = &canvas.model.services[name];
            let mut gauges = vec![level("queue", "queue.mean", palette.queue, service_capacity(service))];
            gauges.push(match service.workers {
                Some(_) => gauge("busy", "utilization", palette.load, Unit::Share, 1.0),
                None => level("running", "in_flight.mean", palette.load, None),
            });
            let extras = [("unread", "buffered.mean"), ("stored", "stored.mean")];
            let extra = extras.into_iter().find(|&(_, metric)| peak(metric) > 0.0);
            gauges.extend(extra.map(|(name, metric)| level(name, metric, palette.queue, None)));
            (service_size(service), gauges)
        }
        Selection::Pool(name) => {
            let size = canvas.model.pools[name].size.get();
            let in_use = level("in use", "in_use.mean", palette.load, Some(peak("in_use.mean").max(size.into())));
            (counted(size as usize, "permit"), vec![level("queue", "queue.mean", palette.queue, None), in_use])
        }
        _ => {
            let offered = canvas.read(&scope, "offered_rate");
            let full = offered.filter(|&rate| rate > 0.0).unwrap_or_else(|| peak("goodput"));
            let served = gauge("goodput", "goodput", palette.good, Unit::PerSecond, full);
            let size = offered.map(|rate| format!("offers {}", quantity(rate, Unit::PerSecond)));
            (size.unwrap_or_default(), vec![level("open", "open.mean", palette.queue, None), served])
        }
    }
}

/// The most that may wait over all replicas, where one number says it.
pub fn service_capacity(service: &Service) -> Option<f64> {
    let one_bound = service.autoscale.is_none() && service.queue.per == Default::default();
    Some(f64::from(service.queue.capacity.filter(|_| one_bound)?) * f64::from(service.replicas.get()))
}

fn service_size(service: &Service) -> String {
    let workers = service.workers.map(|workers| counted(workers.get() as usize, "worker"));
    match (service.replicas.get(), workers) {
        (1, workers) => workers.unwrap_or_default(),
        (replicas, Some(workers)) => format!("{replicas} × {workers}"),
        (replicas, None) => counted(replicas as usize, "replica"),
    }
}

//! An arrow: as thick as its traffic, with requests flowing out and bad news and credits flowing back.
//!
//! The markers move with the cursor, not with the clock, so a paused window has nothing to redraw.

use super::{Canvas, LEGIBLE, ROOMY, graph::Edge};
use crate::app::look::{Palette, regular, widgets::paint_text};
use crate::{model::metric::Unit, report::quantity};
use egui::{Align2, Color32, Pos2, Rect, Shape, Stroke, Vec2, vec2};

/// How many times a marker crosses its arrow while the cursor crosses the run.
const CROSSINGS: f64 = 24.0;

/// What travels along an arrow. Each has its own shape as well as its own colour.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Request,
    Retry,
    Refusal,
    Timeout,
    Credit,
}

impl Flow {
    pub const ALL: [Self; 5] = [Self::Request, Self::Retry, Self::Refusal, Self::Timeout, Self::Credit];

    pub fn name(self) -> &'static str {
        ["requests", "retries", "refusals (429)", "timeouts", "credits"][self as usize]
    }

    fn color(self, palette: &Palette) -> Color32 {
        [palette.load, palette.retry, palette.rejection, palette.failure, palette.text][self as usize]
    }

    pub fn marker(self, at: Pos2, scale: f32, palette: &Palette) -> Vec<Shape> {
        let (color, reach) = (self.color(palette), 3.0 * scale);
        let stroke = Stroke::new(1.5 * scale, color);
        let across = |arm: Vec2| Shape::line_segment([at - arm * reach, at + arm * reach], stroke);
        match self {
            Self::Request => vec![Shape::circle_filled(at, reach * 0.9, color)],
            Self::Retry => {
                let corners = [Vec2::UP, Vec2::RIGHT, Vec2::DOWN, Vec2::LEFT].map(|arm| at + arm * reach * 1.3);
                vec![Shape::convex_polygon(corners.into(), color, Stroke::NONE)]
            }
            Self::Refusal => vec![Shape::rect_filled(Rect::from_center_size(at, Vec2::splat(reach * 1.8)), 0, color)],
            Self::Timeout => vec![across(vec2(0.9, 0.9)), across(vec2(0.9, -0.9))],
            Self::Credit => vec![Shape::circle_stroke(at, reach * 0.9, Stroke::new(scale, color))],
        }
    }
}

pub(super) fn paint(canvas: &Canvas, edge: &Edge, path: &[Pos2], lit: bool, label: Option<Pos2>) {
    let Canvas { painter, palette, to_screen, .. } = canvas;
    let scale = to_screen.scaling;
    let stride = if scale < LEGIBLE { 2 } else { 1 };
    let mut points: Vec<_> = path.iter().step_by(stride).chain(path.last()).map(|&point| *to_screen * point).collect();
    points.dedup();
    if !painter.clip_rect().intersects(Rect::from_points(&points).expand(20.0)) {
        return;
    }
    let Some(link) = &edge.link else {
        return painter.extend(Shape::dashed_line(&points, Stroke::new(1.0, palette.muted), 4.0, 4.0));
    };
    let scope = link.path();
    let [attempts, retries, refusals, timeouts, held] =
        ["attempt_rate", "repeat_rate", "rejection_rate", "timeout_rate", "held.mean"]
            .map(|metric| canvas.read(&scope, metric).unwrap_or(0.0));

    let width = (1.5 + (attempts as f32).ln_1p().powi(2) * 0.36).min(18.0) * scale;
    let trouble = (retries / attempts.max(1e-9)).min(1.0) as f32;
    let color = palette.tint(palette.load.lerp_to_gamma(palette.retry, trouble.sqrt()), if lit { 0.55 } else { 0.3 });
    paint_arrow(canvas, &points, Stroke::new(width.max(1.0), color));
    if scale < LEGIBLE {
        return;
    }
    let credits = if edge.credited { attempts - refusals } else { 0.0 };
    let back = [(Flow::Refusal, refusals), (Flow::Timeout, timeouts), (Flow::Credit, credits)];
    let lane = width / 2.0 + 7.0 * scale;
    paint_markers(canvas, &points, 0.0, &[(Flow::Request, attempts - retries), (Flow::Retry, retries)]);
    paint_markers(canvas, &points.iter().rev().copied().collect::<Vec<_>>(), lane, &back);
    if let Some(label) = label.filter(|_| attempts + held > 0.0) {
        let rate = |value, what: &str| format!("{}{what}", quantity(value, Unit::PerSecond));
        let mut notes = vec![
            (refusals, rate(refusals, " refused"), palette.rejection),
            (timeouts, rate(timeouts, " time out"), palette.failure),
            (held.round(), format!("{} held back", quantity(held.round(), Unit::Count)), palette.queue),
        ];
        notes.retain(|note| note.0 > attempts * 0.005);
        notes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let middle = *to_screen * label;
        let write = |down: f32, align, text: &str, color| {
            paint_text(painter, (middle + vec2(0.0, down), align), text, regular(canvas.text_size(11.0)), color, 140.0)
        };
        let sent = if trouble >= 0.01 && scale >= ROOMY {
            format!(", {:.0}% retries", trouble * 100.0)
        } else {
            String::new()
        };
        write(-width / 2.0 - 3.0 * scale, Align2::CENTER_BOTTOM, &rate(attempts, &sent), palette.text);
        for (row, (_, text, color)) in notes.iter().take(2).enumerate() {
            write(lane + (5.0 + row as f32 * 12.0) * scale.max(ROOMY), Align2::CENTER_TOP, text, *color);
        }
    }
}

fn paint_arrow(canvas: &Canvas, points: &[Pos2], stroke: Stroke) {
    let [.., before, tip] = *points else { return };
    let reach = stroke.width * 0.5 + 5.0 * canvas.to_screen.scaling;
    let along = (tip - before).normalized() * reach;
    let base = tip - along * 1.2;
    let shaft = points.iter().copied().filter(|point| point.distance(tip) > reach * 1.3).chain([base]);
    canvas.painter.line(shaft.collect(), stroke);
    canvas.painter.add(Shape::convex_polygon(
        vec![tip, base - along.rot90(), base + along.rot90()],
        stroke.color,
        Stroke::NONE,
    ));
}

/// Spreads markers along a path, more of them for more traffic, each kind in proportion to its rate.
fn paint_markers(canvas: &Canvas, points: &[Pos2], offset: f32, flows: &[(Flow, f64)]) {
    let total: f64 = flows.iter().map(|flow| flow.1.max(0.0)).sum();
    let Some(moment) = canvas.moment.filter(|_| total > 0.0) else { return };
    let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
    let room = (length / canvas.to_screen.scaling / 10.0) as u32;
    let density = (total.ln_1p() / 7.0).clamp(1.0 / f64::from(room.max(1)), 1.0);
    let phase = moment.time / canvas.model.duration.seconds() * CROSSINGS;
    for place in 0..room {
        // Irrational strides scatter the places evenly, and keep a marker where it is as the rates change.
        let [presence, mut kind] = [0.618_034, 0.414_214].map(|stride| (f64::from(place) * stride + 0.01).fract());
        let mut claims = |rate: f64| {
            kind -= rate.max(0.0) / total;
            kind < 0.0
        };
        if let Some((flow, _)) = flows.iter().find(|flow| presence < density && claims(flow.1)) {
            let at = along(points, (f64::from(place) / f64::from(room) + phase).fract() as f32 * length);
            canvas.painter.extend(flow.marker(at + vec2(0.0, offset), canvas.to_screen.scaling, canvas.palette));
        }
    }
}

fn along(points: &[Pos2], mut distance: f32) -> Pos2 {
    for pair in points.windows(2) {
        let length = pair[0].distance(pair[1]);
        if distance < length {
            return pair[0].lerp(pair[1], distance / length);
        }
        distance -= length;
    }
    points[points.len() - 1]
}

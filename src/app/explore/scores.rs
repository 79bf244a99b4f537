//! The run's totals for one client or for all, and how they differ from the baseline's.

use super::curves::metric_color;
use crate::app::look::{Palette, bold, regular, widgets::paint_text};
use crate::app::results::Results;
use crate::lab::Estimate;
use crate::model::metric::Unit;
use crate::report::{estimate, quantity};
use egui::{Align2, Rect, Role, Sense, Ui, WidgetInfo, vec2};

/// Each score's name, its metric, and whether more is better. Latency never stands without the share served.
const SCORES: [(&str, &str, bool); 4] = [
    ("Tasks served", "served_ratio", true),
    ("Goodput", "goodput", true),
    ("p99 latency", "latency.p99", false),
    ("Amplification", "amplification", false),
];

/// Fills the rest of `ui`, in two rows or one as its shape allows.
pub fn show(ui: &mut Ui, results: &Results, baseline: Option<&Results>, scope: &str) {
    let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let columns = if area.height() < 100.0 { 4 } else { 2 };
    let size = area.size() / vec2(columns as f32, (SCORES.len() / columns) as f32);
    for (place, score) in SCORES.into_iter().enumerate() {
        let rect =
            Rect::from_min_size(area.min + size * vec2((place % columns) as f32, (place / columns) as f32), size);
        tile(ui, Rect::from_center_size(rect.center(), vec2(size.x - 4.0, 54.0)), results, baseline, scope, score);
    }
}

fn tile(ui: &Ui, rect: Rect, results: &Results, baseline: Option<&Results>, scope: &str, score: (&str, &str, bool)) {
    let (palette, roster, name) =
        (Palette::of(ui), results.outcome.trial.plan.roster(), format!("{scope}.{}", score.1));
    let Some(metric) = roster.metric(&name) else { return };
    let (definition, found) = (roster.definition(metric), results.outcome.estimate(metric));
    let write = |down: f32, text: &str, font, color| {
        paint_text(
            ui.painter(),
            (rect.left_top() + vec2(10.0, down), Align2::LEFT_TOP),
            text,
            font,
            color,
            rect.width() - 10.0,
        )
    };
    ui.painter().rect_filled(
        rect.with_max_x(rect.left() + 3.0).shrink2(vec2(0.0, 2.0)),
        2,
        metric_color(definition, palette),
    );
    write(0.0, score.0, regular(11.5), palette.muted);
    if results.finished() == 0 {
        write(14.0, "…", bold(20.0), palette.muted);
        return;
    }
    let value = quantity(found.mean.unwrap_or(f64::NAN), definition.unit);
    write(14.0, &value, bold(20.0), palette.text);
    let change = baseline
        .and_then(|baseline| results.outcome.minus(&baseline.outcome, &name))
        .filter(|change| change.mean.is_some());
    let (detail, color) = match change {
        Some(change) if change.ci95.is_some_and(|[low, high]| low > 0.0 || high < 0.0) => {
            let better = (change.mean > Some(0.0)) == score.2;
            (difference(change, definition.unit), if better { palette.good } else { palette.failure })
        }
        Some(change) => (difference(change, definition.unit), palette.muted),
        None => {
            let margin = estimate(found, definition.unit).split_once('±').map(|(_, margin)| format!("±{margin}"));
            (margin.unwrap_or_default(), palette.muted)
        }
    };
    write(39.0, &detail, regular(11.5), color);

    let response = ui.interact(rect, ui.scope_id().with(score.1), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{}: {value} {detail}", score.0)));
    response.on_hover_ui(|ui| {
        ui.label(format!("{name}: {}\n{}", estimate(found, definition.unit), definition.help));
        ui.weak(crate::report::method(&results.outcome.trial.settings, Some(&results.outcome.trial.window())));
        if change.is_some() {
            ui.weak("The change from the baseline is paired: each replication against its twin with the same traffic.");
        }
    });
}

fn difference(change: Estimate, unit: Unit) -> String {
    if change.mean == Some(0.0) && change.margin().unwrap_or(0.0) == 0.0 {
        return "as the baseline".into();
    }
    let text = format!("{}{}", if change.mean > Some(0.0) { "+" } else { "" }, estimate(change, unit));
    text.replace('-', "−").replace('%', " points")
}

//! The line above a chart that names its curves and reads their values at the cursor.

use super::{Chart, Trace, Weight};
use crate::app::look::{Palette, bold, regular, widgets::paint_text};
use crate::{model::metric::Unit, report::quantity};
use egui::{Align2, Role, Sense, Stroke, Ui, WidgetInfo, vec2};

const SWATCH: f32 = 12.0;
/// Kept for a value whatever its length, so that the legend holds still while the cursor moves.
const VALUE: f32 = 38.0;

impl Chart {
    pub(super) fn legend(&self, ui: &mut Ui, cursor: Option<f64>) {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing = vec2(3.0, 0.0);
            ui.spacing_mut().interact_size.y = 15.0;
            ui.horizontal_wrapped(|ui| self.traces.iter().for_each(|trace| self.entry(ui, trace, cursor)));
        });
    }

    fn entry(&self, ui: &mut Ui, trace: &Trace, cursor: Option<f64>) {
        let palette = Palette::of(ui);
        let name = ui.painter().layout_no_wrap(trace.name.clone(), regular(11.0), palette.muted);
        let room = if self.unit == Unit::Seconds { VALUE + 10.0 } else { VALUE };
        let (rect, response) = ui.allocate_exact_size(vec2(SWATCH + name.size().x + 3.0 + room, 15.0), Sense::hover());
        let point = cursor.and_then(|cursor| trace.nearest(cursor));
        let value = match point.map(|point| point.y) {
            Some(Some(value)) => quantity(value, self.unit),
            Some(None) => "none".into(),
            None => String::new(),
        };

        let (painter, left) = (ui.painter(), rect.left_center());
        let swatch = Stroke::new(if trace.weight == Weight::Thin { 1.0 } else { 3.0 }, trace.color);
        painter.hline(left.x..=left.x + SWATCH - 4.0, left.y, swatch);
        painter.galley(left + vec2(SWATCH, -name.size().y / 2.0), name, palette.muted);
        let at = (rect.right_center() - vec2(room, 0.0), Align2::LEFT_CENTER);
        paint_text(painter, at, &value, bold(11.0), palette.text, VALUE * 2.0);

        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{}: {value}", trace.name)));
        response.on_hover_ui(|ui| {
            ui.label(if trace.help.is_empty() { &trace.name } else { &trace.help });
            if let Some([low, high]) = point.and_then(|point| point.band) {
                ui.weak(format!("95% interval: {} to {}", quantity(low, self.unit), quantity(high, self.unit)));
            }
            if !trace.singles.is_empty() {
                ui.weak("Each line is one replication. The number is their mean.");
            }
        });
    }
}

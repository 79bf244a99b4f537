//! Sliders for a model's parameters.

use super::look::{Icon, widgets, widgets::Action};
use super::parameters::{Parameter, unit};
use super::{Desk, Session};
use crate::model::{Document, Interval, Override, Scalar, Setting};
use crate::report::quantity;
use egui::{DragValue, Ui};

/// The sliders of the open model.
#[derive(Default)]
pub struct Knobs {
    /// Ranges come from the model's own text, so that they hold still while a slider moves.
    base: Option<Document>,
    parameters: Vec<Parameter>,
    revision: u64,
    settings: Vec<Option<Setting>>,
}

impl Knobs {
    /// Whether there is a slider for this knob name or path.
    pub fn has(&self, path: &str) -> bool {
        self.parameters.iter().any(|parameter| parameter.axis.path == path)
    }

    /// Shows a slider for each parameter whose knob name or path is `wanted`.
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, session: &mut Session, wanted: impl Fn(&str) -> bool) {
        if self.base.as_ref() != Some(&session.base().document) {
            self.parameters = Parameter::main(&session.base().document, session.model());
            (self.base, self.revision) = (Some(session.base().document.clone()), 0);
        }
        if std::mem::replace(&mut self.revision, session.revision()) != session.revision() {
            let document = &session.scenario().document;
            self.settings = self.parameters.iter().map(|parameter| document.get(&parameter.axis.path).ok()).collect();
        }
        for (parameter, setting) in
            self.parameters.iter().zip(&self.settings).filter(|(knob, _)| wanted(&knob.axis.path))
        {
            let path = &parameter.axis.path;
            let changed = session.changes().iter().any(|change| change.path == *path);
            let turn = ui.push_id(path, |ui| knob(ui, parameter, setting.as_ref(), changed)).inner;
            match turn {
                Some(Turn::To(value)) => {
                    desk.report(session.set([Override::new(path, value)]).map_err(|error| error.message()))
                }
                Some(Turn::Back) => desk.report(session.unset(path)),
                None => None,
            };
        }
    }
}

enum Turn {
    To(String),
    Back,
}

fn knob(ui: &mut Ui, parameter: &Parameter, setting: Option<&Setting>, changed: bool) -> Option<Turn> {
    ui.spacing_mut().item_spacing = egui::vec2(2.0, 0.0);
    let (number, label) = (setting.and_then(|setting| setting.number), &parameter.label);
    let name = |ui: &mut Ui| drop(ui.label(label).on_hover_text(&parameter.help));
    let beside = egui::Sides::new().height(24.0).shrink_left().truncate().show(ui, name, |ui| {
        let typed = parameter.axis.interval.and_then(|interval| field(ui, label, interval, number));
        let back = changed && Action::symbol(Icon::Reset, &format!("Reset {label}")).clicked(ui);
        typed.map(Turn::To).or(back.then_some(Turn::Back))
    });
    let below = match parameter.axis.interval {
        Some(interval) => slide(ui, label, interval, number),
        None => pick(ui, &parameter.axis.values, setting),
    };
    beside.1.or(below.map(Turn::To))
}

/// The value, which can be typed, even beyond the slider's range.
fn field(ui: &mut Ui, label: &str, interval: Interval, number: Option<f64>) -> Option<String> {
    let Some(mut value) = number else {
        ui.weak("off");
        return None;
    };
    let field = number_field(&mut value, interval.scalar);
    ui.visuals_mut().widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
    (ui.spacing_mut().button_padding.x, ui.spacing_mut().interact_size.x) = (4.0, 16.0);
    let response = ui.add(field).accessible_name(format!("Value of {label}")).on_hover_cursor(egui::CursorIcon::Text);
    (response.changed() && Some(value) != number).then(|| interval.scalar.write(value))
}

/// A number that shows its unit, and is typed as in a model: `250ms`, `4000/min`.
pub fn number_field(value: &mut f64, scalar: Scalar) -> DragValue<'_> {
    let show = move |value, _| quantity(value, unit(Some(scalar))).replace(',', "");
    DragValue::new(value)
        .speed(0.0)
        .update_while_editing(false)
        .custom_formatter(show)
        .custom_parser(move |text| scalar.read(text).ok())
}

fn slide(ui: &mut Ui, label: &str, interval: Interval, number: Option<f64>) -> Option<String> {
    let now = number.unwrap_or(interval.low);
    let mut position = interval.share_of(now.clamp(interval.low, interval.high));
    // An arrow key must move a whole number by at least one.
    let unit_step = if interval.scalar == Scalar::Integer {
        interval.share_of(now.max(interval.low) + 1.0) - position
    } else {
        0.0
    };
    let moved = widgets::slider(ui, label, &mut position, unit_step.max(0.025)).changed();
    let value = rounded(interval.at(position), interval);
    (moved && Some(value) != number).then(|| interval.scalar.write(value))
}

/// No more digits than a slider's travel can tell apart.
fn rounded(value: f64, interval: Interval) -> f64 {
    let resolution = if interval.log { value / 10.0 } else { (interval.high - interval.low) / 100.0 };
    let decimals = -resolution.log10().floor() as i32;
    let short = match decimals {
        0.. => format!("{value:.*}", decimals as usize).parse().unwrap_or(value),
        _ => (value / 10f64.powi(-decimals)).round() * 10f64.powi(-decimals),
    };
    short.clamp(interval.low, interval.high)
}

fn pick(ui: &mut Ui, values: &[String], setting: Option<&Setting>) -> Option<String> {
    ui.spacing_mut().item_spacing = egui::vec2(4.0, 4.0);
    let now = setting.and_then(|setting| setting.text.as_deref()).unwrap_or("None").trim_matches('"');
    let mut picked = None;
    ui.horizontal_wrapped(|ui| {
        for value in values {
            if Action::new(value).selected(value.trim_matches('"') == now).clicked(ui) {
                picked = Some(value.clone());
            }
        }
    });
    picked
}

//! One line of a form: a parameter, and the values to give it.

use super::look::{Icon, widgets::Action};
use super::parameters::Parameter;
use super::{Session, knobs::number_field, pickers};
use crate::model::Axis;
use egui::{DragValue, TextEdit, Ui};

/// A hundred by a hundred cells is finer than a screen shows.
const STEPS_MAX: usize = 100;

/// What to vary.
#[derive(Clone, Debug)]
pub struct Range {
    label: String,
    axis: Axis,
    steps: usize,
    list: String,
}

/// The list of a model's parameters, made when it is first opened.
#[derive(Default)]
pub struct Chooser {
    listed: Option<(u64, Vec<Parameter>)>,
    query: String,
}

impl Chooser {
    /// A button that opens the list. Returns the parameter that is picked.
    pub fn show(&mut self, button: &egui::Response, session: &Session) -> Option<Parameter> {
        pickers::search(button, &mut self.query, |matches| {
            self.listed.take_if(|listed| listed.0 != session.revision());
            let list = || (session.revision(), Parameter::all(&session.scenario().document, session.model()));
            let found = self
                .listed
                .get_or_insert_with(list)
                .1
                .iter()
                .filter(|found| matches(&format!("{} {}", found.label, found.axis.path)));
            found
                .map(|found| pickers::Entry {
                    value: found.clone(),
                    label: found.label.clone(),
                    help: found.help.clone(),
                })
                .collect()
        })
    }
}

impl Range {
    /// A parameter over its usual range, in this many steps.
    pub fn new(parameter: Parameter, steps: usize) -> Self {
        Self { label: parameter.label, list: parameter.axis.values.join(", "), axis: parameter.axis, steps }
    }

    /// What to call the parameter.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its knob name or path.
    pub fn path(&self) -> &str {
        &self.axis.path
    }

    /// As `--vary` takes it. A search wants only the ends, and a sweep the steps too.
    pub fn text(&self, stepped: bool) -> String {
        let Some(interval) = self.axis.interval else { return format!("{}={}", self.axis.path, self.list) };
        let [low, high] = [interval.low, interval.high].map(|end| interval.scalar.write(end));
        let steps = if stepped { format!(":{}", self.steps) } else { String::new() };
        format!("{}={low}..{high}{steps}{}", self.axis.path, if interval.log { ":log" } else { "" })
    }

    /// Shows the line's controls. `name` tells them from another line's.
    pub fn show(&mut self, ui: &mut Ui, name: &str, stepped: bool, chooser: &mut Chooser, session: &Session) {
        let button =
            ui.add(Action::new(&self.label).icon(Icon::Down)).accessible_name(name).on_hover_text(&self.axis.path);
        if let Some(parameter) = chooser.show(&button, session) {
            *self = Self::new(parameter, self.steps);
        }
        let Some(interval) = &mut self.axis.interval else {
            ui.add(TextEdit::singleline(&mut self.list).margin(4).desired_width(320.0))
                .accessible_name(format!("{name}: values"));
            return;
        };
        for (word, end) in [("from", &mut interval.low), ("to", &mut interval.high)] {
            ui.weak(word);
            ui.add(number_field(end, interval.scalar)).accessible_name(format!("{name}: {word}"));
        }
        if stepped {
            ui.weak("in");
            let steps =
                DragValue::new(&mut self.steps).range(2..=STEPS_MAX).clamp_existing_to_range(false).suffix(" steps");
            ui.add(steps).accessible_name(format!("{name}: steps"));
        }
        let log = ui.add(Action::new("log").quiet().selected(interval.log)).accessible_name(format!("{name}: log"));
        interval.log ^= log.on_hover_text("Spread the values by ratio").clicked();
    }
}

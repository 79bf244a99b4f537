//! The controls beside every screen: what the model is, its variants and knobs, and its checks.

use super::look::{Icon, widgets, widgets::Action};
use super::{Desk, Session, findings, knobs::Knobs, live::Live};
use crate::report::{self, Tone};
use egui::{DragValue, RichText, Ui};

/// More would take minutes to draw bands that are already too narrow to see.
const REPLICATIONS_MAX: u32 = 200;

pub fn show(ui: &mut Ui, desk: &mut Desk, session: &mut Session, knobs: &mut Knobs, live: &Live) {
    let model = session.model().clone();
    if !model.about.is_empty() {
        ui.label(widgets::note(&model.about));
    }
    if !model.variants.is_empty() {
        widgets::section(ui, "Variants");
        variants(ui, desk, session);
    }
    let changed = !session.changes().is_empty();
    if widgets::section_with(ui, "Knobs", |ui| changed && Action::new("Reset all").quiet().clicked(ui)) {
        desk.report(session.choose(session.variant().map(String::from), Vec::new()));
    }
    knobs.show(ui, desk, session, |_| true);
    changes(ui, desk, session, knobs);
    checks(ui, live);
    settings(ui, session);
}

/// A button for the model as written, and one for each variant. The knobs start afresh with each.
fn variants(ui: &mut Ui, desk: &mut Desk, session: &mut Session) {
    let model = session.model().clone();
    let named = model.variants.iter().map(|(name, variant)| (Some(name.clone()), variant.about.as_str()));
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 4.0);
        for (name, about) in [(None, "The model with no variant.")].into_iter().chain(named) {
            let button =
                Action::new(name.as_deref().unwrap_or("as written")).selected(session.variant() == name.as_deref());
            let response = ui.add(button);
            if if about.is_empty() { response } else { response.on_hover_text(about) }.clicked() {
                desk.report(session.choose(name, Vec::new()));
            }
        }
    });
}

/// The changes that no slider shows, such as a remedy or a moved event.
fn changes(ui: &mut Ui, desk: &mut Desk, session: &mut Session, knobs: &Knobs) {
    let others: Vec<_> = session.changes().iter().filter(|change| !knobs.has(&change.path)).cloned().collect();
    if !others.is_empty() {
        widgets::section(ui, "Other changes");
    }
    for change in others {
        let (path, value) = (&change.path, &change.value);
        let text = |ui: &mut Ui| drop(ui.label(RichText::new(format!("{path} = {value}")).size(11.5)));
        let undo = |ui: &mut Ui| Action::symbol(Icon::Reset, &format!("Reset {path}")).clicked(ui);
        if egui::Sides::new().shrink_left().wrap().show(ui, text, undo).1 {
            desk.report(session.unset(path));
        }
    }
}

fn checks(ui: &mut Ui, live: &Live) {
    let Some(results) = live.results.as_ref().filter(|results| !results.outcome.trial.model.checks.is_empty()) else {
        return;
    };
    widgets::section(ui, "Checks");
    ui.scope(|ui| {
        ui.multiply_opacity(if results.is_complete() { 1.0 } else { 0.5 });
        for check in results.checks() {
            let tone = if results.is_complete() { Tone::of(check.passed) } else { Tone::Plain };
            findings::remark(ui, tone, RichText::new(&check.check).size(11.5))
                .on_hover_text(report::check_detail(check));
        }
    });
}

fn settings(ui: &mut Ui, session: &mut Session) {
    widgets::section(ui, "Runs");
    let mut settings = session.scenario().settings.clone();
    let mut line = |name: &str, help: &str, field: DragValue| {
        let label = |ui: &mut Ui| drop(ui.label(name).on_hover_text(help));
        widgets::row(ui, label, |ui| {
            ui.add(field.speed(0.1).update_while_editing(false)).accessible_name(name).changed()
        })
    };
    let count = DragValue::new(&mut settings.replications).range(1..=REPLICATIONS_MAX).clamp_existing_to_range(false);
    let counted = line("Replications", "How often to run the model with other random numbers. Bands need two.", count);
    let seeded =
        line("Seed", "The same seed gives the same traffic under every setting.", DragValue::new(&mut settings.seed));
    if counted || seeded {
        session.configure(settings);
    }
}

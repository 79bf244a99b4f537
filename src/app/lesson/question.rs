//! The screen that asks for a prediction, while the results are hidden.

use super::{Course, is_roomy, prose};
use crate::app::look::{Palette, bold, widgets};
use crate::model::Model;
use egui::{Button, Frame, RichText, ScrollArea, Ui, vec2};

const WIDTH_MAX: f32 = 680.0;

impl Course {
    /// Shows the system, the question and its choices. Picking one reveals the run.
    pub fn ask(&mut self, ui: &mut Ui, model: &Model) {
        let room = ui.available_size();
        let margin = ((room.x - WIDTH_MAX) / 2.0).max(12.0);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space((room.y * 0.5 - 290.0).max(10.0));
            ui.horizontal(|ui| {
                ui.add_space(margin);
                ui.vertical(|ui| {
                    ui.set_width(room.x - 2.0 * margin);
                    if is_roomy(ui) {
                        ui.label(widgets::title(&self.step().title, 22.0));
                        ui.label(prose(&self.step().text, 15.0));
                        ui.add_space(6.0);
                        self.system(ui, model);
                    }
                    Frame::new().inner_margin(vec2(0.0, 10.0)).show(ui, |ui| self.choices(ui));
                });
            });
        });
    }

    fn system(&mut self, ui: &mut Ui, model: &Model) {
        widgets::card(ui).show(ui, |ui| {
            let size =
                vec2(ui.available_width(), self.diagram.natural_height(ui.available_width()).clamp(140.0, 220.0));
            ui.allocate_ui(size, |ui| self.diagram.show(ui, model, None, &mut None));
        });
    }

    fn choices(&mut self, ui: &mut Ui) {
        let (step, palette) = (&self.lesson.steps[self.position], Palette::of(ui));
        ui.spacing_mut().item_spacing = vec2(8.0, 8.0);
        ui.label(RichText::new("PREDICT").font(bold(11.0)).extra_letter_spacing(0.8).color(palette.accent));
        ui.label(widgets::title(&step.question, if is_roomy(ui) { 19.0 } else { 16.0 }));
        ui.add_space(2.0);
        let across = if step.choices.len() % 2 == 0 { 2 } else { 1 };
        let width = (ui.available_width() + 8.0) / across as f32 - 8.0;
        for (line, choices) in step.choices.chunks(across).enumerate() {
            ui.horizontal(|ui| {
                for (index, choice) in choices.iter().enumerate() {
                    let button = Button::new(RichText::new(choice).size(15.0)).corner_radius(8).wrap();
                    if ui.add_sized([width, 44.0], button).on_hover_cursor(egui::CursorIcon::PointingHand).clicked() {
                        self.progress[self.position].prediction = Some(line * across + index);
                        ui.request_repaint();
                    }
                }
            });
        }
        ui.label(widgets::note("Pick one to see the run."));
    }
}

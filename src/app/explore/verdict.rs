//! What must be known before any curve is read.

use crate::app::{Desk, Session, live::Live, look::widgets};

#[derive(Default)]
pub struct Verdict {}

impl Verdict {
    pub fn receive(&mut self) -> bool {
        false
    }

    pub fn show(&mut self, ui: &mut egui::Ui, _desk: &mut Desk, _session: &mut Session, live: &Live) -> bool {
        live.failure.iter().for_each(|failure| widgets::problem(ui, failure));
        false
    }
}

//! The bar along the top, and the keys that work on every screen.

use super::look::{Icon, Palette, widgets, widgets::Action};
use super::shell::{App, Page};
use super::{Platform, gallery::Choice, shortcuts::commanded, shortcuts::pressed};
use crate::report::Tone;
use egui::{Context, Key, Theme, Ui};

const THEME: &str = "theme";
const TABS: [(Page, &str, Key); 3] =
    [(Page::Explore, "Explore", Key::Num1), (Page::Sweep, "Sweep", Key::Num2), (Page::Answers, "Answers", Key::Num3)];

/// Uses the theme that was last chosen. Until one is, the system's applies.
pub fn restore_theme(context: &Context, platform: &dyn Platform) {
    if let Some(name) = platform.recall(THEME) {
        context.set_theme(Theme::from_dark_mode(name == "dark"));
    }
}

impl App {
    pub(super) fn bar(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            self.tabs(ui);
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                self.switches(ui);
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| self.title(ui));
            });
        });
        self.keys(ui);
    }

    fn tabs(&mut self, ui: &mut Ui) {
        widgets::icon(ui, Icon::Surge, 20.0, Palette::of(ui).accent);
        if ui.available_width() > 800.0 {
            ui.label(widgets::title("Surgelab", 15.0));
            ui.add_space(14.0);
        }
        let in_gallery = self.page == Page::Gallery;
        if Action::new("Gallery").icon(Icon::Gallery).quiet().selected(in_gallery).clicked(ui) || pressed(ui, Key::G) {
            self.page = if in_gallery { Page::Explore } else { Page::Gallery };
        }
        for (page, name, key) in TABS {
            if Action::new(name).quiet().selected(self.page == page).clicked(ui) || pressed(ui, key) {
                self.page = page;
            }
        }
        ui.separator();
    }

    fn title(&self, ui: &mut Ui) {
        let session = &self.bench.session;
        let (name, origin) = (&session.model().name, session.base().document.origin());
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        let mark = if self.bench.editor.is_unsaved() { " (unsaved)" } else { "" };
        let title = format!("{}{mark}", if name.is_empty() { origin } else { name });
        ui.label(widgets::title(title, 13.0)).on_hover_text(origin);
    }

    /// From right to left.
    fn switches(&mut self, ui: &mut Ui) {
        self.showing_keys |= Action::symbol(Icon::Help, "Keyboard shortcuts").clicked(ui) || pressed(ui, Key::F1);
        if Action::symbol(Icon::Theme, "Light or dark").clicked(ui) || pressed(ui, Key::T) {
            let dark = !ui.visuals().dark_mode;
            ui.set_theme(Theme::from_dark_mode(dark));
            self.desk.platform.remember(THEME, if dark { "dark" } else { "light" });
        }
        self.showing_sidebar ^=
            Action::symbol(Icon::Sidebar, "Show or hide the side bar").clicked(ui) || pressed(ui, Key::B);
        if self.course.is_none() && self.page != Page::Gallery {
            let is_open = &mut self.bench.editor.is_open;
            *is_open ^=
                Action::new("Edit").icon(Icon::Pencil).quiet().selected(*is_open).clicked(ui) || pressed(ui, Key::E);
        }

        if let Some(address) = self.desk.platform.address()
            && (Action::new("Copy link").icon(Icon::Link).quiet().clicked(ui) || pressed(ui, Key::L))
        {
            ui.copy_text(format!("{address}{}", self.link()));
            self.desk.tell(Tone::Good, "Copied a link to this model, with its settings and seed.");
        }

        let (live, session) = (&self.bench.live, &self.bench.session);
        if self.opening.is_running() {
            ui.label(widgets::note("Opening…"));
        } else if live.is_running() {
            let done = live
                .results
                .as_ref()
                .filter(|results| results.revision == session.revision())
                .map_or(0, |results| results.finished());
            let planned = session.scenario().settings.replications;
            ui.allocate_ui(egui::vec2(48.0, 24.0), |ui| widgets::progress(ui, done as f32 / planned as f32));
            ui.label(widgets::note(format!("{done} of {planned} runs")));
        }
    }

    fn keys(&mut self, context: &Context) {
        if commanded(context, Key::O) {
            self.choose(Choice::Browse);
        }
        let session = &mut self.bench.session;
        if self.course.is_none() {
            self.bench.editor.keys(context, session);
        }
        if pressed(context, Key::V) {
            let next = session.model().variants.keys().find(|name| Some(name.as_str()) > session.variant()).cloned();
            self.desk.report(session.choose(next, Vec::new()));
        }
        if pressed(context, Key::R) {
            self.desk.report(session.choose(session.variant().map(String::from), Vec::new()));
        }
    }
}

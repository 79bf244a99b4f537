//! The banner that stays in view: what became of the system, why, and what would help.

use crate::app::errand::{Cure, Errand, News, Words};
use crate::app::jobs::Job;
use crate::app::look::{Icon, Palette, bold, regular, widgets, widgets::Action};
use crate::app::{Desk, Session, findings::prose, findings::sign, live::Live};
use crate::report::Tone;
use egui::{Align, Color32, Label, Layout, Popup, Rect, Ui, UiBuilder, epaint::RectShape, text::LayoutJob, vec2};

/// What the user did in the banner.
#[derive(Clone, Copy, PartialEq)]
pub enum Pressed {
    /// Applied a remedy.
    Remedy,
    /// Asked for the whole explanation.
    Details,
}

/// The last verdict. It stays up, dimmed, until the next has been reached.
#[derive(Default)]
pub struct Verdict {
    job: Option<Job<News>>,
    /// The revision that was last sent to be judged, and whether the words are about it.
    asked: u64,
    current: bool,
    words: Option<Words>,
    remedies: Vec<Cure>,
}

impl Verdict {
    /// Takes in what has arrived, gives up on a model that has changed since, and says whether more is to come.
    pub fn receive(&mut self, session: &Session) -> bool {
        if self.asked != session.revision() {
            (self.job, self.asked, self.current, self.remedies) = Default::default();
        }
        while let Some(news) = self.job.as_mut().and_then(Job::poll) {
            match news {
                News::Judged(words) => (self.words, self.current) = (Some(words), true),
                News::Cures(remedies) => self.remedies = remedies,
                News::Failed(cause) if !self.current => {
                    let words =
                        Words { tone: Tone::Warning, headline: "There is no verdict.".into(), cause: vec![cause] };
                    (self.words, self.current) = (Some(words), true);
                }
                _ => {}
            }
        }
        self.job.take_if(|job| job.is_finished());
        self.job.is_some()
    }

    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, session: &mut Session, live: &Live) -> Option<Pressed> {
        if let Some(failure) = &live.failure {
            widgets::card(ui).show(ui, |ui| {
                ui.take_available_width();
                widgets::problem(ui, failure);
            });
            return None;
        }
        // Judging waits for the curves, which matter more while a knob is moving.
        if self.asked != session.revision() && live.settled(session).is_some() {
            (self.asked, self.job) = (session.revision(), Some(desk.jobs.errand(Errand::Judge, session.scenario())));
        }
        // Its height never depends on what it says, or the plots would jump as a knob moves.
        let roomy = ui.available_width() > 760.0 && ui.available_height() > 440.0;
        let (rect, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), if roomy { 68.0 } else { 40.0 }), egui::Sense::hover());
        let inner = rect.shrink2(vec2(10.0, 7.0));
        let background = ui.painter().add(egui::Shape::Noop);
        let mut right = ui.new_child(
            UiBuilder::new()
                .id_salt("remedies")
                .max_rect(inner.with_min_x(inner.right() - 330.0))
                .layout(Layout::top_down(Align::Max)),
        );
        let (remedy, details, width) = self.actions(&mut right, roomy);
        let (palette, (_, color)) = (Palette::of(ui), self.sign(Palette::of(ui)));
        let card = RectShape::new(
            rect,
            8,
            palette.tint(color, 0.1),
            (1.0, palette.tint(color, 0.45)),
            egui::StrokeKind::Inside,
        );
        ui.painter().set(background, card);
        self.show_words(ui, inner.with_max_x(inner.right() - width - 12.0), roomy);
        let applied = remedy.and_then(|remedy| desk.report(session.set(remedy.changes.clone())));
        applied.map(|()| Pressed::Remedy).or(details.then_some(Pressed::Details))
    }

    fn sign(&self, palette: &Palette) -> (Icon, Color32) {
        self.words
            .as_ref()
            .filter(|_| self.current)
            .map_or((Icon::Clock, palette.muted), |words| sign(words.tone, palette))
    }

    fn show_words(&self, ui: &mut Ui, room: Rect, roomy: bool) {
        let waiting = Words { tone: Tone::Plain, headline: "Running…".into(), cause: Vec::new() };
        let (words, palette) = (self.words.as_ref().unwrap_or(&waiting), Palette::of(ui));
        let ((icon, color), center) = (self.sign(palette), room.left_center() + vec2(13.0, 0.0));
        ui.painter().circle_filled(center, 13.0, color);
        icon.paint(ui.painter(), center, 15.0, palette.card);

        let ink = if self.current { palette.text } else { palette.muted.gamma_multiply(0.6) };
        let mut job =
            LayoutJob::simple(prose(&words.headline), bold(if roomy { 13.5 } else { 12.0 }), ink, room.width() - 36.0);
        let gap = if roomy { "\n" } else { " " };
        job.append(
            &format!("{gap}{}", prose(&words.cause.join(" "))),
            0.0,
            egui::TextFormat::simple(regular(12.0), ink),
        );
        job.wrap.max_rows = if roomy { 3 } else { 2 };
        let text = ui.painter().layout_job(job);
        let place = egui::Align2::LEFT_CENTER.anchor_size(room.left_center() + vec2(36.0, 0.0), text.size());
        ui.place(place, Label::new(text));
    }

    /// The best remedy as a button, and a menu of them all. Returns what was pressed, and the width taken.
    fn actions(&self, ui: &mut Ui, roomy: bool) -> (Option<&Cure>, bool, f32) {
        let (mut picked, mut details, mut width) = (None, false, 104.0);
        ui.spacing_mut().item_spacing.y = 5.0;
        match self.remedies.first() {
            _ if !roomy => {}
            Some(best) => {
                let button = ui.add(Action::new(&best.title).icon(Icon::Check).primary());
                width = button.rect.width().max(220.0);
                let button = button.accessible_name("Apply the best remedy").on_hover_ui(|ui| describe(ui, best));
                picked = button.clicked().then_some(best);
            }
            None if self.current && self.job.is_some() => {
                ui.add_sized([width, 24.0], Label::new(widgets::note("Trying remedies…")));
            }
            None => ui.add_space(15.0),
        }
        ui.horizontal(|ui| {
            if roomy || self.remedies.is_empty() {
                details = ui.add_enabled(self.current, Action::new("Explain in full").quiet()).clicked();
            }
            if self.remedies.is_empty() {
                return;
            }
            let button = ui.add(Action::new(if roomy { "All remedies" } else { "Remedies" }).icon(Icon::Down));
            Popup::menu(&button).show(|ui| {
                for remedy in &self.remedies {
                    if ui
                        .add(egui::Button::new(&remedy.title).shortcut_text(&remedy.effect))
                        .on_hover_ui(|ui| describe(ui, remedy))
                        .clicked()
                    {
                        picked = Some(remedy);
                    }
                }
                ui.separator();
                details |= ui.button("Explain in full").clicked();
            });
        });
        (picked, details, width)
    }
}

fn describe(ui: &mut Ui, remedy: &Cure) {
    ui.label(format!("Tried on the same traffic: {}", remedy.effect));
    remedy.changes.iter().for_each(|change| drop(ui.monospace(change.to_string())));
}

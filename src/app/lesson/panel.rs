//! The lesson beside the results: the situation, what was found, the goal and the controls.

use super::{Course, Move, is_roomy, prose};
use crate::app::look::{Icon, Palette, bold, widgets, widgets::Action};
use crate::app::{Desk, Session, findings::remark, shell::Bench};
use crate::files::built_in_lesson;
use crate::lab::{CheckResult, lesson::Statement, lesson::Switch};
use crate::report::{Tone, check_detail, quantity};
use egui::{Align, Align2, Layout, Panel, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

const VALUE_WIDTH: f32 = 62.0;

impl Course {
    pub(super) fn panel(&mut self, ui: &mut Ui, desk: &mut Desk, bench: &mut Bench) -> Option<Move> {
        let footer = Panel::bottom("steps").resizable(false).frame(widgets::panel(ui, 12, 7));
        let below = footer.show(ui, |ui| self.footer(ui)).inner;
        let page = (self.lesson.origin.clone(), self.position);
        let body = |ui: &mut Ui| {
            let leave = |ui: &mut Ui| Action::symbol(Icon::Close, "Leave the lesson, and keep its model").clicked(ui);
            let left = widgets::row(ui, |ui| drop(ui.label(widgets::note(self.heading()))), leave);
            if self.is_asking() && is_roomy(ui) {
                self.overview(ui);
            } else {
                ui.label(widgets::title(&self.step().title, 18.0));
                ui.label(prose(&self.step().text, 13.5));
                ui.add_space(2.0);
            }
            let inside = if self.is_asking() { None } else { self.findings(ui, desk, bench) };
            left.then_some(Move::Leave).or(inside)
        };
        let scrolled = ScrollArea::vertical().id_salt(page).auto_shrink(false);
        scrolled.show(ui, |ui| widgets::panel(ui, 14, 6).show(ui, body).inner).inner.or(below)
    }

    /// Its place in the course, if it is a built-in lesson.
    fn number(&self) -> Option<u32> {
        self.lesson.origin.strip_prefix("lesson-")?.parse().ok()
    }

    fn heading(&self) -> String {
        self.number().map(|number| format!("Lesson {number}: ")).unwrap_or_default() + &self.lesson.title
    }

    /// The lesson as a whole, while the step itself is in the middle of the window.
    fn overview(&self, ui: &mut Ui) {
        widgets::section(ui, "Steps");
        for (position, step) in self.lesson.steps.iter().enumerate() {
            let title = format!("{}. {}", position + 1, step.title);
            ui.label(if position == self.position { widgets::title(title, 13.0) } else { RichText::new(title).weak() });
        }
    }

    /// Everything that is shown once the run is.
    fn findings(&mut self, ui: &mut Ui, desk: &mut Desk, bench: &mut Bench) -> Option<Move> {
        self.prediction(ui);
        let (step, progress) = (self.step(), &self.progress[self.position]);
        if !step.facts.is_empty() {
            widgets::section_with(ui, "What happened", |ui| ui.label(widgets::note("measured")));
        }
        step.facts.iter().for_each(|fact| statement(ui, fact, fact.evidence(&progress.facts), true));
        if !step.is_challenge() {
            if !step.why.is_empty() {
                widgets::section(ui, "Why");
                ui.label(prose(&step.why, 13.5));
            }
            self.controls(ui, desk, bench);
            return None;
        }
        self.controls(ui, desk, bench);
        let drill = self.goal(ui, bench);
        self.verdict(ui, bench);
        drill
    }

    fn prediction(&self, ui: &mut Ui) {
        let step = self.step();
        let (Some(picked), Some(answer)) = (self.progress[self.position].prediction, step.answer) else { return };
        let (tone, words) = match picked == answer {
            true => (Tone::Good, format!("Yes: {}", step.choices[answer])),
            false => (Tone::Warning, format!("The answer: {}", step.choices[answer])),
        };
        callout(ui, tone, |ui| {
            ui.label(widgets::note(&step.question));
            remark(ui, tone, widgets::title(words, 13.0));
            if picked != answer {
                ui.label(widgets::note(format!("You said: {}", step.choices[picked])));
            }
        });
    }

    fn controls(&self, ui: &mut Ui, desk: &mut Desk, Bench { session, knobs, .. }: &mut Bench) {
        let (step, is_changed) = (self.step(), !session.changes().is_empty());
        if step.knobs.is_empty() && step.switches.is_empty() && !is_changed {
            return;
        }
        let reset = |ui: &mut Ui| ui.add_enabled(is_changed, Action::new("Reset").icon(Icon::Reset).quiet()).clicked();
        if widgets::section_with(ui, "Try", reset) {
            desk.report(session.choose(None, Vec::new()));
        }
        knobs.show(ui, desk, session, |name| step.knobs.iter().any(|knob| knob == name));
        step.switches.iter().for_each(|one| switch(ui, desk, session, one));
    }

    fn goal(&self, ui: &mut Ui, Bench { session, live, .. }: &Bench) -> Option<Move> {
        let step = self.step();
        let asked =
            widgets::section_with(ui, "Goal", |ui| step.drill && Action::new("Whole drill").quiet().clicked(ui));
        let checks = live.results.as_ref().map(|results| results.checks()).unwrap_or_default();
        for goal in &step.goal {
            statement(ui, goal, goal.evidence(checks), live.settled(session).is_some());
        }
        if step.drill && self.drill.lines.is_empty() {
            remark(ui, Tone::Plain, "Running the drill…");
        }
        for (tone, line) in &self.drill.lines {
            let tone = if self.drill.is_current(session) { *tone } else { Tone::Plain };
            remark(ui, tone, line.split('?').next().unwrap_or(line)).on_hover_text(line);
        }
        asked.then_some(Move::Drill)
    }

    /// Whether the goal is met and, until it is, a hint on request.
    fn verdict(&mut self, ui: &mut Ui, bench: &Bench) {
        let step = &self.lesson.steps[self.position];
        if !self.is_fair(&bench.session) {
            let words = "Only this step's controls count, within their ranges. Reset takes back the rest.";
            callout(ui, Tone::Warning, |ui| drop(remark(ui, Tone::Warning, words)));
        } else if self.is_met(bench) {
            let solved = callout(ui, Tone::Good, |ui| {
                remark(ui, Tone::Good, widgets::title("Solved", 13.0));
                ui.label(prose(&step.why, 13.5));
            });
            // In a small window it would appear out of sight. A knob must not move from under the pointer, though.
            let is_new = |data: &mut egui::util::IdTypeMap| {
                std::mem::replace(data.get_temp_mut_or(solved.id, 0), bench.session.revision())
                    != bench.session.revision()
            };
            if !ui.input(|input| input.pointer.any_down()) && ui.data_mut(is_new) {
                solved.scroll_to_me(None);
            }
        } else if self.showing_hint {
            callout(ui, Tone::Plain, |ui| drop(ui.label(prose(&step.hint, 13.5))));
        } else if !step.hint.is_empty() {
            self.showing_hint = Action::new("Hint").icon(Icon::Help).quiet().clicked(ui);
        }
    }

    fn footer(&self, ui: &mut Ui) -> Option<Move> {
        let mut picked = None;
        let markers = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            picked = (0..self.progress.len()).filter(|&position| self.marker(ui, position)).min().map(Move::Step);
        };
        let next_lesson = self.number().map(|number| format!("lesson-{}", number + 1));
        let (caption, next) = match next_lesson.filter(|name| built_in_lesson(name).is_some()) {
            _ if self.position + 1 < self.progress.len() => ("Next step", Move::Step(self.position + 1)),
            Some(name) => ("Next lesson", Move::NextLesson(name)),
            None => ("Finish", Move::Leave),
        };
        let button = if self.is_done(self.position) { Action::new(caption).primary() } else { Action::new(caption) };
        let is_pressed = widgets::row(ui, markers, |ui| button.clicked(ui));
        (is_pressed || crate::app::shortcuts::pressed(ui, egui::Key::N)).then_some(next).or(picked)
    }

    /// A step's number, or a tick once it is done. Returns whether it was pressed.
    fn marker(&self, ui: &mut Ui, position: usize) -> bool {
        let (palette, is_done, is_current) = (Palette::of(ui), self.is_done(position), position == self.position);
        let name = format!("Step {}{}", position + 1, if is_done { ", done" } else { "" });
        let (rect, response) = ui.allocate_exact_size(vec2(24.0, 24.0), Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_current, &name));
        let ring = if is_current || response.has_focus() { palette.accent } else { egui::Color32::TRANSPARENT };
        let fill = if is_done { palette.tint(palette.good, 0.25) } else { palette.control };
        ui.painter().circle(rect.center(), 10.5, fill, (1.5, ring));
        if is_done {
            Icon::Check.paint(ui.painter(), rect.center(), 13.0, palette.good);
        } else {
            ui.painter().text(rect.center(), Align2::CENTER_CENTER, position + 1, bold(11.5), palette.text);
        }
        response.on_hover_text(&self.lesson.steps[position].title).clicked()
    }
}

fn callout(ui: &mut Ui, tone: Tone, contents: impl FnOnce(&mut Ui)) -> egui::Response {
    let palette = Palette::of(ui);
    let color = crate::app::findings::sign(tone, palette).1;
    let card = widgets::card(ui).fill(palette.tint(color, 0.1)).stroke((1.0, palette.tint(color, 0.45)));
    let contents = |ui: &mut Ui| {
        ui.take_available_width();
        ui.spacing_mut().item_spacing.y = 4.0;
        contents(ui);
    };
    card.show(ui, contents).response
}

/// A sentence, whether it holds, and what was measured.
fn statement(ui: &mut Ui, said: &Statement, found: Option<&CheckResult>, is_settled: bool) {
    let tone = found.filter(|_| is_settled).map_or(Tone::Plain, |found| Tone::of(found.passed));
    let value = found.and_then(|found| Some(quantity(found.value?, found.unit))).unwrap_or("–".into());
    let line = ui.horizontal_top(|ui| {
        // The sentence wraps the same way whatever the value, so that nothing jumps while a knob moves.
        let line = ui.allocate_ui(vec2(ui.available_width() - VALUE_WIDTH, 0.0), |ui| remark(ui, tone, &said.says));
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| ui.label(widgets::title(value, 13.0)));
        line.inner
    });
    if let (line, Some(found)) = (line.inner, found) {
        line.on_hover_text(format!("{}\n{}", said.checks.join("\n"), check_detail(found)));
    }
}

fn switch(ui: &mut Ui, desk: &mut Desk, session: &mut Session, switch: &Switch) {
    let mut is_on = switch.changes.iter().all(|change| session.changes().contains(change));
    let describe = |ui: &mut Ui| switch.changes.iter().for_each(|change| drop(ui.monospace(change.to_string())));
    if widgets::tick_box(ui, &mut is_on, &switch.label).on_hover_ui(describe).changed() {
        let others = session.changes().iter().filter(|change| !switch.changes.contains(change)).cloned().collect();
        desk.report(if is_on { session.set(switch.changes.clone()) } else { session.choose(None, others) });
    }
}

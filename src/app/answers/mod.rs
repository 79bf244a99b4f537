//! The screen for questions that take many runs, and for results that the command line saved.

mod form;

use super::errand::{Digest, Errand, News};
use super::jobs::{Job, finish};
use super::look::{Icon, widgets, widgets::Action};
use super::{Desk, Session, export, findings, shortcuts};
use crate::lab::{Question, Scenario};
use crate::{model::Override, report::Findings};
use egui::{Key, ScrollArea, Ui};
use std::sync::Arc;

/// The form, and the last answer.
#[derive(Default)]
pub struct Answers {
    form: form::Form,
    asked: Option<(Scenario, Question)>,
    job: Option<Job<News>>,
    answer: Option<Answer>,
    problem: Option<String>,
}

/// A question, and what was found.
pub struct Answer {
    pub scenario: Scenario,
    pub question: Question,
    pub findings: Findings,
    /// None if it was read from a folder, which already holds every export.
    pub digest: Option<Arc<Digest>>,
}

impl Answers {
    /// Takes in the answer if it has come, and says whether it is still to come.
    pub fn receive(&mut self) -> bool {
        match finish(&mut self.job).and_then(|news| Some((news, self.asked.take()?))) {
            Some((News::Answered(digest), (scenario, question))) => {
                self.answer =
                    Some(Answer { scenario, question, findings: digest.findings.clone(), digest: Some(digest.into()) });
            }
            Some((News::Failed(cause), _)) => self.problem = Some(cause),
            _ => {}
        }
        self.job.is_some()
    }

    /// Starts on a question, and gives up any other.
    pub fn ask(&mut self, desk: &Desk, scenario: Scenario, question: Question) {
        self.form.turn_to(&question);
        self.job = Some(desk.jobs.errand(Errand::Answer(question.clone()), &scenario));
        (self.asked, self.answer, self.problem) = (Some((scenario, question)), None, None);
    }

    /// Shows an answer found elsewhere.
    pub fn open(&mut self, answer: Answer) {
        self.form.turn_to(&answer.question);
        self.answer = Some(answer);
    }

    /// Returns whether a setting was applied to the session.
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, session: &mut Session) -> bool {
        let height = ui.available_height();
        let page = |ui: &mut Ui| {
            let form = widgets::card(ui).show(ui, |ui| {
                ui.take_available_width();
                self.form.show(ui, session);
                ui.horizontal(|ui| self.controls(ui, desk, session)).inner
            });
            match (&self.answer, &self.problem) {
                (Some(answer), _) => findings::show(ui, desk, &answer.findings),
                (None, Some(problem)) => widgets::problem(ui, problem),
                (None, None) => {
                    let (question, method) = self.form.purpose();
                    widgets::invitation(ui, height - form.response.rect.height(), question, method);
                }
            }
            form.inner
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, page).inner
    }

    fn controls(&mut self, ui: &mut Ui, desk: &mut Desk, session: &mut Session) -> bool {
        widgets::lead(ui, "");
        let ready = self.form.is_complete();
        let button = ui.add_enabled(ready, Action::new("Find out").icon(Icon::Play).primary());
        if button.on_disabled_hover_text("Pick a parameter first.").clicked()
            || ready && shortcuts::commanded(ui, Key::Enter)
        {
            self.ask(desk, session.scenario().clone(), self.form.question());
        }
        if let Some(progress) = self.job.as_ref().map(|job| job.progress(ui)) {
            self.job.take_if(|_| Action::new("Cancel").clicked(ui));
            widgets::progress(ui, progress);
        }
        let Some(answer) = &self.answer else { return false };
        let chosen = answer.digest.as_ref().and_then(|digest| offer(ui, &digest.changes));
        let lend = answer.digest.as_ref().map(|digest| {
            move || -> export::Lender {
                let digest = digest.clone();
                Box::new(move |write| write(&*digest))
            }
        });
        export::menu(ui, desk, &answer.scenario, &answer.question, lend.as_ref().map(|lend| lend as _));
        chosen
            .and_then(|best| desk.report(answer.scenario.with(best).and_then(|scenario| session.take_after(&scenario))))
            .is_some()
    }
}

/// A button for the best setting, and a menu if there are others.
fn offer<'a>(ui: &mut Ui, settings: &'a [(String, Vec<Override>)]) -> Option<&'a [Override]> {
    let best = settings.first()?;
    let mut chosen =
        ui.add(Action::new("Use this setting").icon(Icon::Check)).on_hover_text(&best.0).clicked().then_some(best);
    if settings.len() > 1 {
        egui::Popup::menu(&ui.add(Action::new("Use another").icon(Icon::Down).quiet())).show(|ui| {
            chosen = settings
                .iter()
                .filter(|setting| ui.button(&setting.0).clicked())
                .fold(chosen, |_, setting| Some(setting));
        });
    }
    chosen.map(|setting| &setting.1[..])
}

//! The screen for questions that take many runs, and for results that the command line saved.

use super::jobs::{Job, finish};
use super::look::{widgets, widgets::Action};
use super::{Desk, Session, export, findings};
use crate::lab::{Error, Question, Scenario};
use crate::report::{self, Findings, Report};
use egui::{ScrollArea, Ui};
use std::sync::{Arc, Mutex};

/// The form, and the last answer.
#[derive(Default)]
pub struct Answers {
    job: Option<Job<Result<Answer, Error>>>,
    answer: Option<Answer>,
}

/// A question, and what was found.
pub struct Answer {
    pub scenario: Scenario,
    pub question: Question,
    pub findings: Findings,
    /// None if it was read from a folder, which already holds every export.
    pub report: Option<Arc<Mutex<Box<dyn Report>>>>,
}

impl Answers {
    /// Takes in the answer if it has come, and says whether it is still to come.
    pub fn receive(&mut self, desk: &mut Desk) -> bool {
        if let Some(answer) = finish(&mut self.job) {
            self.answer = desk.report(answer);
        }
        self.job.is_some()
    }

    /// Starts on a question, and gives up any other.
    pub fn ask(&mut self, desk: &Desk, scenario: Scenario, question: Question) {
        self.job = Some(desk.jobs.once(move |monitor| {
            let report = report::answer(&question, &scenario, monitor)?;
            Ok(Answer { scenario, question, findings: report.findings(), report: Some(Arc::new(report.into())) })
        }));
    }

    /// Shows an answer found elsewhere.
    pub fn open(&mut self, answer: Answer) {
        self.answer = Some(answer);
    }

    /// Returns whether a setting was applied to the session.
    pub fn show(&mut self, ui: &mut Ui, desk: &mut Desk, _session: &mut Session) -> bool {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            if let Some(progress) = self.job.as_ref().map(|job| job.progress(ui)) {
                self.job.take_if(|_| Action::new("Cancel").clicked(ui));
                widgets::progress(ui, progress);
            }
            let Some(answer) = &self.answer else { return };
            let lend = answer.report.as_ref().map(|report| {
                move || -> export::Lender {
                    let report = report.clone();
                    Box::new(move |write| report.lock().into_iter().for_each(|report| write(&**report)))
                }
            });
            export::menu(ui, desk, &answer.scenario, &answer.question, lend.as_ref().map(|lend| lend as _));
            findings::show(ui, desk, &answer.findings);
        });
        false
    }
}

//! A lesson in the window: its question in place of the results, and its steps in place of the side bar.

mod judge;
mod panel;
mod place;
mod question;

pub use place::Place;

use super::shell::{App, Bench, Page};
use super::{Session, diagram::Diagram, results::Results};
use crate::lab::lesson::{Lesson, Step};
use crate::lab::{CheckResult, Question, Scenario};
use egui::Ui;
use serde::{Deserialize, Serialize};

/// A lesson, and how far the student has got.
pub struct Course {
    lesson: Lesson,
    position: usize,
    progress: Vec<Progress>,
    /// The step's system, to show while its results are still hidden.
    diagram: Diagram,
    /// The results as the step starts, until the first change makes them the baseline.
    start: Option<Results>,
    drill: judge::Drilling,
    showing_hint: bool,
    /// What a link had made of the step. It waits for the step to run as it starts, which is what the facts are about.
    linked: Option<Scenario>,
}

/// What has happened in one step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Progress {
    prediction: Option<usize>,
    /// The checks as the step starts, which stay true of it whatever the student turns afterwards.
    #[serde(skip)]
    facts: Vec<CheckResult>,
    is_solved: bool,
}

/// Where the student asked to go.
enum Move {
    Step(usize),
    Drill,
    NextLesson(String),
    Leave,
}

impl Course {
    fn step(&self) -> &Step {
        &self.lesson.steps[self.position]
    }

    /// Whether the results are hidden until the student has made a prediction.
    pub fn is_asking(&self) -> bool {
        !self.step().choices.is_empty() && self.progress[self.position].prediction.is_none()
    }

    /// Whether the step at a position needs nothing more.
    fn is_done(&self, position: usize) -> bool {
        let (step, progress) = (&self.lesson.steps[position], &self.progress[position]);
        let is_seen = if step.choices.is_empty() { position <= self.position } else { progress.prediction.is_some() };
        if step.is_challenge() { progress.is_solved } else { is_seen }
    }
}

impl App {
    /// Opens a lesson at its first step, whose model is the open one.
    pub(super) fn teach(&mut self, lesson: Lesson) {
        let (progress, diagram) = (vec![Progress::default(); lesson.steps.len()], Diagram::new(self.session().model()));
        self.course = Some(Course {
            lesson,
            position: 0,
            progress,
            diagram,
            start: None,
            drill: Default::default(),
            showing_hint: false,
            linked: None,
        });
        self.showing_sidebar = true;
        self.go_to_step(0);
    }

    pub(super) fn lesson_panel(&mut self, ui: &mut Ui) {
        let Some(course) = &mut self.course else { return };
        match course.panel(ui, &mut self.desk, &mut self.bench) {
            Some(Move::Step(position)) => self.go_to_step(position),
            Some(Move::NextLesson(name)) => self.open(name.into()),
            Some(Move::Leave) => self.start(self.session().clone()),
            Some(Move::Drill) => {
                let scenario = self.session().scenario().clone();
                self.bench.answers.ask(&self.desk, scenario, Question::Drill(Default::default()));
                self.page = Page::Answers;
            }
            None => return,
        }
        ui.request_repaint();
    }

    fn go_to_step(&mut self, position: usize) {
        let Some(course) = &mut self.course else { return };
        let step = &course.lesson.steps[position];
        let Some(session) = self.desk.report(Session::new(step.scenario.clone())) else { return };
        (course.diagram, course.drill) = (Diagram::new(session.model()), Default::default());
        (self.bench, self.page) = (Bench::new(session, &self.desk), Page::Explore);
        self.bench.explore.guide(&step.plots);
        (course.position, course.start, course.showing_hint, course.linked) = (position, None, false, None);
    }
}

/// Whether a question's screen has room for the system and the situation too. On a projector it has not.
fn is_roomy(ui: &Ui) -> bool {
    ui.content_rect().height() > 560.0
}

/// Running text, a little larger and more open than the rest of the window.
fn prose(text: &str, size: f32) -> egui::RichText {
    egui::RichText::new(text).size(size).line_height(Some((size * 1.42).round()))
}

//! How far a student has got, as a link carries it.

use super::{Course, Progress};
use crate::app::{link::Link, shell::App};
use crate::lab::{Scenario, lesson::Lesson, lesson::Step};
use serde::{Deserialize, Serialize};

/// A step of a lesson, and what has happened in every step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    position: usize,
    progress: Vec<Progress>,
}

impl Place {
    /// Its step, if the lesson has all the steps and choices that it speaks of.
    pub fn step_in<'a>(&self, lesson: &'a Lesson) -> Option<&'a Step> {
        let is_offered =
            |(step, progress): (&Step, &Progress)| progress.prediction.is_none_or(|choice| choice < step.choices.len());
        let fits = lesson.steps.len() == self.progress.len() && lesson.steps.iter().zip(&self.progress).all(is_offered);
        lesson.steps.get(self.position).filter(|_| fits)
    }
}

impl Course {
    /// A link to this step, with what the student has made of it.
    pub fn link(&self, scenario: &Scenario) -> Link {
        let place = Place { position: self.position, progress: self.progress.clone() };
        Link::new(self.linked.as_ref().unwrap_or(scenario), Some((&self.lesson, place)))
    }

    /// Where the student is, in a sentence.
    pub fn summary(&self) -> String {
        let (count, title) = (self.progress.len(), &self.lesson.title);
        let done = (0..count).filter(|&position| self.is_done(position)).count();
        format!("{title}: step {} of {count}, with {done} done.", self.position + 1)
    }
}

impl App {
    /// Opens a lesson at a place that is in it. The open model is that step's, with the student's changes.
    pub(in crate::app) fn resume(&mut self, lesson: Lesson, place: Place) {
        let linked = self.session().scenario().clone();
        self.teach(lesson);
        self.go_to_step(place.position);
        if let Some(course) = &mut self.course {
            (course.progress, course.linked) = (place.progress, Some(linked));
        }
    }
}

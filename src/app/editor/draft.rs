//! The text being edited, which need not be a valid model, and its history.

use crate::model::{Diagnostic, Document};
use std::collections::VecDeque;

/// A pause in typing of this many seconds starts a new step to undo.
const PAUSE: f64 = 1.0;
const STEPS_MAX: usize = 500;

/// The text as it stands.
pub struct Draft {
    document: Document,
    /// What is wrong with it and, if the text parses, the path of that.
    problem: Option<(Diagnostic, Option<String>)>,
    past: VecDeque<String>,
    future: Vec<String>,
    typed_at: Option<f64>,
}

impl Draft {
    /// A text that is known to run.
    pub fn new(origin: &str, text: &str) -> Self {
        let document = Document::new(origin, text);
        Self { document, problem: None, past: VecDeque::new(), future: Vec::new(), typed_at: None }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Why a file with this text would not open.
    pub fn problem(&self) -> Option<&Diagnostic> {
        self.problem.as_ref().map(|problem| &problem.0)
    }

    pub fn problem_path(&self) -> Option<&str> {
        self.problem.as_ref()?.1.as_deref()
    }

    /// Takes a new text, as one step to undo.
    pub fn replace(&mut self, text: &str) {
        if text != self.document.text() {
            self.past.push_back(self.document.text().into());
            self.past.drain(..self.past.len().saturating_sub(STEPS_MAX));
            self.future.clear();
            self.take(text);
        }
    }

    /// Takes a new text, as part of the last step if that was typed just now.
    pub fn type_in(&mut self, text: &str, now: f64) {
        match self.typed_at {
            Some(then) if now - then < PAUSE => self.take(text),
            _ => self.replace(text),
        }
        self.typed_at = Some(now);
    }

    /// Follows the text to another file.
    pub fn move_to(&mut self, origin: &str) {
        self.document = Document::new(origin, self.document.text());
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self) {
        if let Some(text) = self.past.pop_back() {
            self.future.push(self.document.text().into());
            self.take(&text);
        }
    }

    pub fn redo(&mut self) {
        if let Some(text) = self.future.pop() {
            self.past.push_back(self.document.text().into());
            self.take(&text);
        }
    }

    fn take(&mut self, text: &str) {
        (self.document, self.typed_at) = (Document::new(self.document.origin(), text), None);
        self.problem = problem_of(&self.document);
    }
}

/// What is wrong with a text as a file, and the path of that.
pub fn problem_of(document: &Document) -> Option<(Diagnostic, Option<String>)> {
    let problem = Document::new(document.origin(), document.text()).model().err()?;
    let path = problem.span.as_ref().and_then(|span| document.path_at(span.start));
    Some((problem, path))
}

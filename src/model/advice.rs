//! What can be said about a model without running it.

use super::{Model, Override};

/// A risk that shows in a model's text, and what to do about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The field that it is about.
    pub path: String,
    /// The risk, with its numbers.
    pub message: String,
    /// What to do, in a sentence.
    pub fix: String,
    /// The changes that do it, where they follow from the model.
    pub changes: Vec<Override>,
}

/// Reads a valid model for known causes of overload.
pub fn advise(_model: &Model) -> Vec<Finding> {
    Vec::new()
}

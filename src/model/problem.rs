//! What is wrong with a model, and where.

/// A fault in a model, found after parsing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{path}: {message}")]
pub struct Problem {
    /// The field at fault, as `--set` would name it.
    pub path: String,
    /// The cause.
    pub message: String,
}

impl Problem {
    /// A fault at a path.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

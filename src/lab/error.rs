//! Why there is no result.

use crate::{files::FileError, model::Diagnostic};

/// Why there is no result. A failed check or a run that hits a limit is a result, not an error.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The model, or a change to it, is wrong.
    #[error(transparent)]
    Model(#[from] Diagnostic),
    /// Something else that was asked for cannot be done.
    #[error("{0}")]
    Input(String),
    /// The monitor called the work off.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// The cause alone, without the model's text under it.
    pub fn message(&self) -> String {
        match self {
            Self::Model(diagnostic) => diagnostic.message.clone(),
            other => other.to_string(),
        }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::Input(message)
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::Input(error.to_string())
    }
}

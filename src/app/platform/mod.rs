//! The one seam between the window and the machine: threads, files and dialogs. The clock is egui's.

mod desktop;

pub use desktop::{Desktop, open, open_path};
use std::{
    io,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

/// Work to call again and again until it breaks. Each call should take a few milliseconds.
pub type Slices = Box<dyn FnMut() -> ControlFlow<()> + Send>;

/// What a file dialog is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    /// A file to read.
    Open,
    /// Where to write, with a suggested name.
    Save(String),
}

/// What the window needs from where it runs.
pub trait Platform: Send + Sync {
    /// How many pieces of work can make progress at once.
    fn cores(&self) -> usize;

    /// Runs work without holding up the window.
    fn spawn(&self, work: Slices);

    /// Shows the system's file dialog and reports the choice, if one is made. It returns at once.
    fn browse(&self, purpose: Purpose, chosen: Box<dyn FnOnce(PathBuf) + Send>);

    /// Whether something is already there.
    fn exists(&self, path: &Path) -> bool;

    /// A file's text.
    fn read(&self, path: &Path) -> io::Result<String>;

    /// Replaces a file, all at once or not at all.
    fn write(&self, path: &Path, text: &str) -> io::Result<()>;

    /// What [`Platform::remember`] last stored under this key, even before a restart.
    fn recall(&self, key: &str) -> Option<String>;

    /// Stores a preference. Losing one is harmless, so failure is not reported.
    fn remember(&self, key: &str, value: &str);
}

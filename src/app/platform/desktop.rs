//! The window as a program of its own.

use super::{Errand, News, Outbox, Platform, Purpose, Slices};
use crate::{app::App, lab::Error, lab::Scenario};
use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

/// Opens the window on a scenario, or on the retry storm, and returns when it is closed.
///
/// # Errors
/// If no window can be shown, as on a machine with no display.
pub fn open(scenario: Option<Scenario>) -> Result<(), String> {
    run(|context, platform| App::new(context, platform, scenario))
}

/// As [`open`], for anything that the window can read: a model, an experiment or a folder of results.
pub fn open_path(path: PathBuf) -> Result<(), String> {
    run(|context, platform| {
        let mut app = App::new(context, platform, None);
        app.start_on(path);
        app
    })
}

fn run(create: impl FnOnce(&egui::Context, Arc<dyn Platform>) -> App) -> Result<(), String> {
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1440.0, 900.0]).with_min_inner_size([640.0, 360.0]);
    let options = eframe::NativeOptions { viewport: viewport.with_app_id("surgelab"), ..Default::default() };
    let platform = Arc::new(Desktop::new(dirs::config_dir().map(|folder| folder.join("surgelab"))));
    let create = |creation: &eframe::CreationContext| Ok(Box::new(create(&creation.egui_ctx, platform)) as _);
    eframe::run_native("Surgelab", options, Box::new(create)).map_err(|error| match error {
        // The library's own words for this begin with a place in its source code.
        eframe::Error::WinitEventLoop(_) => "there is no display".into(),
        other => other.to_string(),
    })
}

/// Threads, the disk and the system's dialogs.
pub struct Desktop {
    preferences: Option<PathBuf>,
}

impl Desktop {
    /// A desktop that keeps preferences in this folder, or forgets them if there is none.
    pub fn new(preferences: Option<PathBuf>) -> Self {
        Self { preferences }
    }
}

impl Platform for Desktop {
    fn cores(&self) -> usize {
        rayon::current_num_threads()
    }

    // Not on rayon's pool: a knob's re-run would wait there behind a search that fills it.
    fn spawn(&self, mut work: Slices) {
        thread::spawn(move || while work().is_continue() {});
    }

    fn delegate(&self, errand: Errand, scenario: Scenario, outbox: Outbox<News>) {
        thread::spawn(move || errand.run(&scenario, &outbox.monitor, &|news| outbox.send_unhurried(news)));
    }

    fn has_paths(&self) -> bool {
        true
    }

    fn address(&self) -> Option<String> {
        None
    }

    fn browse(&self, purpose: Purpose, chosen: Box<dyn FnOnce(PathBuf) + Send>) {
        thread::spawn(move || {
            let path = match purpose {
                Purpose::Open => rfd::FileDialog::new().pick_file(),
                Purpose::Save(name) => rfd::FileDialog::new().set_file_name(name).save_file(),
            };
            path.map(chosen)
        });
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn load(&self, path: &Path) -> Result<Scenario, Error> {
        Scenario::load(path)
    }

    fn read(&self, path: &Path) -> io::Result<String> {
        fs::read_to_string(path)
    }

    fn peek(&self, path: &Path) -> Option<String> {
        Some(path.is_file().then(|| crate::files::load_model(path))?.ok()?.document.text().into())
    }

    // A look at one file's date costs next to nothing, and works on every file system and with every editor.
    fn watch(&self, path: PathBuf, outbox: Outbox<()>) {
        thread::spawn(move || {
            let mut seen = None;
            while !outbox.monitor.is_cancelled() {
                let stamp = Some(fs::metadata(&path).ok().map(|file| (file.modified().ok(), file.len())));
                if std::mem::replace(&mut seen, stamp) != stamp {
                    outbox.send(());
                }
                thread::sleep(std::time::Duration::from_millis(400));
            }
        });
    }

    fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        crate::files::write_whole(path, text).map_err(|error| error.cause)
    }

    fn recall(&self, key: &str) -> Option<String> {
        self.read(&self.preferences.as_ref()?.join(key)).ok()
    }

    fn remember(&self, key: &str, value: &str) {
        if let Some(folder) = &self.preferences {
            fs::create_dir_all(folder).and_then(|()| self.write(&folder.join(key), value)).ok();
        }
    }
}

//! The window as a web page. `assets/web/page.js` is the other half: it owns the workers, the files and the address.
//!
//! A page has one thread. Sliced work runs on it between frames, and each errand gets a worker with its own copy of
//! this program, which is terminated to cancel it.

use super::{Errand, News, Outbox, Platform, Purpose, Slices};
use crate::app::App;
use crate::lab::{Error, Experiment, Monitor, Question, Record, Scenario};
use crate::model::Document;
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::{cell::RefCell, io, rc::Rc, sync::Arc};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = host)]
extern "C" {
    fn cores() -> usize;
    fn wake();
    fn delegate(request: &str) -> u32;
    fn cancel(errand: u32);
    fn post(news: &str);
    fn progress(planned: f64);
    fn pick();
    fn download(name: &str, text: &str);
    fn recall(key: &str) -> Option<String>;
    fn remember(key: &str, value: &str);
    fn address() -> String;
    fn show(fragment: Option<String>, busy: bool, summary: &str);
}

#[derive(Default)]
struct Page {
    slices: VecDeque<Slices>,
    errands: BTreeMap<u32, Rc<Outbox<News>>>,
    /// What was picked, dropped or downloaded, by name. A page can read nothing else.
    files: BTreeMap<PathBuf, String>,
    chooser: Option<Box<dyn FnOnce(PathBuf) + Send>>,
    to_open: Option<PathBuf>,
    context: Option<egui::Context>,
}

thread_local! {
    static PAGE: RefCell<Page> = RefCell::default();
}

struct Browser;

impl Platform for Browser {
    fn cores(&self) -> usize {
        1
    }

    fn spawn(&self, work: Slices) {
        PAGE.with_borrow_mut(|page| page.slices.push_back(work));
        wake();
    }

    fn delegate(&self, errand: Errand, scenario: Scenario, outbox: Outbox<News>) {
        let experiment = Experiment {
            warmup: matches!(&errand, Errand::Cells(sweep, _) if sweep.auto_warmup).then(|| "auto".into()),
            max_events: Some(scenario.settings.limits.events),
            max_in_flight: Some(scenario.settings.limits.in_flight),
            ..Experiment::of(&scenario, Question::Run)
        };
        let record = match Record::new(&experiment, &scenario) {
            Ok(record) => record,
            Err(error) => return outbox.send(News::Failed(error.to_string())),
        };
        let outbox = Rc::new(outbox);
        for part in errand.split(cores()) {
            let number = delegate(&serde_json::json!([part, record]).to_string());
            PAGE.with_borrow_mut(|page| page.errands.insert(number, outbox.clone()));
        }
    }

    fn has_paths(&self) -> bool {
        false
    }

    fn address(&self) -> Option<String> {
        Some(address())
    }

    fn browse(&self, purpose: Purpose, chosen: Box<dyn FnOnce(PathBuf) + Send>) {
        if let Purpose::Save(name) = purpose {
            return chosen(name.into());
        }
        PAGE.with_borrow_mut(|page| page.chooser = Some(chosen));
        pick();
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn load(&self, path: &Path) -> Result<Scenario, Error> {
        let given = self.read(path).map(|text| Scenario::new(Document::new(path.to_string_lossy(), text)));
        Ok(given.or_else(|_| Scenario::load(path))?.sealed())
    }

    fn read(&self, path: &Path) -> io::Result<String> {
        PAGE.with_borrow(|page| page.files.get(path).cloned()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn peek(&self, _: &Path) -> Option<String> {
        None
    }

    fn watch(&self, _: PathBuf, _: Outbox<()>) {}

    fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        download(&path.to_string_lossy(), text);
        PAGE.with_borrow_mut(|page| page.files.insert(path.into(), text.into()));
        Ok(())
    }

    fn recall(&self, key: &str) -> Option<String> {
        recall(key)
    }

    fn remember(&self, key: &str, value: &str) {
        remember(key, value);
    }
}

struct Tab {
    app: App,
    linked: Option<u64>,
}

impl eframe::App for Tab {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        if let Some(path) = PAGE.with_borrow_mut(|page| page.to_open.take()) {
            self.app.open(path);
        }
        self.app.show(ui);
        let unwanted = |_: &u32, outbox: &mut Rc<Outbox<News>>| outbox.monitor.is_cancelled();
        PAGE.with_borrow_mut(|page| page.errands.extract_if(.., unwanted).for_each(|(number, _)| cancel(number)));
        // The address always holds what is on the screen, which is how unsaved work survives a reload.
        let stamp = self.app.bookmark_stamp();
        let changed = stamp.is_some() && std::mem::replace(&mut self.linked, stamp) != stamp;
        show(changed.then(|| self.app.bookmark()), self.app.is_busy(), &self.app.summary());
    }
}

/// Starts the window on a canvas, and opens a link if there is one.
#[wasm_bindgen]
pub async fn start(canvas: eframe::web_sys::HtmlCanvasElement, link: Option<String>) -> Result<(), JsValue> {
    let create = |creation: &eframe::CreationContext| {
        PAGE.with_borrow_mut(|page| page.context = Some(creation.egui_ctx.clone()));
        let mut app = App::new(&creation.egui_ctx, Arc::new(Browser), None);
        link.into_iter().for_each(|link| app.start_on(link.into()));
        Ok(Box::new(Tab { app, linked: None }) as _)
    };
    eframe::WebRunner::new().start(canvas, Default::default(), Box::new(create)).await
}

/// Does one slice of work, and says whether there is more.
#[wasm_bindgen]
pub fn work() -> bool {
    let Some(mut slices) = PAGE.with_borrow_mut(|page| page.slices.pop_front()) else { return false };
    if slices().is_continue() {
        PAGE.with_borrow_mut(|page| page.slices.push_back(slices));
    }
    true
}

/// Takes in a file that was picked or dropped or, with no text, a link.
#[wasm_bindgen]
pub fn receive(name: String, text: Option<String>, picked: bool) {
    let chooser = PAGE.with_borrow_mut(|page| {
        page.files.extend(text.map(|text| (name.clone().into(), text)));
        page.to_open = (!picked).then(|| name.clone().into());
        page.context.iter().for_each(egui::Context::request_repaint);
        page.chooser.take().filter(|_| picked)
    });
    chooser.into_iter().for_each(|chosen| chosen(name.clone().into()));
}

fn outbox(errand: u32) -> Option<Rc<Outbox<News>>> {
    PAGE.with_borrow(|page| page.errands.get(&errand).cloned())
}

/// Takes in what a worker has posted.
#[wasm_bindgen]
pub fn deliver(errand: u32, news: &str) {
    let news = serde_json::from_str(news).unwrap_or_else(|error| News::Failed(error.to_string()));
    outbox(errand).into_iter().zip([news]).for_each(|(outbox, news)| outbox.send_unhurried(news));
}

/// Counts one more replication of a worker's, out of those that it now plans.
#[wasm_bindgen]
pub fn advance(errand: u32, planned: f64) {
    if let Some(outbox) = outbox(errand) {
        outbox.monitor.plan((planned as u64).saturating_sub(outbox.monitor.progress().1));
        outbox.monitor.count(0);
    }
}

/// Ends an errand whose worker has finished, or has died of a cause.
#[wasm_bindgen]
pub fn conclude(errand: u32, cause: Option<String>) {
    let outbox = PAGE.with_borrow_mut(|page| page.errands.remove(&errand));
    outbox.zip(cause).into_iter().for_each(|(outbox, cause)| outbox.send(News::Failed(cause)));
}

/// In a worker: runs an errand to its end.
#[wasm_bindgen]
pub fn run_errand(request: &str) -> Result<(), JsError> {
    let (mut errand, record): (Errand, Record) = serde_json::from_str(request)?;
    // A sweep is written without this option, which belongs to its experiment.
    if let Errand::Cells(sweep, _) = &mut errand {
        sweep.auto_warmup = record.experiment.warmup.is_some();
    }
    let monitor = Monitor::notifying(|_, planned| progress(planned as f64));
    errand.run(&record.scenario()?.sealed(), &monitor, &|news| post(&serde_json::json!(news).to_string()));
    Ok(())
}

//! Opens whatever is picked, typed or dropped, off the UI thread.

use super::lesson::Place;
use super::prompt::{Prompt, Reply};
use super::shell::{App, Bench, Page};
use super::{Platform, Purpose, Session, answers::Answer, gallery::Choice, jobs::Job, link::Link, sweep::Board};
use crate::lab::{Archive, Error, Experiment, Monitor, Question, Scenario, Shards, lesson::Lesson};
use crate::{files::built_in_experiment, files::built_in_lesson, import, model::Document, report};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

/// A file on its way in.
#[derive(Default)]
pub struct Opening {
    prompt: Option<Prompt>,
    job: Option<Job<Result<(Session, Opened), Error>>>,
    /// What was read, while the user is asked about unsaved work.
    waiting: Option<(Session, Opened)>,
    /// Whether the user is being asked the same before the window closes, and then whether it may.
    is_closing: bool,
    may_close: bool,
}

/// What a file turned out to be.
enum Opened {
    Model,
    /// A model to build from nothing.
    New,
    /// A model with the text that was in the editor.
    Unsaved(String),
    Lesson(Box<Lesson>),
    Step(Box<Lesson>, Place),
    /// A sweep that fits on a board, with the cells that were saved. An experiment has none yet.
    Sweep(Box<Board>),
    Question(Question),
    Answer(Box<Answer>),
}

impl Opening {
    /// Whether something is being read.
    pub fn is_running(&self) -> bool {
        self.job.is_some()
    }
}

fn read(path: &Path, platform: &dyn Platform, monitor: &Monitor) -> Result<(Session, Opened), Error> {
    if let Some(address) = path.to_str().filter(|text| super::is_link(text) && !platform.exists(path)) {
        return read_link(address);
    }
    let results = [Some(path), path.parent().filter(|_| path.is_file() && is_result(path))];
    if let Some(folder) = results.into_iter().flatten().find(|folder| folder.join(Archive::RECORD).is_file()) {
        return read_results(folder);
    }
    if let Some(spans) = platform.read(path).ok().filter(|text| import::recognises(text.as_bytes())) {
        let imported = import::import(&[(&path.to_string_lossy(), spans.as_bytes())], &Default::default());
        let model = Document::new("imported model", imported.map_err(|error| error.to_string())?.text);
        return Ok((Session::new(Scenario::new(model))?, Opened::Model));
    }
    let built_in =
        path.to_str().filter(|_| !path.is_file()).and_then(|name| built_in_experiment(name).or(built_in_lesson(name)));
    let loaded = built_in.map_or_else(|| platform.load(path), |document| Ok(Scenario::new(document)))?;
    if Lesson::is_in(&loaded.document) {
        let lesson = Lesson::read(&loaded.document, &loaded.folder)?;
        return Ok((Session::new(lesson.steps[0].scenario.clone())?, Opened::Lesson(lesson.into())));
    }
    let Some(experiment) = Experiment::read(&loaded.document)? else {
        return Ok((Session::new(loaded)?, Opened::Model));
    };
    let (question, scenario) = experiment.prepare(&experiment.scenario(&loaded.folder)?, monitor)?;
    let opened = match Board::of(&question, &scenario)? {
        Some(board) => Opened::Sweep(board.into()),
        None if question == Question::Run => Opened::Model,
        None => Opened::Question(question),
    };
    Ok((Session::new(scenario)?, opened))
}

fn read_link(address: &str) -> Result<(Session, Opened), Error> {
    let link = Link::read(address)?;
    let (scenario, lesson) = link.open()?;
    let step = lesson.map(|(lesson, place)| Opened::Step(lesson.into(), place));
    Ok((Session::new(scenario)?, step.or(link.unsaved.map(Opened::Unsaved)).unwrap_or(Opened::Model)))
}

/// A file dialog picks files, so any file that a command wrote stands for its folder.
fn is_result(path: &Path) -> bool {
    report::FILES.into_iter().chain([Archive::RECORD]).any(|name| path.ends_with(name))
}

fn read_results(folder: &Path) -> Result<(Session, Opened), Error> {
    let (record, findings) = report::open(folder)?;
    let (question, recorded) = (record.experiment.question.clone(), record.scenario()?);
    // The record's own copy of the model is the last resort: it has the changes written in, and no file to go back to.
    let copy =
        || recorded.with_document(Document::new(folder.join("model.ron").display().to_string(), &record.resolved));
    let mut scenario = record
        .experiment
        .scenario(Path::new(""))
        .ok()
        .filter(|found| found.document == recorded.document)
        .unwrap_or_else(copy);
    scenario.settings = recorded.settings.clone();
    let filled = |mut board: Board| {
        let shards = Shards::gather(&[Archive::open(folder).ok()?], board.cells.len() as u64).ok()?;
        for line in shards.lines().ok()? {
            board.add(line.and_then(|(number, line)| shards.parse(number, &line)).ok()?);
        }
        Some(board)
    };
    let opened = match Board::of(&question, &scenario).ok().flatten().and_then(filled) {
        Some(board) => Opened::Sweep(board.into()),
        None => Opened::Answer(Answer { scenario: scenario.clone(), question, findings, digest: None }.into()),
    };
    Ok((Session::new(scenario)?, opened))
}

impl App {
    /// Opens a file, a link, or a built-in model or experiment by its name.
    pub fn open(&mut self, path: PathBuf) {
        let platform = self.desk.platform.clone();
        self.opening.job = Some(self.desk.jobs.once(move |monitor| read(&path, &*platform, monitor)));
    }

    /// The fragment of an address that opens what is on the screen.
    pub fn link(&self) -> String {
        self.link_with(None)
    }

    /// The same with the editor's unsaved text, for coming back to.
    pub fn bookmark(&self) -> String {
        self.link_with(self.bench.editor.unsaved())
    }

    fn link_with(&self, unsaved: Option<&str>) -> String {
        let scenario = self.session().scenario();
        let mut link = self.course.as_ref().map_or_else(|| Link::new(scenario, None), |course| course.link(scenario));
        link.unsaved = unsaved.map(String::from);
        link.fragment()
    }

    /// Changes whenever [`App::bookmark`] does. None while there is no model on the screen to link to.
    pub fn bookmark_stamp(&self) -> Option<u64> {
        let place = self.course.as_ref().map(|course| (course.summary(), course.is_asking()));
        let state = (self.session().revision(), place, self.bench.editor.unsaved());
        (self.page != Page::Gallery).then(|| rustc_hash::FxBuildHasher.hash_one(state))
    }

    /// Opens a file from behind the gallery, so that no other model is seen first, or left up if it cannot be read.
    pub(super) fn start_on(&mut self, path: PathBuf) {
        self.page = Page::Gallery;
        self.open(path);
    }

    pub(super) fn choose(&mut self, choice: Choice) {
        match choice {
            Choice::Open(path) => self.open(path),
            Choice::New => {
                let session = self.desk.report(Session::new(Scenario::new(super::editor::new_model())));
                self.opening.waiting = session.map(|session| (session, Opened::New));
            }
            Choice::Browse => self.opening.prompt = Some(Prompt::new("Open a file or a link", Purpose::Open)),
        }
    }

    /// Puts a model in place of the open one.
    pub(super) fn start(&mut self, session: Session) {
        let path = Path::new(session.base().document.origin());
        if self.desk.platform.exists(path) {
            self.gallery.remember(&*self.desk.platform, path);
        }
        (self.bench, self.course, self.page) = (Bench::new(session, &self.desk), None, Page::Explore);
    }

    /// Holds up the closing of the window while there is unsaved work to ask about.
    pub(super) fn close_when_safe(&mut self, context: &egui::Context) {
        let (opening, editor) = (&mut self.opening, &mut self.bench.editor);
        if context.input(|input| input.viewport().close_requested()) && editor.is_unsaved() && !opening.may_close {
            context.send_viewport_cmd(egui::ViewportCommand::CancelClose);
            (opening.is_closing, opening.waiting) = (true, None);
        }
        if let Some(answer) = opening.is_closing.then(|| editor.may_close(context)).flatten() {
            (opening.is_closing, opening.may_close) = (false, answer);
            if answer {
                context.send_viewport_cmd(egui::ViewportCommand::Close);
            }
        }
    }

    pub(super) fn open_what_is_asked_for(&mut self, context: &egui::Context) {
        let dropped = context.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        if let Some(path) = dropped.filter(|_| self.desk.platform.has_paths()) {
            self.open(path);
        }
        match self.opening.prompt.as_mut().map(|prompt| prompt.show(context, &*self.desk.platform)) {
            Some(Reply::Chosen(path)) => self.open(path),
            Some(Reply::Cancelled) => self.opening = Opening::default(),
            Some(Reply::Waiting) | None => {}
        }
        self.take_what_was_read(context);
        if self.opening.waiting.is_some()
            && let Some(answer) = self.bench.editor.may_close(context)
            && let Some((session, opened)) = self.opening.waiting.take().filter(|_| answer)
        {
            self.start(session);
            self.go_to(opened);
            context.request_repaint();
        }
    }

    fn take_what_was_read(&mut self, context: &egui::Context) {
        let Some(result) = super::jobs::finish(&mut self.opening.job) else { return };
        context.request_repaint();
        if let (Err(error), Some(prompt)) = (&result, &mut self.opening.prompt) {
            prompt.problem = Some(error.to_string());
            return;
        }
        self.opening.prompt = None;
        self.opening.waiting = self.desk.report(result);
    }

    fn go_to(&mut self, opened: Opened) {
        let Bench { session, sweeps, answers, editor, .. } = &mut self.bench;
        self.page = match opened {
            Opened::Model => Page::Explore,
            Opened::Lesson(lesson) => return self.teach(*lesson),
            Opened::Step(lesson, place) => return self.resume(*lesson, place),
            Opened::Unsaved(text) => {
                editor.restore(&text, session);
                Page::Explore
            }
            Opened::New => {
                session.selection = session.model().clients.keys().next().cloned().map(super::Selection::Client);
                editor.is_open = true;
                Page::Explore
            }
            Opened::Sweep(mut board) => {
                board.resume(&self.desk.jobs);
                sweeps.open(*board, session);
                Page::Sweep
            }
            Opened::Question(question) => {
                answers.ask(&self.desk, session.scenario().clone(), question);
                Page::Answers
            }
            Opened::Answer(answer) => {
                answers.open(*answer);
                Page::Answers
            }
        };
    }
}

//! `surgelab lab`.

use super::console;
use super::options::{Common, Options, Output};
#[cfg(feature = "gui")]
use crate::app;
use crate::lab::{Error, Question, Status, lesson::Lesson};
use crate::{files::ModelFile, files::read_spans, import};
use std::path::Path;

const FIRST_MODEL: &str = "retry-storm";

#[derive(clap::Args, Default)]
#[command(after_help = "Examples:\n  surgelab lab mine.ron\n  surgelab lab retry-storm --variant short-queue")]
pub(super) struct Arguments {
    /// A model file, a built-in model's name, a lesson, an experiment, a folder of results, or a link [default: retry-storm]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    model: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        let (is_named, as_it_is) = (self.model.is_some(), self.options == Options::default());
        let model = self.model.unwrap_or(FIRST_MODEL.into());
        if app::is_link(&model) && as_it_is {
            return app::open_path(model.into())
                .map(|()| Status::Done)
                .map_err(|reason| format!("a link needs the window, but {reason}").into());
        }
        if as_it_is
            && Path::new(&model).is_file()
            && read_spans(Path::new(&model)).is_ok_and(|bytes| import::recognises(&bytes))
        {
            let advice =
                |reason| format!("no window: {reason}; `surgelab import` makes a model of these traces").into();
            return app::open_path(model.into()).map(|()| Status::Done).map_err(advice);
        }
        // A pipe can be read only once, so it is left for the model's own loading.
        let is_pipe = Path::new(&model).exists() && !Path::new(&model).is_file();
        let file = (!is_pipe).then(|| super::lesson::load(&model).ok()).flatten();
        if let Some(file) = file.filter(|file| Lesson::is_in(&file.document)) {
            return teach(&model, &file, as_it_is);
        }
        let (experiment, scenario) = self.options.load(&model)?;
        let is_more_than_a_model = experiment.question != Question::Run || Path::new(&model).is_dir();
        let opened = if as_it_is && is_more_than_a_model {
            app::open_path(model.clone().into())
        } else {
            let (_, scenario) = console::with_progress(|monitor| experiment.prepare(&scenario, monitor))?;
            app::open((is_named || !as_it_is).then_some(scenario))
        };
        let Err(reason) = opened else { return Ok(Status::Done) };
        console::remark(&format!("No window: {reason}. Running {model} in the terminal; see `surgelab --help`.\n"));
        Common { model, options: self.options, output: Output::default() }.ask(Question::Run)
    }
}

fn teach(name: &str, file: &ModelFile, as_it_is: bool) -> Result<Status, Error> {
    if !as_it_is {
        return Err(format!("{name} is a lesson, which makes its own settings and takes no options").into());
    }
    Lesson::read(&file.document, file.folder())?;
    app::open_path(name.into()).map_err(|reason| format!("a lesson needs the window, but {reason}"))?;
    Ok(Status::Done)
}

#[cfg(not(feature = "gui"))]
mod app {
    pub fn open<T>(_: T) -> Result<(), String> {
        Err("this build has no `gui` feature".into())
    }

    pub fn is_link(_: &str) -> bool {
        false
    }

    pub fn open_path(path: std::path::PathBuf) -> Result<(), String> {
        open(path)
    }
}

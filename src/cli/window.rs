//! `surgelab lab`.

use super::console;
use super::options::{Common, Options, Output};
use crate::lab::{Error, Question, Scenario, Status};

const FIRST_MODEL: &str = "retry-storm";

#[derive(clap::Args, Default)]
#[command(after_help = "Examples:\n  surgelab lab mine.ron\n  surgelab lab retry-storm --variant short-queue")]
pub(super) struct Arguments {
    /// A model file, a built-in model's name, an experiment, or a folder of results [default: retry-storm]
    #[arg(value_hint = clap::ValueHint::AnyPath)]
    model: Option<String>,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        let is_bare = self.model.is_none() && self.options == Options::default();
        let model = self.model.unwrap_or(FIRST_MODEL.into());
        let (experiment, scenario) = self.options.load(&model)?;
        let (_, scenario) = console::with_progress(|monitor| experiment.prepare(&scenario, monitor))?;
        let Err(reason) = open((!is_bare).then_some(scenario)) else { return Ok(Status::Done) };
        console::remark(&format!("No window: {reason}. Running {model} in the terminal; see `surgelab --help`.\n"));
        Common { model, options: self.options, output: Output::default() }.ask(Question::Run)
    }
}

fn open(_: Option<Scenario>) -> Result<(), String> {
    Err("this build has no `gui` feature".into())
}

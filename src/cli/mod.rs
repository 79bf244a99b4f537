//! The command line: arguments, progress and exit status.

mod ask;
mod capacity;
mod check;
mod compare;
mod console;
mod drill;
mod explain;
mod gallery;
mod import;
mod lesson;
mod options;
mod presets;
mod sweep;
mod tipping;
mod tune;
mod window;

use crate::lab::{Error, Question, Status};
use clap::{CommandFactory, Parser, Subcommand};
use options::Common;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  surgelab                                   open the window on a retry storm
  surgelab models                            list the built-in models
  surgelab run retry-storm                   watch one collapse
  surgelab run retry-storm --set queue=30    cure it
  surgelab sweep retry-storm --vary queue    find where the cure stops working
  surgelab new mine.ron --from retry-storm   start a model of your own

Exit status: 0 done, 1 a check or requirement failed, 2 bad input or usage, 3 a run hit a limit.";

const RUN_EXAMPLES: &str = "\
Examples:
  surgelab run retry-storm --variant retry-budget
  surgelab run mine.ron --set services.api.workers=20 --window 200s..300s
  surgelab run mine.ron --replications 50 --out results    also save CSV, JSON and a report
  surgelab run experiment.ron                              ask the question in a file
  surgelab run results                                     repeat a saved result";

/// A deterministic simulator and policy lab for backpressure
#[derive(Parser)]
#[command(name = "surgelab", version, after_help = EXAMPLES, max_term_width = 120)]
struct Program {
    #[command(subcommand)]
    command: Option<Command>,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 900, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Open the window, as with no command
    Lab(window::Arguments),
    /// Simulate a model, or run an experiment
    #[command(after_help = RUN_EXAMPLES)]
    Run {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        sharding: sweep::Sharding,
    },
    /// Simulate a model at many settings
    Sweep(sweep::Arguments),
    /// Compare variants or models on identical traffic
    Compare(compare::Arguments),
    /// Give a verdict, its cause, and the remedies that help
    Explain(explain::Arguments),
    /// Find the highest load that meets the requirements
    Capacity(capacity::Arguments),
    /// Map the chance of collapse over load and trigger size
    Tipping(tipping::Arguments),
    /// Put a model through seven standard tests, and score it
    Drill(drill::Arguments),
    /// Search for the best settings, and confirm them on fresh seeds
    Tune(tune::Arguments),
    /// Validate a model, point out its risks, and run its checks
    Check(check::Arguments),
    /// Join the shards of a sweep
    Merge(sweep::Merge),
    /// List the built-in lessons, print one, or test what one claims
    Lesson(lesson::Arguments),
    /// List the built-in models and experiments, or print one
    Models(gallery::Models),
    /// Start a model file from a built-in one
    New(gallery::New),
    /// Make a model from OpenTelemetry or Jaeger traces
    Import(import::Arguments),
    /// List a model's metrics and what they mean
    Metrics(gallery::Metrics),
    /// Show the settings of real software that a model can start from
    Presets(presets::Arguments),
    /// Print a shell's completions
    #[command(after_help = "Example:\n  source <(surgelab completions bash)")]
    Completions {
        /// Which shell
        shell: clap_complete::Shell,
    },
}

/// Runs the program with the process's arguments.
pub fn main() -> ExitCode {
    let program = Program::parse();
    match program.execute() {
        Ok(status) => ExitCode::from(status as u8),
        // Only a reader that has gone away cancels the command line's work, and it has what it wanted.
        Err(Error::Cancelled) => ExitCode::SUCCESS,
        Err(error) => {
            console::complain(&error);
            ExitCode::from(2)
        }
    }
}

impl Program {
    fn execute(self) -> Result<Status, Error> {
        // The same stack as the main thread, since workers parse models too.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into()).stack_size(8 << 20);
        pool.build_global().map_err(|error| format!("cannot start the threads: {error}"))?;
        match self.command.unwrap_or(Command::Lab(Default::default())) {
            Command::Lab(arguments) => arguments.execute(),
            Command::Run { common, sharding } => common.ask_in_parts(Question::Run, &sharding),
            Command::Sweep(arguments) => arguments.execute(),
            Command::Compare(arguments) => arguments.execute(),
            Command::Explain(arguments) => arguments.execute(),
            Command::Capacity(arguments) => arguments.execute(),
            Command::Tipping(arguments) => arguments.execute(),
            Command::Drill(arguments) => arguments.execute(),
            Command::Tune(arguments) => arguments.execute(),
            Command::Check(arguments) => arguments.execute(),
            Command::Merge(arguments) => arguments.execute(),
            Command::Lesson(arguments) => arguments.execute(),
            Command::Models(arguments) => arguments.execute(),
            Command::New(arguments) => arguments.execute(),
            Command::Import(arguments) => arguments.execute(),
            Command::Metrics(arguments) => arguments.execute(),
            Command::Presets(arguments) => arguments.execute(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "surgelab", &mut script);
                console::print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
            }
        }
    }
}

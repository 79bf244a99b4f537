//! `surgelab drill`.

use super::options::Common;
use crate::lab::{Drill, Error, Question, Status};

const EXAMPLES: &str = "\
The tests: steady load, a ramp, a burst, a slow provider, a tool outage, cancellation and recovery, each in open and
closed loop. They replace the model's own events and arrival patterns. The exit status is 1 if any fails.

Examples:
  surgelab drill agent-naive
  surgelab drill agent-protected --out results
  surgelab drill mine.ron --provider llm --tool search";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The service to slow down [default: a language model, someone else's service, or the busiest]
    #[arg(long, value_name = "SERVICE")]
    provider: Option<String>,
    /// The service to take down [default: the busiest that a fan-out calls]
    #[arg(long, value_name = "SERVICE")]
    tool: Option<String>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        let Self { provider, tool, common } = self;
        common.ask(Question::Drill(Drill { provider, tool }))
    }
}

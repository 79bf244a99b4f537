//! `surgelab tune`.

use super::options::Common;
use crate::lab::{Error, Question, Status, Tune};

const EXAMPLES: &str = "\
A growing backlog or a deadlock never qualifies. With two objectives, the answer is the front between them.

Examples:
  surgelab tune retry-storm --vary workers --minimize workers
  surgelab tune retry-storm --vary queue --vary attempts --maximize clients.web.served_ratio --require 'clients.web.latency.p99 < 1s'
  surgelab tune retry-storm --vary workers --vary queue --minimize workers --minimize clients.web.latency.p99 --require 'clients.web.served_ratio >= 95%'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// What may change: PATH=LO..HI, PATH=A,B,C, variant=A,B or a knob; repeat for more
    #[arg(long, value_name = "PATH=VALUES", required = true)]
    vary: Vec<String>,
    /// A check that must hold; repeat for more [default: the model's service levels, and that 99% of tasks succeed]
    #[arg(long, value_name = "CHECK")]
    require: Vec<String>,
    /// A metric or varied path to make small
    #[arg(long, value_name = "X")]
    minimize: Vec<String>,
    /// A metric or varied path to make large
    #[arg(long, value_name = "X")]
    maximize: Vec<String>,
    /// Also demand the requirements, and a recovery, in each of the drill's faults
    #[arg(long)]
    drill: bool,
    /// The most settings to simulate [default: 300]
    #[arg(long, value_name = "N")]
    max_settings: Option<usize>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        let Self { vary, require, minimize, maximize, drill, max_settings, common } = self;
        common.ask(Question::Tune(Tune { vary, require, minimize, maximize, drill, max_settings }))
    }
}

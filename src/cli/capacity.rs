//! `surgelab capacity`.

use super::options::Common;
use crate::lab::{Capacity, Error, Question, Status};

const EXAMPLES: &str = "\
A growing backlog or a deadlock never qualifies. The model's events stay in; --set 'events=[]' takes them out.

Examples:
  surgelab capacity retry-storm
  surgelab capacity retry-storm --vary rate --set 'events=[]' --require 'clients.web.latency.p99 < 600ms'
  surgelab capacity mine.ron --vary clients.web.arrivals.rate=1..500 --require 'clients.web.served_ratio >= 99%'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// What to raise: PATH=LO..HI, or a knob [default: load, from 1/64 to 64 times the model's]
    #[arg(long, value_name = "PATH=LO..HI")]
    vary: Option<String>,
    /// A check that must hold; repeat for more [default: the model's service levels, and that 99% of tasks succeed]
    #[arg(long, value_name = "CHECK")]
    require: Vec<String>,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        self.common.ask(Question::Capacity(Capacity { vary: self.vary, require: self.require }))
    }
}

//! `surgelab compare`.

use super::options::Common;
use crate::lab::{Compare, Error, Question, Status};

const EXAMPLES: &str = "\
Examples:
  surgelab compare retry-storm                                  every variant against the model
  surgelab compare retry-storm retry-budget queue=30            a variant, and a change
  surgelab compare retry-storm --variant retry-budget short-queue
  surgelab compare today.ron planned.ron --metric 'clients.*.latency.p99'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    common: Common,
    /// What to compare it with: a variant, a change as PATH=VALUE, or another model [default: every variant]
    #[arg(value_name = "OTHER")]
    others: Vec<String>,
    /// The same as OTHER, as an option
    #[arg(long, value_name = "OTHER")]
    with: Vec<String>,
    /// A metric to compare, in which * stands for any name; repeat for more [default: how each client fares]
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        self.common.ask(Question::Compare(Compare { with: [self.others, self.with].concat(), metric: self.metric }))
    }
}

//! `surgelab explain`.

use super::options::Common;
use crate::lab::{Error, Explain, Question, Status};

const EXAMPLES: &str = "\
Verdicts: deadlocked, overloaded, healthy, recovered, draining or collapsed, for each replication.

Examples:
  surgelab explain retry-storm
  surgelab explain retry-storm --variant retry-budget --no-remedies
  surgelab explain mine.ron --replications 30 --out results";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Stop at the verdict and its cause
    #[arg(long)]
    no_remedies: bool,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        self.common.ask(Question::Explain(Explain { no_remedies: self.no_remedies }))
    }
}

//! `surgelab check`.

use super::options::Common;
use crate::lab::{Error, Question, Status, Verification};

const EXAMPLES: &str = "\
Examples:
  surgelab check retry-storm --all-variants
  surgelab check mine.ron --require 'clients.web.latency.p99 < 2s'
  surgelab check mine.ron --no-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Add a check to the model's own; may be repeated
    #[arg(long, value_name = "CHECK")]
    require: Vec<String>,
    /// Also run the checks of each variant
    #[arg(long, conflicts_with = "variant")]
    all_variants: bool,
    /// Only read the model: validate it and give advice
    #[arg(long, conflicts_with = "require")]
    no_run: bool,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        let Self { require, all_variants, no_run, common } = self;
        common.ask(Question::Check(Verification { require, all_variants, no_run }))
    }
}

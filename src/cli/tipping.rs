//! `surgelab tipping`.

use super::options::Common;
use crate::lab::{Error, Question, Status, Tipping};

const EXAMPLES: &str = "\
Examples:
  surgelab tipping retry-storm
  surgelab tipping retry-storm --trigger events.burst.lasting=1s..60s:log
  surgelab tipping mine.ron --loads 0.5..1.5:11 --replications 30 --out results";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// Values of the model's `load` multiplier [default: 20, up to where it fails with no trigger]
    #[arg(long, value_name = "LO..HI[:COUNT]")]
    loads: Option<String>,
    /// The trigger's size: a range, a list or a knob [default: that of the first trigger, or of an added burst]
    #[arg(long, value_name = "PATH=LO..HI")]
    trigger: Option<String>,
    /// Run every cell from start to end, taking nothing for granted
    #[arg(long)]
    full_grid: bool,
    #[command(flatten)]
    common: Common,
}

impl Arguments {
    pub fn execute(self) -> Result<Status, Error> {
        let Self { loads, trigger, full_grid, common } = self;
        common.ask(Question::Tipping(Tipping { loads, trigger, full_grid }))
    }
}

//! Everything a model file can say, as types.
//!
//! The doc comments on fields and variants are written for users: they become the model reference and the
//! window's tooltips.

mod arrivals;
mod call;
mod client;
mod distribution;
mod door;
mod event;
mod queue;
mod reason;
mod service;
mod step;
mod system;
mod trace;
mod units;

pub use arrivals::*;
pub use call::*;
pub use client::*;
pub use distribution::*;
pub use door::*;
pub use event::*;
pub use queue::*;
pub use reason::*;
pub use service::*;
pub use step::*;
pub use system::*;
pub use trace::*;
pub use units::*;

/// Gives each item the traits that let a model file hold it, and refuses fields it does not know.
macro_rules! vocabulary {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $item
    )*};
}
use vocabulary;

/// Values for `#[serde(default = "...")]`.
mod default {
    use std::num::NonZeroU32;

    pub fn yes() -> bool {
        true
    }

    pub fn count<const N: u32>() -> NonZeroU32 {
        const { NonZeroU32::new(N).unwrap() }
    }

    pub fn millis<const N: u64>() -> super::Time {
        super::Time(N * 1_000_000)
    }

    pub fn percent<const N: u32>() -> super::Share {
        super::Share(f64::from(N) / 100.0)
    }

    pub fn times<const N: u32>() -> super::Positive {
        super::Positive(f64::from(N))
    }
}

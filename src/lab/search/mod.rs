//! What searches share: judging a setting against requirements cheaply, and finding where passing turns to failing.

mod boundary;
mod candidate;
mod leftover;

pub(super) use boundary::{Line, shortened};
pub use candidate::Candidate;
pub(super) use candidate::{Margin, requirements_or_default};

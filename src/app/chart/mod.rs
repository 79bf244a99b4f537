//! Line charts and heat maps, drawn the same way on every screen.

mod axis;
mod heat;
mod legend;
mod lines;

pub use axis::Axis;
pub use heat::{Heat, Scale};
pub use lines::{Chart, Trace, Weight};

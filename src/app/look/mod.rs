//! How the window looks: colours, type, icons and the small controls built from them.

mod icons;
mod palette;
mod style;
pub mod widgets;

pub use icons::Icon;
pub use palette::Palette;
pub use style::{bold, install, regular};

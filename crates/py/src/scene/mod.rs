//! Scenes, and adding shapes to them.

mod arrays;
mod class;
mod outline;
mod paint;
mod pen;
mod text;

pub use arrays::{add_lines, add_markers, add_polygons, add_rectangles};
pub use class::{OpenEffects, Scene};
pub use outline::{Path, circle, rectangle};
pub use paint::{Paint, parse_color};
pub use text::Fonts;

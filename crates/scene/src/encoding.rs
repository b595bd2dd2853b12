//! A scene as the engines read it: flat arrays that refer to each other by index.
//!
//! This module is for Drypoint's own crates. The `drypoint` crate does not export it.

pub use crate::bounds::transformed_bounds;
pub use crate::command::{Brush, Command, Composite, Draw, EVERYWHERE, LayerRecord, Occluder, Repeat, Shape};
pub use crate::path::{Contour, PathRecord, Paths, Retracing, Verb};
pub use crate::scene::{Encoding, Filtered, Source, Texture};

//! The work of painting, in the units of [`Limits::work`](crate::Limits::work). Outlines are charged as they are made.

use drypoint_scene::Sampling;
use drypoint_scene::encoding::Source;

/// Testing whether a command is visible.
pub const COMMAND: u64 = 8;
/// Setting up a visible step.
pub const STEP: u64 = 40;
/// Transforming and culling a verb.
pub const VERB: u64 = 6;

// The work of one pixel.
pub const SOLID: f32 = 0.04;
/// Nearly transparent paint costs more, because it is blended in 15 bits or in floats.
pub const FAINT_SOLID: f32 = 0.12;
/// Opening a layer, and the same again for painting it over its parent.
pub const LAYER: f32 = 0.1;
/// Closing a layer by a blend mode or as a mask.
pub const BLEND: f32 = 1.5;

/// The work of one pixel of a gradient. With very many stops, each pixel searches them by itself.
pub fn gradient(stops: usize) -> f32 {
    0.4 + stops.min(1024) as f32 / 32.0
}

/// The work of one pixel of a texture.
pub fn texture(source: &Source) -> f32 {
    match source {
        Source::Image(image) if image.sampling == Sampling::Nearest => 0.6,
        Source::Filtered(_) => 1.0,
        Source::Image(_) | Source::Pattern(_) => 4.0,
    }
}

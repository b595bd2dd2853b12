//! The commands that a scene is made of. They refer to the scene's other arrays by index.

use crate::{Blend, Color, Fill, Mask};
use kurbo::Rect;

/// Bounds that hold any view, for what has no bounds.
pub const EVERYWHERE: Rect = Rect::new(-1e100, -1e100, 1e100, 1e100);

/// One step of drawing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Command {
    /// Paints a shape over the innermost open layer.
    Draw(Draw),
    /// Paints all of the [`Source::Filtered`](crate::encoding::Source::Filtered) texture with this index over the innermost open layer.
    Filtered(u32),
    /// Opens the layer with this index.
    Push(u32),
    /// Closes the layer with this index, and composites it with its parent.
    Pop(u32),
}

/// A painted shape.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Draw {
    /// Where.
    pub shape: Shape,
    /// With what.
    pub brush: Brush,
    /// A factor on the brush's alpha.
    pub opacity: f32,
    /// The innermost open layer.
    pub layer: Option<u32>,
    /// An index into [`Encoding::repeats`](crate::encoding::Encoding::repeats), if the path has been drawn before.
    pub repeat: Option<u32>,
}

/// An area of the plane.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Shape {
    /// An index into [`Paths::records`](crate::encoding::Paths::records).
    pub path: u32,
    /// An index into [`Encoding::transforms`](crate::encoding::Encoding::transforms).
    pub transform: u32,
    /// An index into [`Encoding::strokes`](crate::encoding::Encoding::strokes), if it is the path's stroke that is filled.
    pub stroke: Option<u32>,
    /// How the outline is filled; non-zero and not inverted for a stroke.
    pub fill: Fill,
}

/// A paint, by reference.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Brush {
    /// One colour.
    Solid(Color),
    /// An index into [`Encoding::gradients`](crate::encoding::Encoding::gradients).
    Gradient(u32),
    /// An index into [`Encoding::textures`](crate::encoding::Encoding::textures).
    Texture(u32),
}

/// A layer, with what its content turned out to be.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LayerRecord {
    /// The layer that holds it.
    pub parent: Option<u32>,
    /// What happens when it is closed.
    pub composite: Composite,
    /// Holds its content before the clip cuts it, in the scene's space. It is [`EVERYWHERE`] for a layer that can change
    /// its parent where it is transparent, such as a mask.
    pub bounds: Rect,
    /// It holds a mask or a blend mode, which would act on its parent if the layer were left out.
    pub isolates: bool,
    /// It is a clip that holds a blend mode and does not isolate it. It starts as a copy of its parent, and replaces the
    /// parent inside its clip.
    pub shares_backdrop: bool,
}

/// How a closed layer changes its parent.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Composite {
    /// It is painted over the parent.
    Over {
        /// A factor on its alpha.
        opacity: f32,
        /// How the colours combine.
        blend: Blend,
        /// The area outside which it does not show; never a stroke.
        clip: Option<Shape>,
    },
    /// It multiplies the parent.
    Mask(Mask),
}

/// Draws of one path with one style, whose transforms differ only in their translation.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Repeat {
    /// The first of them.
    pub shape: Shape,
    /// How many there are.
    pub count: u32,
    /// The path's previous repeat, which has another style or scale.
    pub(crate) previous: Option<u32>,
}

/// A large, opaque, star-shaped fill, which may hide what is drawn before it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Occluder {
    /// The index of its [`Command::Draw`].
    pub command: u32,
    /// The area of its bounds.
    pub(crate) area: f64,
}

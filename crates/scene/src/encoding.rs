//! A scene as the engines read it: flat arrays that refer to each other by index.

pub use crate::bounds::transformed_bounds;
use crate::filter::Filter;
use crate::index::LazyIndex;
pub use crate::notes::{Occluder, Repeat};
pub use crate::overlap::Retracing;
pub use crate::path::{Contour, PathRecord, Paths, Verb};
use crate::{Blend, Color, Fill, Gradient, Image, Mask, Pattern, Scene, Stroke};
use kurbo::{Affine, Rect};
use std::sync::Arc;

/// Bounds that hold any view, for what has no bounds.
pub const EVERYWHERE: Rect = Rect::new(-1e100, -1e100, 1e100, 1e100);

/// All of a scene. [`Scene::encoding`] gives it once every layer is closed.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Encoding {
    /// What to do, in order.
    pub commands: Vec<Command>,
    /// For each command, the verbs that it and all before it draw: a measure by which to share out work.
    pub work: Vec<u64>,
    /// The outlines.
    pub paths: Paths,
    /// From a path's space to the scene's.
    pub transforms: Vec<Affine>,
    /// Pens, each with no dashes or with an even count of them.
    pub strokes: Vec<Stroke>,
    /// Gradients whose transform leads to the scene's space, with stops from exactly 0 to exactly 1.
    pub gradients: Vec<Gradient>,
    /// Paints that become pixels once the view is known.
    pub textures: Vec<Texture>,
    /// Layers in the order in which they are pushed, so each comes after its parent.
    pub layers: Vec<LayerRecord>,
    /// No more layers than this are open at once.
    pub depth: usize,
    /// Outlines that are drawn more than once.
    pub repeats: Vec<Repeat>,
    /// The few largest opaque shapes.
    pub occluders: Vec<Occluder>,
    /// How many pixels a pen that is widened to [`Stroke::narrowest_pixels`] can reach beyond any bounds in the scene.
    pub pixel_reach: f64,
    /// Holds every draw, before any clip or mask cuts it.
    pub(crate) extent: Option<Rect>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) index: LazyIndex,
}

/// One step of drawing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Command {
    /// Paints a shape over the innermost open layer.
    Draw(Draw),
    /// Paints all of the [`Source::Filtered`] texture with this index over the innermost open layer.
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
    /// An index into [`Encoding::repeats`], if the path has been drawn before.
    pub repeat: Option<u32>,
}

/// An area of the plane.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Shape {
    /// An index into [`Paths::records`].
    pub path: u32,
    /// An index into [`Encoding::transforms`].
    pub transform: u32,
    /// An index into [`Encoding::strokes`], if it is the path's stroke that is filled.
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
    /// An index into [`Encoding::gradients`].
    Gradient(u32),
    /// An index into [`Encoding::textures`].
    Texture(u32),
}

/// One use of a paint that is read from pixels.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Texture {
    /// Where the pixels come from. Its transform leads to the scene's space.
    pub source: Source,
    /// Holds all that is painted with it, in the scene's space.
    pub bounds: Rect,
    /// The innermost open layer.
    pub layer: Option<u32>,
    /// The index of the command that paints with it.
    pub command: u32,
}

/// What a [`Texture`] shows.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Source {
    /// An image that is not empty.
    Image(Image),
    /// A pattern whose tile is not empty.
    Pattern(Pattern),
    /// A scene seen through filters.
    Filtered(Filtered),
}

impl Source {
    /// From the texture's own space to the scene's.
    pub fn transform(&self) -> Affine {
        match self {
            Self::Image(image) => image.transform,
            Self::Pattern(pattern) => pattern.transform,
            Self::Filtered(filtered) => filtered.transform,
        }
    }
}

/// A scene that is drawn apart at the resolution of the view, then filtered.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Filtered {
    /// The source graphic.
    pub content: Arc<Scene>,
    /// Applied in turn.
    pub filters: Vec<Filter<Arc<Scene>>>,
    /// The union of the filters' regions.
    pub region: Rect,
    /// From the space of the content, the filters and the region to the scene's.
    pub transform: Affine,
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

impl Encoding {
    /// Empties every array, and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.commands.clear();
        self.work.clear();
        self.paths.clear();
        self.transforms.clear();
        self.strokes.clear();
        self.gradients.clear();
        self.textures.clear();
        self.layers.clear();
        self.repeats.clear();
        self.occluders.clear();
        self.depth = 0;
        self.pixel_reach = 0.0;
        self.extent = None;
        self.index.invalidate();
    }

    /// Holds all that `shape` covers, in its path's space, unless its fill is inverted.
    #[inline(always)]
    pub fn local_bounds(&self, shape: &Shape) -> Rect {
        let reach = shape.stroke.map_or(0.0, |stroke| self.strokes[stroke as usize].reach());
        self.paths.records[shape.path as usize].bounds.inflate(reach, reach)
    }

    /// Holds all that `shape` covers, in the scene's space.
    #[inline(always)]
    pub fn bounds(&self, shape: &Shape) -> Rect {
        if shape.fill.inverted {
            return EVERYWHERE;
        }
        transformed_bounds(self.transforms[shape.transform as usize], self.local_bounds(shape))
    }
}

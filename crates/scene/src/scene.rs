//! What a scene stores. The methods that add to it are in `draw`, `arrays`, `effects` and `append`.
//!
//! Patterns and filters contain other scenes, so all the types in that cycle are defined here together.

use crate::bounds::transformed_bounds;
use crate::command::{Command, Composite, EVERYWHERE, LayerRecord, Occluder, Repeat, Shape};
use crate::index::LazyIndex;
use crate::path::Paths;
use crate::path_id::PathIds;
use crate::{Gradient, Image, Stroke};
use filtra_types::Filter;
use kurbo::{Affine, Rect, Size};
use std::sync::Arc;

/// A list of shapes to draw, in order from back to front. Build it once, then draw it under any [`View`](crate::View).
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scene {
    pub(crate) encoding: Encoding,
    pub(crate) transform: Affine,
    /// A scene that is read back is a new scene, so it accepts no earlier [`PathId`](crate::PathId).
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) path_ids: PathIds,
    /// Holds what has been drawn in the innermost open layer, or in the scene if none is open.
    pub(crate) content: Option<Rect>,
    pub(crate) open: Vec<OpenLayer>,
    /// How deep scenes lie inside this one's patterns and filters.
    pub(crate) nesting: usize,
    /// The path that all filled circles share, once there is one.
    pub(crate) unit_circle: Option<u32>,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct OpenLayer {
    pub index: u32,
    /// The place of its `Push` among the commands.
    pub command: usize,
    /// The parent's [`Scene::content`].
    pub outer_content: Option<Rect>,
}

/// A paint that repeats a scene as tiles. The tile is drawn at the resolution of each view, so it stays sharp.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pattern {
    /// The content of a tile. It is clipped to the rectangle from the origin to `size`.
    pub tile: Arc<Scene>,
    /// The size of a tile, which is also the distance between tiles.
    pub size: Size,
    /// From the pattern's space to the path's.
    pub transform: Affine,
}

impl Pattern {
    /// A pattern with a tile at the origin.
    pub fn new(tile: impl Into<Arc<Scene>>, size: impl Into<Size>) -> Self {
        Self { tile: tile.into(), size: size.into(), transform: Affine::IDENTITY }
    }

    /// Sets the transform from the pattern's space to the path's.
    pub fn with_transform(self, transform: Affine) -> Self {
        Self { transform, ..self }
    }
}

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

    /// Sets `found` to the indices, in order, of the commands that can affect anything in `area` of the scene's space.
    ///
    /// Returns false if the caller should read all commands instead, because that is as fast.
    pub fn commands_near(&self, area: Rect, found: &mut Vec<u32>) -> bool {
        let bounds = self.commands.iter().map(|command| self.command_bounds(command));
        self.extent.is_some_and(|extent| self.index.search(bounds, extent, area, found))
    }

    /// Holds all that `command` can affect. The start and the end of a layer have the same bounds.
    fn command_bounds(&self, command: &Command) -> Rect {
        match *command {
            Command::Draw(ref draw) => self.bounds(&draw.shape),
            Command::Filtered(texture) => self.textures[texture as usize].bounds,
            Command::Push(layer) | Command::Pop(layer) => {
                // A mask acts on all of the layer that holds it.
                let mut layer = &self.layers[layer as usize];
                while let (Composite::Mask(_), Some(parent)) = (layer.composite, layer.parent) {
                    layer = &self.layers[parent as usize];
                }
                layer.bounds
            }
        }
    }
}

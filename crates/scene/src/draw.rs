//! Adding shapes, layers and filtered content to a scene.

use crate::bounds::enclosing;
use crate::command::{Brush, Command, Composite, Draw, EVERYWHERE, LayerRecord, Shape};
use crate::error::{self, Error};
use crate::scene::{Encoding, Filtered, OpenLayer, Scene, Source, Texture};
use crate::{Blend, Fill, Gradient, Layer, Mask, Paint, PathId, Stroke, Style};
use filtra_types::{Filter, Primitive};
use kurbo::{Affine, Circle, PathEl, Point, Rect};
use std::sync::Arc;

impl Scene {
    /// How deeply patterns and filters may be nested inside one another. Drawing recurses once for each level.
    pub const MAX_NESTING: usize = error::MAX_NESTING;

    /// An empty scene.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the current transform, which applies to whatever is drawn next.
    pub fn transform(&self) -> Affine {
        self.transform
    }

    /// Replaces the transform for all later paths, strokes, paints and clips. Closing a layer does not restore it.
    pub fn set_transform(&mut self, transform: Affine) -> Result<(), Error> {
        error::finite("a transform", transform.as_coeffs())?;
        self.transform = transform;
        Ok(())
    }

    /// Stores a path so that it can be drawn many times in this scene. If it does not begin with a move, it starts at
    /// the origin.
    pub fn add_path(&mut self, elements: impl IntoIterator<Item = PathEl>) -> Result<PathId, Error> {
        self.encoding.paths.add(elements).map(|index| self.path_ids.issue(index))
    }

    /// Fills `outline` by the non-zero rule.
    pub fn fill(&mut self, outline: impl Outline, paint: impl Into<Paint>) -> Result<(), Error> {
        self.draw(outline, Fill::NON_ZERO, paint)
    }

    /// Strokes `outline`.
    pub fn stroke(&mut self, outline: impl Outline, stroke: Stroke, paint: impl Into<Paint>) -> Result<(), Error> {
        self.draw(outline, stroke, paint)
    }

    /// Draws `outline` with any [`Fill`] or [`Stroke`].
    #[inline]
    pub fn draw(
        &mut self,
        outline: impl Outline,
        style: impl Into<Style>,
        paint: impl Into<Paint>,
    ) -> Result<(), Error> {
        let shape = match (outline.as_circle(), style.into()) {
            (Some(circle), Style::Fill(fill)) => self.disc(circle, fill)?,
            (_, style) => {
                let path = outline.add_to(self)?;
                self.shape(path, style)?
            }
        };
        self.paint(shape, paint.into())
    }

    /// A filled circle, as a transform of the unit circle. That takes little memory, and equal circles become repeats.
    fn disc(&mut self, circle: Circle, fill: Fill) -> Result<Shape, Error> {
        let Circle { center, radius } = circle;
        let transform = self.transform * Affine::new([radius, 0.0, 0.0, radius, center.x, center.y]);
        if !transform.is_finite() {
            let path = circle.add_to(self)?;
            return self.shape(path, fill.into());
        }
        let path = match self.unit_circle {
            Some(path) => path,
            None => Circle::new(Point::ORIGIN, 1.0).add_to(self).and_then(|path| self.path_ids.index(path))?,
        };
        self.unit_circle = Some(path);
        Ok(Shape { path, transform: push_unless_last(&mut self.encoding.transforms, transform), stroke: None, fill })
    }

    /// Draws `content` as a separate group, passes it through each of `filters` in turn, and paints the result. Filters
    /// run at the resolution of the view. The scene of an `feImage` primitive has its origin at the corner of the
    /// primitive's subregion.
    pub fn draw_filtered(
        &mut self,
        content: impl Into<Arc<Scene>>,
        filters: Vec<Filter<Arc<Scene>>>,
    ) -> Result<(), Error> {
        let content = content.into();
        self.adopt(&content)?;
        let mut region: Option<Rect> = None;
        for filter in &filters {
            let [x, y, width, height] =
                [filter.region.x, filter.region.y, filter.region.width, filter.region.height].map(f64::from);
            error::finite("the corner of a filter's region", [x, y])?;
            error::length("the size of a filter's region", [width, height])?;
            region = union(region, Some(Rect::new(x, y, x + width, y + height)));
            for node in filter.nodes() {
                if let Primitive::Image(scene) = &node.primitive {
                    self.adopt(scene)?;
                }
            }
        }
        let Some(region) = region.or(content.bounds()) else { return Ok(()) };
        let bounds = self.transform.transform_rect_bbox(region);
        self.add_filtered(Source::Filtered(Filtered { content, filters, region, transform: self.transform }), bounds)
    }

    /// Opens a layer. What follows is drawn as a separate group, which [`Scene::pop_layer`] composites as a whole.
    pub fn push_layer(&mut self, layer: Layer) -> Result<(), Error> {
        error::fraction("a layer's opacity", [layer.opacity])?;
        let clip = layer.clip.map(|(path, fill)| self.shape(path, fill.into())).transpose()?;
        self.push(Composite::Over { opacity: layer.opacity, blend: layer.blend, clip }, false)
    }

    /// Opens a layer that is clipped to `outline`. Close it with [`Scene::pop_layer`].
    pub fn push_clip(&mut self, outline: impl Outline, fill: Fill) -> Result<(), Error> {
        let path = outline.add_to(self)?;
        self.push_layer(Layer::new().with_clip(path, fill))
    }

    /// Opens a clip that does not isolate what it holds: blend modes inside it act on what was drawn before it, as they
    /// do on an HTML canvas and in PDF. Close it with [`Scene::pop_layer`].
    pub fn push_non_isolating_clip(&mut self, outline: impl Outline, fill: Fill) -> Result<(), Error> {
        let path = outline.add_to(self)?;
        let clip = Some(self.shape(path, fill.into())?);
        self.push(Composite::Over { opacity: 1.0, blend: Blend::Normal, clip }, true)
    }

    /// Opens a mask inside the current layer. What follows is drawn into the mask. [`Scene::pop_layer`] closes it, and
    /// applies it to everything that the layer holds so far.
    pub fn push_mask(&mut self, mask: Mask) -> Result<(), Error> {
        let parent = self.layer().ok_or(Error::NoOpenLayer("push_mask"))?;
        // A mask must not fade what was drawn before its layer, so that layer is always isolated.
        self.encoding.layers[parent as usize].shares_backdrop = false;
        self.push(Composite::Mask(mask), false)
    }

    /// Closes the innermost layer, clip or mask.
    pub fn pop_layer(&mut self) -> Result<(), Error> {
        let open = self.open.pop().ok_or(Error::NoOpenLayer("pop_layer"))?;
        let (content, mut verbs) = (self.content, 0);
        let bounds = match self.encoding.layers[open.index as usize].composite {
            Composite::Mask(_) => {
                self.content = self.cut(open.outer_content, content);
                EVERYWHERE
            }
            Composite::Over { clip: Some(clip), .. } => {
                self.content = union(open.outer_content, self.cut(content, Some(self.encoding.bounds(&clip))));
                verbs = self.encoding.paths.verb_count(clip.path);
                content.unwrap_or_default()
            }
            Composite::Over { opacity, blend, clip: None } => {
                self.content = union(open.outer_content, content);
                if blend == Blend::Normal && self.fold_layer(&open, opacity) {
                    return Ok(());
                }
                content.unwrap_or_default()
            }
        };
        let layer = &mut self.encoding.layers[open.index as usize];
        // Without a blend mode inside, a clip gives the same image whether it isolates or not.
        layer.shares_backdrop &= layer.isolates;
        let is_unbounded = matches!(layer.composite, Composite::Over { blend, .. } if blend.is_unbounded());
        layer.bounds = if is_unbounded || layer.shares_backdrop { EVERYWHERE } else { bounds };
        if let Some(parent) = layer.parent.filter(|_| layer.shares_backdrop) {
            self.encoding.layers[parent as usize].isolates = true;
        }
        self.command(Command::Pop(open.index), verbs)
    }

    /// Returns a rectangle that contains everything the scene draws, or `None` if it draws nothing. The rectangle may
    /// be larger than necessary.
    pub fn bounds(&self) -> Option<Rect> {
        self.open.iter().fold(self.content, |bounds, open| union(bounds, open.outer_content))
    }

    /// How deep scenes lie inside this one's patterns and filters. It is 0 if there are none.
    #[doc(hidden)]
    pub fn nesting(&self) -> usize {
        self.nesting
    }

    /// Returns the number of points in all the stored paths, which is a measure of the memory that they use.
    pub fn point_count(&self) -> usize {
        self.encoding.paths.points.len()
    }

    /// The scene as the engines read it. It is an error if a layer is still open.
    #[doc(hidden)]
    pub fn encoding(&self) -> Result<&Encoding, Error> {
        match self.open.len() {
            0 => Ok(&self.encoding),
            open => Err(Error::OpenLayers(open)),
        }
    }

    /// Checks a scene that is to be part of this one's paint.
    fn adopt(&mut self, inner: &Self) -> Result<(), Error> {
        inner.encoding()?;
        if inner.nesting == Self::MAX_NESTING {
            return Err(Error::Nesting);
        }
        self.nesting = self.nesting.max(inner.nesting + 1);
        Ok(())
    }

    #[inline]
    fn layer(&self) -> Option<u32> {
        self.open.last().map(|open| open.index)
    }

    #[inline(always)]
    pub(crate) fn shape(&mut self, path: PathId, style: Style) -> Result<Shape, Error> {
        self.shape_at(self.path_ids.index(path)?, style)
    }

    /// Makes a shape of the stored path with this index, under the current transform.
    #[inline(always)]
    pub(crate) fn shape_at(&mut self, path: u32, style: Style) -> Result<Shape, Error> {
        let (fill, stroke) = match style {
            Style::Fill(fill) => (fill, None),
            Style::Stroke(stroke) => {
                let fill = Fill::NON_ZERO.with_antialias(stroke.antialias);
                let stroke = stroke.normalized()?;
                let pixel_reach = stroke.narrowest_pixels() * stroke.reach_per_width();
                self.encoding.pixel_reach = self.encoding.pixel_reach.max(pixel_reach);
                (fill, Some(push_unless_last(&mut self.encoding.strokes, stroke)))
            }
        };
        Ok(Shape { path, transform: push_unless_last(&mut self.encoding.transforms, self.transform), stroke, fill })
    }

    #[inline(always)]
    fn paint(&mut self, shape: Shape, paint: Paint) -> Result<(), Error> {
        let bounds = self.encoding.bounds(&shape);
        match paint {
            Paint::Solid(color) if color.validate().is_ok() => self.add_draw(shape, Brush::Solid(color), 1.0, bounds),
            paint => self.paint_any(shape, paint, bounds),
        }
    }

    fn paint_any(&mut self, shape: Shape, paint: Paint, bounds: Rect) -> Result<(), Error> {
        let brush = match paint {
            Paint::Solid(color) => color.validate().map(|()| Brush::Solid(color))?,
            Paint::Gradient(gradient) => {
                let gradient = gradient.normalized()?;
                gradient.solid_color().map(Brush::Solid).unwrap_or_else(|| {
                    let transform = self.transform * gradient.transform;
                    self.gradient(gradient.with_transform(transform))
                })
            }
            Paint::Image(image) => {
                error::finite("an image's transform", image.transform.as_coeffs())?;
                if image.pixels.pixels().is_empty() {
                    return Ok(());
                }
                let transform = self.transform * image.transform;
                Brush::Texture(self.texture(Source::Image(image.with_transform(transform)), bounds))
            }
            Paint::Pattern(pattern) => {
                error::finite("a pattern's transform", pattern.transform.as_coeffs())?;
                error::length("the size of a pattern's tile", [pattern.size.width, pattern.size.height])?;
                self.adopt(&pattern.tile)?;
                if pattern.tile.bounds().is_none() || pattern.size.is_zero_area() {
                    return Ok(());
                }
                let transform = self.transform * pattern.transform;
                Brush::Texture(self.texture(Source::Pattern(pattern.with_transform(transform)), bounds))
            }
        };
        self.add_draw(shape, brush, 1.0, bounds)
    }

    /// `bounds` are those of `shape`.
    #[inline(always)]
    pub(crate) fn add_draw(&mut self, shape: Shape, brush: Brush, opacity: f32, bounds: Rect) -> Result<(), Error> {
        let verbs = self.encoding.paths.verb_count(shape.path);
        if verbs > 0 || shape.fill.inverted {
            let draw = Draw { shape, brush, opacity, layer: self.layer(), repeat: self.encoding.note_repeat(&shape) };
            self.encoding.note_occluder(&draw, bounds);
            self.command(Command::Draw(draw), verbs)?;
            self.cover(bounds);
        }
        Ok(())
    }

    pub(crate) fn add_filtered(&mut self, source: Source, bounds: Rect) -> Result<(), Error> {
        let texture = self.texture(source, bounds);
        self.command(Command::Filtered(texture), 0)?;
        self.cover(bounds);
        Ok(())
    }

    /// Returns the bounds of what is left of `content` under a clip or mask whose bounds are `limit`.
    fn cut(&self, content: Option<Rect>, limit: Option<Rect>) -> Option<Rect> {
        let (content, limit) = content.zip(limit)?;
        if content.overlaps(limit) {
            return Some(content.intersect(limit));
        }
        // Bounds leave out any width that is given in pixels, so such a stroke may still reach across the gap.
        (self.encoding.pixel_reach > 0.0).then_some(content)
    }

    /// Records that something has been drawn within `bounds`.
    #[inline]
    fn cover(&mut self, bounds: Rect) {
        self.content = union(self.content, Some(bounds));
        self.encoding.extent = union(self.encoding.extent, Some(bounds));
    }

    /// Stores a normalized gradient whose transform leads to the scene's space.
    pub(crate) fn gradient(&mut self, gradient: Gradient) -> Brush {
        Brush::Gradient(push_unless_last(&mut self.encoding.gradients, gradient))
    }

    /// Stores a texture for the next command.
    pub(crate) fn texture(&mut self, source: Source, bounds: Rect) -> u32 {
        let command = self.encoding.commands.len() as u32;
        self.encoding.textures.push(Texture { source, bounds, layer: self.layer(), command });
        self.encoding.textures.len() as u32 - 1
    }

    #[inline]
    fn command(&mut self, command: Command, verbs: u64) -> Result<(), Error> {
        let Encoding { commands, work, index, .. } = &mut self.encoding;
        index.invalidate();
        if commands.len() >= u32::MAX as usize {
            return Err(Error::TooLarge);
        }
        commands.push(command);
        work.push(work.last().unwrap_or(&0) + verbs);
        Ok(())
    }

    pub(crate) fn push(&mut self, composite: Composite, shares_backdrop: bool) -> Result<(), Error> {
        let (index, command, parent) = (self.encoding.layers.len() as u32, self.encoding.commands.len(), self.layer());
        self.command(Command::Push(index), 0)?;
        if let Some(parent) = parent {
            let is_plain = matches!(composite, Composite::Over { blend: Blend::Normal, .. });
            self.encoding.layers[parent as usize].isolates |= !is_plain;
        }
        self.encoding.layers.push(LayerRecord {
            parent,
            composite,
            bounds: Rect::ZERO,
            isolates: false,
            shares_backdrop,
        });
        self.open.push(OpenLayer { index, command, outer_content: self.content.take() });
        self.encoding.depth = self.encoding.depth.max(self.open.len());
        Ok(())
    }

    /// If the layer being closed holds a single draw, replaces it by that draw with the layer's opacity.
    fn fold_layer(&mut self, open: &OpenLayer, opacity: f32) -> bool {
        let layer = self.layer();
        let Encoding { commands, work, layers, textures, occluders, .. } = &mut self.encoding;
        let [Command::Push(_), Command::Draw(draw)] = &mut commands[open.command..] else { return false };
        (draw.opacity, draw.layer) = (draw.opacity * opacity, layer);
        for texture in textures.iter_mut().rev().take_while(|texture| texture.layer == Some(open.index)) {
            (texture.layer, texture.command) = (layer, open.command as u32);
        }
        occluders.retain(|occluder| (occluder.command as usize) < open.command);
        commands.remove(open.command);
        work.remove(open.command);
        layers.pop();
        true
    }
}

/// A shape that can be filled, stroked or used as a clip: a reference to any [`kurbo::Shape`], a [`PathId`] or a
/// [`Marker`](crate::Marker).
pub trait Outline {
    /// Stores the outline in `scene`, if it is not there yet.
    fn add_to(self, scene: &mut Scene) -> Result<PathId, Error>;

    /// Returns the circle, if the outline is one.
    fn as_circle(&self) -> Option<Circle> {
        None
    }
}

impl Outline for PathId {
    fn add_to(self, scene: &mut Scene) -> Result<PathId, Error> {
        scene.path_ids.index(self).map(|_| self)
    }
}

impl<S: kurbo::Shape> Outline for &S {
    fn as_circle(&self) -> Option<Circle> {
        S::as_circle(self)
    }

    fn add_to(self, scene: &mut Scene) -> Result<PathId, Error> {
        /// The error, over the shape's size, with which arcs become cubics: 0.1 px in a million.
        const ARC_ERROR: f64 = 1e-7;

        if let Some(elements) = self.as_path_slice() {
            return scene.add_path(elements.iter().copied());
        }
        if let Some(rectangle) = self.as_rect().filter(Rect::is_finite) {
            return scene.encoding.paths.add_rectangle(rectangle).map(|index| scene.path_ids.issue(index));
        }
        let bounds = self.bounding_box();
        error::finite("a shape's coordinate", [bounds.x0, bounds.y0, bounds.x1, bounds.y1])?;
        scene.add_path(self.path_elements((bounds.size().max_side() * ARC_ERROR).max(f64::MIN_POSITIVE)))
    }
}

/// The index of `item` at the end of `items`. Runs of draws share a transform, a pen or a gradient this way.
fn push_unless_last<T: PartialEq>(items: &mut Vec<T>, item: T) -> u32 {
    if items.last() != Some(&item) {
        items.push(item);
    }
    items.len() as u32 - 1
}

#[inline]
fn union(a: Option<Rect>, b: Option<Rect>) -> Option<Rect> {
    a.zip(b).map(|(a, b)| enclosing(a, b)).or(a).or(b)
}

//! Adding one scene to another, and emptying a scene.

use crate::Style;
use crate::command::{Brush, Command, Composite, Shape};
use crate::error::{self, Error};
use crate::path_id::PathIds;
use crate::scene::{Encoding, Scene, Source};
use kurbo::Affine;

impl Scene {
    /// Draws all of `other` under the current transform, as if the calls that built it had been made on this scene.
    ///
    /// Its blend modes therefore act on what this scene already holds. To prevent that, append it inside a layer. The
    /// [`PathId`](crate::PathId)s of `other` do not become valid in this scene.
    pub fn append(&mut self, other: &Self) -> Result<(), Error> {
        let source = other.encoding()?;
        let base = self.transform;
        let paint_transforms = source.gradients.iter().map(|gradient| gradient.transform);
        let paint_transforms = paint_transforms.chain(source.textures.iter().map(|texture| texture.source.transform()));
        for transform in source.transforms.iter().copied().chain(paint_transforms) {
            error::finite("a transform", (base * transform).as_coeffs())?;
        }
        if self.encoding.commands.len() + source.commands.len() >= u32::MAX as usize {
            return Err(Error::TooLarge);
        }
        let first_path = self.encoding.paths.append(&source.paths)?;
        self.nesting = self.nesting.max(other.nesting);
        let mut replay = Replay { target: self, source, base, first_path };
        let result = source.commands.iter().try_for_each(|command| replay.command(command));
        self.transform = base;
        result
    }

    /// Empties the scene and resets its transform, but keeps its memory. Its earlier [`PathId`](crate::PathId)s
    /// become invalid.
    pub fn clear(&mut self) {
        self.encoding.clear();
        self.path_ids = PathIds::default();
        self.open.clear();
        self.transform = Affine::IDENTITY;
        self.content = None;
        self.nesting = 0;
        self.unit_circle = None;
    }
}

/// Repeats the commands of `source` on `target`, which already has a copy of its paths.
struct Replay<'a> {
    target: &'a mut Scene,
    source: &'a Encoding,
    /// From the source's space to the target's.
    base: Affine,
    /// The index in the target of the source's first path.
    first_path: u32,
}

impl Replay<'_> {
    fn command(&mut self, command: &Command) -> Result<(), Error> {
        match *command {
            Command::Draw(draw) => {
                let shape = self.shape(&draw.shape)?;
                let bounds = self.target.encoding.bounds(&shape);
                let brush = match draw.brush {
                    Brush::Solid(color) => Brush::Solid(color),
                    Brush::Gradient(index) => {
                        let gradient = self.source.gradients[index as usize].clone();
                        let transform = self.base * gradient.transform;
                        self.target.gradient(gradient.with_transform(transform))
                    }
                    Brush::Texture(index) => Brush::Texture(self.target.texture(self.texture_source(index), bounds)),
                };
                self.target.add_draw(shape, brush, draw.opacity, bounds)
            }
            Command::Filtered(index) => {
                let bounds = self.base.transform_rect_bbox(self.source.textures[index as usize].bounds);
                self.target.add_filtered(self.texture_source(index), bounds)
            }
            Command::Push(index) => {
                let layer = self.source.layers[index as usize];
                let mut composite = layer.composite;
                if let Composite::Over { clip: Some(clip), .. } = &mut composite {
                    *clip = self.shape(clip)?;
                }
                self.target.push(composite, layer.shares_backdrop)
            }
            Command::Pop(_) => self.target.pop_layer(),
        }
    }

    fn shape(&mut self, shape: &Shape) -> Result<Shape, Error> {
        self.target.transform = self.base * self.source.transforms[shape.transform as usize];
        let style = match shape.stroke {
            Some(index) => Style::Stroke(self.source.strokes[index as usize].clone()),
            None => Style::Fill(shape.fill),
        };
        self.target.shape_at(self.first_path + shape.path, style)
    }

    fn texture_source(&self, index: u32) -> Source {
        let mut source = self.source.textures[index as usize].source.clone();
        let transform = self.base * source.transform();
        match &mut source {
            Source::Image(image) => image.transform = transform,
            Source::Pattern(pattern) => pattern.transform = transform,
            Source::Filtered(filtered) => filtered.transform = transform,
        }
        source
    }
}

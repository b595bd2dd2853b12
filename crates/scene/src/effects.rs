//! Drawing images, blurs and drop shadows.

use crate::error::{self, Error};
use crate::{Color, Image, Scene};
use filtra_types::{self as filter, Filter, FilterFunction};
use kurbo::{Affine, Rect, Vec2};

/// A drop shadow: a blurred copy of a drawing's silhouette, drawn beneath it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shadow {
    /// How far the shadow is moved from the drawing.
    pub offset: Vec2,
    /// The standard deviation of its blur.
    pub blur: f64,
    /// Its colour where the drawing is opaque.
    pub color: Color,
}

/// What [`Scene::draw_with_effects`] does to a drawing. The default does nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effects {
    /// The standard deviation of a Gaussian blur.
    pub blur: f64,
    /// A drop shadow. It is made from the drawing after the blur.
    pub shadow: Option<Shadow>,
}

impl Effects {
    /// Checks that every number is in its range.
    pub fn validate(&self) -> Result<(), Error> {
        error::length("a blur", [self.blur])?;
        let Some(Shadow { offset, blur, color }) = self.shadow else { return Ok(()) };
        error::finite("a shadow's offset", [offset.x, offset.y])?;
        error::length("a shadow's blur", [blur])?;
        color.validate()
    }
}

impl Image {
    /// Stretches the image over `frame`. Where the frame's corners are swapped, the image is mirrored.
    pub fn with_frame(self, frame: Rect) -> Self {
        let [width, height] = [self.pixels.width(), self.pixels.height()].map(|side| f64::from(side.max(1)));
        self.with_transform(Affine::new([frame.width() / width, 0.0, 0.0, frame.height() / height, frame.x0, frame.y0]))
    }
}

impl Scene {
    /// Draws all of `image`, stretched over `frame`.
    pub fn image(&mut self, image: Image, frame: Rect) -> Result<(), Error> {
        self.fill(&frame, image.with_frame(frame))
    }

    /// Draws `content` as a separate group with a blur or a drop shadow, as the CSS filter functions do.
    pub fn draw_with_effects(&mut self, content: Self, effects: &Effects) -> Result<(), Error> {
        effects.validate()?;
        let reach = content.encoding()?.pixel_reach;
        let Some(bounds) = content.bounds() else { return Ok(()) };
        let blur = (effects.blur > 0.0).then_some(FilterFunction::Blur(effects.blur as f32));
        let shadow = effects.shadow.map(|Shadow { offset, blur, color }| FilterFunction::DropShadow {
            dx: offset.x as f32,
            dy: offset.y as f32,
            std_dev: blur as f32,
            color: filter::Color { r: color.r, g: color.g, b: color.b, a: color.a },
        });
        let functions: Vec<_> = blur.into_iter().chain(shadow).collect();
        if functions.is_empty() {
            return self.append(&content);
        }
        // An inverted fill has no bounds, and a filter's region must fit in `f32` with whole units to spare.
        const LARGEST_REGION: Rect = Rect::new(-4e6, -4e6, 4e6, 4e6);
        let bounds =
            if bounds.area() > 1e100 { bounds.intersect(LARGEST_REGION) } else { bounds.inflate(reach, reach) };
        let [x, y, width, height] = [bounds.x0, bounds.y0, bounds.width(), bounds.height()].map(|value| value as f32);
        self.draw_filtered(content, vec![Filter::from_functions(&functions, filter::Rect { x, y, width, height })])
    }
}

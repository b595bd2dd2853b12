//! Paints made of pictures: images, and patterns of repeated scenes.

use crate::{Rgba8, Scene, Surface};
use kurbo::{Affine, Size};
use std::sync::Arc;

/// How an image is read between its pixels. One that is scaled down is first averaged to size, unless `Nearest`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Sampling {
    /// The pixel that holds the point.
    Nearest,
    /// Linear between the four nearest pixels.
    Bilinear,
    /// Mitchell and Netravali's cubic over the sixteen nearest pixels.
    #[default]
    Bicubic,
}

/// A paint from pixels. Each is a unit square, the first at the origin, and those at the edges go on for ever.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Image {
    /// The picture, premultiplied.
    pub pixels: Arc<Surface<Rgba8>>,
    /// How it is read between pixels.
    pub sampling: Sampling,
    /// From the image's space to the path's.
    pub transform: Affine,
}

impl Image {
    /// An image at its own size.
    pub fn new(pixels: impl Into<Arc<Surface<Rgba8>>>) -> Self {
        Self { pixels: pixels.into(), sampling: Sampling::default(), transform: Affine::IDENTITY }
    }

    /// Sets how the image is read between pixels.
    pub fn with_sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Sets the transform from the image's space to the path's.
    pub fn with_transform(self, transform: Affine) -> Self {
        Self { transform, ..self }
    }
}

/// A paint that tiles the plane with a scene, which is drawn at the resolution of each view.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pattern {
    /// What a tile shows. All outside the rectangle from the origin to `size` is cut off.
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

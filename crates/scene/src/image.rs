//! Raster images, used as paints.

use crate::{Rgba8, Surface};
use kurbo::Affine;
use std::sync::Arc;

/// How an image is interpolated between its pixels. Except with `Nearest`, an image that is scaled down is first
/// averaged to the smaller size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Sampling {
    /// Takes the nearest pixel.
    Nearest,
    /// Interpolates linearly between the four nearest pixels.
    Bilinear,
    /// Applies the Mitchell-Netravali cubic filter to the sixteen nearest pixels.
    #[default]
    Bicubic,
}

/// A raster image, used as a paint. Each pixel is a unit square, and the first is at the origin. The pixels on the
/// edges extend outwards without end.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Image {
    /// The premultiplied pixels.
    pub pixels: Arc<Surface<Rgba8>>,
    /// How the image is interpolated between its pixels.
    pub sampling: Sampling,
    /// The transform from the image's coordinates to the path's.
    pub transform: Affine,
}

impl Image {
    /// Creates an image paint in which one pixel is one unit.
    pub fn new(pixels: impl Into<Arc<Surface<Rgba8>>>) -> Self {
        Self { pixels: pixels.into(), sampling: Sampling::default(), transform: Affine::IDENTITY }
    }

    /// Sets how the image is interpolated between its pixels.
    pub fn with_sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Sets the transform from the image's space to the path's.
    pub fn with_transform(self, transform: Affine) -> Self {
        Self { transform, ..self }
    }
}

//! How a scene is put on a surface.

use crate::Color;
use crate::error::{self, Error};
use kurbo::Affine;

/// How edges are smoothed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Antialias {
    /// A path's coverage of a pixel is its exact area there. Where the path overlaps itself, samples correct that area.
    /// Adjacent shapes may show a faint seam.
    #[default]
    Area,
    /// Each pixel is the mean of 16 samples that are composited separately, so shapes that abut show no seam.
    ///
    /// Sample (i, j), for i and j below 4, is at `x = (4 i + [1, 3, 0, 2][j] + 0.5) / 16`, `y = (j + 0.5) / 4`.
    /// Paints are read once a pixel, at its centre.
    Seamless,
    /// No anti-aliasing: each pixel takes the colour at its centre.
    None,
}

/// How a scene is placed on a surface: its transform, its background and its anti-aliasing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The transform from the scene's coordinates to pixels.
    pub transform: Affine,
    /// The colour that the surface is cleared to, or `None` to draw over its pixels.
    pub background: Option<Color>,
    /// How edges are smoothed.
    pub antialias: Antialias,
}

impl View {
    /// A view that clears the surface to transparent.
    pub const fn new(transform: Affine) -> Self {
        Self { transform, background: Some(Color::TRANSPARENT), antialias: Antialias::Area }
    }

    /// Clears the surface to `color`.
    pub const fn with_background(self, color: Color) -> Self {
        Self { background: Some(color), ..self }
    }

    /// Draws over the pixels that the surface holds.
    pub const fn over_existing(self) -> Self {
        Self { background: None, ..self }
    }

    /// Sets how edges are smoothed.
    pub const fn with_antialias(self, antialias: Antialias) -> Self {
        Self { antialias, ..self }
    }

    /// Returns a view of the part of this one whose top left pixel is (`x`, `y`). Adjacent windows join without a seam.
    pub fn window(self, x: i64, y: i64) -> Self {
        Self { transform: self.transform.then_translate((-x as f64, -y as f64).into()), ..self }
    }

    /// Checks that the transform is finite and the background a colour. The engines call this.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), Error> {
        error::finite("a view's transform", self.transform.as_coeffs())?;
        self.background.map_or(Ok(()), Color::validate)
    }
}

impl Default for View {
    fn default() -> Self {
        Self::new(Affine::IDENTITY)
    }
}

//! How a scene is put on a surface.

use crate::Color;
use crate::error::{self, Error};
use kurbo::Affine;

/// How edges are smoothed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Antialias {
    /// Each path covers a pixel by its exact area there, or by an estimate from samples where it overlaps itself. Shapes
    /// that abut let a little of the background through.
    #[default]
    Area,
    /// Each pixel is the mean of 16 samples that are composited separately, so shapes that abut show no seam.
    ///
    /// Sample (i, j), for i and j below 4, is at `x = (4 i + [1, 3, 0, 2][j] + 0.5) / 16`, `y = (j + 0.5) / 4`.
    /// Paints are read once a pixel, at its centre.
    Seamless,
    /// Each pixel is what covers its centre.
    None,
}

/// The place of a scene on a surface, and what lies beneath it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// From the scene's space to pixels.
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

    /// The window of this view whose first pixel is (`x`, `y`). Windows join without a visible edge.
    pub fn window(self, x: i64, y: i64) -> Self {
        Self { transform: self.transform.then_translate((-x as f64, -y as f64).into()), ..self }
    }

    /// Checks that the transform is finite and the background a colour. The engines call this.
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
